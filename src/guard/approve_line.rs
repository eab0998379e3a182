//! The line with which a person approves something. The terminal and the chat read it alike.

use clap::{Args, FromArgMatches};

const FOR_FEATURES: &str = "For a feature";

/// An approve line is what follows `harness approve`.
#[derive(Args, Debug, Default, PartialEq)]
pub struct ApproveLine {
    /// The id at the end of a refusal, or a feature's name. Without one, what is waiting is listed
    /// and asked about
    pub id: Option<String>,
    /// Why, or your answer to the breaker. It is kept with the decision
    #[arg(long, visible_alias = "answer", value_name = "TEXT", num_args = 1..)]
    #[arg(requires = "id", help_heading = FOR_FEATURES)]
    reason: Vec<String>,
    /// The tokens at which the feature halts; 0 is no limit [default: the sum of the plan's
    /// estimates]
    #[arg(long, value_name = "N", requires = "id", help_heading = FOR_FEATURES)]
    pub budget: Option<u64>,
    /// [default: $USER]
    #[arg(long, value_name = "NAME", requires = "id", help_heading = FOR_FEATURES)]
    pub approver: Option<String>,
    /// Approve a plan despite its problems, which are recorded
    #[arg(long, requires = "id", help_heading = FOR_FEATURES)]
    pub force: bool,
    /// Let the first plan that has no problems be approved unseen, within a week
    #[arg(long, requires = "id", conflicts_with = "force", help_heading = FOR_FEATURES)]
    pub unattended: bool,
}

impl ApproveLine {
    /// Reads a chat message that is, as a whole, `harness approve ID` with its options. A message
    /// that does not begin so costs a look at two words.
    pub fn from_message(message: &str) -> Option<Self> {
        let words = after_command(message, "approve")?.split_whitespace();
        let command = Self::augment_args(clap::Command::new("approve").no_binary_name(true));
        // What does not parse is talk about the command, and approves nothing.
        let matches = command.try_get_matches_from(arguments_of(words)).ok()?;
        Self::from_arg_matches(&matches).ok().filter(|line| line.id.is_some())
    }

    /// The text of `--reason` or `--answer`, if there is any.
    pub fn reason(&self) -> Option<String> {
        Some(self.reason.join(" ")).filter(|reason| !reason.is_empty())
    }
}

/// The rest of a message that begins with `harness` and `verb`.
pub(super) fn after_command<'m>(message: &'m str, verb: &str) -> Option<&'m str> {
    let (first, rest) = message.trim().trim_matches('`').trim().split_once(char::is_whitespace)?;
    let (second, rest) = rest.trim_start().split_once(char::is_whitespace)?;
    (first.eq_ignore_ascii_case("harness") && second == verb).then_some(rest)
}

/// Makes a message's words into arguments, as a shell would at a terminal.
///
/// People type an answer as they speak, so it needs no quotes: it is the rest of the message, but
/// for a `--budget N` at the very end.
fn arguments_of<'m>(words: impl Iterator<Item = &'m str>) -> Vec<String> {
    let mut words = words.flat_map(|word| {
        let parts = if word.starts_with("--") { 2 } else { 1 };
        word.splitn(parts, '=')
    });
    let mut arguments = Vec::new();
    while let Some(word) = words.next() {
        if !matches!(word, "--reason" | "--answer") {
            arguments.push(word.to_owned());
            continue;
        }
        let mut answer: Vec<&str> = words.by_ref().collect();
        if let [.., "--budget", number] = answer[..]
            && number.parse::<u64>().is_ok()
        {
            arguments.push(format!("--budget={number}"));
            answer.truncate(answer.len() - 2);
        }
        arguments.push(format!("{word}={}", answer.join(" ").trim_matches(['"', '\''])));
    }
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(options: &str) -> ApproveLine {
        ApproveLine::from_message(&format!("harness approve shop {options}")).unwrap()
    }

    #[test]
    fn a_message_takes_the_terminals_options() {
        let expected = ApproveLine {
            id: Some("shop".into()),
            budget: Some(5),
            approver: Some("ann".into()),
            force: true,
            ..ApproveLine::default()
        };
        assert_eq!(read("--budget=5 --approver ann --force"), expected);
        assert!(ApproveLine::from_message(" `Harness approve a1`\r\n").is_some());
    }

    #[test]
    fn an_answer_is_the_rest_of_the_message() {
        let line = read("--answer don't use --force, it's -1");
        assert_eq!(line.reason().unwrap(), "don't use --force, it's -1");
        assert!(!line.force);
        let line = read("--reason=\"go on\" --budget 2000");
        assert_eq!(line.reason().unwrap(), "go on");
        assert_eq!(line.budget, Some(2000));
        assert_eq!(read("--answer").reason(), None);
    }

    #[test]
    fn talk_about_the_command_approves_nothing() {
        for message in [
            "harness approve",
            "harness approve --help",
            "harness approve shop is what I would type",
            "harness approve shop --budget lots",
            "harness approve shop --force --unattended",
            "should I run harness approve shop",
        ] {
            assert_eq!(ApproveLine::from_message(message), None, "{message}");
        }
    }
}
