//! The one door to the `git` program.

use std::ffi::{OsStr, OsString};
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::{Result, ensure};

use super::{Repo, confinement};
use crate::base::threads::side_by_side;

/// No pathspec at all, which git takes for the whole checkout.
pub const EVERYTHING: &[&str] = &[];

/// A git command that has yet to run.
pub struct Git {
    /// The program, its environment and the options that come before the subcommand.
    command: Command,
    dir: PathBuf,
    /// The subcommand and its arguments.
    args: Vec<OsString>,
    keeps_filters: bool,
}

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
    pub fn changes(
        &self,
        dir: &Path,
        look: Look,
        pathspecs: &[impl AsRef<OsStr>],
    ) -> Result<Vec<Change>> {
        let scope: &[&str] = match look {
            Look::Tracked => &["-uno"],
            Look::Untracked => &["-unormal"],
            Look::EachUntracked => &["-uall"],
            Look::EachUntrackedAndIgnored => &["-uall", "--ignored=matching"],
            Look::Ignored => &["-unormal", "--ignored=matching"],
        };
        // Git would look into each submodule under that one's own configuration, so that is done here.
        let status = Git::new(
            dir,
            ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"],
        );
        let status = status.args(scope).args(["--"]).args(pathspecs);
        let everything = pathspecs.is_empty().then_some(":/");
        let index = Git::new(dir, ["ls-files", "-z", "--stage", "--full-name", "--"])
            .args(pathspecs)
            .args(everything);
        let (index, records) = side_by_side(|| index.output(), || status.records());
        let change = |record: &Vec<u8>| match record.as_slice() {
            [staged, unstaged, b' ', path @ ..] => {
                Some(Change { path: path_from(path), staged: *staged, unstaged: *unstaged })
            }
            _ => None,
        };
        let mut changes: Vec<Change> = records?.iter().filter_map(change).collect();
        for path in self.changed_submodules(&index?, look)? {
            match changes.iter_mut().find(|change| change.path == path) {
                Some(change) => change.unstaged = b'M',
                None => changes.push(Change { path, staged: b' ', unstaged: b'M' }),
            }
        }
        Ok(changes)
    }

    /// The submodules with uncommitted changes, among the entries of `ls-files --stage`.
    fn changed_submodules(&self, index: &[u8], look: Look) -> Result<Vec<PathBuf>> {
        let look = if look == Look::Tracked { look } else { Look::Untracked };
        let links = index.split(|byte| *byte == 0).filter(|record| record.starts_with(b"160000 "));
        let mut changed = Vec::new();
        for (_, path) in links.filter_map(split_record) {
            let folder = self.root.join(&path);
            if !folder.is_symlink()
                && let Some(submodule) = Self::at(&folder)
                && !submodule.changes(&folder, look, EVERYTHING)?.is_empty()
            {
                changed.push(path);
            }
        }
        Ok(changed)
    }

    /// The files that git tracks or would offer to.
    pub fn files(&self, pathspecs: &[&str]) -> Result<Vec<PathBuf>> {
        self.git(["ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"])
            .args(pathspecs)
            .paths()
    }

    /// The files in which two revisions differ.
    pub fn differences(&self, from: &str, to: &str) -> Result<Vec<PathBuf>> {
        self.git(["diff", "--name-only", "-z", "--no-renames", "--end-of-options", from, to, "--"])
            .paths()
    }

    /// The object that a revision names, if it names one.
    pub fn lookup(&self, revision: &str) -> Result<Option<String>> {
        self.git(["rev-parse", "--verify", "--quiet", "--end-of-options", revision]).answer_line()
    }

    /// As `lookup`, for callers to whom a failure of git is as good as no object.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        self.lookup(revision).ok()?
    }

    pub fn is_ancestor(&self, older: &str, newer: &str) -> bool {
        self.git(["merge-base", "--is-ancestor", "--end-of-options", older, newer]).output().is_ok()
    }

    pub fn ignores(&self, path: &Path) -> bool {
        self.git(["check-ignore", "--quiet", "--"]).args([path]).output().is_ok()
    }

    /// Those of `paths` that git ignores. They are absolute, or relative to the checkout.
    pub fn ignored(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let mut input = Vec::new();
        for path in paths {
            // The dot keeps a name that starts with a colon from being read as pathspec magic.
            input.extend(Path::new(".").join(path).as_os_str().as_bytes());
            input.push(0);
        }
        let found = self
            .git(["check-ignore", "-z", "--stdin"])
            .with_input(&input)?
            .answer()?
            .unwrap_or_default();
        let records = found.split(|byte| *byte == 0).filter(|record| !record.is_empty());
        Ok(records.map(|record| path_from(record.strip_prefix(b"./").unwrap_or(record))).collect())
    }

    /// As `ignored`, for callers that are on the safe side if nothing is.
    pub fn ignored_among(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        self.ignored(paths).unwrap_or_default()
    }

    /// The settings whose keys match a regular expression, in the order in which git reads them.
    pub fn settings(&self, keys: &str) -> Vec<(String, String)> {
        let records =
            self.git(["config", "-z", "--get-regexp", keys]).records().unwrap_or_default();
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
        command.arg("-C").arg(dir).args([
            "--no-pager",
            "--no-optional-locks",
            "-c",
            "core.quotePath=false",
        ]);
        command.env("LC_ALL", "C").stdin(Stdio::null());
        for inherited in
            ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_CONFIG"]
        {
            command.env_remove(inherited);
        }
        Self { command, dir: dir.to_owned(), args: Vec::new(), keeps_filters: false }.args(args)
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    /// Gives it a setting, as `-c` takes one.
    pub fn with_setting(mut self, setting: &str) -> Self {
        self.command.args(["-c", setting]);
        self
    }

    /// Gives it an environment variable.
    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    /// Lets the repository's filters run even in the hook, for writing files that were asked for.
    pub fn with_filters(mut self) -> Self {
        self.keeps_filters = true;
        self
    }

    /// Keeps Ctrl-C from ending it halfway through a checkout.
    pub fn uninterrupted(mut self) -> Self {
        self.command.process_group(0);
        self
    }

    pub fn with_index(mut self, index: &Path) -> Self {
        self.command.env("GIT_INDEX_FILE", index);
        self
    }

    /// Input goes through a file, because two full pipes would wait for each other.
    pub fn with_input(mut self, input: &[u8]) -> Result<Self> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input)?;
        file.rewind()?;
        self.command.stdin(file);
        Ok(self)
    }

    fn run(mut self) -> Result<Output> {
        confinement::add_args(&mut self.command, &self.dir, &self.args, self.keeps_filters)?;
        confinement::run(&mut self.command)
    }

    pub fn output(self) -> Result<Vec<u8>> {
        stdout_of(self.run()?)
    }

    /// For a command that says "no" by a silent status of 1. Any other failure is an error.
    pub fn answer(self) -> Result<Option<Vec<u8>>> {
        let output = self.run()?;
        if output.status.code() == Some(1) && output.stderr.is_empty() {
            return Ok(None);
        }
        stdout_of(output).map(Some)
    }

    /// As `answer`, for a command that prints one line.
    pub fn answer_line(self) -> Result<Option<String>> {
        Ok(self.answer()?.map(|line| String::from_utf8_lossy(&line).trim_end().to_owned()))
    }

    pub fn line(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output()?).trim_end().to_owned())
    }

    pub fn paths(self) -> Result<Vec<PathBuf>> {
        Ok(self.records()?.iter().map(|record| path_from(record)).collect())
    }

    /// The output of a command that was given `-z`.
    pub fn records(self) -> Result<Vec<Vec<u8>>> {
        Ok(self
            .output()?
            .split(|byte| *byte == 0)
            .filter(|record| !record.is_empty())
            .map(<[u8]>::to_vec)
            .collect())
    }
}

fn stdout_of(output: Output) -> Result<Vec<u8>> {
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "git failed: {}",
        if said.is_empty() { "it, or one of its hooks, gave no reason" } else { said.trim() }
    );
    Ok(output.stdout)
}
