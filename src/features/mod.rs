//! Features: work that is held to an approved plan and an independent review.
//!
//! A feature is a `journal` of `facts` that only this engine writes. `state` folds them into what
//! the `gates` read. `specs` follows the journal, and has `audit` write it out under
//! `specs/<feature>/` for people. No gate reads those files back.

mod admissions;
mod agenda;
mod agents;
pub mod audit;
mod backlog_entry;
mod branch;
mod breaker;
mod brief;
pub mod checks;
mod commit_message;
mod content;
pub mod contract;
mod coordination;
mod copies;
mod decisions;
mod dependencies;
pub mod discovery;
mod facts;

mod engine;
mod feature_files;
mod folder;
pub mod gates;
mod glance;
mod journal;
mod lifecycle;
mod migration;
mod moving;
mod names;
mod next_move;
mod one_review;
mod order;
mod others;
pub mod plan;
mod plan_changes;
mod proposal;
mod readiness;
mod release;
mod reopening;
mod results;
pub mod risks;
mod schedule;
mod sight;
mod specs;
mod staffing;
mod state;
mod store;
mod strays;
mod tasks;
#[cfg(test)]
mod test_facts;
mod tokens;
mod triggers;
pub mod verdict;
pub mod versions;
mod widening;

pub use agenda::Agenda;
pub use branch::{Branch, Delivery};
pub use commit_message::CommitMessage;
pub use content::{Files, Tree, checkout_at};
pub use copies::{counterpart, share_repository};
pub use decisions::Answer;
pub use facts::{
    Agent, Approval, ApprovedPlan, Bump, Cause, CheckRun, CheckedCommand, Class, Consent,
    Coordinator, Dispatch, Ending, Fact, Finding, Grant, JournalEntry, Occasion, Opening, Outcome,
    Reading, Reopening, Reset, Reviewed, Severity, Snapshot, Stray, Task, TaskList, Trip, Verdict,
    Widening,
};
pub use folder::{Folder, PROJECT_DECISIONS};
pub use names::{is_name, is_task_name, name_for};
pub use results::Report;
pub use schedule::{Job, waves};
pub use state::{
    Checks, Feature, INTEGRATED, INTEGRATION, NOT_RUN, Planning, Progress, Release, Review, Run,
    Status,
};

pub use engine::Features;
