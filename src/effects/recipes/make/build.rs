//! Going through the targets that would be made, and their recipes.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::SystemTime;

use super::rules::{Rule, target_name};
use super::state::{Make, Progress, Source};
use super::syntax::{logical_lines, stem};
use crate::effects::prior_steps::Change;
use crate::effects::recipes::file::Line;
use crate::effects::recipes::runner::Setup;
use crate::effects::{Goal, marks};

/// How many pattern rules in a row may lead to a prerequisite.
const MAX_CHAIN: usize = 3;

/// A plan is how one target is made.
#[derive(Default)]
struct Plan {
    prerequisites: Vec<String>,
    /// The prerequisites that are made first, but never put the target out of date.
    order_only: Vec<String>,
    /// The rules whose recipes run. Only rules with two colons can be several.
    rules: Vec<Rc<Rule>>,
    stem: String,
}

impl Make<'_, '_> {
    /// Makes the goals, or else the default one.
    pub fn build(&mut self, goals: &[&str]) {
        self.exports_all |= self.rules.has(".EXPORT_ALL_VARIABLES");
        let names = self.variables.keys().cloned().collect();
        for (name, value) in self.exported(names) {
            self.runner.export(&name, &value);
        }
        // Included files are brought up to date first, even in a dry run.
        let is_dry_run = std::mem::take(&mut self.options.is_dry_run);
        for file in std::mem::take(&mut self.included) {
            if self.rules.has(&file) {
                self.update(&file);
            }
        }
        self.options.is_dry_run = is_dry_run;
        for goal in goals {
            self.note_goal(target_name(goal));
        }
        let default = self.value(".DEFAULT_GOAL");
        if goals.is_empty() && !marks::is_known(&default) && !self.rules.has(default.trim()) {
            self.line.file.unreadable(self.runner.context, "chooses its default goal as it runs");
        }
        let default = [default.trim()];
        for goal in if goals.is_empty() { &default } else { goals } {
            self.build_goal(&target_name(goal));
        }
    }

    fn note_goal(&mut self, name: String) {
        let is_there = !name.is_empty() && self.runner.exists(&self.options.folder.join(&name));
        let is_shadowed = is_there && !self.options.makes_all && !self.rules.is_phony(&name);
        let goal = Goal { is_runnable: self.rules.has(&name), is_shadowed, name };
        self.runner.context.remember(Change::Goal(goal));
    }

    fn build_goal(&mut self, goal: &str) {
        let file = Rc::clone(&self.line.file);
        self.update(goal);
        let is_missing =
            !self.rules.has(goal) && self.progress.get(goal) != Some(&Progress::Remade);
        if is_missing && self.has_unread_text && !self.options.is_dry_run {
            file.unreadable(self.runner.context, "takes its rules from text that cannot be read");
        }
    }

    /// Makes a target if it is out of date, after its prerequisites.
    fn update(&mut self, target: &str) -> Progress {
        if let Some(progress) = self.progress.get(target) {
            return *progress;
        }
        // A target that leads back to itself finds this, and make drops that prerequisite too.
        self.progress.insert(target.to_owned(), Progress::Untouched);
        let hidden = self.hidden.len();
        let is_remade = self.nested(|make| make.remake(target));
        self.unbind(hidden);
        let progress = if is_remade { Progress::Remade } else { Progress::Untouched };
        self.progress.insert(target.to_owned(), progress);
        progress
    }

    /// Says whether the target has a rule and is out of date.
    fn remake(&mut self, target: &str) -> bool {
        self.apply_settings(target);
        let plan = self.plan(target);
        let mut has_new_prerequisite = false;
        for prerequisite in &plan.prerequisites {
            has_new_prerequisite |= self.update(prerequisite) == Progress::Remade;
        }
        for prerequisite in &plan.order_only {
            self.update(prerequisite);
        }
        let has_rule =
            !plan.rules.is_empty() || self.rules.has(target) || self.rules.is_phony(target);
        if !has_rule || !(has_new_prerequisite || self.is_out_of_date(target, &plan)) {
            return false;
        }
        let names = self.hidden.iter().map(|(name, _)| name.clone()).collect();
        self.bind_automatic_variables(target, &plan);
        let exports = self.exported(names);
        let setup = Setup { exports, interpreter: self.value("SHELL"), ..Setup::default() };
        for rule in &plan.rules {
            self.run_recipe(&rule.recipe, &setup);
        }
        true
    }

