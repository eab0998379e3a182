//! Starting processes that cannot outlive this one, and keeping their output.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::keeper;
use crate::base::diagnostics::Logged;
use crate::base::masking::Masker;
use crate::base::record::Record;
use crate::base::subprocess::Subprocess;
use crate::base::{files, time};
use crate::guard::Guard;
use crate::guard::fence::Ticket;
use crate::hosts::agent_variables;

/// The exit code of a process whose end nobody saw.
pub const NO_EXIT_CODE: i32 = -1;
const POLL: Duration = Duration::from_millis(5);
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
    pub variables: &'a [(&'a str, String)],
    /// What it may write. A host needs none, since the hook fences each of its commands.
    pub fence: Option<Ticket>,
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

/// The keepers start processes, and store their files in one folder.
pub struct Keepers<'a> {
    pub guard: &'a Guard,
    pub folder: PathBuf,
}

impl Keepers<'_> {
    /// Waits for the processes of a lead that was killed, and masks what they printed.
    pub fn wait_for_old(&self) -> Result<()> {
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
    pub fn launch(&self, launch: &Launch) -> Result<KeptProcess> {
        let stem = self.output_folder().join(launch.name);
        let input = stem.with_added_extension("in");
        files::replace(&input, launch.input.as_bytes(), None)?;
        let binary = self.guard.world.binary().context("cannot find this binary")?;
        let mut command = Command::new(binary);
        command.args(["team", keeper::SUBCOMMAND, &launch.time_limit.as_secs().to_string()]);
        if let Some(ticket) = &launch.fence {
            let file = stem.with_added_extension("ticket");
            ticket.save(&file)?;
            command.arg("--fence").arg(file);
        }
        command.arg(self.keepers_lock()).arg(input).arg("--").args(launch.command);
        for name in agent_variables() {
            command.env_remove(name);
        }
        command
            .current_dir(launch.dir)
            .env("PWD", launch.dir)
            .envs(launch.variables.iter().cloned());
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
        self.folder.join("keepers.lock")
    }

    fn output_folder(&self) -> PathBuf {
        self.folder.join("output")
    }
}

impl KeptProcess {
    /// Whether it has ended by now.
    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.keeper.try_wait()?.is_some())
    }

    /// Waits at most this long for it, and says whether it has ended.
    pub fn ends_within(&mut self, patience: Duration) -> Result<bool> {
        let began = Instant::now();
        while !self.has_ended()? {
            if began.elapsed() >= patience {
                return Ok(false);
            }
            std::thread::sleep(POLL);
        }
        Ok(true)
    }

    /// Where its standard output is stored, masked, once it is dropped.
    pub fn output_file(&self) -> PathBuf {
        self.stem.with_added_extension(STDOUT)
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
