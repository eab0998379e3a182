//! The scripts behind the project's checks, which are trunk's to define.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::staging::Candidate;
use super::team::Team;
use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::text::without_bom;
use crate::effects::scripts_run_by;
use crate::features::versions;
use crate::world::{World, paths};

const PACKAGE_MANIFEST: &str = "package.json";

impl Team<'_> {
    /// Stages the candidate, with trunk's version of the scripts that the checks run.
    pub(super) fn stage_with_trunks_scripts(&self, candidate: &Candidate) -> Result<()> {
        // They are looked for in trunk's commit, so that a task cannot hide one.
        self.stage(&candidate.head)?;
        let scripts = self.scripts_of_checks();
        self.stage(&candidate.tip)?;
        for path in candidate.files.iter().filter(|path| scripts.contains(*path)) {
            if name_of(path) == PACKAGE_MANIFEST && self.staging().join(path).is_file() {
                self.restore_package_scripts(path, &candidate.head)?;
            } else {
                self.in_staging(&["--literal-pathspecs", "checkout", "--quiet", &candidate.head])
                    .args([Path::new("--"), path])
                    .output()?;
            }
        }
        Ok(())
    }

    /// The files of the staging worktree that the checks would run, named from its top.
    fn scripts_of_checks(&self) -> BTreeSet<PathBuf> {
        let top = paths::real(&self.staging());
        let world = World::at(self.guard.world.env.clone(), top.clone());
        let scripts = self.checks().iter().flat_map(|check| scripts_run_by(check, &world));
        scripts.filter_map(|script| Some(script.strip_prefix(&top).ok()?.to_owned())).collect()
    }

    /// Only a manifest's scripts define checks. Its dependencies stay the task's.
    fn restore_package_scripts(&self, path: &Path, commit: &str) -> Result<()> {
        let object = format!("{commit}:{}", path.display());
        let trunks = parse(&self.trunk.git(["cat-file", "blob", &object]).line()?);
        let scripts = &trunks["scripts"];
        let file = self.staging().join(path);
        let mut own = parse(&files::read_text(&file, versions::MAX_BYTES)?);
        if own.is_object() && own["scripts"] != *scripts {
            own["scripts"] = scripts.clone();
            files::replace(&file, own.to_string().as_bytes(), None)?;
        }
        Ok(())
    }
}

/// A manifest that is not JSON has no scripts, and the check itself will say so.
fn parse(manifest: &str) -> Value {
    serde_json::from_str(without_bom(manifest)).logged().unwrap_or_default()
}
