//! The rules for the state log, which has one event to a line.

use std::collections::HashSet;

use anyhow::{Context, Result};

use super::reader::read;
use super::report::{Report, is_active, parse_json, repeats};
use crate::base::text::without_bom;
use crate::features::contract::{
    ArtifactType, ContractTaskId, Event, EventId, Manifest, ProjectPath, Role, SCHEMA_VERSION,
    State,
};

/// Validates a log. `max_reworks` is how many may follow one another without a person's decision.
pub fn events(text: &str, manifest: Option<&Manifest>, max_reworks: u64) -> Result<Report> {
    let mut report = Report::default();
    let mut log = LogSoFar { max_reworks, ..LogSoFar::default() };
    for (number, line) in (1_u64..).zip(without_bom(text).lines()) {
        if line.trim().is_empty() {
            continue;
        }
        let found = log.check_line(line).with_context(|| format!("line {number}"))?;
        for fault in found.faults {
            report.faults.push(fault.within(format_args!("line {number}")));
        }
        for doubt in found.doubts {
            report.doubts.push(doubt.within(format_args!("line {number}")));
        }
    }
    if log.count == 0 && !manifest.is_some_and(has_just_begun) {
        report.fault("line 1", "the log is empty");
    }
    if let Some(last) = &log.previous
        && let Some(manifest) = manifest
    {
        check_end(&mut report, last, manifest);
    }
    Ok(report)
}

fn has_just_begun(manifest: &Manifest) -> bool {
    manifest.current_state == State::Intake && manifest.active_attempt == 1
}

/// What the lines so far ask of the next one.
#[derive(Default)]
struct LogSoFar {
    max_reworks: u64,
    count: u64,
    ids: HashSet<EventId>,
    task: Option<ContractTaskId>,
    /// Since the last decision of a person.
    reworks: u64,
    /// `None` after a line that cannot be read, since nothing can be said of what follows from it.
    previous: Option<Event>,
}

impl LogSoFar {
    fn check_line(&mut self, line: &str) -> Result<Report> {
        self.count += 1;
        let (event, mut report) = read_event(line)?;
        if let Some(event) = &event {
            check_step(&mut report, event);
            self.check_place(&mut report, event);
            self.check_ids(&mut report, event);
            self.count_reworks(&mut report, event);
        }
        self.previous = event;
        Ok(report)
    }

    fn check_place(&self, report: &mut Report, event: &Event) {
        if event.sequence != self.count {
            report.fault("$.sequence", format_args!("must be {}", self.count));
        }
        let Some(previous) = &self.previous else {
            if self.count == 1 {
                check_origin(report, event, State::Intake, 1);
            }
            return;
        };
        let attempt = previous.attempt.saturating_add(event.from.raises_attempt(event.to).into());
        check_origin(report, event, previous.to, attempt);
        if previous.to.is_resumable() && ![previous.from, State::Cancelled].contains(&event.to) {
            report.fault("$.to", format_args!("{} must resume at {}", previous.to, previous.from));
        }
        if event.timestamp.is_before(&previous.timestamp) {
            report.doubt("$.timestamp", "is earlier than the event before");
        }
    }

    fn check_ids(&mut self, report: &mut Report, event: &Event) {
        if !self.ids.insert(event.event_id.clone()) {
            report.fault("$.event_id", "repeats an earlier event's");
        }
        let first_task = self.task.get_or_insert_with(|| event.task_id.clone());
        if *first_task != event.task_id {
            report.fault("$.task_id", "differs from the first event's");
        }
    }

    fn count_reworks(&mut self, report: &mut Report, event: &Event) {
        match event.to {
            State::BlockedDecision => self.reworks = 0,
            State::Rework => {
                let most = self.max_reworks;
                if self.reworks == most {
                    let message = format!("more than {most} reworks without a person's decision");
                    report.doubt("$.to", message);
                }
                self.reworks += 1;
            }
            _ => {}
        }
    }
}

