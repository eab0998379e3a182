//! Landing one task. All is tried in a staging worktree, so trunk and the task change only by one last fast-forward.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::ledger::{Event, Integration};
use super::{Lane, Team, WORKTREES, git_without_hooks};
use crate::base::files;
use crate::base::text::{first_few, one_line};
use crate::base::threads::side_by_side;
use crate::features::share_repository;
use crate::world::Repo;
use crate::world::git::Git;

const SHARED: [&str; 3] = ["Plans.md", "CHANGELOG.md", "spec.md"];

pub enum Landing {
    /// With the files that it changed.
    Landed(Vec<PathBuf>),
    /// The task has to change.
    Conflict(String),
    Refused(Vec<String>),
}

/// Trunk's commit, and the task's commits on top of it.
pub(super) struct Candidate {
    pub head: String,
    pub tip: String,
    pub files: Vec<PathBuf>,
    /// By any of its commits.
    pub touched: Vec<PathBuf>,
}

impl Team<'_> {
    pub(super) fn staging(&self) -> PathBuf {
        self.trunk.root.join(WORKTREES).join("integration")
    }

    pub(super) fn shared_files(&self) -> Vec<&str> {
        self.guard
            .config
            .pipeline
            .team_shared
            .as_ref()
            .map_or(SHARED.into(), |own| own.iter().map(String::as_str).collect())
    }

    /// An error means that trunk cannot take it now, through no fault of the task's.
    pub fn integrate(&self, name: &str) -> Result<Landing> {
        let mut lane = self.lane(name)?;
        let mut record = Integration {
            task_branch: lane.branch(),
            trunk_branch: lane.trunk_branch.clone(),
            ..Integration::default()
        };
        let landing = self.land(&mut lane, &mut record);
        record.failures = match &landing {
            Ok(Landing::Landed(_)) => Vec::new(),
            Ok(Landing::Conflict(files)) => {
                vec![format!("it conflicts with {} in {files}", lane.trunk_branch)]
            }
            Ok(Landing::Refused(failures)) => {
                failures.iter().map(|failure| one_line(failure, 600)).collect()
            }
            Err(error) => vec![one_line(&format!("{error:#}"), 600)],
        };
        self.log(Event::Integration(record));
        landing
    }

    fn own_checkout(&self, root: &Path) -> Option<Repo> {
        Repo::at(root).filter(|found| share_repository(found, self.trunk))
    }

    fn trunk_of(&self, lane: &Lane) -> Result<Repo> {
        let trunk = self
            .own_checkout(&lane.trunk)
            .filter(|trunk| trunk.branch().as_ref() == Some(&lane.trunk_branch));
        trunk.with_context(|| {
            format!("{} is no longer on {}", lane.trunk.display(), lane.trunk_branch)
        })
    }

    fn land(&self, lane: &mut Lane, record: &mut Integration) -> Result<Landing> {
        let trunk = self.trunk_of(lane)?;
        let (uncommitted, rehearsal) =
            side_by_side(|| lane.uncommitted(), || self.rehearse(&trunk, lane, record));
        let uncommitted = first_few(uncommitted?.iter().map(|path| path.display()));
        ensure!(uncommitted.is_empty(), "its worktree has uncommitted work: {uncommitted}");
        let (tip, candidate) = match rehearsal? {
            Ok(ready) => ready,
            Err(landing) => return Ok(landing),
        };
        let failures = self.premerge(&candidate)?;
        if !failures.is_empty() {
            return Ok(Landing::Refused(failures));
        }
        let sequence = self.next_sequence();
        let message = format!("integrate(task): {} seq={sequence}", lane.branch());
        let signs = self.signs.get_or_init(|| {
            trunk
                .git(["config", "--bool", "commit.gpgSign"])
                .line()
                .is_ok_and(|value| value == "true")
        });
        let parents = ["-p", &candidate.head, "-p", &candidate.tip];
        let commit = trunk
            .git(["commit-tree", &format!("{}^{{tree}}", candidate.tip), "-m", &message])
            .args(parents)
            .args(signs.then_some("-S"))
            .line()?;
        lane.landing = Some((tip, commit.clone()));
        self.save(lane)?;
        Self::fast_forward(&self.trunk_of(lane)?, &commit)?;
        self.sequence.set(Some(sequence));
        (record.sequence, record.commit_sha) = (Some(sequence), Some(commit));
        Ok(Landing::Landed(candidate.files))
    }

    /// The task's tip and what would land of it, or how it ends without the gate.
    fn rehearse(
        &self,
        trunk: &Repo,
        lane: &Lane,
        record: &mut Integration,
    ) -> Result<Result<(String, Candidate), Landing>> {
        let ends = trunk.git(["rev-parse", "HEAD", &lane.reference(), "--"]).line()?;
        let (head, tip) =
            ends.trim_end_matches(['-', '\n']).split_once('\n').context("git named no commits")?;
        // What has landed before did so as other commits.
        let landed = lane
            .landing
            .as_ref()
            .filter(|(old, commit)| trunk.is_ancestor(commit, head) && trunk.is_ancestor(old, tip))
            .map(|(old, _)| old.as_str());
        let own = trunk.git(["rev-list", "--parents", tip, "--not", head]).args(landed).line()?;
        if own.is_empty() {
            let earlier = lane
                .landing
                .iter()
                .filter_map(|(_, commit)| trunk.differences(&format!("{commit}^"), commit).ok());
            return Ok(Err(Landing::Landed(earlier.flatten().collect())));
        }
        let history = trunk
            .git(["log", "--format=", "--name-only", "-z", "--no-renames", tip, "--not", head])
            .args(landed);
        let (touched, rebased) = side_by_side(
            || history.args(["--"]).paths(),
            || self.rebase(head, tip, landed, &own, record),
        );
        Ok(match rebased? {
            Ok(rebased) => {
                let (files, touched) = (trunk.differences(head, &rebased)?, touched?);
                Ok((
                    tip.to_owned(),
                    Candidate { head: head.to_owned(), tip: rebased, files, touched },
                ))
            }
            Err(conflicts) => Err(Landing::Conflict(conflicts)),
        })
    }

    /// Git refuses, and changes nothing, if that would touch uncommitted work or if trunk has moved.
    fn fast_forward(trunk: &Repo, commit: &str) -> Result<()> {
        let merge = git_without_hooks(
            &trunk.root,
            &[
                "merge",
                "--quiet",
                "--ff-only",
                "--no-autostash",
                "--no-overwrite-ignore",
                "--no-verify-signatures",
                commit,
            ],
        );
        merge.output().map(drop).context("trunk is as it was")
    }

    /// Git in the staging worktree. Blocks that two tasks add to a shared file both stay, and generated files never conflict.
    fn in_staging(&self, args: &[&str]) -> Git {
        let attributes = format!("core.attributesFile={}", self.state.join("attributes").display());
        git_without_hooks(
            &self.staging(),
            &[
                "-c",
                &attributes,
                "-c",
                "merge.harness-generated.driver=true",
                "-c",
                "rerere.autoUpdate=true",
            ],
        )
        .args(args)
    }

    /// Makes the staging worktree, or clears what an interrupted lead left in it.
    fn prepare_staging(&self, commit: &str) -> Result<()> {
        if self.is_staging_ready.replace(true) {
            return Ok(());
        }
        let is_foreign =
            Repo::at(&self.staging()).is_some_and(|found| !share_repository(&found, self.trunk));
        if is_foreign {
            self.is_staging_ready.set(false);
            bail!("{} belongs to another repository", self.staging().display());
        }
        let generated = self
            .guard
            .config
            .pipeline
            .team_generated
            .iter()
            .flatten()
            .flat_map(|entry| [entry.clone(), format!("{}/**", entry.trim_end_matches('/'))]);
        let drivers = self
            .shared_files()
            .into_iter()
            .map(|entry| (entry.to_owned(), "union"))
            .chain(generated.map(|entry| (entry, "harness-generated")));
        let attributes: String = drivers
            .map(|(pattern, driver)| format!("{} merge={driver}\n", serde_json::json!(pattern)))
            .collect();
        files::replace(&self.state.join("attributes"), attributes.as_bytes(), None)?;
        self.worktrees_folder()?;
        if let Some(staging) = self.own_checkout(&self.staging()) {
            _ = std::fs::remove_file(staging.git_dir.join("index.lock"));
            return self.stage(commit);
        }
        let add = git_without_hooks(
            &self.trunk.root,
            &["worktree", "add", "--quiet", "--force", "--detach"],
        );
        add.args([self.staging()]).args([commit]).output().map(drop)
    }

    /// Leaves exactly this commit in the staging worktree, beside what git ignores.
    pub(super) fn stage(&self, commit: &str) -> Result<()> {
        self.prepare_staging(commit)?;
        // Without this, git would go on to the checkout around it.
        ensure!(
            self.own_checkout(&self.staging()).is_some(),
            "{} is not a worktree",
            self.staging().display()
        );
        let _ = self.in_staging(&["rebase", "--quit"]).output();
        self.in_staging(&["checkout", "--quiet", "--force", "--detach", commit]).output()?;
        self.in_staging(&["clean", "--quiet", "--force", "-d"]).output().map(drop)
    }

    /// The task's commits on top of `head`, or the files that conflict. `own` lists those commits with their parents.
    fn rebase(
        &self,
        head: &str,
        tip: &str,
        landed: Option<&str>,
        own: &str,
        record: &mut Integration,
    ) -> Result<Result<String, String>> {
        if own.lines().any(|line| line.split(' ').skip(1).any(|parent| parent == head)) {
            return Ok(Ok(tip.to_owned()));
        }
        self.prepare_staging(tip)?;
        // A rebase drops a merge, and with it whatever was resolved there.
        let (verb, mut result) = if own.lines().any(|line| line.split(' ').count() > 2) {
            self.stage(tip)?;
            ("merge", self.in_staging(&["merge", "--quiet", "--no-edit", head]).output())
        } else {
            (
                "rebase",
                self.in_staging(&[
                    "rebase",
                    "--quiet",
                    "--no-update-refs",
                    "--no-autosquash",
                    "--onto",
                    head,
                    landed.unwrap_or(head),
                    tip,
                ])
                .output(),
            )
        };
        for _ in own.lines() {
            let Err(error) = &result else { break };
            let conflicts =
                self.in_staging(&["diff", "--name-only", "-z", "--diff-filter=U"]).paths()?;
            if !conflicts.is_empty() {
                self.stage(head)?;
                return Ok(Err(first_few(conflicts.iter().map(|path| path.display()))));
            }
            record.rerere_resolved |= error.to_string().contains("previous resolution");
            result = self.in_staging(&[verb, "--continue"]).output();
        }
        result.inspect_err(|_| _ = self.stage(head))?;
        Ok(Ok(Repo::at(&self.staging())
            .and_then(|staging| staging.head())
            .map(String::from)
            .context("the staging worktree has no commit")?))
    }

    /// Runs `team.rebuild` once, and commits what that makes of `team.generated`. Gives what failed.
    pub fn rebuild(&self) -> Result<Vec<String>> {
        let limits = &self.guard.config.pipeline;
        let Some(commands) = limits.team_rebuild.as_ref().filter(|commands| !commands.is_empty())
        else {
            return Ok(Vec::new());
        };
        self.stage(&self.trunk.head().context("trunk has no commit")?)?;
        let failures = self.run_in_staging(commands)?;
        self.in_staging(&["add", "--all"]).output()?;
        let is_generated = |path: &&PathBuf| {
            limits
                .team_generated
                .iter()
                .flatten()
                .any(|entry| crate::base::pattern::covers(entry, Path::new(path)))
        };
        let changed =
            self.in_staging(&["diff", "--cached", "--name-only", "-z", "--no-renames"]).paths()?;
        let generated: Vec<&PathBuf> = changed.iter().filter(is_generated).collect();
        if failures.is_empty() && !generated.is_empty() {
            let paths: Vec<u8> = generated
                .iter()
                .flat_map(|path| [path.as_os_str().as_encoded_bytes(), b"\0"].concat())
                .collect();
            let commit = [
                "--literal-pathspecs",
                "commit",
                "--quiet",
                "--message",
                "Rebuild generated files",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ];
            self.in_staging(&commit).with_input(&paths).output()?;
            Self::fast_forward(self.trunk, &self.in_staging(&["rev-parse", "HEAD"]).line()?)?;
        }
        self.stage("HEAD")?;
        Ok(failures)
    }
}
