//! The skills and agent files that each host gets, and how a project's copies have drifted from them.

use std::path::{Path, PathBuf};

use anyhow::Result;
use toml_edit::{DocumentMut, value};

use super::read;
use crate::base::files::{self, name_of};
use crate::base::markdown::plain;
use crate::features::contract::{Fault, Persona, Role, WriteScope};
use crate::hosts::{self, AgentFormat, Host};

macro_rules! skills {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../templates/skills/", $name, "/SKILL.md")))),*] };
}

/// The one that is of use without features.
pub const MESSAGES_SKILL: &str = SKILLS[0].0;
pub const SKILLS: [(&str, &str); 8] = skills![
    "session-send",
    "feature",
    "discovery-interview",
    "contract-writing",
    "review-taxonomy",
    "requirements-analysis",
    "dependency-alert-triage",
    "host-update-review"
];

/// Each subagent's file, from the host's own folder.
pub fn agent_files(host: &Host) -> Result<Vec<(PathBuf, String)>> {
    let file = |persona: Persona| {
        let (name, summary, instructions) =
            (persona.role.agent_type(), &persona.summary, persona.instructions());
        let (extension, text) = match host.agent_format {
            AgentFormat::Markdown { read_only } => {
                let limit =
                    if persona.role.write_scope() == WriteScope::Nothing { read_only } else { "" };
                (
                    "md",
                    format!(
                        "---\nname: {name}\ndescription: {summary}\n{limit}---\n\n{instructions}"
                    ),
                )
            }
            AgentFormat::Toml => {
                let fields = [
                    ("name", &name),
                    ("description", summary),
                    ("developer_instructions", &instructions),
                ];
                (
                    "toml",
                    DocumentMut::from(toml_edit::Table::from_iter(
                        fields.map(|(key, text)| (key, value(text))),
                    ))
                    .to_string(),
                )
            }
        };
        (format!("agents/{name}.{extension}").into(), text)
    };
    Ok(Persona::all()?
        .into_iter()
        .filter(|persona| persona.role != Role::Coordinator)
        .map(file)
        .collect())
}

/// A host for which the project has no role file at all is not in use there.
pub fn drift(root: &Path) -> Result<Vec<Fault>> {
    let mut faults = Vec::new();
    let mut found = |path: &Path, message: String| {
        faults.push(Fault::new(path.strip_prefix(root).unwrap_or(path).display(), message))
    };
    for host in hosts::ALL {
        let (folder, mut declared) = (root.join(host.folder), Vec::new());
        for path in files::entries(&folder.join("agents"))
            .flat_map(|path| files::entries(&path).chain([path]))
            .filter(|path| path.is_file())
        {
            let name = declared_name(&read(&path).ok().flatten().unwrap_or_default())
                .filter(|name| name.starts_with(Role::NAMESPACE));
            declared.extend(
                name.or_else(|| {
                    Some(name_of(&path.with_extension("")).to_owned())
                        .filter(|name| name.starts_with(Role::NAMESPACE))
                })
                .map(|name| (path, name)),
            );
        }
        declared.sort_unstable();
        let wanted: Vec<(PathBuf, String)> =
            agent_files(host)?.into_iter().map(|(path, text)| (folder.join(path), text)).collect();
        for (path, text) in wanted.iter().filter(|_| !declared.is_empty()) {
            match read(path)? {
                None => found(path, "is missing; run `harness install`".to_owned()),
                Some(present) if plain(&present) != *text => {
                    found(path, "is stale; delete it and run `harness install`".to_owned())
                }
                Some(_) => {}
            }
        }
        for (path, name) in
            declared.iter().filter(|(path, _)| wanted.iter().all(|(own, _)| own != path))
        {
            found(
                path,
                if Role::of_agent_type(name).is_some() {
                    format!("is a duplicate of {name}")
                } else {
                    format!("is stale: there is no role {name}")
                },
            );
        }
    }
    let skills = hosts::ALL.into_iter().flat_map(|host| {
        SKILLS.map(|(name, _)| root.join(host.skills).join(name).join("SKILL.md"))
    });
    let mut referring: Vec<PathBuf> =
        skills.chain(["AGENTS.md", "CLAUDE.md"].map(|name| root.join(name))).collect();
    referring.sort_unstable();
    referring.dedup();
    for path in referring {
        for name in unknown_roles(&read(&path).ok().flatten().unwrap_or_default()) {
            found(&path, format!("refers to `{name}`, which is not a role"));
        }
    }
    Ok(faults)
}

fn declared_name(text: &str) -> Option<String> {
    let line = plain(text).lines().find_map(|line| {
        Some(line.strip_prefix("name")?.trim_start().strip_prefix([':', '='])?.to_owned())
    })?;
    Some(line.trim().trim_matches(['"', '\'']).to_owned())
}

/// Names in backticks that look like our agents'. The binary's other names are not agents.
fn unknown_roles(text: &str) -> impl Iterator<Item = &str> {
    let is_name = |word: &str| word.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    let is_unknown = move |rest: &str| {
        is_name(rest)
            && Role::named(rest).is_none()
            && hosts::EventName::parse(rest) == hosts::EventName::Other
    };
    text.split('`')
        .skip(1)
        .step_by(2)
        .filter(move |word| word.strip_prefix(Role::NAMESPACE).is_some_and(is_unknown))
}
