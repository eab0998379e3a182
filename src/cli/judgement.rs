//! How `harness contract` prints what it found in one file.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::exit::{FAILURE, SUCCESS, Status};
use super::ui::{self, Ui};
use crate::base::text::one_line;
use crate::features::contract::Fault;

/// The mode says whether a finding fails the command.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Warning,
    Blocking,
}

/// A judgement is the answer of `validate`, `preflight` or `verify`.
pub struct Judgement {
    pub title: String,
    pub fields: Vec<Field>,
    pub mode: Mode,
    /// Whether the contract only advises on this work.
    pub is_advisory: bool,
    pub errors: Vec<String>,
    pub notes: Vec<String>,
}

/// A field says one thing about what was judged.
pub struct Field {
    label: Option<&'static str>,
    key: &'static str,
    value: Value,
}

impl Field {
    /// A field with a label in the text, and a key in JSON.
    pub fn labelled(label: &'static str, key: &'static str, value: impl Serialize) -> Self {
        Self { label: Some(label), key, value: json!(value) }
    }

    /// A field that the text leaves out.
    pub fn json_only(key: &'static str, value: impl Serialize) -> Self {
        Self { label: None, key, value: json!(value) }
    }
}

impl Judgement {
    /// Prints it, and gives the command's status.
    pub fn print(&self, ui: &mut Ui) -> Result<Status> {
        if ui.wants_json {
            ui.json(&self.to_json())?;
        } else {
            ui.line(self.lines().join("\n"))?;
        }
        Ok(if self.errors.is_empty() || self.mode == Mode::Warning { SUCCESS } else { FAILURE })
    }

    fn to_json(&self) -> Value {
        let is_valid = self.errors.is_empty();
        let mut answer = json!({"valid": is_valid, "errors": self.errors, "notes": self.notes});
        for field in &self.fields {
            answer[field.key] = field.value.clone();
        }
        answer
    }

    fn lines(&self) -> Vec<String> {
        let mut lines = vec![format!("Harness {}: {}", self.title, self.result())];
        for field in &self.fields {
            if let Some(label) = field.label {
                let value = one_line(field.value.as_str().unwrap_or("unknown"), 1000);
                lines.push(format!("{label}: {value}"));
            }
        }
        lines.extend(self.errors.iter().map(|error| format!("- {error}")));
        lines.extend(self.notes.iter().map(|note| format!("Note: {note}")));
        lines
    }

    fn result(&self) -> String {
        if self.errors.is_empty() {
            return ui::good(if self.is_advisory { "ADVISORY" } else { "PASS" });
        }
        match self.mode {
            Mode::Warning => ui::strong("WARN"),
            Mode::Blocking => ui::bad("BLOCK"),
        }
    }
}

/// Each fault as it is shown.
pub fn texts(faults: &[Fault]) -> Vec<String> {
    faults.iter().map(ToString::to_string).collect()
}
