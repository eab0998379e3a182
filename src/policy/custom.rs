//! Users' own rules.

use super::{Finding, Judge, Remedy, Verdict};
use crate::base::text::one_line;
use crate::config::{Config, CustomRule, Level};
use crate::effects::{self, Effect};
use crate::hosts::event::Action;
use crate::world::World;

impl Judge<'_> {
    pub(super) fn custom_rules_on_call(&mut self) {
        let call = self.case.call;
        for rule in &self.case.config.custom_rules {
            if rule.matches_tool(&call.tool)
                || matches!(&call.action, Action::Shell(command) if rule.matches_text(command))
            {
                self.custom(rule);
            }
        }
    }

    pub(super) fn custom_rules_on_run(&mut self, argv: &[String]) {
        self.case
            .config
            .custom_rules
            .iter()
            .filter(|rule| rule.matches_run(argv))
            .for_each(|rule| self.custom(rule));
    }

    fn custom(&mut self, rule: &CustomRule) {
        let level = self
            .case
            .config
            .levels
            .get(&rule.id)
            .copied()
            .or(rule.level().ok())
            .unwrap_or(Level::Ask);
        let Some(verdict) = Verdict::of(level) else { return };
        let harm =
            one_line(rule.message.as_deref().unwrap_or("matches a rule in harness.toml"), 700);
        let id = one_line(&rule.id, 64);
        self.add(Finding {
            rule: id.clone(),
            verdict,
            harm,
            next: String::new(),
            remedy: Some(Remedy::TurnOff(id)),
        });
    }
}

/// Each example of a user's rule that the rule does not treat as its author says.
pub fn failed_examples(config: &Config, world: &World) -> Vec<String> {
    let matches = |rule: &CustomRule, example: &str| {
        if rule.is_about_tools() {
            return rule.matches_tool(example);
        }
        let steps = effects::analyse(&Action::Shell(example.to_owned()), world);
        rule.matches_text(example)
            || steps
                .iter()
                .any(|step| matches!(&step.effect, Effect::Run(argv) if rule.matches_run(argv)))
    };
    let mut failures = Vec::new();
    for rule in &config.custom_rules {
        for (examples, should, wording) in
            [(&rule.matches, true, "should match"), (&rule.passes, false, "should let pass")]
        {
            let failed = examples.iter().filter(|example| matches(rule, example) != should);
            failures.extend(failed.map(|example| {
                one_line(&format!("rule `{}` {wording} `{example}` but does not", rule.id), 300)
            }));
        }
    }
    failures
}
