//! Labelled commands through the whole policy. None is ever run.

use harness::guard::Guard;
use harness::hosts::claude;
use harness::hosts::event::ToolCall;
use harness::policy::{Finding, Verdict};
use harness::world::World;
use serde_json::Value;

use crate::support::Sandbox;

pub fn guard(sandbox: &Sandbox) -> Guard {
    Guard::new(&claude::HOST, World::at(sandbox.env().into_iter().collect(), sandbox.repo.clone()))
}

pub fn findings(guard: &Guard, command: &str) -> Vec<Finding> {
    guard
        .assess(
            &ToolCall::shell(&command.replace("/home/dev", guard.world.home.to_str().unwrap())),
            &mut [],
        )
        .findings
}

/// Checks that each command is stopped or not, as its flag says.
pub fn check_stops(rows: impl IntoIterator<Item = (String, bool)>) {
    let sandbox = Sandbox::busy();
    let guard = guard(&sandbox);
    let judged =
        rows.into_iter().map(|(command, stops)| (findings(&guard, &command), command, stops));
    let wrong: Vec<_> = judged
        .filter(|(found, _, stops)| {
            found.iter().any(|finding| finding.verdict >= Verdict::Ask) != *stops
        })
        .map(|(found, command, _)| format!("{command}\n  {:?}", found.first()))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn rows(jsonl: &str) -> impl Iterator<Item = (String, bool)> {
    let parsed = jsonl.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    parsed.map(|row| (row["command"].as_str().unwrap().to_owned(), row["expect"] == "stop"))
}

#[test]
fn accidents_stop_and_their_look_alikes_pass() {
    check_stops(rows(include_str!("../../fixtures/commands/cases.jsonl")));
    check_stops(rows(include_str!("../../fixtures/commands/more-cases.jsonl")));
}

#[test]
fn each_command_is_found_by_its_own_rule() {
    check_rules(include_str!("../../fixtures/commands/rules.txt"));
    check_rules(include_str!("../../fixtures/commands/code.txt"));
    check_rules(include_str!("../../fixtures/commands/forge-and-sweeps.txt"));
}

/// Checks that each command is found by the rule in the heading above it.
pub fn check_rules(text: &str) {
    let sandbox = Sandbox::busy();
    let guard = guard(&sandbox);
    let (mut rule, mut wrong) = ("", Vec::new());
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            rule = heading;
            continue;
        }
        let found = findings(&guard, &line.replace('⏎', "\n"));
        if !(if rule == "pass" {
            found.is_empty()
        } else {
            found.iter().any(|finding| finding.rule == rule)
        }) {
            wrong.push(format!("[{rule}] {line}\n  {:?}", found.first()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
