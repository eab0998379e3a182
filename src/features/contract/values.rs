//! The contract's kinds of text.
//!
//! Each type holds whatever was written, so that one bad value hides no other finding.

use std::borrow::Cow;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

use super::timestamp;

/// This is what the contract asks of one kind of text.
pub struct TextRule {
    pub test: fn(&str) -> bool,
    /// How a finding describes the kind, after "must be".
    pub expected: &'static str,
}

/// Defines the kinds. `name` is the kind's name in the schema and to serde, and `pattern` is its
/// test as far as a regular expression can say it.
macro_rules! kinds_of_text {
    ($(
        $(#[$comment:meta])*
        $kind:ident {
            name: $name:literal,
            test: $test:path,
            pattern: $pattern:expr,
            expected: $expected:literal,
        }
    )*) => {
        $(
            $(#[$comment])*
            #[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
            #[serde(rename = $name)]
            pub struct $kind(pub String);

            impl $kind {
                /// Whether the text is really of this kind.
                pub fn is_valid(&self) -> bool {
                    $test(self)
                }
            }

            impl Deref for $kind {
                type Target = str;

                fn deref(&self) -> &str {
                    &self.0
                }
            }

            impl From<&str> for $kind {
                fn from(text: &str) -> Self {
                    Self(text.to_owned())
                }
            }

            impl JsonSchema for $kind {
                fn schema_name() -> Cow<'static, str> {
                    $name.into()
                }

                fn json_schema(_: &mut SchemaGenerator) -> Schema {
                    json_schema!({
                        "title": $name,
                        "description": $expected,
                        "type": "string",
                        "pattern": $pattern,
                    })
                }
            }
        )*

        impl TextRule {
            /// The rule for the kind of this name.
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self { test: $test, expected: $expected }),)*
                    _ => None,
                }
            }
        }
    };
}

const SEGMENT: &str = r"(\.{0,2}[^./\\*?\[\]{}\x00]|\.\.\.)[^/\\*?\[\]{}\x00]*";
const NO_SCHEME: &str = "(?![A-Za-z][A-Za-z0-9+.-]*:)";

kinds_of_text! {
    /// This names what the contract calls a task: a whole feature, and not one task of its plan.
    ContractTaskId {
        name: "TaskId",
        test: is_task_id,
        pattern: "^[A-Z][A-Z0-9]*(-[A-Z0-9]+)+$",
        expected: "a task id such as TASK-001",
    }
    /// This names a role, which need not be one of the catalogue.
    RoleId {
        name: "RoleId",
        test: is_role_id,
        pattern: "^[a-z][a-z0-9]*(-[a-z0-9]+)*$",
        expected: "a role id such as qa-inspector",
    }
    /// This names a message.
    MessageId {
        name: "MessageId",
        test: is_message_id,
        pattern: "^msg-[A-Za-z0-9_-]+$",
        expected: "msg- and then letters, digits, _ or -",
    }
    /// This names an event of the state log.
    EventId {
        name: "EventId",
        test: is_event_id,
        pattern: "^evt-[A-Za-z0-9_-]+$",
        expected: "evt- and then letters, digits, _ or -",
    }
    /// This names a functional or a non-functional requirement.
    RequirementId {
        name: "RequirementId",
        test: is_requirement_id,
        pattern: "^N?FR-[0-9]{3}$",
        expected: "FR- or NFR- and three digits",
    }
    /// This names a decision of a person.
    DecisionId {
        name: "DecisionId",
        test: is_decision_id,
        pattern: "^DEC-[0-9]{3}$",
        expected: "DEC- and three digits",
    }
    /// This is any text that is not empty.
    Text {
        name: "Text",
        test: is_text,
        pattern: r"[\s\S]",
        expected: "text that is not empty",
    }
    /// A reason says why, in a word at the least.
    Reason {
        name: "Reason",
        test: is_reason,
        pattern: r"[\s\S]{3}",
        expected: "text of at least 3 characters",
    }
    /// This names one file or folder, from the project's top.
    ProjectPath {
        name: "ProjectPath",
        test: is_project_path,
        pattern: format!("^{NO_SCHEME}{SEGMENT}(/{SEGMENT})*$"),
        expected: "a normalised path from the project's top, without wildcards",
    }
    /// A scope is what a role may write: one path, all below a folder, or everything.
    Scope {
        name: "Scope",
        test: is_scope,
        pattern: format!(r"^(\*\*|{NO_SCHEME}{SEGMENT}(/{SEGMENT})*(/\*\*)?)$"),
        expected: "a project path, such a path with /**, or **",
    }
    /// A timestamp is a date and a time, with its offset from UTC.
    Timestamp {
        name: "Timestamp",
        test: is_timestamp,
        pattern: timestamp::PATTERN,
        expected: "a real date and time such as 2027-01-31T09:30:00Z",
    }
}

impl Timestamp {
    /// Compares to the whole second.
    pub fn is_before(&self, other: &Self) -> bool {
        self != other && timestamp::seconds(self) < timestamp::seconds(other)
    }
}

fn is_task_id(text: &str) -> bool {
    text.contains('-') && is_hyphenated(text, u8::is_ascii_uppercase)
}

fn is_role_id(text: &str) -> bool {
    is_hyphenated(text, u8::is_ascii_lowercase)
}

fn is_message_id(text: &str) -> bool {
    text.strip_prefix("msg-").is_some_and(is_word)
}

fn is_event_id(text: &str) -> bool {
    text.strip_prefix("evt-").is_some_and(is_word)
}

fn is_requirement_id(text: &str) -> bool {
    text.strip_prefix("FR-").or(text.strip_prefix("NFR-")).is_some_and(is_three_digits)
}

fn is_decision_id(text: &str) -> bool {
    text.strip_prefix("DEC-").is_some_and(is_three_digits)
}

fn is_text(text: &str) -> bool {
    !text.is_empty()
}

fn is_reason(text: &str) -> bool {
    text.chars().count() >= 3
}

/// Whether the text is a path from the project's top, in its one normal spelling.
pub fn is_project_path(text: &str) -> bool {
    let is_forbidden =
        |byte: u8| matches!(byte, 0 | b'\\' | b'*' | b'?' | b'[' | b']' | b'{' | b'}');
    !has_scheme(text)
        && !text.bytes().any(is_forbidden)
        && text.split('/').all(|segment| !matches!(segment, "" | "." | ".."))
}

fn is_scope(text: &str) -> bool {
    text == "**" || is_project_path(text.strip_suffix("/**").unwrap_or(text))
}

fn is_timestamp(text: &str) -> bool {
    timestamp::seconds(text).is_some()
}

/// Whether the text is groups of letters and digits between hyphens, and begins with a letter.
fn is_hyphenated(text: &str, is_letter: fn(&u8) -> bool) -> bool {
    let is_group = |group: &str| {
        !group.is_empty() && group.bytes().all(|byte| is_letter(&byte) || byte.is_ascii_digit())
    };
    text.as_bytes().first().is_some_and(is_letter) && text.split('-').all(is_group)
}

fn is_word(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    !text.is_empty() && text.bytes().all(is_allowed)
}

fn is_three_digits(text: &str) -> bool {
    text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether the text begins as an address or a Windows drive does.
fn has_scheme(text: &str) -> bool {
    let is_of_scheme = |c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '.' | '-');
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.trim_start_matches(is_of_scheme).starts_with(':')
}
