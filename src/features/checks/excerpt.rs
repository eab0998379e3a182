//! The few lines of a command's output that a message has room for.

use crate::base::text::{listed, one_line};

const MAX_END_BYTES: usize = 400;
const MAX_CAUSES: usize = 3;
const MAX_CAUSE_BYTES: usize = 140;
const WORDS_OF_FAILURE: &str = "error fail failed failure fatal panicked";

/// The last lines of the output.
pub fn end_of(output: &str) -> String {
    let plain = console::strip_ansi_codes(output);
    split(&plain).1.to_owned()
}

/// The first lines that name a failure, and then the last lines. Tools end with a summary or a
/// stack, far from the cause.
pub fn cause_and_end_of(output: &str) -> String {
    let plain = console::strip_ansi_codes(output);
    let (before, end) = split(&plain);
    let mut text = String::new();
    for line in before.lines().filter(|line| names_a_failure(line)).take(MAX_CAUSES) {
        text += &one_line(line, MAX_CAUSE_BYTES);
        text += "\n";
    }
    if !before.is_empty() {
        text += "…\n";
    }
    text + end
}

/// Splits off the end, at the start of a line if there is one.
fn split(output: &str) -> (&str, &str) {
    let output = output.trim();
    let mut start = output.ceil_char_boundary(output.len().saturating_sub(MAX_END_BYTES));
    if start > 0 {
        start += output[start..].find('\n').map_or(0, |line_end| line_end + 1);
    }
    output.split_at(start)
}

fn names_a_failure(line: &str) -> bool {
    let line = line.trim();
    let has_passed = line.starts_with(['✓', '✔'])
        || line.starts_with("ok ")
        || line.ends_with(" ok")
        || line.contains("PASS");
    if has_passed {
        return false;
    }
    let mut words = line.split(|c: char| !c.is_alphanumeric() && c != '_');
    line.starts_with("not ok")
        || line.starts_with(['✖', '✗', '×'])
        || line.contains("not found")
        || words.any(|word| {
            listed(WORDS_OF_FAILURE, &word.to_lowercase())
                || word.ends_with("Error")
                || word.ends_with("Exception")
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_far_from_the_end_is_kept() {
        let output = format!(
            "test an_error_is_named ... ok\n\u{1b}[31mSyntaxError\u{1b}[0m: in a.js\n{}1 failed\n",
            "    at frame é\n".repeat(200)
        );
        let excerpt = cause_and_end_of(&output);
        assert!(excerpt.starts_with("SyntaxError: in a.js\n…\n    at frame"), "{excerpt}");
        assert!(excerpt.ends_with("1 failed") && excerpt.len() < 500);
        assert_eq!(cause_and_end_of("it is broken\n"), "it is broken");
    }
}
