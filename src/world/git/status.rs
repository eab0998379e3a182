//! What differs between a checkout and its last commit.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::command::Git;
use super::records::{EVERYTHING, path_from, records_in, split_record};
use crate::base::threads::side_by_side;
use crate::world::Repo;

/// Git would look into each submodule under that one's own configuration, so it is told not to.
const STATUS: [&str; 5] =
    ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"];

/// How a line of `ls-files --stage` begins for a submodule.
const SUBMODULE_MODE: &[u8] = b"160000 ";

/// One line of `git status`.
#[derive(Clone, Debug)]
pub struct Change {
    /// Relative to the checkout. An untracked or ignored folder stands for all that it holds.
    pub path: PathBuf,
    staged: u8,
    unstaged: u8,
}

impl Change {
    fn parse(record: &[u8]) -> Option<Self> {
        let [staged, unstaged, b' ', path @ ..] = record else { return None };
        Some(Self { path: path_from(path), staged: *staged, unstaged: *unstaged })
    }

    /// Whether the index or the last commit has the path.
    pub fn is_tracked(&self) -> bool {
        !matches!(self.staged, b'?' | b'!')
    }

    /// Whether an ignore rule covers the path.
    pub fn is_ignored(&self) -> bool {
        self.staged == b'!'
    }

    /// Whether the index differs from the last commit.
    pub fn is_staged(&self) -> bool {
        self.is_tracked() && self.staged != b' '
    }

    /// Whether the file differs from the index.
    pub fn is_unstaged(&self) -> bool {
        self.is_tracked() && self.unstaged != b' '
    }

    /// Whether the index has the path and the last commit does not.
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

impl Look {
    fn options(self) -> &'static [&'static str] {
        match self {
            Self::Tracked => &["-uno"],
            Self::Untracked => &["-unormal"],
            Self::EachUntracked => &["-uall"],
            Self::Ignored => &["-unormal", "--ignored=matching"],
            Self::EachUntrackedAndIgnored => &["-uall", "--ignored=matching"],
        }
    }
}

impl Repo {
    /// What differs from `HEAD` among `pathspecs`, which are relative to `dir`.
    pub fn changes(
        &self,
        dir: &Path,
        look: Look,
        pathspecs: &[impl AsRef<OsStr>],
    ) -> Result<Vec<Change>> {
        let status = Git::new(dir, STATUS).args(look.options()).args(["--"]).args(pathspecs);
        let mut index = Git::new(dir, ["ls-files", "-z", "--stage", "--full-name", "--"]);
        index = if pathspecs.is_empty() { index.args([":/"]) } else { index.args(pathspecs) };
        let (index, status) = side_by_side(|| index.output(), || status.output());

        let mut changes: Vec<Change> = records_in(&status?).filter_map(Change::parse).collect();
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
        let submodules = records_in(index).filter(|record| record.starts_with(SUBMODULE_MODE));
        let mut changed = Vec::new();
        for (_, path) in submodules.filter_map(split_record) {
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
}
