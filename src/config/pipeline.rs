//! The settings of features and teams.

use std::path::PathBuf;

use clap::ValueEnum;
use serde_json::json;
use toml::Value;

use crate::hosts::headless::Permissions;
use crate::world::World;

#[derive(Clone, Debug)]
pub struct Pipeline {
    /// False while a team calibrates: gates then record what they would have refused.
    pub gates_block: bool,
    pub commit_requires_review: bool,
    pub commit_requires_version: bool,
    pub retries: Retries,
    pub checks_requirements: bool,
    pub min_criteria: u32,
    pub requires_coverage: bool,
    pub max_context_pack: u32,
    pub max_findings: u32,
    pub max_prompt: u32,
    pub max_task_entry: u32,
    pub default_estimate: u32,
    pub violations_to_warn: u32,
    pub violations_to_halt: u32,
    pub max_escalations: u32,
    pub burndown_warn_percent: u32,
    pub burndown_halt_percent: u32,
    pub versions: bool,
    pub requires_dependency_ack: bool,
    pub requires_bump: bool,
    pub requires_history: bool,
    /// Names of the kinds to follow. `None` is all of them.
    pub manifests: Option<Vec<String>>,
    pub dependency_depth: u32,
    code_graph_folder: Option<String>,
    pub nudges: bool,
    pub team_permissions: Permissions,
    pub team_checks: Option<Vec<String>>,
    pub team_rebuild: Option<Vec<String>>,
    pub team_generated: Option<Vec<String>>,
    pub team_shared: Option<Vec<String>>,
}

/// How often a task is tried again after each class of failure.
#[derive(Clone, Copy, Debug)]
pub struct Retries {
    pub mechanical: u32,
    pub contract: u32,
    pub ambiguity: u32,
    pub security: u32,
    pub transient: u32,
    pub timeout: u32,
    pub protocol: u32,
}

impl Retries {
    /// How often reviews can send the same work back before a person must decide.
    pub fn reworks(&self) -> u64 {
        [self.mechanical, self.contract, self.ambiguity, self.security].map(u64::from).iter().sum()
    }
}

impl Default for Pipeline {
    fn default() -> Self {
        Self {
            gates_block: true,
            commit_requires_review: true,
            commit_requires_version: true,
            retries: Retries {
                mechanical: 2,
                contract: 1,
                ambiguity: 0,
                security: 0,
                transient: 1,
                timeout: 1,
                protocol: 0,
            },
            checks_requirements: true,
            min_criteria: 1,
            requires_coverage: true,
            max_context_pack: 2000,
            max_findings: 500,
            max_prompt: 8000,
            max_task_entry: 300,
            default_estimate: 100_000,
            violations_to_warn: 1,
            violations_to_halt: 2,
            max_escalations: 2,
            burndown_warn_percent: 80,
            burndown_halt_percent: 100,
            versions: true,
            requires_dependency_ack: true,
            requires_bump: true,
            requires_history: true,
            manifests: None,
            dependency_depth: 1,
            code_graph_folder: None,
            nudges: true,
            team_permissions: Permissions::default(),
            team_checks: None,
            team_rebuild: None,
            team_generated: None,
            team_shared: None,
        }
    }
}

