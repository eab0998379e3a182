use std::collections::HashSet;

use anyhow::{Context, Result};

use super::{Report, is_active, repeats};
use crate::base::text::without_bom;
use crate::features::contract::{
    ArtifactType, Event, Manifest, ProjectPath, Role, SCHEMA_VERSION, State,
};

/// `max_reworks` is how many may follow one another without a person's decision between them.
pub fn events(text: &str, manifest: Option<&Manifest>, max_reworks: u64) -> Result<Report> {
    let mut report = Report::default();
    let (mut ids, mut count, mut reworks) = (HashSet::new(), 0, 0);
    // `None` after a line that cannot be read, since nothing can be said of what follows from it.
    let mut previous: Option<Event> = None;
    let mut task = None;
    for (line, text) in
        (1..).zip(without_bom(text).lines()).filter(|(_, text)| !text.trim().is_empty())
    {
        count += 1;
        let (mut found, event) = read(text).with_context(|| format!("line {line}"))?;
        if let Some(event) = &event {
            found.transition(event);
            found.place_in_log(event, count, previous.as_ref());
            if !ids.insert(event.event_id.clone()) {
                found.fault("$.event_id", "repeats an earlier event's");
            }
            if *task.get_or_insert_with(|| event.task_id.clone()) != event.task_id {
                found.fault("$.task_id", "differs from the first event's");
            }
            reworks = if event.to == State::BlockedDecision {
                0
            } else {
                reworks + u64::from(event.to == State::Rework)
            };
            if event.to == State::Rework && reworks == max_reworks + 1 {
                found.doubt(
                    "$.to",
                    format_args!("more than {max_reworks} reworks without a person's decision"),
                );
            }
        }
        report.faults.extend(
            found.faults.into_iter().map(|fault| fault.within(format_args!("line {line}"))),
        );
        report.doubts.extend(
            found.doubts.into_iter().map(|doubt| doubt.within(format_args!("line {line}"))),
        );
        previous = event;
    }
    // A task that has only just begun has nothing to log.
    if count == 0
        && manifest.is_none_or(|manifest| {
            (manifest.current_state, manifest.active_attempt) != (State::Intake, 1)
        })
    {
        report.fault("line 1", "the log is empty");
    }
    previous.zip(manifest).inspect(|(last, manifest)| report.against(last, manifest));
    Ok(report)
}

/// A sound line is read once. Only one that is not goes through the slower search for all of its faults.
fn read(text: &str) -> Result<(Report, Option<Event>)> {
    if let Some(event) = serde_json::from_str(text)
        .ok()
        .filter(|event| text.trim_start().starts_with('{') && has_sound_values(event))
    {
        return Ok((Report::default(), Some(event)));
    }
    let (report, value) = Report::on_shape(text, "Event")?;
    Ok((report, serde_json::from_str(&value.to_string()).ok()))
}

fn has_sound_values(event: &Event) -> bool {
    let are_paths = |paths: &[ProjectPath]| {
        paths.iter().all(ProjectPath::is_valid)
            && (paths.len() < 2 || repeats(paths.iter()).next().is_none())
    };
    (event.schema_version, event.artifact_type) == (SCHEMA_VERSION, ArtifactType::StateEvent)
        && event.attempt.min(event.sequence) >= 1
        && event.event_id.is_valid()
        && event.task_id.is_valid()
        && event.timestamp.is_valid()
        && event.actor.is_valid()
        && event.reason.is_valid()
        && are_paths(&event.artifact_refs)
        && are_paths(&event.evidence_refs)
}

impl Report {
    fn transition(&mut self, event: &Event) {
        let Event { from, to, .. } = *event;
        if *event.actor != *Role::Coordinator.id() {
            self.fault("$.actor", "only the coordinator changes the state");
        }
        if !from.allows(to) {
            self.fault("$.to", format_args!("{from} cannot go to {to}"));
        }
        if to.needs_artifacts() && event.artifact_refs.is_empty() {
            self.fault("$.artifact_refs", format_args!("entering {to} needs an artifact"));
        }
        if to.needs_evidence() && event.evidence_refs.is_empty() {
            self.fault("$.evidence_refs", format_args!("entering {to} needs evidence"));
        }
        if to == State::Rework && event.evidence_refs.is_empty() {
            self.doubt("$.evidence_refs", "a rework names no evidence of what failed");
        }
        match event.resume_state {
            resume if to.is_resumable() && resume != Some(from) => {
                self.fault("$.resume_state", format_args!("must be {from}"))
            }
            Some(_) if !to.is_resumable() => {
                self.fault("$.resume_state", format_args!("must be left out when entering {to}"))
            }
            _ => {}
        }
    }

    fn place_in_log(&mut self, event: &Event, position: u64, previous: Option<&Event>) {
        if event.sequence != position {
            self.fault("$.sequence", format_args!("must be {position}"));
        }
        let (from, attempt) = match previous {
            Some(previous) => (
                previous.to,
                previous.attempt.saturating_add(event.from.raises_attempt(event.to).into()),
            ),
            None if position == 1 => (State::Intake, 1),
            None => return,
        };
        if event.from != from {
            self.fault("$.from", format_args!("must be {from}"));
        }
        if event.attempt != attempt {
            self.fault("$.attempt", format_args!("must be {attempt}"));
        }
        let Some(previous) = previous else { return };
        if previous.to.is_resumable() && ![previous.from, State::Cancelled].contains(&event.to) {
            self.fault("$.to", format_args!("{} must resume at {}", previous.to, previous.from));
        }
        if event.timestamp != previous.timestamp && event.timestamp.is_before(&previous.timestamp) {
            self.doubt("$.timestamp", "is earlier than the event before");
        }
    }

    fn against(&mut self, last: &Event, manifest: &Manifest) {
        if last.task_id != manifest.task_id {
            self.fault(
                "$.task_id",
                format_args!("the log is not of the manifest's task, {}", manifest.task_id.0),
            );
        }
        if last.to != manifest.current_state {
            self.fault(
                "$.current_state",
                format_args!(
                    "the log ends in {}, the manifest in {}",
                    last.to, manifest.current_state
                ),
            );
        }
        if last.attempt != manifest.active_attempt {
            self.fault(
                "$.active_attempt",
                format_args!(
                    "the log ends in attempt {}, the manifest in {}",
                    last.attempt, manifest.active_attempt
                ),
            );
        }
        if !is_active(&manifest.roles, Role::Coordinator.id()) {
            self.fault("$.roles", "the coordinator is not active in the manifest");
        }
    }
}
