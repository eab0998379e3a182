//! Running a host without a person: its arguments, and what it prints. The prompt goes to its standard input.

use serde_json::Value;

use super::Host;
use super::subagents::tokens_in;

/// What a headless host may do beyond what the person's own settings for it allow. The guard holds in each case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Permissions {
    /// Edit the worktree. Codex also runs commands, in its sandbox
    #[default]
    Edit,
    /// Also run commands, in the host's sandbox where it has one
    Shell,
    /// Everything, with no sandbox
    Full,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Headless {
    pub always: &'static [&'static str],
    /// For each of `Permissions`, in order.
    pub permitting: [&'static [&'static str]; 3],
}

#[derive(Debug, Default)]
pub struct Transcript {
    pub last_message: String,
    pub tokens: u64,
}

impl Host {
    pub fn headless_command(&self, permissions: Permissions) -> Vec<&'static str> {
        [&[self.program], self.headless.always, self.headless.permitting[permissions as usize]]
            .concat()
    }
}

/// Claude Code and Cursor print one result. Codex prints a line for each event.
pub fn read_output(output: &str) -> Transcript {
    let mut transcript = Transcript::default();
    for line in output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        match line.as_array() {
            // With `verbose` in its settings, Claude Code prints a list of all its messages.
            Some(messages) => {
                if let Some(result) = messages.iter().rfind(|message| message["type"] == "result") {
                    transcript.take_in(result);
                }
            }
            None => transcript.take_in(&line),
        }
    }
    transcript
}

impl Transcript {
    fn take_in(&mut self, event: &Value) {
        let item = &event["item"];
        let said = if item["type"] == "agent_message" { &item["text"] } else { &event["result"] };
        if let Some(text) = said.as_str().or(event["error"]["message"].as_str()) {
            self.last_message = text.to_owned();
        }
        self.tokens = self.tokens.saturating_add(tokens_in(&event["usage"]));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_verbose_host_gives_the_same_result() {
        let result = r#"{"type": "result", "result": "Done.", "usage": {"output_tokens": 7}}"#;
        for output in [result.to_owned(), format!(r#"[{{"type": "system"}}, {result}]"#)] {
            let transcript = read_output(&output);
            assert_eq!((&*transcript.last_message, transcript.tokens), ("Done.", 7));
        }
    }
}