enum Slot<'a> {
    Switch(&'a mut bool),
    /// A switch that is set by one of two words: the one for on, and the one for off.
    Choice(&'a mut bool, &'static str, &'static str),
    Number(&'a mut u32),
    Permissions(&'a mut Permissions),
    Text(&'a mut Option<String>),
    List(&'a mut Option<Vec<String>>),
}

impl Pipeline {
    pub(super) fn has_section(name: &str) -> bool {
        Self::default()
            .slots()
            .iter()
            .any(|(key, _)| key.strip_prefix(name).is_some_and(|rest| rest.starts_with('.')))
    }

    fn slots(&mut self) -> Vec<(&'static str, Slot<'_>)> {
        use Slot::{Choice, List, Number, Switch, Text};
        vec![
            ("gates.mode", Choice(&mut self.gates_block, "blocking", "warning")),
            ("gates.commit_requires_integration_review", Switch(&mut self.commit_requires_review)),
            ("gates.commit_requires_version", Switch(&mut self.commit_requires_version)),
            ("retries.mechanical", Number(&mut self.retries.mechanical)),
            ("retries.contract", Number(&mut self.retries.contract)),
            ("retries.ambiguity", Number(&mut self.retries.ambiguity)),
            ("retries.security", Number(&mut self.retries.security)),
            ("retries.transient", Number(&mut self.retries.transient)),
            ("retries.timeout", Number(&mut self.retries.timeout)),
            ("retries.protocol", Number(&mut self.retries.protocol)),
            ("requirements.enabled", Switch(&mut self.checks_requirements)),
            ("requirements.min_acceptance_criteria", Number(&mut self.min_criteria)),
            ("requirements.require_coverage", Switch(&mut self.requires_coverage)),
            ("budgets.context_pack", Number(&mut self.max_context_pack)),
            ("budgets.review_findings", Number(&mut self.max_findings)),
            ("budgets.dispatch_prompt_max", Number(&mut self.max_prompt)),
            ("budgets.task_entry", Number(&mut self.max_task_entry)),
            ("budgets.per_task_default", Number(&mut self.default_estimate)),
            ("circuit_breaker.footprint_violations.warn", Number(&mut self.violations_to_warn)),
            ("circuit_breaker.footprint_violations.halt", Number(&mut self.violations_to_halt)),
            ("circuit_breaker.max_escalations_per_feature", Number(&mut self.max_escalations)),
            ("circuit_breaker.burndown.warn_pct", Number(&mut self.burndown_warn_percent)),
            ("circuit_breaker.burndown.halt_pct", Number(&mut self.burndown_halt_percent)),
            ("versioning.enabled", Switch(&mut self.versions)),
            ("versioning.require_major_dep_ack", Switch(&mut self.requires_dependency_ack)),
            ("versioning.require_code_bump", Switch(&mut self.requires_bump)),
            ("versioning.require_dev_history", Switch(&mut self.requires_history)),
            ("versioning.manifests", List(&mut self.manifests)),
            ("dependency_depth", Number(&mut self.dependency_depth)),
            ("graphify.index_path", Text(&mut self.code_graph_folder)),
            ("retrieval_nudge.mode", Choice(&mut self.nudges, "warn", "off")),
            ("team.permissions", Slot::Permissions(&mut self.team_permissions)),
            ("team.checks", List(&mut self.team_checks)),
            ("team.rebuild", List(&mut self.team_rebuild)),
            ("team.generated", List(&mut self.team_generated)),
            ("team.shared", List(&mut self.team_shared)),
        ]
    }

    /// Each key's JSON Schema, with the present value as its default.
    pub(super) fn schemas(&mut self) -> impl Iterator<Item = (&'static str, serde_json::Value)> {
        let schema = |slot: Slot| match slot {
            Slot::Switch(switch) => json!({"type": "boolean", "default": switch}),
            Slot::Choice(switch, on, off) => {
                json!({"enum": [on, off], "default": if *switch { on } else { off }})
            }
            Slot::Number(number) => json!({"type": "integer", "minimum": 0, "default": number}),
            Slot::Permissions(_) => json!({"enum": ["edit", "shell", "full"], "default": "edit"}),
            Slot::Text(_) => json!({"type": "string"}),
            Slot::List(_) => json!({"type": "array", "items": {"type": "string"}}),
        };
        self.slots().into_iter().map(move |(key, slot)| (key, schema(slot)))
    }

    /// A value that does not fit changes nothing, and the error says what would.
    pub(super) fn set(&mut self, key: &str, value: Option<&Value>) -> Result<(), String> {
        let (slot, value) = self
            .slots()
            .into_iter()
            .find_map(|(known, slot)| (known == key).then_some(slot))
            .zip(value)
            .ok_or_else(|| format!("unknown key `{key}`"))?;
        let expected = |what: &str| format!("{key}: write {what}");
        let text = |value: &Value| value.as_str().map(str::to_owned);
        match slot {
            Slot::Switch(switch) => {
                *switch = value.as_bool().ok_or_else(|| expected("true or false"))?
            }
            Slot::Choice(switch, on, off) => {
                let word = value.as_str().and_then(|word| {
                    [on, off].into_iter().find(|known| known.eq_ignore_ascii_case(word))
                });
                *switch = word.ok_or_else(|| expected(&format!("\"{on}\" or \"{off}\"")))? == on;
            }
            Slot::Number(number) => {
                let whole = value.as_integer().and_then(|whole| whole.try_into().ok());
                *number = whole.ok_or_else(|| expected("a whole number, 0 or more"))?;
            }
            Slot::Permissions(level) => {
                let word = value.as_str().and_then(|word| Permissions::from_str(word, true).ok());
                *level = word.ok_or_else(|| expected(r#""edit", "shell" or "full""#))?;
            }
            Slot::Text(slot) => {
                *slot = Some(text(value).ok_or_else(|| expected("text in quotes"))?)
            }
            Slot::List(list) => {
                let items = value.as_array().and_then(|items| items.iter().map(text).collect());
                *list = Some(items.ok_or_else(|| expected("a list of texts in quotes"))?);
            }
        }
        Ok(())
    }

    pub fn has_code_graph(&self, world: &World) -> bool {
        self.code_graph_folder(world).join("graph.json").exists()
    }

    /// Where graphify keeps its `graph.json`.
    pub fn code_graph_folder(&self, world: &World) -> PathBuf {
        world.root().join(
            world
                .env
                .get("GRAPHIFY_OUT")
                .or(self.code_graph_folder.as_deref())
                .unwrap_or("graphify-out"),
        )
    }
}
