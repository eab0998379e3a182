//! Starting processes that cannot outlive the lead, and keeping their output.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::keeper;
use super::ledger::NO_EXIT_CODE;
use super::team::Team;
use crate::base::diagnostics::Logged;
use crate::base::masking::Masker;
use crate::base::subprocess::Subprocess;
use crate::base::{files, time};
use crate::hosts::agent_variables;

/// The extension of output whose secrets have yet to be masked.
const UNMASKED: &str = "unmasked";
const STDOUT: &str = "out";
const STDERR: &str = "err";
const MAX_OUTPUT_BYTES: u64 = 256 << 20;
const OUTPUT_LIFE: u64 = 14 * time::DAY;

/// A launch describes a process to start.
pub struct Launch<'a> {
    /// Names the files of its input and output.
    pub name: &'a str,
    pub command: &'a [&'a str],
    pub dir: &'a Path,
    pub input: &'a str,
    pub variable: Option<(&'a str, &'a str)>,
    pub time_limit: Duration,
}

/// A kept process runs under a keeper. Dropping it ends it, and waits until nothing of it is left.
pub struct KeptProcess {
    keeper: Child,
    /// The path of its files, without their extensions.
    stem: PathBuf,
    masker: Arc<Masker>,
    pub started: Instant,
}

impl Team<'_> {
    /// Waits for the processes of a lead that was killed, and masks what they printed.
    pub(super) fn wait_for_old_keepers(&self) -> Result<()> {
        files::remove_older_than(&self.output_folder(), OUTPUT_LIFE);
        files::open_private(&self.keepers_lock(), File::options().create(true).write(true))?
            .lock()?;
        for file in files::entries(&self.output_folder()) {
            if file.extension().is_some_and(|extension| extension == UNMASKED) {
                store_masked(&file, self.guard.masker());
            }
        }
        Ok(())
    }

    /// Starts a process under a keeper.
    pub(super) fn launch(&self, launch: &Launch) -> Result<KeptProcess> {
        let stem = self.output_folder().join(launch.name);
        let input = stem.with_added_extension("in");
        files::replace(&input, launch.input.as_bytes(), None)?;
        let binary = self.guard.world.binary().context("cannot find this binary")?;
        let mut command = Command::new(binary);
        command.args(["team", keeper::SUBCOMMAND, &launch.time_limit.as_secs().to_string()]);
        command.arg(self.keepers_lock()).arg(input).arg("--").args(launch.command);
        for name in agent_variables() {
            command.env_remove(name);
        }
        command.current_dir(launch.dir).env("PWD", launch.dir).envs(launch.variable);
        // In a group of its own, Ctrl-C does not end it before it has ended the rest.
        command.process_group(0);
        command.stdin(Stdio::piped());
        command.stdout(create_output(&stem, STDOUT)?).stderr(create_output(&stem, STDERR)?);
        let keeper = Subprocess::new(command).spawn()?;
        Ok(KeptProcess {
            keeper,
            stem,
            masker: Arc::clone(self.guard.masker()),
            started: Instant::now(),
        })
    }

    /// Every keeper holds a share of this, so a new lead can wait for those of one that was killed.
    fn keepers_lock(&self) -> PathBuf {
        self.state.join("keepers.lock")
    }

    fn output_folder(&self) -> PathBuf {
        self.state.join("output")
    }
}

impl KeptProcess {
    /// Whether it has ended by now.
    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.keeper.try_wait()?.is_some())
    }

    /// Lets it run to its end, and gives its exit code.
    pub fn finish(&mut self) -> Result<i32> {
        // `wait` would close the pipe, which tells the keeper to end it.
        let _pipe = self.keeper.stdin.take();
        Ok(exit_code(self.keeper.wait()?))
    }

    /// Ends it if it still runs, and gives its exit code.
    pub fn stop(&mut self) -> i32 {
        drop(self.keeper.stdin.take());
        self.keeper.wait().logged().map_or(NO_EXIT_CODE, exit_code)
    }

    /// Its standard output, with secrets masked.
    pub fn stdout(&self) -> String {
        read_masked(&unmasked_file(&self.stem, STDOUT), &self.masker)
    }

    /// Its standard error, with secrets masked.
    pub fn stderr(&self) -> String {
        read_masked(&unmasked_file(&self.stem, STDERR), &self.masker)
    }
}

impl Drop for KeptProcess {
    fn drop(&mut self) {
        self.stop();
        for stream in [STDOUT, STDERR] {
            store_masked(&unmasked_file(&self.stem, stream), &self.masker);
        }
    }
}

fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(NO_EXIT_CODE)
}

fn unmasked_file(stem: &Path, stream: &str) -> PathBuf {
    stem.with_added_extension(stream).with_added_extension(UNMASKED)
}

fn create_output(stem: &Path, stream: &str) -> std::io::Result<File> {
    let file = unmasked_file(stem, stream);
    files::open_private(&file, File::options().create(true).write(true).truncate(true))
}

fn read_masked(file: &Path, masker: &Masker) -> String {
    let bytes = files::read_bounded(file, MAX_OUTPUT_BYTES).logged().unwrap_or_default();
    masker.mask_for_record(&String::from_utf8_lossy(&bytes))
}

/// Output is kept only for people to read, so losing it stops no work.
fn store_masked(file: &Path, masker: &Masker) {
    files::replace(&file.with_extension(""), read_masked(file, masker).as_bytes(), None).logged();
    fs_err::remove_file(file).logged();
}
