//! The scripts behind the project's checks, which are trunk's to define.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;
use toml_edit::DocumentMut;

use super::staging::Candidate;
use super::team::Team;
use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::text::without_bom;
use crate::effects::{parse_json, scripts_run_by};
use crate::features::versions;
use crate::world::{World, paths};

/// The tables below `tool` in `pyproject.toml` that hold scripts.
const PYTHON_SCRIPT_TABLES: [&[&str]; 6] = [
    &["poe"],
    &["taskipy"],
    &["pdm", "scripts"],
    &["rye", "scripts"],
    &["hatch", "envs"],
    &["pixi", "tasks"],
];

impl Team<'_> {
    /// Stages the candidate, with trunk's version of the scripts that the checks run.
    pub(super) fn stage_with_trunks_scripts(
        &self,
        candidate: &Candidate,
        checks: &[String],
    ) -> Result<()> {
        // They are looked for in trunk's commit, so that a task cannot hide one.
        self.stage(&candidate.head)?;
        let scripts = self.scripts_of(checks);
        self.stage(&candidate.tip)?;
        for path in candidate.files.iter().filter(|path| scripts.contains(*path)) {
            let is_kept = self.staging().join(path).is_file();
            match name_of(path) {
                "package.json" | "composer.json" if is_kept => {
                    self.restore_scripts(path, &candidate.head, with_json_scripts)?;
                }
                "pyproject.toml" if is_kept => {
                    self.restore_scripts(path, &candidate.head, with_python_scripts)?;
                }
                _ => {
                    let checkout = ["--literal-pathspecs", "checkout", "--quiet", &candidate.head];
                    self.in_staging(&checkout).args([Path::new("--"), path]).output()?;
                }
            }
        }
        Ok(())
    }

    /// The files of the staging worktree that the checks would run, named from its top.
    fn scripts_of(&self, checks: &[String]) -> BTreeSet<PathBuf> {
        let top = paths::real(&self.staging());
        let world = World::at(self.guard.world.env.clone(), top.clone());
        let scripts = checks.iter().flat_map(|check| scripts_run_by(check, &world));
        scripts.filter_map(|script| Some(script.strip_prefix(&top).ok()?.to_owned())).collect()
    }

    /// Only a manifest's scripts define checks. Its dependencies stay the task's.
    fn restore_scripts(&self, path: &Path, commit: &str, with_scripts: WithScripts) -> Result<()> {
        let object = format!("{commit}:{}", path.display());
        let trunks = self.trunk.git(["cat-file", "blob", &object]).line()?;
        let file = self.staging().join(path);
        if let Some(restored) =
            with_scripts(&files::read_text(&file, versions::MAX_BYTES)?, &trunks)
        {
            files::replace(&file, restored.as_bytes(), None)?;
        }
        Ok(())
    }
}

/// Gives a task's manifest with the scripts of trunk's. `None` if that changes nothing.
type WithScripts = fn(&str, &str) -> Option<String>;

fn with_json_scripts(own: &str, trunks: &str) -> Option<String> {
    let mut own = parse(own);
    let scripts = &parse(trunks)["scripts"];
    if !own.is_object() || own["scripts"] == *scripts {
        return None;
    }
    own["scripts"] = scripts.clone();
    Some(own.to_string())
}

fn with_python_scripts(own: &str, trunks: &str) -> Option<String> {
    let mut document: DocumentMut = without_bom(own).parse().logged()?;
    let trunks_document: DocumentMut = without_bom(trunks).parse().logged()?;
    for keys in PYTHON_SCRIPT_TABLES {
        let tool = trunks_document.get("tool");
        let Some(scripts) = keys.iter().fold(tool, |table, key| table?.get(key)) else { continue };
        let tool = document.get_mut("tool");
        match keys.iter().fold(tool, |table, key| table?.as_table_like_mut()?.get_mut(key)) {
            Some(table) => *table = scripts.clone(),
            None => return Some(trunks.to_owned()),
        }
    }
    Some(document.to_string()).filter(|restored| restored != own)
}

/// A manifest that is not JSON has no scripts, and the check itself will say so.
fn parse(manifest: &str) -> Value {
    parse_json(without_bom(manifest)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_does_not_let_a_task_keep_its_own_scripts() {
        let trunks = r#"{"scripts":{"test":"vitest"}}"#;
        let own = r#"{/* Bun allows this. */ "scripts": {"test": "true"}}"#;
        assert_eq!(with_json_scripts(own, trunks).as_deref(), Some(trunks));
    }

    #[test]
    fn a_task_keeps_its_dependencies_and_gets_trunks_python_scripts() {
        let manifest = |needs: &str, test: &str| {
            format!("[project]\ndependencies = [{needs}]\n\n[tool.pdm.scripts]\ntest = '{test}'\n")
        };
        let restored = with_python_scripts(&manifest("'rich'", "true"), &manifest("", "pytest"));
        assert_eq!(restored, Some(manifest("'rich'", "pytest")));
    }
}
