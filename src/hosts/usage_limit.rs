//! Telling from a host's last words that its provider takes no more requests for now.

use jiff::civil::{Date, Time};
use jiff::{ToSpan, ZonedDateTime};

use crate::base::time::{HOUR, MINUTE};

/// What hosts say of a limit or an overloaded service, in lower case.
const SIGNS: [&str; 9] = [
    "ve hit your",
    "usage limit",
    "rate limit",
    "quota exceeded",
    "(429)",
    "too many requests",
    "529 overloaded",
    "resource_exhausted",
    "credit balance is too low",
];
/// What stands before the time of the reset, which is on the machine's own clock.
const BEFORE_RESET: [&str; 2] = ["resets ", "try again at "];
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// A longer text is an agent's own, which may speak of anything.
const MAX_MESSAGE_BYTES: usize = 600;

/// A usage limit is a provider's refusal that time will lift.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UsageLimit {
    /// `None` if the host does not say.
    pub lifts_at: Option<u64>,
}

impl UsageLimit {
    /// The limit that this message of a failed run tells of.
    pub fn in_message(message: &str, now: &ZonedDateTime) -> Option<Self> {
        let message = message.to_lowercase();
        if message.len() > MAX_MESSAGE_BYTES || !SIGNS.iter().any(|sign| message.contains(sign)) {
            return None;
        }
        let reset = BEFORE_RESET.iter().find_map(|words| message.split_once(words));
        Some(Self { lifts_at: reset.and_then(|(_, text)| reset_time(text, now)) })
    }
}

/// Reads `6pm`, `5:21 pm`, `jan 8, 3:41am` or `jan 8th, 2027 2:41 am`.
fn reset_time(text: &str, now: &ZonedDateTime) -> Option<u64> {
    let is_pm = |at: usize| text[at..].starts_with('p');
    let end = ["am", "pm"].iter().filter_map(|half| text.find(half)).min()?;
    let (day, clock) =
        text[..end].trim_end().rsplit_once(' ').unwrap_or(("", text[..end].trim_end()));
    let (hour, minute) = clock.split_once(':').unwrap_or((clock, "0"));
    let hour = hour.parse::<i8>().ok()? % 12 + if is_pm(end) { 12 } else { 0 };
    let clock = Time::new(hour, minute.parse().ok()?, 0, 0).ok()?;
    let at = |date: Date| {
        let moment = date.to_datetime(clock).to_zoned_datetime(now.time_zone().clone()).ok()?;
        // The seconds are cut off.
        Some(u64::try_from(moment.timestamp().as_second()).ok()? + MINUTE)
    };
    let (first, later) = match day {
        "" => (now.date(), 1.day()),
        _ => (day_in(now.year(), day)?, 1.year()),
    };
    let present = u64::try_from(now.timestamp().as_second()).ok()?;
    match at(first)? {
        time if time > present => Some(time),
        // A limit that outlasts its time by a little does not last another day.
        time if time + HOUR > present => None,
        _ => at(first.checked_add(later).ok()?),
    }
}

fn day_in(year: i16, text: &str) -> Option<Date> {
    let (month, _) = (1..).zip(MONTHS).find(|(_, name)| text.starts_with(name))?;
    let day = text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?;
    Date::new(year, month, day.parse().ok()?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::time::stamp;

    /// When it lifts, or "unknown". The clock stands at 16:21, an hour ahead of UTC.
    fn read(message: &str) -> Option<String> {
        let now = "2027-01-04T16:21:50+01:00[+01:00]".parse().unwrap();
        let limit = UsageLimit::in_message(message, &now)?;
        Some(limit.lifts_at.map_or("unknown".to_owned(), stamp))
    }

    #[test]
    fn what_the_real_hosts_print_is_read() {
        for line in include_str!("../../fixtures/usage-limits.txt").lines() {
            if !line.starts_with('#') {
                let (expected, message) = line.split_once(' ').unwrap();
                assert_eq!(read(message.trim()).as_deref(), Some(expected), "{message}");
            }
        }
    }

    #[test]
    fn a_time_is_the_next_of_its_kind_unless_it_has_only_just_passed() {
        for (time, expected) in [
            ("12am", "2027-01-04T23:01:00Z"),
            ("12:30pm", "2027-01-05T11:31:00Z"),
            ("4pm", "unknown"),
            ("Jan 2, 3am", "2028-01-02T02:01:00Z"),
            ("Feb 31, 3am", "unknown"),
            ("9:99am", "unknown"),
            ("soon", "unknown"),
        ] {
            assert_eq!(read(&format!("You've hit your limit · resets {time}")).unwrap(), expected);
        }
    }

    #[test]
    fn other_failures_are_no_limit() {
        assert_eq!(read("Invalid API key · Please run /login"), None);
        assert_eq!(read(&"I added a rate limit. ".repeat(40)), None);
    }
}
