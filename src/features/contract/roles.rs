//! The role catalogue.
//!
//! `templates/roles.toml` describes each role, and what the hook enforces stands here.

use std::fmt;

use Role::*;
use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::config::{Models, ROLE_CATALOGUE};
use crate::hosts::Host;

/// Declares each role once, with its id.
macro_rules! roles {
    ($($role:ident = $id:literal,)*) => {
        /// A role is the part that one agent plays in a feature.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Role {
            $(#[serde(rename = $id)] $role,)*
        }

        impl Role {
            /// Every role, in the order in which a manifest lists them.
            pub const ALL: [Self; [$($id),*].len()] = [$($role),*];

            /// Its name in the contract's files.
            pub fn id(self) -> &'static str {
                match self {
                    $($role => $id,)*
                }
            }
        }
    };
}

roles! {
    Coordinator = "coordinator",
    ContextReader = "context-reader",
    Implementer = "implementer",
    QaInspector = "qa-inspector",
    RequirementsAnalyst = "requirements-analyst",
    Architect = "architect",
    LogicBuilder = "logic-builder",
    FrontendImplementer = "frontend-implementer",
    BackendImplementer = "backend-implementer",
    SecurityInspector = "security-inspector",
    ReleaseGuardian = "release-guardian",
}

/// The write scope says which files the hook lets a role change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteScope {
    Nothing,
    /// These entries of the feature's folder.
    Drafts(&'static [&'static str]),
    /// What the plan gives its task.
    Footprint,
}

impl Role {
    /// Keeps our agents apart from the user's own.
    pub const NAMESPACE: &str = "harness-";
    /// The roles that code and deploys always need.
    pub const CORE: [Self; 4] = [Coordinator, ContextReader, Implementer, QaInspector];

    /// The role of this id, in any letter case.
    pub fn named(id: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|role| role.id().eq_ignore_ascii_case(id))
    }

    /// The name under which hosts know the role's agent.
    pub fn agent_type(self) -> String {
        format!("{}{self}", Self::NAMESPACE)
    }

    /// The role of the agent that a host knows by this name.
    pub fn of_agent_type(agent_type: &str) -> Option<Self> {
        Self::named(agent_type.strip_prefix(Self::NAMESPACE)?)
    }

    /// What it may change.
    pub fn write_scope(self) -> WriteScope {
        match self {
            ContextReader | QaInspector | SecurityInspector | ReleaseGuardian => {
                WriteScope::Nothing
            }
            Implementer | FrontendImplementer | BackendImplementer => WriteScope::Footprint,
            Coordinator => WriteScope::Drafts(&["discovery.md", "plan.md", "contracts"]),
            RequirementsAnalyst => WriteScope::Drafts(&["requirements.md", "discovery.md"]),
            Architect => WriteScope::Drafts(&["plan.md", "contracts", "task-graph.json"]),
            LogicBuilder => WriteScope::Drafts(&["contracts/logic.md"]),
        }
    }

    /// Whether it builds the tasks of a plan.
    pub fn implements(self) -> bool {
        self.write_scope() == WriteScope::Footprint
    }

    /// Whether it is a subagent that writes one of the feature's documents.
    pub fn drafts(self) -> bool {
        matches!(self, RequirementsAnalyst | Architect | LogicBuilder)
    }

    /// Whether its result is a verdict on a change.
    pub fn inspects(self) -> bool {
        matches!(self, QaInspector | SecurityInspector | ReleaseGuardian)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.id())
    }
}

/// A persona describes a role to a model. It grants nothing: the hook does the enforcing.
#[derive(Debug)]
pub struct Persona {
    pub role: Role,
    /// The one line that hosts keep in the model's context.
    pub summary: String,
    fields: toml::Table,
}

impl Persona {
    /// The fields that every persona has, in the order of its instructions.
    pub const FIELDS: [&str; 14] = [
        "role_id",
        "mission",
        "activation",
        "non_goals",
        "required_inputs",
        "required_outputs",
        "allowed_tools",
        "denied_tools",
        "write_scope",
        "communication",
        "escalation",
        "completion_criteria",
        "failure_policy",
        "model_policy",
    ];

    /// The persona of each role.
    pub fn all() -> Result<Vec<Self>> {
        let catalogue: toml::Table = ROLE_CATALOGUE.parse()?;
        Ok(Role::ALL.map(|role| Self::of(role, &catalogue)).into())
    }

    /// The persona of one role.
    pub fn for_role(role: Role) -> Result<Self> {
        Ok(Self::of(role, &ROLE_CATALOGUE.parse()?))
    }

    /// A role takes the fields that it does not set from the role that it is `like`, and then from
    /// `[shared]`.
    fn of(role: Role, catalogue: &toml::Table) -> Self {
        let like = catalogue.get(role.id()).and_then(|own| own.get("like")?.as_str());
        let mut fields = toml::Table::new();
        for name in [Some("shared"), like, Some(role.id())].into_iter().flatten() {
            if let Some(toml::Value::Table(table)) = catalogue.get(name) {
                fields.extend(table.clone());
            }
        }
        fields.insert("role_id".to_owned(), role.id().into());
        let mut persona = Self { role, summary: String::new(), fields };
        persona.summary = persona.field("summary").to_owned();
        persona
    }

    /// The text of a field, which is empty if the role has none.
    pub fn field(&self, name: &str) -> &str {
        self.fields.get(name).and_then(toml::Value::as_str).unwrap_or_default().trim()
    }

    /// The role's instructions, as Markdown.
    pub fn instructions(&self) -> String {
        let mut sections = Vec::new();
        for name in Self::FIELDS.into_iter().chain(["method", "skills"]) {
            sections.push(format!("## {name}\n\n{}\n", self.field(name)));
        }
        sections.join("\n")
    }

    /// The model that the user has chosen for it on a host, or for the role that it is `like`.
    pub fn model<'m>(&self, models: &'m Models, host: &Host) -> Option<&'m str> {
        models.get(host, self.role.id()).or_else(|| models.get(host, self.field("like")))
    }
}
