//! The risks that an implementer names in its last message.

use crate::base::markdown::says_none;
use crate::base::text::one_line;

const MAX_BYTES: usize = 1000;
/// What may stand between the word and the risks that it announces.
const MARKUP: [char; 5] = [':', '*', '_', ' ', '\r'];

/// A last message as it is recorded. Risks come at its end, and must outlast its being cut short.
pub fn summary_of(message: &str) -> String {
    match split(message) {
        Some((before, risks)) => {
            let summary =
                format!("{} Risks: {}", one_line(before, MAX_BYTES), one_line(risks, MAX_BYTES));
            summary.trim().to_owned()
        }
        None => one_line(message, MAX_BYTES),
    }
}

/// What a recorded message says of risks: what follows the heading, or else all of a message that
/// speaks of them.
pub fn named_in(summary: &str) -> Option<&str> {
    let Some((_, risks)) = split(summary) else {
        return summary.to_ascii_lowercase().contains("risk").then_some(summary);
    };
    let risks = risks.trim();
    // "None, though it is untested" names a risk.
    let is_bare_denial = says_none(risks) && risks.split_whitespace().count() <= 2;
    if risks.is_empty() || is_bare_denial { None } else { Some(risks) }
}

/// The parts before and after the first "Risks" that ends with a colon, or ends a heading.
fn split(message: &str) -> Option<(&str, &str)> {
    let lower = message.to_ascii_lowercase();
    for (start, word) in lower.match_indices("risk") {
        let before = &message[..start];
        let after = message[start + word.len()..].trim_start_matches(['s', 'S']);
        let risks = after.trim_start_matches(MARKUP);
        let has_colon = after[..after.len() - risks.len()].contains(':');
        let line = before.rsplit('\n').next().unwrap_or_default();
        let is_heading = risks.starts_with('\n') && line.split_whitespace().count() <= 2;
        if (has_colon || is_heading) && !before.ends_with(char::is_alphabetic) {
            return Some((before.trim_end_matches(['#', '*', '_', ' ']), risks));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn risks(message: &str) -> Option<String> {
        named_in(&summary_of(message)).map(str::to_owned)
    }

    #[test]
    fn risks_are_found_under_any_heading_and_after_a_long_message() {
        let headings = ["Risks: ", "**Risk:** ", "## Remaining risks\r\n\r\n", "RISKS\n"];
        for heading in headings {
            let message = format!("{}\n{heading}no index yet", "It is done. ".repeat(200));
            assert_eq!(risks(&message).as_deref(), Some("no index yet"), "{heading}");
        }
    }

    #[test]
    fn only_a_bare_denial_or_silence_counts_as_no_risk() {
        for message in ["Done.", "Done. Risks: none.", "Risks: None known"] {
            assert_eq!(risks(message), None, "{message}");
        }
        assert_eq!(risks("Risks: none, though it is slow").unwrap(), "none, though it is slow");
        assert_eq!(risks("One risk is the lock.").unwrap(), "One risk is the lock.");
    }
}
