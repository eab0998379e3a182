//! Running a workflow's run again. Its number does not say which workflow that is, but the lookup
//! that gives the number may.

use super::workflows::{self, Trigger};
use crate::effects::context::{Context, Frame};
use crate::effects::marks::{self, Word};
use crate::effects::prior_steps::Change;
use crate::effects::programs::{Args, Call};

const LIST_OPTIONS: &str = "-w= --workflow= -e= --event=";
/// The selection that each lookup adds. Its name is an event, a space and a workflow, and either of
/// those may be empty.
const LOOKUP: &str = "runs of workflows";

/// Notes which runs `gh run list` lists, for a later step that takes a number from it.
pub fn note_lookup(context: &mut dyn Context, call: Call) {
    let args = Args::gnu(call.words, LIST_OPTIONS);
    let known = |options| args.value(options).filter(|it| marks::is_known(it)).unwrap_or_default();
    let name = Word::from(format!("{} {}", known("-e --event"), known("-w --workflow")));
    context.remember(Change::Selection { what: LOOKUP.to_owned(), name });
}

/// Reports a rerun if it may ship something. `run` is the number of a run or of one of its jobs.
pub fn judge(context: &mut dyn Context, run: &str) {
    // A workflow that retries others would lead back to itself.
    if context.is_in_container() {
        return;
    }
    let selections = context.prior().selections.iter().filter(|(what, _)| what == LOOKUP);
    let mut lookups: Vec<Word> = selections.map(|(_, name)| name.clone()).collect();
    if lookups.is_empty() || marks::is_known(run) {
        lookups = vec![Word::default()];
    }
    let what = format!("gh run rerun {}", marks::shown(run));
    context.within(Frame::Rerun(what), |context| {
        for lookup in &lookups {
            let (event, workflow) = lookup.split_once(' ').unwrap_or_default();
            let trigger = if event.is_empty() { Trigger::Any } else { Trigger::Event(event) };
            workflows::judge_past_runs(context, workflow, trigger);
        }
    });
}
