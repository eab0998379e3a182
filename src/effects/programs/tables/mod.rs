//! Programs as data. To teach the guard a program, add a row here.

mod cloud;
mod data;
mod deploy;
mod money;
mod publish;
pub mod readers;
mod secrets;
mod system;
pub mod wrappers;

use crate::effects::Act;

/// A program whose subcommand says what it does.
pub struct Service {
    pub names: &'static str,
    /// The options that take a value, as `Args` reads them.
    pub options: &'static str,
    /// Options that make any verb harmless, beside `--help` and `--dry-run`.
    pub harmless_with: &'static str,
    /// The first that matches decides.
    pub verbs: &'static [Verb],
    /// A command that must be stopped, and a near miss that must pass. The tests run both.
    pub hit: &'static str,
    pub miss: &'static str,
}

pub struct Verb {
    /// Matches the leading operands, word by word: `a|b` is either, `*` any text, `**` any words, `$` the end.
    pub words: &'static str,
    pub act: Option<Act>,
    /// One of these options must be given, if any are listed.
    pub with: &'static str,
    /// None of these may be given.
    pub without: &'static str,
}

pub fn services() -> impl Iterator<Item = &'static Service> {
    [
        publish::SERVICES,
        deploy::SERVICES,
        cloud::SERVICES,
        data::SERVICES,
        money::SERVICES,
        secrets::SERVICES,
        system::SERVICES,
    ]
    .into_iter()
    .flatten()
}

const fn service(names: &'static str, verbs: &'static [Verb]) -> Service {
    Service { names, options: "", harmless_with: "", verbs, hit: "", miss: "" }
}

impl Service {
    const fn options(self, options: &'static str) -> Self {
        Self { options, ..self }
    }

    const fn harmless_with(self, harmless_with: &'static str) -> Self {
        Self { harmless_with, ..self }
    }

    const fn examples(self, hit: &'static str, miss: &'static str) -> Self {
        Self { hit, miss, ..self }
    }
}

const fn verb(act: Act, words: &'static str) -> Verb {
    Verb { words, act: Some(act), with: "", without: "" }
}

const fn safe(words: &'static str) -> Verb {
    Verb { words, act: None, with: "", without: "" }
}

impl Verb {
    const fn with(self, with: &'static str) -> Self {
        Self { with, ..self }
    }

    const fn without(self, without: &'static str) -> Self {
        Self { without, ..self }
    }
}

/// Verbs that only look, in the words that most programs use for them.
const LOOKS: Verb = safe(
    "** list*|ls|get*|describe*|show|view|status|info|inspect|logs|log|search|whoami|version|retrieve|tail|wait",
);
