//! The question that a feature has for the person, and the line that answers it.

use anyhow::Result;

use super::types::{Question, Text};
use crate::features::{Feature, Features};
use crate::guard::Guard;
use crate::sessions::desk::Pin;
use crate::teams::lead::FloorStops;
use crate::teams::queue::QueuedFeature;

/// What an open feature waits for. `runs` are the feature itself and its sub-leads' lists.
///
/// A question quotes agents, so its answer is never taken from its text.
pub fn question_of(
    guard: &Guard,
    features: &Features,
    runs: &[Feature],
    queued: Option<&QueuedFeature>,
) -> Result<Option<Question>> {
    let feature = &runs[0];
    let ask = |text: &str, answer: String| {
        let text = Text::new(without(text, &answer), guard.masker());
        Ok(Some(Question { text, answer: Text::new(&answer, guard.masker()) }))
    };
    let stops = FloorStops::waiting_in(&guard.world);
    let mut asked = match queued {
        Some(queued) => queued.question.clone(),
        None => Pin::question_of(&guard.world, &feature.name),
    };
    for run in runs.iter().filter(|run| run.is_open()) {
        if let Some((request, question)) = stops.first_in(run) {
            return ask(&question, format!("harness approve {}", request.id));
        }
        let agenda = features.agenda(run, false)?;
        // The next run approves a plan for which the person has given leave.
        let is_granted = run.grant().is_some() && agenda.is_first_plan(run);
        if agenda.is_empty() || (is_granted && asked.is_none()) {
            continue;
        }
        let command = agenda.command(run);
        let question = asked.get_or_insert(features.question(run)?);
        if question.contains(&command) {
            return ask(question, command);
        }
    }
    match asked {
        Some(question) => ask(&question, resumption(feature, queued.is_some())),
        None => Ok(None),
    }
}

/// The command that goes on with a run, once the person has done what its question asks.
fn resumption(feature: &Feature, is_queued: bool) -> String {
    if is_queued {
        format!("harness queue requeue {}", feature.name)
    } else if feature.is_task_list() {
        "harness team run --tasks FILE".to_owned()
    } else {
        format!("harness team run {}", feature.name)
    }
}

/// A question without the words at its end that only name its answer.
fn without<'q>(question: &'q str, answer: &str) -> &'q str {
    let Some(rest) = question.strip_suffix(answer) else {
        return question;
    };
    let lead_ins = ["Answer with: ", "To see it and answer: "];
    lead_ins.iter().find_map(|lead_in| rest.strip_suffix(lead_in)).unwrap_or(question)
}
