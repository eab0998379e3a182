//! The contract's form of a time. It is narrower than RFC 3339, and reaches further into the
//! future than `jiff::Timestamp`.

use jiff::civil::{DateTime, Time};

const LOCAL_FORM: &str = "0000-00-00T00:00:00";

/// The form, as far as a pattern can say it.
pub const PATTERN: &str = concat!(
    "^(?!0000)[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])",
    r"T([01][0-9]|2[0-3])(:[0-5][0-9]){2}(\.[0-9]+)?",
    "(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$",
);

/// Whole seconds from a fixed day, or `None` if the text is no real time in this form.
pub fn seconds(text: &str) -> Option<i64> {
    let (local, rest) = text.split_at_checked(LOCAL_FORM.len())?;
    // jiff would take a leap second for the second before it.
    if !has_form(local, LOCAL_FORM) || local.starts_with("0000") || local.ends_with("60") {
        return None;
    }
    let local: DateTime = local.parse().ok()?;
    let offset = offset_seconds(without_fraction(rest)?)?;
    Some(local.duration_since(DateTime::ZERO).as_secs() - offset)
}

/// In a form, `0` stands for any digit.
fn has_form(text: &str, form: &str) -> bool {
    let fits = |(byte, wanted): (u8, u8)| match wanted {
        b'0' => byte.is_ascii_digit(),
        _ => byte == wanted,
    };
    text.len() == form.len() && text.bytes().zip(form.bytes()).all(fits)
}

/// `None` for a point with no digit after it.
fn without_fraction(text: &str) -> Option<&str> {
    let Some(fraction) = text.strip_prefix('.') else {
        return Some(text);
    };
    let is_digit = |c: char| c.is_ascii_digit();
    Some(fraction.strip_prefix(is_digit)?.trim_start_matches(is_digit))
}

fn offset_seconds(zone: &str) -> Option<i64> {
    let (sign, clock) = match zone.split_at_checked(1)? {
        ("Z", "") => return Some(0),
        ("+", clock) => (1, clock),
        ("-", clock) => (-1, clock),
        _ => return None,
    };
    if !has_form(clock, "00:00") {
        return None;
    }
    let clock: Time = clock.parse().ok()?;
    Some(sign * clock.duration_since(Time::MIN).as_secs())
}
