//! A command with the files that it leads the analysis to: recipes, scripts, `harness.toml`,
//! secret files, workflows, and the settings that say which cluster or database it is aimed at.

use harness::base::text::is_deceptive;
use harness::features::checks::usual_commands;

use crate::Reader;
use crate::calls::judge_with_canary;
use crate::scratch::Home;

pub const READERS: &[Reader] = &[Reader { name: "project", read: project }];

/// The text is a command, followed by the project's files.
fn project(text: &str) {
    let home = Home::new("project");
    let command = home.write_files(text);
    let guard = home.guard();
    for problem in guard.config.problems.iter().chain(&guard.failed_examples()) {
        assert!(!problem.contains(is_deceptive), "{problem:?}");
    }
    judge_with_canary(&guard, &format!("bash -c {}", shell_words::quote(command)));
    usual_commands(&guard.world);
}
