//! What a report holds. `harness report --json` prints these as they are.

use serde::Serialize;

use crate::base::id::{FeatureName, ObjectId};
use crate::base::masking::Masker;
use crate::base::text::one_line;
use crate::features::INTEGRATION;

/// The most bytes that are shown of one text.
const MAX_TEXT: usize = 4000;

/// A text is what an agent, a program or a file's name says, on one line and without secrets.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub struct Text(String);

impl Text {
    /// Makes `text` fit to show.
    pub fn new(text: &str, masker: &Masker) -> Self {
        Self(one_line(&masker.mask(text), MAX_TEXT))
    }

    /// A task's id, or the words for the whole change.
    pub fn subject(task: &str, masker: &Masker) -> Self {
        Self::new(if task == INTEGRATION { "the whole change" } else { task }, masker)
    }

    /// The text itself.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// A report covers some features and task lists, with those that need the person first.
#[derive(Serialize)]
pub struct Report {
    pub features: Vec<Account>,
    /// How many are left out, because they ended earlier.
    pub earlier: usize,
}

/// An account is all that a report says of one feature or task list.
#[derive(Serialize)]
pub struct Account {
    pub feature: FeatureName,
    pub description: Text,
    pub status: Standing,
    pub question: Option<Question>,
    /// Why its run has stopped, if that needs no answer.
    pub suspended: Option<Text>,
    /// A sentence on where the work is.
    pub whereabouts: Option<Text>,
    pub version: Option<Text>,
    pub tasks_done: usize,
    pub tasks_total: usize,
    #[serde(flatten)]
    pub work: Work,
    /// Whether the checks have passed on all of its work as that now is.
    pub tested: bool,
    pub checks: Vec<Check>,
    /// The inspectors that have passed the whole change.
    pub passed_by: Vec<&'static str>,
    /// What reviewers and checks still have against it.
    pub findings: Vec<Remark>,
    #[serde(flatten)]
    pub history: History,
    /// The files that changed in the person's checkouts while it ran.
    pub your_edits: Vec<Text>,
    pub tokens: u64,
    pub budget: Option<u64>,
}

/// A standing says how far a feature has come. They are in the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    NeedsYou,
    /// It is finished, and waits on its branch or in its pull request.
    Ready,
    Landed,
    /// It has begun, and has no question.
    Unfinished,
    /// No agent has worked on it yet.
    Pending,
    Cancelled,
}

/// A question is the one thing for which a feature needs the person.
#[derive(Serialize)]
pub struct Question {
    pub text: Text,
    /// The command that answers it. The engine makes it, and quotes any file that it names.
    pub answer: Text,
}

/// The work is what git holds of a feature.
#[derive(Default, Serialize)]
pub struct Work {
    /// Oldest first, and without merges.
    pub commits: Vec<Commit>,
    /// Without its documents and its record.
    pub files: Vec<Text>,
    /// Why git could not list these.
    pub git_error: Option<Text>,
}

/// A commit is one step of the work.
#[derive(Serialize)]
pub struct Commit {
    pub id: ObjectId,
    pub subject: Text,
}

/// A check is one command on one part of the work, as the engine saw it.
#[derive(Serialize)]
pub struct Check {
    /// A task, the base or the whole change.
    pub on: Text,
    /// `None` if the project has no checks.
    pub command: Option<Text>,
    pub result: CheckResult,
    /// For a failure, the lines that name its cause.
    pub cause: Option<Text>,
    /// For a failure, the file with all of its output.
    pub output: Option<Text>,
}

/// A check's result says whether it ran, and how it ended.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckResult {
    Passed,
    Failed,
    NotRun,
}

/// The history is what was said and decided along the way.
#[derive(Default, Serialize)]
pub struct History {
    /// What reviewers let pass, but wanted known.
    pub warnings: Vec<Remark>,
    /// What each task's last implementer said of risks.
    pub risks: Vec<Remark>,
    /// The files that tasks were given beyond their plan.
    pub widened: Vec<Remark>,
    /// The safeguards that it went without.
    pub exceptions: Vec<Text>,
}

/// A remark is something that is said about one task, or about the whole change.
#[derive(PartialEq, Eq, Serialize)]
pub struct Remark {
    pub on: Text,
    pub text: Text,
}

impl Remark {
    /// Makes both parts fit to show.
    pub fn new(task: &str, text: &str, masker: &Masker) -> Self {
        Self { on: Text::subject(task, masker), text: Text::new(text, masker) }
    }
}
