//! The rules that the Makefiles hold.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::syntax::{Assignment, stem};
use crate::effects::recipes::file::Line;

/// A rule is one line of targets and prerequisites, with the recipe below it.
pub struct Rule {
    pub targets: Vec<String>,
    /// The pattern of a rule such as `a.o b.o: %.o: %.c`.
    pub static_pattern: Option<String>,
    /// As they are after the first expansion, with any `|` among them.
    pub prerequisites: String,
    pub is_double_colon: bool,
    pub recipe: Vec<(Line, String)>,
}

/// A setting is an assignment that holds for some targets and for their prerequisites.
pub struct Setting {
    pub assignment: Assignment,
    pub is_exported: bool,
    pub is_override: bool,
}

/// The rules are all that make knows about targets.
#[derive(Default)]
pub struct Rules {
    explicit: HashMap<String, Vec<Rc<Rule>>>,
    /// Each pattern, such as `%.o`, with its rule.
    pub patterns: Vec<(String, Rc<Rule>)>,
    /// Each target or pattern, with a setting for it.
    pub settings: Vec<(String, Rc<Setting>)>,
    phony: HashSet<String>,
    /// Whether `vpath` names folders in which prerequisites are also looked for.
    pub has_search_path: bool,
}

impl Rules {
    /// Adds a rule for each of its targets.
    pub fn add(&mut self, rule: Rule) {
        let rule = Rc::new(rule);
        for target in &rule.targets {
            if target == ".PHONY" {
                self.phony.extend(rule.prerequisites.split_whitespace().map(target_name));
            } else if target.contains('%') {
                self.patterns.push((target.clone(), Rc::clone(&rule)));
            } else {
                self.patterns.extend(as_pattern_rule(target, &rule));
                self.explicit.entry(target.clone()).or_default().push(Rc::clone(&rule));
            }
        }
    }

    /// The rules that name a target itself.
    pub fn of(&self, target: &str) -> &[Rc<Rule>] {
        self.explicit.get(target).map(Vec::as_slice).unwrap_or_default()
    }

    /// Whether any rule names a target, such as `.ONESHELL`.
    pub fn has(&self, target: &str) -> bool {
        self.explicit.contains_key(target)
    }

    /// Whether a target is only a name, whatever file there may be.
    pub fn is_phony(&self, target: &str) -> bool {
        self.phony.contains(target)
    }

    /// The settings for a target. Those of patterns come first, so that its own win.
    pub fn settings_of(&self, target: &str) -> Vec<Rc<Setting>> {
        let mut of_patterns = Vec::new();
        let mut own = Vec::new();
        for (pattern, setting) in &self.settings {
            if pattern == target {
                own.push(Rc::clone(setting));
            } else if stem(pattern, target).is_some() {
                of_patterns.push(Rc::clone(setting));
            }
        }
        of_patterns.append(&mut own);
        of_patterns
    }
}

/// The name by which make knows a target.
pub fn target_name(word: &str) -> String {
    word.strip_prefix("./").filter(|rest| !rest.is_empty()).unwrap_or(word).to_owned()
}

/// An old rule such as `.c.o:` is the pattern rule `%.o: %.c`.
fn as_pattern_rule(target: &str, rule: &Rule) -> Option<(String, Rc<Rule>)> {
    let (from, to) = target.strip_prefix('.')?.split_once('.')?;
    if !rule.prerequisites.trim().is_empty() || target.contains('/') {
        return None;
    }
    let rule = Rule {
        targets: Vec::new(),
        static_pattern: None,
        prerequisites: format!("%.{from}"),
        is_double_colon: false,
        recipe: rule.recipe.clone(),
    };
    Some((format!("%.{to}"), Rc::new(rule)))
}