    fn apply_settings(&mut self, target: &str) {
        self.runner.context.spend(0, self.rules.settings.len());
        for setting in self.rules.settings_of(target) {
            let name = self.expand(&setting.assignment.name);
            self.hide(&name);
            let source = if setting.is_override { Source::Override } else { Source::File };
            self.assign(&setting.assignment, source);
            if setting.is_exported {
                self.exports.insert(name, true);
            }
        }
    }

    fn plan(&mut self, target: &str) -> Plan {
        let mut plan = Plan::default();
        for rule in self.rules.of(target).to_vec() {
            let stem = rule.static_pattern.as_ref().and_then(|pattern| stem(pattern, target));
            let prerequisites = self.prerequisites(&rule, target, stem.map(|stem| ("", stem)));
            plan.add(&rule, &prerequisites, stem.unwrap_or_default());
        }
        if plan.rules.is_empty() && !self.rules.is_phony(target) {
            self.add_pattern_rule(target, &mut plan, 0);
        }
        let has_no_rule = plan.rules.is_empty() && !self.rules.has(target);
        if has_no_rule && self.rules.has(".DEFAULT") && self.modified(target).is_none() {
            plan.rules = self.rules.of(".DEFAULT").to_vec();
        }
        plan
    }

    /// Adds the pattern rule with the shortest stem whose prerequisites can be had, and says
    /// whether there is one. `links` counts the pattern rules that have led here.
    fn add_pattern_rule(&mut self, target: &str, plan: &mut Plan, links: usize) -> bool {
        if links >= MAX_CHAIN || !self.runner.charge(self.rules.patterns.len()) {
            return false;
        }
        let mut best: Option<(usize, Plan)> = None;
        for position in 0..self.rules.patterns.len() {
            let (pattern, rule) = &self.rules.patterns[position];
            let Some((folder, stem)) = folder_and_stem(pattern, target) else { continue };
            let length = folder.len() + stem.len();
            let is_worse = best.as_ref().is_some_and(|(shortest, _)| *shortest <= length);
            if is_worse || rule.recipe.is_empty() || (links > 0 && pattern == "%") {
                continue;
            }
            let rule = Rc::clone(rule);
            let prerequisites = self.prerequisites(&rule, target, Some((folder, stem)));
            if prerequisites.iter().all(|name| name == "|" || self.can_be_had(name, links)) {
                let mut found = Plan::default();
                found.add(&rule, &prerequisites, &format!("{folder}{stem}"));
                best = Some((length, found));
            }
        }
        let Some((_, mut found)) = best else { return false };
        found.prerequisites.append(&mut plan.prerequisites);
        found.order_only.append(&mut plan.order_only);
        *plan = found;
        true
    }

    fn can_be_had(&mut self, name: &str, links: usize) -> bool {
        let may_be_elsewhere = self.rules.has_search_path || self.variables.contains_key("VPATH");
        self.rules.has(name)
            || self.rules.is_phony(name)
            || !marks::is_known(name)
            || self.runner.exists(&self.options.folder.join(name))
            || self.add_pattern_rule(name, &mut Plan::default(), links + 1)
            || (may_be_elsewhere && links == 0 && self.is_source_name(name))
    }

    /// Whether no pattern rule makes a file of this name, so that someone must have written it.
    fn is_source_name(&self, name: &str) -> bool {
        !self.rules.patterns.iter().any(|(pattern, _)| folder_and_stem(pattern, name).is_some())
    }

    /// A rule's prerequisites for one target. `matched` is the folder and the stem of its pattern.
    fn prerequisites(
        &mut self,
        rule: &Rule,
        target: &str,
        matched: Option<(&str, &str)>,
    ) -> Vec<String> {
        let mut text = rule.prerequisites.replace('|', " | ");
        if text.contains('$') && self.rules.has(".SECONDEXPANSION") {
            let hidden = self.hidden.len();
            self.bind("@", target);
            self.bind("*", matched.map_or("", |(_, stem)| stem));
            text = self.expand(&text);
            self.unbind(hidden);
        }
        let mut names = Vec::new();
        for word in text.split_whitespace() {
            let name = match matched {
                Some((folder, stem)) if word.contains('%') => {
                    format!("{folder}{}", word.replacen('%', stem, 1))
                }
                _ if word.contains('*') => self.wildcard(word),
                _ => word.to_owned(),
            };
            if !self.runner.charge(name.len()) {
                break;
            }
            names.extend(name.split_whitespace().map(target_name));
        }
        names
    }

