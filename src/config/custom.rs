//! A user's own rule.

use std::sync::OnceLock;

use regex_lite::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Level;
use crate::base::pattern::wildcard;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct CustomRule {
    pub id: String,
    program: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    tool: Option<String>,
    regex: Option<String>,
    level: Option<String>,
    pub message: Option<String>,
    /// Commands or tool names that the rule must match, and ones that it must not.
    #[serde(default)]
    pub matches: Vec<String>,
    #[serde(default)]
    pub passes: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<Result<Regex, regex_lite::Error>>,
}

impl CustomRule {
    pub(super) fn problem(&self, is_rule: fn(&str) -> bool) -> Option<String> {
        let kinds = [&self.program, &self.tool, &self.regex].into_iter().flatten().count();
        match self.compiled() {
            _ if kinds != 1 => Some("give exactly one of `program`, `tool` and `regex`".to_owned()),
            _ if self.program.is_none() && !self.args.is_empty() => {
                Some("`args` needs `program`".to_owned())
            }
            _ if is_rule(&self.id) => Some("a built-in rule has that id".to_owned()),
            Some(Err(error)) => Some(format!("its regex is wrong: {error}")),
            _ => None,
        }
    }

    pub fn level(&self) -> Result<Level, String> {
        self.level.as_deref().map_or(Ok(Level::Ask), Level::parse)
    }

    fn compiled(&self) -> Option<&Result<Regex, regex_lite::Error>> {
        self.regex.as_ref().map(|regex| self.compiled.get_or_init(|| Regex::new(regex)))
    }

    pub fn is_about_tools(&self) -> bool {
        self.tool.is_some()
    }

    pub fn matches_tool(&self, name: &str) -> bool {
        self.tool.as_ref().is_some_and(|pattern| wildcard(pattern, name))
    }

    /// A regex is tried on the whole command line too, so that it can describe a pipeline.
    pub fn matches_text(&self, text: &str) -> bool {
        matches!(self.compiled(), Some(Ok(regex)) if regex.is_match(text))
    }

    /// The rule's arguments may stand anywhere among the program's, in any order.
    pub fn matches_run(&self, argv: &[String]) -> bool {
        let Some((program, words)) = argv.split_first() else { return false };
        match &self.program {
            Some(wanted) => {
                wildcard(&wanted.rsplit('/').next().unwrap_or(wanted).to_ascii_lowercase(), program)
                    && self.args.iter().all(|pattern| {
                        words.iter().any(|word| {
                            wildcard(pattern, word)
                                || word.split_once('=').is_some_and(|(name, value)| {
                                    name == pattern || wildcard(pattern, value)
                                })
                        })
                    })
            }
            None => self.regex.is_some() && self.matches_text(&argv.join(" ")),
        }
    }
}
