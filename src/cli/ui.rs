//! Output for people. Colour follows the terminal and `NO_COLOR`.

use std::fmt::Display;
use std::io::{IsTerminal, Stdout, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use console::{Alignment, Term, measure_text_width, pad_str};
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

    /// Says that a command which has no data to show has done its work.
    pub fn done(&mut self, text: impl Display) -> Result<()> {
        if self.wants_json {
            self.json(&serde_json::json!({"done": text.to_string()}))
        } else {
            self.line(text)
        }
    }

    /// Columns, each as wide as its widest cell. On a narrow terminal the widest columns give way.
    pub fn table<const N: usize>(&mut self, header: [&str; N], rows: &[[String; N]]) -> Result<()> {
        let header = header.map(str::to_owned);
        let all = || [&header].into_iter().chain(rows);
        let mut widths: [usize; N] = std::array::from_fn(|column| {
            all().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
        });
        let room =
            self.size().map_or(usize::MAX, |(_, columns)| columns.saturating_sub(2 * (N - 1)));
        while widths.iter().sum::<usize>() > room.max(N) {
            widths.iter_mut().max().into_iter().for_each(|widest| *widest -= 1);
        }
        for (index, row) in all().enumerate() {
            let fit = |(cell, width): (&String, usize)| {
                pad_str(
                    cell,
                    width,
                    Alignment::Left,
                    (measure_text_width(cell) > width).then_some("…"),
                )
                .into_owned()
            };
            let line = row.iter().zip(widths).map(fit).collect::<Vec<_>>().join("  ");
            self.line(if index == 0 {
                faint(line.trim_end())
            } else {
                line.trim_end().to_owned()
            })?;
        }
        Ok(())
    }

    /// Rows and columns, if the output is a terminal.
    pub fn size(&self) -> Option<(usize, usize)> {
        Term::stdout().size_checked().map(|(rows, columns)| (rows.into(), columns.into()))
    }

    pub fn clear(&self) -> Result<()> {
        Ok(Some(Term::stdout())
            .filter(Term::is_term)
            .map_or(Ok(()), |terminal| terminal.clear_screen())?)
    }

    pub fn has_person(&self) -> bool {
        std::io::stdin().is_terminal()
    }

    pub fn ask(&mut self, question: impl Display) -> Result<String> {
        write!(self.output, "{question} ")?;
        self.output.flush()?;
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer)?;
        Ok(answer.trim().to_owned())
    }

    /// Anything but a yes is a no.
    pub fn confirm(&mut self, question: impl Display) -> Result<bool> {
        Ok(matches!(
            self.ask(format_args!("{question} [y/N]"))?.to_ascii_lowercase().as_str(),
            "y" | "yes"
        ))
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
