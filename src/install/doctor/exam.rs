//! What the doctor's checks write their findings to.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::base::text::one_line;
use crate::install::user_files;
use crate::world::World;

/// The remedy for most problems.
pub const INSTALL: &str = "run `harness install`";
const MAX_TEXT_BYTES: usize = 400;

/// One line of the doctor's report: the result of one check.
#[derive(Serialize)]
pub struct ReportLine {
    pub state: State,
    pub text: String,
    /// Every problem has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
}

/// How a check came out.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Ok,
    Info,
    /// A defence is off, by the person's choice or for want of support.
    Off,
    Problem,
}

/// An exam collects the checks of one section.
pub struct Exam<'a> {
    pub world: &'a World,
    pub checks: Vec<ReportLine>,
}

impl<'a> Exam<'a> {
    /// An exam with no checks made yet.
    pub fn new(world: &'a World) -> Self {
        Self { world, checks: Vec::new() }
    }

    /// Reports something that is as it should be.
    pub fn ok(&mut self, text: impl AsRef<str>) {
        self.add(State::Ok, text.as_ref(), None);
    }

    /// Reports something worth knowing that needs no fix.
    pub fn info(&mut self, text: impl AsRef<str>) {
        self.add(State::Info, text.as_ref(), None);
    }

    /// Reports a defence that is off, where nothing is broken.
    pub fn off(&mut self, text: impl AsRef<str>) {
        self.add(State::Off, text.as_ref(), None);
    }

    /// Reports a problem and how to fix it.
    pub fn problem(&mut self, text: impl AsRef<str>, fix: impl AsRef<str>) {
        self.add(State::Problem, text.as_ref(), Some(fix.as_ref()));
    }

    fn add(&mut self, state: State, text: &str, fix: Option<&str>) {
        let text = one_line(text, MAX_TEXT_BYTES);
        // Several checks can stumble on one file.
        if state == State::Problem && self.checks.iter().any(|check| check.text == text) {
            return;
        }
        self.checks.push(ReportLine {
            state,
            text,
            fix: fix.map(|fix| one_line(fix, MAX_TEXT_BYTES)),
        });
    }

    /// `None`, and a problem, if the file is there but cannot be used.
    pub fn read<T>(&mut self, path: &Path, parse: impl Fn(&str) -> Result<T>) -> Option<T> {
        match user_files::read(path).and_then(|text| parse(&text.unwrap_or_default())) {
            Ok(parsed) => Some(parsed),
            Err(error) => {
                let text = format!("{}: {error:#}", self.world.show(path));
                self.problem(text, format!("repair that file, then {INSTALL}"));
                None
            }
        }
    }

    /// Each problem with its remedy, as a sentence without its full stop.
    pub fn into_problems(self) -> impl Iterator<Item = String> {
        self.checks.into_iter().filter_map(|check| Some(format!("{}; {}", check.text, check.fix?)))
    }
}
