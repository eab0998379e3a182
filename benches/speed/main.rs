//! Whole-process timings, each beside its baseline in the same interleaved run.
//!
//! `cargo bench -- NAME` picks groups.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

#[path = "../../tests/support/mod.rs"]
mod support;

mod code;
mod everything;
mod features;
mod fence;
mod git;
mod guard;
mod recipes;
mod timing;
mod undo;

const GROUPS: &[(&str, fn())] = &[
    ("events", guard::events),
    ("extremes", guard::extremes),
    ("recipes", recipes::recipes),
    ("code", code::code),
    ("fence", fence::fence),
    ("undo", undo::undo),
    ("git", git::git),
    ("replay", guard::replay),
    ("sessions", guard::sessions),
    ("race", guard::race),
    ("plan", features::plan),
    ("gates", features::gates),
    ("contract", features::contract),
    ("teams", features::teams),
    ("everything", everything::everything),
];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (name, group) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            group();
        }
    }
}
