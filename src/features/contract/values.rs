//! The contract's kinds of text. Each type holds whatever was written, so that one bad value hides no other finding.

use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// For each kind: its test, the same as far as a pattern can say it, and how a finding describes it.
macro_rules! profiles {
    ($($name:ident: $test:expr, $pattern:expr, $expected:literal;)*) => {
        $(
            #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
            pub struct $name(pub String);

            impl $name {
                pub fn is_valid(&self) -> bool {
                    $test(self)
                }
            }

            impl Deref for $name {
                type Target = str;

                fn deref(&self) -> &str {
                    &self.0
                }
            }

            impl From<&str> for $name {
                fn from(text: &str) -> Self {
                    Self(text.to_owned())
                }
            }

            impl JsonSchema for $name {
                fn schema_name() -> Cow<'static, str> {
                    stringify!($name).trim_start_matches("Contract").into()
                }

                fn json_schema(_: &mut SchemaGenerator) -> Schema {
                    json_schema!({"title": Self::schema_name(), "description": $expected, "type": "string", "pattern": $pattern})
                }
            }
        )*

        /// Whether `text` is of the kind that the schema gives this title.
        pub(super) fn fits(title: &str, text: &str) -> bool {
            match title {
                $(_ if title == $name::schema_name() => $test(text),)*
                _ => true,
            }
        }
    };
}

const SEGMENT: &str = r"(\.{0,2}[^./\\*?\[\]{}\x00]|\.\.\.)[^/\\*?\[\]{}\x00]*";
const NO_SCHEME: &str = "(?![A-Za-z][A-Za-z0-9+.-]*:)";

profiles! {
    ContractTaskId: |text: &str| text.contains('-') && is_hyphenated(text, u8::is_ascii_uppercase),
        "^[A-Z][A-Z0-9]*(-[A-Z0-9]+)+$", "a task id such as TASK-001";
    RoleId: |text| is_hyphenated(text, u8::is_ascii_lowercase),
        "^[a-z][a-z0-9]*(-[a-z0-9]+)*$", "a role id such as qa-inspector";
    MessageId: |text| is_tagged(text, "msg-"), "^msg-[A-Za-z0-9_-]+$", "msg- and then letters, digits, _ or -";
    EventId: |text| is_tagged(text, "evt-"), "^evt-[A-Za-z0-9_-]+$", "evt- and then letters, digits, _ or -";
    RequirementId: |text| is_numbered(text, "FR-") || is_numbered(text, "NFR-"),
        "^N?FR-[0-9]{3}$", "FR- or NFR- and three digits";
    DecisionId: |text| is_numbered(text, "DEC-"), "^DEC-[0-9]{3}$", "DEC- and three digits";
    Text: |text: &str| !text.is_empty(), r"[\s\S]", "text that is not empty";
    Reason: |text: &str| text.chars().nth(2).is_some(), r"[\s\S]{3}", "text of at least 3 characters";
    ProjectPath: is_path, format!("^{NO_SCHEME}{SEGMENT}(/{SEGMENT})*$"),
        "a normalised path from the project's top, without wildcards";
    Scope: |text: &str| text == "**" || is_path(text.strip_suffix("/**").unwrap_or(text)),
        format!(r"^(\*\*|{NO_SCHEME}{SEGMENT}(/{SEGMENT})*(/\*\*)?)$"), "a project path, such a path with /**, or **";
    Timestamp: |text| instant(text).is_some(),
        r"^(?!0000)[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])T([01][0-9]|2[0-3])(:[0-5][0-9]){2}(\.[0-9]+)?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$",
        "a real date and time such as 2027-01-31T09:30:00Z";
}

fn is_hyphenated(text: &str, is_letter: fn(&u8) -> bool) -> bool {
    let is_group = |group: &[u8]| {
        !group.is_empty() && group.iter().all(|c| is_letter(c) || c.is_ascii_digit())
    };
    text.as_bytes().first().is_some_and(is_letter)
        && text.as_bytes().split(|c| *c == b'-').all(is_group)
}

fn is_tagged(text: &str, tag: &str) -> bool {
    let is_allowed = |c: u8| c.is_ascii_alphanumeric() || matches!(c, b'_' | b'-');
    text.strip_prefix(tag).is_some_and(|rest| !rest.is_empty() && rest.bytes().all(is_allowed))
}

