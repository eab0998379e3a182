//! The one door to the `git` program.

use std::ffi::{OsStr, OsString};
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::Repo;

/// No pathspec at all, which git takes for the whole checkout.
pub const EVERYTHING: &[&str] = &[];

pub struct Git(Command);

/// One line of `git status`.
#[derive(Clone, Debug)]
pub struct Change {
    /// Relative to the checkout. An untracked or ignored folder stands for all that it holds.
    pub path: PathBuf,
    staged: u8,
    unstaged: u8,
}

impl Change {
    pub fn is_tracked(&self) -> bool {
        !matches!(self.staged, b'?' | b'!')
    }

    pub fn is_ignored(&self) -> bool {
        self.staged == b'!'
    }

    pub fn is_staged(&self) -> bool {
        self.is_tracked() && self.staged != b' '
    }

    pub fn is_unstaged(&self) -> bool {
        self.is_tracked() && self.unstaged != b' '
    }

    pub fn is_newly_added(&self) -> bool {
        self.staged == b'A'
    }
}

/// Which files `git status` should look for. Each step costs more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    Tracked,
    Untracked,
    /// Every file of an untracked folder by its own name.
    EachUntracked,
    Ignored,
    EachUntrackedAndIgnored,
}

impl Repo {
    pub fn git(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Git {
        Git::new(&self.root, args)
    }

    /// What differs from `HEAD` among `pathspecs`, which are relative to `dir`.
    pub fn changes(&self, dir: &Path, look: Look, pathspecs: &[impl AsRef<OsStr>]) -> Result<Vec<Change>> {
        let scope: &[&str] = match look {
            Look::Tracked => &["-uno"],
            Look::Untracked => &["-unormal"],
            Look::EachUntracked => &["-uall"],
            Look::EachUntrackedAndIgnored => &["-uall", "--ignored=matching"],
            Look::Ignored => &["-unormal", "--ignored=matching"],
        };
        let status = Git::new(dir, ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none"]);
        let records = status.args(scope).args(["--"]).args(pathspecs).records()?;
        let change = |record: &Vec<u8>| match record.as_slice() {
            [staged, unstaged, b' ', path @ ..] => {
                Some(Change { path: path_from(path), staged: *staged, unstaged: *unstaged })
            }
            _ => None,
        };
        Ok(records.iter().filter_map(change).collect())
    }

    /// The files that git tracks or would offer to.
    pub fn files(&self, pathspecs: &[&str]) -> Result<Vec<PathBuf>> {
        self.git(["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]).args(pathspecs).paths()
    }

    /// The files in which two revisions differ.
    pub fn differences(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        self.git(["diff", "--name-only", "-z", "--no-renames", "--end-of-options", from, to, "--"]).paths()
    }

    /// The object that a revision names, if it names one.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        self.git(["rev-parse", "--verify", "--quiet", "--end-of-options", revision]).line().ok()
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.git(["merge-base", "--is-ancestor", "--end-of-options", older, newer]).output().is_ok()
    }

    /// Where a plain `git push` sends a branch, if not to the branch of the same name.
    pub fn push_target(&self, branch: &str) -> Option<String> {
        let settings = self.settings(r"^(push\.default|branch\..*\.merge)$");
        let value = |key: &str| settings.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_str());
        value("push.default").filter(|mode| matches!(*mode, "upstream" | "tracking"))?;
        Some(value(&format!("branch.{branch}.merge"))?.trim_start_matches("refs/heads/").to_owned())
    }

    pub fn ignores(&self, path: &Path) -> bool {
        self.git(["check-ignore", "--quiet", "--"]).args([path]).output().is_ok()
    }

    /// Those of `paths` that git ignores.
    pub fn ignored_among(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        let input: Vec<u8> =
            paths.iter().flat_map(|path| [b"./", path.as_os_str().as_bytes(), b"\0"].concat()).collect();
        let found =
            self.git(["check-ignore", "-z", "--stdin"]).with_input(&input).and_then(Git::paths).unwrap_or_default();
        found.iter().filter_map(|path| Some(path.strip_prefix(".").ok()?.to_owned())).collect()
    }

    /// The settings whose keys match a regular expression, in the order in which git reads them.
    pub fn settings(&self, keys: &str) -> Vec<(String, String)> {
        let records = self.git(["config", "-z", "--get-regexp", keys]).records().unwrap_or_default();
        let setting = |record: &Vec<u8>| {
            let (key, value) = str::from_utf8(record).ok()?.split_once('\n')?;
            Some((key.to_owned(), value.to_owned()))
        };
        records.iter().filter_map(setting).collect()
    }
}

/// Pathspecs for exactly these paths. Matching very many costs more than looking at everything, so then there are none.
pub fn literal<'a>(paths: impl Iterator<Item = &'a Path>) -> Vec<OsString> {
    const MAX_PATHSPECS: usize = 200;
    let pathspecs: Vec<OsString> = paths
        .take(MAX_PATHSPECS + 1)
        .map(|path| [":(literal)".as_ref(), path.as_os_str()].into_iter().collect())
        .collect();
    if pathspecs.len() > MAX_PATHSPECS { Vec::new() } else { pathspecs }
}

/// The fields and the path of a line of `ls-files --stage` or `ls-tree`.
pub fn split_record(record: &[u8]) -> Option<(Vec<&str>, PathBuf)> {
    let (fields, path) = record.split_at(record.iter().position(|byte| *byte == b'\t')?);
    Some((str::from_utf8(fields).ok()?.split(' ').collect(), path_from(&path[1..])))
}

/// A path that git printed, without the slash that marks a folder.
pub fn path_from(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes.strip_suffix(b"/").unwrap_or(bytes)).into()
}

impl Git {
    pub fn new(dir: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(dir).args(["--no-optional-locks", "-c", "core.quotePath=false"]).args(args);
        command.env("LC_ALL", "C").stdin(Stdio::null());
        for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            command.env_remove(inherited);
        }
        Self(command)
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.0.args(args);
        self
    }

    /// Keeps Ctrl-C from ending it halfway through a checkout.
    pub fn uninterrupted(mut self) -> Self {
        self.0.process_group(0);
        self
    }

    pub fn with_index(mut self, index: &Path) -> Self {
        self.0.env("GIT_INDEX_FILE", index);
        self
    }

    /// Input goes through a file, because two full pipes would wait for each other.
    pub fn with_input(mut self, input: &[u8]) -> Result<Self> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        self.0.stdin(file);
        Ok(self)
    }

    pub fn output(mut self) -> Result<Vec<u8>> {
        let output = self.0.output().context("cannot run git")?;
        let said = String::from_utf8_lossy(&output.stderr);
        ensure!(
            output.status.success(),
            "git failed: {}",
            if said.is_empty() { "it, or one of its hooks, gave no reason" } else { said.trim() }
        );
        Ok(output.stdout)
    }

    pub fn line(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output()?).trim_end().to_owned())
    }

    pub fn paths(self) -> Result<Vec<PathBuf>> {
        Ok(self.records()?.iter().map(|record| path_from(record)).collect())
    }

    /// The output of a command that was given `-z`.
    pub fn records(self) -> Result<Vec<Vec<u8>>> {
        Ok(self.output()?.split(|byte| *byte == 0).filter(|record| !record.is_empty()).map(<[u8]>::to_vec).collect())
    }
}
