//! The instructions, skills and agent files that each host gets.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, value};

use crate::hosts::Host;
use crate::hosts::setup::AgentFormat;

macro_rules! skill {
    ($name:literal) => {
        ($name, include_str!(concat!("../../templates/skills/", $name, "/SKILL.md")))
    };
}

/// The block for the files that instruct a project's agents.
pub(super) const INSTRUCTIONS: &str = include_str!("../../templates/instructions.md");

/// Each skill's name and text.
pub const SKILLS: [(&str, &str); 8] = [
    skill!("session-send"),
    skill!("feature"),
    skill!("discovery-interview"),
    skill!("contract-writing"),
    skill!("review-taxonomy"),
    skill!("requirements-analysis"),
    skill!("dependency-alert-triage"),
    skill!("host-update-review"),
];

/// The one skill that is of use without features.
pub(super) const MESSAGES_SKILL: &str = SKILLS[0].0;

/// Where a host's folder holds the definitions of subagents.
pub(super) const AGENTS_FOLDER: &str = "agents";

/// The roles of a feature, as far as an install needs them. The caller hands them in.
pub struct Roles {
    /// What the name of each role's agent starts with.
    pub namespace: &'static str,
    /// The names of all roles' agents, also of those that are no subagent.
    pub names: Vec<String>,
    pub subagents: Vec<Subagent>,
}

/// A subagent is defined by this much, in any host's format.
pub struct Subagent {
    pub name: String,
    /// The one line that hosts keep in the model's context.
    pub summary: String,
    pub instructions: String,
    pub is_read_only: bool,
}

impl Roles {
    /// The name and the text of each subagent's file for `host`.
    pub(super) fn agent_files(&self, host: &Host) -> Vec<(String, String)> {
        self.subagents.iter().map(|agent| agent.file(host.setup.agent_format)).collect()
    }

    /// Whether some role's agent has this name.
    pub(super) fn has(&self, name: &str) -> bool {
        self.names.iter().any(|known| known.eq_ignore_ascii_case(name))
    }
}

impl Subagent {
    fn file(&self, format: AgentFormat) -> (String, String) {
        let Self { name, summary, instructions, is_read_only } = self;
        match format {
            AgentFormat::Markdown { read_only } => {
                let limit = if *is_read_only { read_only } else { "" };
                let front_matter = format!("name: {name}\ndescription: {summary}\n{limit}");
                (format!("{name}.md"), format!("---\n{front_matter}---\n\n{instructions}"))
            }
            AgentFormat::Toml { instructions_key } => {
                let mut document = DocumentMut::new();
                document["name"] = value(name);
                document["description"] = value(summary);
                document[instructions_key] = value(instructions);
                (format!("{name}.toml"), document.to_string())
            }
        }
    }
}

/// Where the skill with this name is installed.
pub(super) fn skill_file(skills_folder: &Path, name: &str) -> PathBuf {
    skills_folder.join(name).join("SKILL.md")
}