fn is_numbered(text: &str, tag: &str) -> bool {
    text.strip_prefix(tag)
        .is_some_and(|number| number.len() == 3 && number.bytes().all(|c| c.is_ascii_digit()))
}

fn is_path(text: &str) -> bool {
    let path = text.as_bytes();
    let after_scheme =
        path.iter().find(|c| !c.is_ascii_alphanumeric() && !matches!(c, b'+' | b'.' | b'-'));
    let has_scheme =
        path.first().is_some_and(u8::is_ascii_alphabetic) && after_scheme == Some(&b':');
    !has_scheme
        && !path.iter().any(|c| matches!(c, b'\\' | 0 | b'*' | b'?' | b'[' | b']' | b'{' | b'}'))
        && path.split(|c| *c == b'/').all(|segment| !matches!(segment, b"" | b"." | b".."))
}

/// Whole seconds from a fixed day. The profile is narrower than RFC 3339, and reaches further than `jiff::Timestamp`.
fn instant(text: &str) -> Option<i64> {
    let has_form = |text: &[u8], form: &[u8]| {
        text.len() == form.len()
            && text
                .iter()
                .zip(form)
                .all(|(c, form)| if *form == b'0' { c.is_ascii_digit() } else { c == form })
    };
    let (local, rest) = text
        .split_at_checked(19)
        .filter(|(local, _)| has_form(local.as_bytes(), b"0000-00-00T00:00:00"))?;
    let zone = match rest.strip_prefix('.') {
        Some(fraction) => Some(fraction.trim_start_matches(|c: char| c.is_ascii_digit()))
            .filter(|zone| zone.len() < fraction.len())?,
        None => rest,
    };
    let pair = |text: &str, at: usize| text[at..at + 2].parse::<i8>().ok();
    let offset = match zone.split_at_checked(1)? {
        ("Z", "") => 0,
        (sign @ ("+" | "-"), clock) if has_form(clock.as_bytes(), b"00:00") => {
            let clock = jiff::civil::Time::new(pair(clock, 0)?, pair(clock, 3)?, 0, 0).ok()?;
            clock.duration_since(jiff::civil::Time::MIN).as_secs()
                * if sign == "+" { 1 } else { -1 }
        }
        _ => return None,
    };
    let year = local[..4].parse().ok().filter(|year| *year > 0)?;
    let [month, day, hour, minute, second] = [5, 8, 11, 14, 17].map(|at| pair(local, at));
    let time = jiff::civil::DateTime::new(year, month?, day?, hour?, minute?, second?, 0).ok()?;
    Some(time.duration_since(jiff::civil::DateTime::ZERO).as_secs() - offset)
}

impl Timestamp {
    pub fn is_before(&self, other: &Self) -> bool {
        instant(self) < instant(other)
    }
}

impl Scope {
    /// The narrowest scope that holds a footprint's entry. Version 1 cannot name a glob or a path with brackets.
    pub fn around(entry: &str) -> Self {
        let path = entry.trim_end_matches('/');
        if is_path(path)
            && !entry.ends_with('/')
            && std::path::Path::new(path).extension().is_some()
        {
            return path.into();
        }
        let mut folders = std::iter::successors(Some(path), |path| Some(path.rsplit_once('/')?.0));
        folders
            .find(|folder| is_path(folder))
            .map_or("**".into(), |folder| Self(format!("{folder}/**")))
    }

    /// The path without `/**`, and whether it had that.
    fn base(&self) -> (&str, bool) {
        self.strip_suffix("/**").map_or((self, false), |base| (base, true))
    }

    /// As version 1 defines it.
    pub fn overlaps(&self, other: &Self) -> bool {
        let holds = |(outer, is_recursive): (&str, bool), (inner, _): (&str, bool)| {
            outer == "**"
                || inner
                    .strip_prefix(outer)
                    .is_some_and(|rest| rest.is_empty() || (is_recursive && rest.starts_with('/')))
        };
        holds(self.base(), other.base()) || holds(other.base(), self.base())
    }

    /// As a disk sees it: a folder holds what is below it, and letter case may not count.
    pub fn may_share_a_file(&self, other: &Self) -> bool {
        let widened = |scope: &Self| Self(format!("{}/**", scope.base().0.to_lowercase()));
        widened(self).overlaps(&widened(other))
    }
}