    fn is_out_of_date(&mut self, target: &str, plan: &Plan) -> bool {
        let is_unconditional =
            |rule: &Rc<Rule>| rule.is_double_colon && rule.prerequisites.trim().is_empty();
        if self.options.makes_all
            || self.rules.is_phony(target)
            || plan.rules.iter().any(is_unconditional)
        {
            return true;
        }
        let Some(made) = self.modified(target) else { return true };
        plan.prerequisites.iter().any(|name| self.modified(name).is_none_or(|time| time > made))
    }

    /// When a file was last changed. `None` if it is missing, or an earlier step may change it.
    fn modified(&mut self, name: &str) -> Option<SystemTime> {
        let path = self.options.folder.join(self.runner.with_home(name));
        let context = &mut *self.runner.context;
        if !context.spend(0, context.prior().altered.len()) || context.prior().may_alter(&path) {
            return None;
        }
        path.metadata().and_then(|metadata| metadata.modified()).ok()
    }

    fn bind_automatic_variables(&mut self, target: &str, plan: &Plan) {
        let mut seen = HashSet::new();
        let mut distinct = plan.prerequisites.clone();
        distinct.retain(|name| seen.insert(name.clone()));
        self.bind("@", target);
        self.bind("*", &plan.stem);
        self.bind("<", distinct.first().map_or("", String::as_str));
        self.bind("^", &distinct.join(" "));
        self.bind("?", &distinct.join(" "));
        self.bind("+", &plan.prerequisites.join(" "));
        self.bind("|", &plan.order_only.join(" "));
    }

    fn run_recipe(&mut self, recipe: &[(Line, String)], setup: &Setup) {
        let outer = self.line.clone();
        let mut commands: Vec<(&Line, String)> = Vec::new();
        for (line, text) in recipe {
            self.line = line.clone();
            let starts_make = text.contains("$(MAKE)") || text.contains("${MAKE}");
            self.runner.note_secrets_named_in(text);
            let expanded = self.expand(text);
            let is_forced = starts_make || split_prefixes(&expanded).0.contains('+');
            for (_, command) in logical_lines(&expanded) {
                let (prefixes, command) = split_prefixes(command);
                let runs = !self.options.is_dry_run || is_forced || prefixes.contains('+');
                if runs && !command.is_empty() {
                    commands.push((line, command.to_owned()));
                }
            }
        }
        self.line = outer;
        if self.rules.has(".ONESHELL") && !commands.is_empty() {
            let lines: Vec<&str> = commands.iter().map(|(_, command)| command.as_str()).collect();
            commands = vec![(commands[0].0, lines.join("\n"))];
        }
        for (line, command) in commands {
            self.runner.run(line, &command, setup);
        }
    }
}

impl Plan {
    /// Adds what one rule says. The prerequisites of a rule with a recipe come first.
    fn add(&mut self, rule: &Rc<Rule>, prerequisites: &[String], stem: &str) {
        let mut kinds = prerequisites.splitn(2, |name| name == "|");
        let normal = kinds.next().unwrap_or_default();
        self.order_only.extend_from_slice(kinds.next().unwrap_or_default());
        if rule.recipe.is_empty() || rule.is_double_colon {
            self.prerequisites.extend_from_slice(normal);
        } else {
            self.prerequisites = [normal, &self.prerequisites].concat();
            self.rules.clear();
        }
        if !rule.recipe.is_empty() {
            self.rules.push(Rc::clone(rule));
            stem.clone_into(&mut self.stem);
        }
    }
}

/// How a pattern matches a target. One without a slash leaves the target's folder aside.
fn folder_and_stem<'t>(pattern: &str, target: &'t str) -> Option<(&'t str, &'t str)> {
    let name_start = match target.rfind('/') {
        Some(slash) if !pattern.contains('/') => slash + 1,
        _ => 0,
    };
    let (folder, name) = target.split_at(name_start);
    stem(pattern, name).filter(|stem| !stem.is_empty()).map(|stem| (folder, stem))
}

/// The signs such as `@` before a command, and the command.
fn split_prefixes(line: &str) -> (&str, &str) {
    line.split_at(line.len() - line.trim_start_matches(['@', '-', '+', ' ', '\t']).len())
}