/// A log can be long, so only a line that is not sound goes through the slower search for faults.
fn read_event(line: &str) -> Result<(Option<Event>, Report)> {
    if let Some(event) = sound_event(line) {
        return Ok((Some(event), Report::default()));
    }
    let json = parse_json(line)?;
    let (event, faults) = read(&json);
    let mut report = Report::with_faults(faults);
    report.require_header(&json, ArtifactType::StateEvent);
    report.require_positive("$.attempt", &json["attempt"]);
    report.require_positive("$.sequence", &json["sequence"]);
    report.require_distinct("$.artifact_refs", &json["artifact_refs"]);
    report.require_distinct("$.evidence_refs", &json["evidence_refs"]);
    Ok((event, report))
}

fn sound_event(line: &str) -> Option<Event> {
    // Serde would also take an array for an object, and a null for a key that is left out.
    if !line.trim_start().starts_with('{') || line.contains("null") {
        return None;
    }
    serde_json::from_str(line).ok().filter(has_sound_values)
}

fn has_sound_values(event: &Event) -> bool {
    event.schema_version == SCHEMA_VERSION
        && event.artifact_type == ArtifactType::StateEvent
        && event.attempt >= 1
        && event.sequence >= 1
        && event.event_id.is_valid()
        && event.task_id.is_valid()
        && event.timestamp.is_valid()
        && event.actor.is_valid()
        && event.reason.is_valid()
        && are_sound_paths(&event.artifact_refs)
        && are_sound_paths(&event.evidence_refs)
}

fn are_sound_paths(paths: &[ProjectPath]) -> bool {
    paths.iter().all(ProjectPath::is_valid) && (paths.len() < 2 || repeats(paths).is_empty())
}

/// Checks what an event must hold wherever it stands.
fn check_step(report: &mut Report, event: &Event) {
    let Event { from, to, .. } = *event;
    if event.actor.0 != Role::Coordinator.id() {
        report.fault("$.actor", "only the coordinator changes the state");
    }
    if !from.allows(to) {
        report.fault("$.to", format_args!("{from} cannot go to {to}"));
    }
    if to.needs_artifacts() && event.artifact_refs.is_empty() {
        report.fault("$.artifact_refs", format_args!("entering {to} needs an artifact"));
    }
    if to.needs_evidence() && event.evidence_refs.is_empty() {
        report.fault("$.evidence_refs", format_args!("entering {to} needs evidence"));
    }
    if to == State::Rework && event.evidence_refs.is_empty() {
        report.doubt("$.evidence_refs", "a rework names no evidence of what failed");
    }
    if to.is_resumable() && event.resume_state != Some(from) {
        report.fault("$.resume_state", format_args!("must be {from}"));
    }
    if !to.is_resumable() && event.resume_state.is_some() {
        report.fault("$.resume_state", format_args!("must be left out when entering {to}"));
    }
}

fn check_origin(report: &mut Report, event: &Event, from: State, attempt: u64) {
    if event.from != from {
        report.fault("$.from", format_args!("must be {from}"));
    }
    if event.attempt != attempt {
        report.fault("$.attempt", format_args!("must be {attempt}"));
    }
}

/// Checks that the log ends where the manifest says the work stands.
fn check_end(report: &mut Report, last: &Event, manifest: &Manifest) {
    let Manifest { task_id, current_state, active_attempt, roles, .. } = manifest;
    if last.task_id != *task_id {
        let message = format!("the log is not of the manifest's task, {}", task_id.0);
        report.fault("$.task_id", message);
    }
    if last.to != *current_state {
        let message = format!("the log ends in {}, the manifest in {current_state}", last.to);
        report.fault("$.current_state", message);
    }
    if last.attempt != *active_attempt {
        let message =
            format!("the log ends in attempt {}, the manifest in {active_attempt}", last.attempt);
        report.fault("$.active_attempt", message);
    }
    if !is_active(roles, Role::Coordinator.id()) {
        report.fault("$.roles", "the coordinator is not active in the manifest");
    }
}
