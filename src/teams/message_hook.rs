//! Putting a team's commit messages through the project's `commit-msg` hook.
//!
//! Git would take the hook from the worktree that it commits in, where a worker may have changed
//! it. So a team commits without hooks, and runs the person's own in the person's checkout.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::base::files;
use crate::base::subprocess::Subprocess;
use crate::base::text::one_line;
use crate::world::Repo;

const MAX_BYTES: u64 = 64 << 20;
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// A message hook is the person's `commit-msg` hook, as it was before any worker ran.
pub struct MessageHook {
    checkout: PathBuf,
    path: PathBuf,
    program: Vec<u8>,
}

impl MessageHook {
    /// The hook that git would run in this checkout, if there is one.
    pub fn of(checkout: &Repo) -> Result<Option<Self>> {
        let path = checkout.git(["rev-parse", "--git-path", "hooks/commit-msg"]).line()?;
        let path = checkout.root.join(path);
        if !path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o111 != 0) {
            return Ok(None);
        }
        let program = files::read_bounded(&path, MAX_BYTES)?;
        Ok(Some(Self { checkout: checkout.root.clone(), path, program }))
    }

    /// Gives the message as the hook leaves it, or fails with the hook's complaint. `state` is a
    /// folder that no worker can write.
    pub fn pass(&self, message: &str, state: &Path) -> Result<String> {
        let file = state.join("COMMIT_EDITMSG");
        files::replace(&file, format!("{}\n", message.trim_end()).as_bytes(), None)?;
        // The shell also runs a script that has no `#!` line, as git does.
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#""$0" "$1""#]).arg(self.unchanged(state)?).arg(&file);
        command.current_dir(&self.checkout);
        let deadline = Instant::now() + TIME_LIMIT;
        let output = Subprocess::new(command)
            .named("the commit-msg hook")
            .with_deadline(deadline)
            .output()?;
        ensure!(
            output.status.success(),
            "the commit-msg hook refuses `{}`: {}\nSet `commits.template` in harness.toml to a \
             message that it accepts.",
            one_line(message.lines().next().unwrap_or_default(), 200),
            one_line(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), 600)
        );
        Ok(files::read_text(&file, MAX_BYTES)?)
    }

    /// The hook itself, or a copy of what it was if work that has landed since has changed it.
    fn unchanged(&self, state: &Path) -> Result<PathBuf> {
        let now = files::if_present(files::read_bounded(&self.path, MAX_BYTES))?;
        if now.as_ref() == Some(&self.program) {
            return Ok(self.path.clone());
        }
        let copy = state.join("commit-msg");
        files::replace(&copy, &self.program, Some(Permissions::from_mode(0o700)))?;
        Ok(copy)
    }
}
