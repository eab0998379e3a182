//! Output for people. Colour follows the terminal and `NO_COLOR`.

use std::fmt::Display;
use std::io::{IsTerminal, Stdout, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use serde::Serialize;

use crate::policy::Verdict;

pub struct Ui {
    output: AutoStream<Stdout>,
    pub wants_json: bool,
}

impl Ui {
    pub fn new(wants_json: bool) -> Self {
        Self { output: anstream::stdout(), wants_json }
    }

    pub fn line(&mut self, text: impl Display) -> Result<()> {
        Ok(writeln!(self.output, "{text}")?)
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        self.line(serde_json::to_string_pretty(value)?)
    }

    pub fn has_person(&self) -> bool {
        std::io::stdin().is_terminal()
    }

    /// Anything but a yes is a no.
    pub fn confirm(&mut self, question: impl Display) -> Result<bool> {
        write!(self.output, "{question} [y/N] ")?;
        self.output.flush()?;
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer)?;
        Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
    }
}

fn styled(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn strong(text: impl Display) -> String {
    styled(Style::new().bold(), text)
}

pub fn faint(text: impl Display) -> String {
    styled(Style::new().dimmed(), text)
}

pub fn good(text: impl Display) -> String {
    styled(AnsiColor::Green.on_default(), text)
}

pub fn bad(text: impl Display) -> String {
    styled(AnsiColor::Red.on_default().bold(), text)
}

pub fn verdict(verdict: Verdict) -> String {
    match verdict {
        Verdict::Pass | Verdict::Note => good(format_args!("{verdict:4}")),
        Verdict::Ask => styled(AnsiColor::Yellow.on_default().bold(), format_args!("{verdict:4}")),
        Verdict::Stop | Verdict::Deny => bad(verdict),
    }
}
