//! The executor `nx:run-commands`, which fills in a target's commands and hands them its options.

use serde_json::Value;

use super::projects::Project;
use super::target::Target;
use crate::base::text::listed;
use crate::effects::recipes::manifests::{with_arguments, with_fields, words_of};
use crate::effects::recipes::runner::{Runner, Setup, Variables};
use crate::effects::recipes::values::{entries_of, items_of, text_of};

/// The options that it uses itself. It hands all others to the commands.
const OWN_OPTIONS: &str =
    "command commands color parallel readyWhen cwd args envFile env forwardAllArgs tty";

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

/// The options are the words that a target's settings and the call give it. The later one wins.
struct Options(Vec<String>);

impl Options {
    fn of(target: &Target, arguments: &[&str]) -> Self {
        let mut words = Vec::new();
        for name in target.option_names().into_iter().filter(|name| !listed(OWN_OPTIONS, name)) {
            let value = target.option(name);
            if !matches!(value, Value::Array(_) | Value::Object(_)) {
                words.push(format!("--{name}={}", text_of(value)));
            }
        }
        words.extend(items_of(target.option("args")).iter().flat_map(|it| words_of(&text_of(it))));
        for argument in arguments {
            match argument.strip_prefix("--args=") {
                Some(inner) => words.extend(words_of(inner)),
                None => words.push((*argument).to_owned()),
            }
        }
        Self(words)
    }

    fn value(&self, name: &str) -> Option<String> {
        let option = format!("--{name}");
        self.0.iter().enumerate().rev().find_map(|(at, word)| match word.strip_prefix(&option)? {
            "" => {
                let next = self.0.get(at + 1).filter(|next| !next.starts_with('-'));
                Some(next.map_or("true", String::as_str).to_owned())
            }
            rest => rest.strip_prefix('=').map(str::to_owned),
        })
    }

    fn passed_on(&self) -> Vec<&str> {
        let is_own = |word: &&str| {
            let option = word.strip_prefix("--").and_then(|option| option.split_once('='));
            option.is_some_and(|(name, _)| listed(OWN_OPTIONS, name))
        };
        self.0.iter().map(String::as_str).filter(|word| !is_own(word)).collect()
    }

    /// A text with the value of each field, such as `{projectRoot}` or `{args.stage}`.
    fn fill(&self, project: &Project, text: &str) -> String {
        let text = text.replace("{workspaceRoot}/", "");
        with_fields(&text, &mut |field, _| match field {
            "workspaceRoot" => Some(String::new()),
            "projectRoot" => Some(project.root.clone()),
            "projectName" => Some(project.name.clone()),
            "args" => Some(shell_words::join(self.passed_on())),
            _ => Some(self.value(field.strip_prefix("args.")?).unwrap_or_default()),
        })
    }
}
