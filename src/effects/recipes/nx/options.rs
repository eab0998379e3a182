//! The options of one run of a target.

use serde_json::Value;

use super::project::Project;
use super::target::Target;
use crate::base::text::listed;
use crate::effects::recipes::manifests::{with_fields, words_of};
use crate::effects::recipes::values::{items_of, text_of};

/// The options that `nx:run-commands` uses itself. It hands all others to its commands.
const OWN_OPTIONS: &str =
    "command commands color parallel readyWhen cwd args envFile env forwardAllArgs tty";

/// The options are the words that a target's settings and the call give it. The later one wins.
pub struct Options(Vec<String>);

impl Options {
    pub fn of(target: &Target, arguments: &[&str]) -> Self {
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

    pub fn value(&self, name: &str) -> Option<String> {
        let option = format!("--{name}");
        self.0.iter().enumerate().rev().find_map(|(at, word)| match word.strip_prefix(&option)? {
            "" => {
                let next = self.0.get(at + 1).filter(|next| !next.starts_with('-'));
                Some(next.map_or("true", String::as_str).to_owned())
            }
            rest => rest.strip_prefix('=').map(str::to_owned),
        })
    }

    /// Whether they tell an executor only to say what it would do.
    pub fn ask_for_dry_run(&self) -> bool {
        ["dry-run", "dryRun"].iter().any(|name| self.value(name).is_some_and(|it| it == "true"))
    }

    pub fn passed_on(&self) -> Vec<&str> {
        let is_own = |word: &&str| {
            let option = word.strip_prefix("--").and_then(|option| option.split_once('='));
            option.is_some_and(|(name, _)| listed(OWN_OPTIONS, name))
        };
        self.0.iter().map(String::as_str).filter(|word| !is_own(word)).collect()
    }

    /// A text with the value of each field, such as `{projectRoot}` or `{args.stage}`.
    pub fn fill(&self, project: &Project, text: &str) -> String {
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
