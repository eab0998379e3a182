//! The executor `nx:run-commands`, which fills in a target's commands and hands them its options.

use super::options::Options;
use super::project::Project;
use super::target::Target;
use crate::effects::recipes::manifests::with_arguments;
use crate::effects::recipes::runner::{Runner, Setup, Variables};
use crate::effects::recipes::values::{entries_of, text_of};

/// Judges the commands of a target.
pub fn run_commands(
    runner: &mut Runner,
    project: &Project,
    target: &Target,
    arguments: &[&str],
    mut exports: Variables,
) {
    let options = Options::of(target, arguments);
    let path = |name: &str| {
        let written = options.value(name).unwrap_or_else(|| text_of(target.option(name)));
        project.top.join(options.fill(project, &written)).to_string_lossy().into_owned()
    };
    if target.option("envFile").is_string() {
        exports.extend(runner.load_variables(&path("envFile")));
    }
    let given = entries_of(target.option("env"));
    exports.extend(given.map(|(name, it)| (name.clone(), options.fill(project, &text_of(it)))));
    let setup = Setup { folder: Some(path("cwd")), exports, ..Setup::default() };
    for command in target.commands() {
        let written = options.value("command").unwrap_or(command.code);
        let mut code = options.fill(project, &written);
        if command.takes_options && !written.contains("{args") {
            code = with_arguments(&code, &options.passed_on());
        }
        if runner.charge(code.len() + command.line.file.text.len() / 16) {
            runner.run(&command.line, &code, &setup);
        }
    }
}
