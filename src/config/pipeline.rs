//! The settings of features and teams.

use std::path::PathBuf;

use super::file::{File, Retries};
use super::models::Models;
use super::values::{Finish, GateMode, NudgeMode};
use crate::hosts::headless::Permissions;
use crate::world::World;

/// The defaults of commitlint, commitizen and gitlint all ask for no more than this.
const DEFAULT_COMMIT_TEMPLATE: &str = "{type}({scope}): {summary}\n\n{details}";
const DEFAULT_DEPENDENCY_DEPTH: u32 = 1;

/// These settings steer features and teams. `File` says what each one means.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// False while a team calibrates: gates then record what they would have refused.
    pub gates_block: bool,
    pub commit_requires_review: bool,
    pub commit_requires_version: bool,
    pub commit_template: String,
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
    code_graph_folder: String,
    pub nudges: bool,
    pub models: Models,
    pub team_permissions: Permissions,
    pub team_finish: Finish,
    pub team_checks: Option<Vec<String>>,
    pub team_copy: Vec<String>,
    pub team_setup: Vec<String>,
    pub team_rebuild: Option<Vec<String>>,
    pub team_generated: Option<Vec<String>>,
    pub team_shared: Option<Vec<String>>,
}

impl From<&File> for Pipeline {
    fn from(file: &File) -> Self {
        let File { gates, requirements, budgets, circuit_breaker, versioning, team, .. } = file;
        let template = file.commits.template.as_deref().filter(|text| !text.trim().is_empty());
        Self {
            gates_block: gates.mode == GateMode::Blocking,
            commit_requires_review: gates.commit_requires_integration_review,
            commit_requires_version: gates.commit_requires_version,
            commit_template: template.unwrap_or(DEFAULT_COMMIT_TEMPLATE).to_owned(),
            retries: file.retries,
            checks_requirements: requirements.enabled,
            min_criteria: requirements.min_acceptance_criteria,
            requires_coverage: requirements.require_coverage,
            max_context_pack: budgets.context_pack,
            max_findings: budgets.review_findings,
            max_prompt: budgets.dispatch_prompt_max,
            max_task_entry: budgets.task_entry,
            default_estimate: budgets.per_task_default,
            violations_to_warn: circuit_breaker.footprint_violations.warn,
            violations_to_halt: circuit_breaker.footprint_violations.halt,
            max_escalations: circuit_breaker.max_escalations_per_feature,
            burndown_warn_percent: circuit_breaker.burndown.warn_pct,
            burndown_halt_percent: circuit_breaker.burndown.halt_pct,
            versions: versioning.enabled,
            requires_dependency_ack: versioning.require_major_dep_ack,
            requires_bump: versioning.require_code_bump,
            requires_history: versioning.require_dev_history,
            manifests: versioning.manifests.clone(),
            dependency_depth: file.dependency_depth.unwrap_or(DEFAULT_DEPENDENCY_DEPTH),
            code_graph_folder: file.graphify.index_path.clone(),
            nudges: file.retrieval_nudge.mode == NudgeMode::Warn,
            models: file.models.clone(),
            team_permissions: team.permissions.0,
            team_finish: team.finish,
            team_checks: team.checks.clone(),
            team_copy: team.copy.clone().unwrap_or_default(),
            team_setup: team.setup.clone().unwrap_or_default(),
            team_rebuild: team.rebuild.clone(),
            team_generated: team.generated.clone(),
            team_shared: team.shared.clone(),
        }
    }
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::from(&File::default())
    }
}

impl Pipeline {
    /// Whether graphify has been run on the project.
    pub fn has_code_graph(&self, world: &World) -> bool {
        self.code_graph_folder(world).join("graph.json").exists()
    }

    /// Where graphify keeps its `graph.json`.
    pub fn code_graph_folder(&self, world: &World) -> PathBuf {
        world.root().join(world.env.get("GRAPHIFY_OUT").unwrap_or(&self.code_graph_folder))
    }
}
