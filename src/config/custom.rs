//! A user's own rule.

use std::sync::OnceLock;

use anyhow::{Result, bail, ensure};
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::values::Level;
use crate::base::id::RuleId;
use crate::base::pattern::wildcard;

/// A custom rule objects to a program, a tool or a text that the user has named.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("required" = ["id"]))]
pub struct CustomRule {
    #[schemars(with = "String")]
    pub id: RuleId,
    /// A program that really runs, through wrappers and scripts too.
    program: Option<String>,
    /// Each of these must be among the program's arguments.
    args: Vec<String>,
    /// A tool's name as the host spells it.
    tool: Option<String>,
    /// Tried on the whole command line, and on each program with its arguments.
    regex: Option<String>,
    pub(super) level: Level,
    /// What the agent is told.
    pub message: Option<String>,
    /// Commands or tool names that the rule must match.
    pub matches: Vec<String>,
    /// Commands or tool names that the rule must not match.
    pub passes: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<Result<Regex, regex_lite::Error>>,
}

impl CustomRule {
    /// Checks that the keys fit together. `is_rule` knows the ids of the built-in rules.
    pub(super) fn validate(&self, is_rule: fn(&str) -> bool) -> Result<()> {
        let kinds = [&self.program, &self.tool, &self.regex].into_iter().flatten().count();
        ensure!(!self.id.is_empty(), "it needs an `id`");
        ensure!(kinds == 1, "give exactly one of `program`, `tool` and `regex`");
        ensure!(self.program.is_some() || self.args.is_empty(), "`args` needs `program`");
        ensure!(!is_rule(&self.id), "a built-in rule has that id");
        if let Some(Err(error)) = self.compiled() {
            bail!("its regex is wrong: {error}");
        }
        Ok(())
    }

    /// Whether its examples are names of tools rather than commands.
    pub fn is_about_tools(&self) -> bool {
        self.tool.is_some()
    }

    /// Whether it objects to the tool of this name.
    pub fn matches_tool(&self, name: &str) -> bool {
        self.tool.as_ref().is_some_and(|pattern| wildcard(pattern, name))
    }

    /// Whether its regex matches a whole command line, so that it can describe a pipeline.
    pub fn matches_text(&self, text: &str) -> bool {
        matches!(self.compiled(), Some(Ok(regex)) if regex.is_match(text))
    }

    /// Whether it objects to one program with its arguments, which may stand in any order.
    pub fn matches_run(&self, argv: &[String]) -> bool {
        let Some((program, words)) = argv.split_first() else { return false };
        let Some(wanted) = &self.program else {
            return self.regex.is_some() && self.matches_text(&argv.join(" "));
        };
        let wanted_name = wanted.rsplit('/').next().unwrap_or(wanted).to_ascii_lowercase();
        let is_given = |pattern: &String| words.iter().any(|word| matches_argument(pattern, word));
        wildcard(&wanted_name, program) && self.args.iter().all(is_given)
    }

    fn compiled(&self) -> Option<&Result<Regex, regex_lite::Error>> {
        let regex = self.regex.as_ref()?;
        Some(self.compiled.get_or_init(|| Regex::new(regex)))
    }
}

/// `--env=prod` counts as a whole, and also as `--env` and as `prod`.
fn matches_argument(pattern: &str, word: &str) -> bool {
    let matches_part = |(name, value)| name == pattern || wildcard(pattern, value);
    wildcard(pattern, word) || word.split_once('=').is_some_and(matches_part)
}
