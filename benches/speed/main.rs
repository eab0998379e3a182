//! Whole-process timings, each beside its baseline in the same interleaved run.
//!
//! `cargo bench -- NAME` picks groups.
#![allow(clippy::unwrap_used, clippy::print_stdout)]

#[path = "../../tests/support/mod.rs"]
mod support;

#[path = "../../tests/real_hosts/agent.rs"]
#[allow(dead_code, reason = "the tests of the real hosts use the rest")]
mod agent;
#[path = "../../tests/real_hosts/model.rs"]
#[allow(dead_code, reason = "the tests of the real hosts use the rest")]
mod model;

mod bulk;
mod code;
mod everything;
mod features;
mod fence;
mod git;
mod guard;
mod hosts;
mod recipes;
mod runs;
mod scene;
mod timing;
mod undo;

const GROUPS: &[(&str, fn())] = &[
    ("events", guard::events),
    ("extremes", guard::extremes),
    ("recipes", recipes::recipes),
    ("code", code::code),
    ("fence", fence::fence),
    ("undo", undo::undo),
    ("bulk", bulk::bulk),
    ("git", git::git),
    ("replay", guard::replay),
    ("sessions", guard::sessions),
    ("race", guard::race),
    ("plan", features::plan),
    ("gates", features::gates),
    ("contract", features::contract),
    ("teams", features::teams),
    ("runs", runs::runs),
    ("everything", everything::everything),
    ("call", hosts::call),
    ("hosts", hosts::hosts),
];

fn main() {
    let wanted: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    // The linker's own output starts more slowly than the same file once it has been installed.
    support::Sandbox::new().harness(&["install"]).ok();
    for (name, group) in GROUPS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            let time = timing::timed(group);
            println!("\nThe group `{name}` took {time:.0?}.");
        }
    }
}
