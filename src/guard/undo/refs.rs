//! Branches and stashes that a call drops. Their commits are kept as a git pack, so that they
//! outlast `git gc`.

use std::collections::BTreeMap;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::change::SavedRefs;
use super::checkout::Checkout;
use super::objects::Objects;
use crate::base::files::{self, folder_of};
use crate::base::id::{ContentId, ObjectId};
use crate::effects::loss::{LostRef, RefKind};
use crate::world::Repo;
use crate::world::git::Git;

/// With these, git streams large objects and maps only a little of a pack at a time.
const STREAMING: [&str; 4] = [
    "core.bigFileThreshold=1m",
    "core.packedGitWindowSize=4m",
    "core.packedGitLimit=16m",
    "core.deltaBaseCacheLimit=16m",
];

/// Git maps all of a loose object into memory to pack it, so a larger one is copied as it is.
const MAX_PACKED_LOOSE_BYTES: u64 = 8 << 20;

/// Saves the commits that only `refs` keep alive.
pub fn save(checkout: &Checkout, refs: &[LostRef]) -> Result<SavedRefs> {
    let repo = checkout.repo.as_ref().context("there is no repository")?;
    let listing = repo.git(["rev-list", "--objects", "--no-object-names", "--stdin"]);
    let listing = streaming(listing).with_input(revisions(repo, refs)?.as_bytes()).line()?;
    let mut loose = BTreeMap::new();
    let mut to_pack = String::new();
    for id in listing.lines() {
        let file = loose_file(repo, id)?;
        if file.metadata().is_ok_and(|file| file.len() > MAX_PACKED_LOOSE_BYTES) {
            loose.insert(ObjectId::new(id), checkout.objects.put_file(&file)?);
        } else {
            to_pack += &format!("{id}\n");
        }
    }
    let pack = files::temporary_beside(&checkout.folder.join("pack"))?;
    // Searching for deltas and compressing take nearly all the time. What is packed stays so.
    let options = ["--stdout", "--quiet", "--window=0", "--compression=0"];
    streaming(repo.git(["pack-objects"]).args(options))
        .with_input(to_pack.as_bytes())
        .print_to(pack.reopen()?)?;
    Ok(SavedRefs { refs: refs.to_vec(), pack: checkout.objects.put_file(pack.path())?, loose })
}

/// Where git keeps an object that is in no pack.
fn loose_file(repo: &Repo, id: &str) -> Result<PathBuf> {
    let is_hash = id.bytes().all(|digit| digit.is_ascii_hexdigit());
    match id.split_at_checked(2) {
        Some((group, rest)) if is_hash => {
            Ok(repo.common_dir.join("objects").join(group).join(rest))
        }
        _ => bail!("{id:?} is not the id of a git object"),
    }
}

fn return_loose(repo: &Repo, id: &ObjectId, objects: &Objects, content: &ContentId) -> Result<()> {
    let file = loose_file(repo, id)?;
    fs_err::create_dir_all(folder_of(&file))?;
    let mut copy = files::temporary_beside(&file)?;
    std::io::copy(&mut objects.open(content)?, copy.as_file_mut())?;
    copy.as_file().set_permissions(Permissions::from_mode(0o444))?;
    copy.persist(&file)?;
    Ok(())
}

/// The commits of `refs`, without those that other branches and tags hold.
fn revisions(repo: &Repo, refs: &[LostRef]) -> Result<String> {
    let mut others = repo.git(["rev-parse"]);
    let mut revisions = String::new();
    for lost in refs {
        let branch = lost.name.split_whitespace().next().unwrap_or_default();
        others = others.args([format!("--exclude={branch}")]);
        revisions += &format!("{}\n", lost.commit);
    }
    for commit in others.args(["--branches", "--remotes", "--tags"]).line()?.lines() {
        revisions += &format!("^{commit}\n");
    }
    Ok(revisions)
}

/// A return is how a lost ref comes back.
pub struct Return<'a> {
    lost: &'a LostRef,
    /// The name of the new branch. A stash has none.
    branch: Option<String>,
}

impl<'a> Return<'a> {
    /// `None` if the ref is already there. No branch is ever moved: if the name is taken, the
    /// commits get a new one that ends in `id`.
    pub fn of(lost: &'a LostRef, repo: &Repo, id: &str) -> Result<Option<Self>> {
        if lost.kind == RefKind::Stash {
            let stashes = repo.git(["stash", "list", "--format=%H"]).line()?;
            let is_missing = !stashes.contains(lost.commit.as_str());
            return Ok(is_missing.then_some(Self { lost, branch: None }));
        }
        for name in [lost.name.clone(), format!("{}-undo-{id}", lost.name)] {
            if name == "HEAD" {
                continue;
            }
            match repo.lookup(&format!("refs/heads/{name}"))? {
                None => return Ok(Some(Self { lost, branch: Some(name) })),
                Some(commit) if commit == lost.commit => break,
                Some(_) => {}
            }
        }
        Ok(None)
    }

    /// What comes back, as part of a sentence.
    pub fn subject(&self) -> String {
        match &self.branch {
            Some(name) => format!("the branch {name}"),
            None => format!("the stash \"{}\"", self.lost.name),
        }
    }

    /// Makes the ref, and first unpacks its commits if git has collected them.
    pub fn make(&self, repo: &Repo, objects: &Objects, saved: &SavedRefs) -> Result<()> {
        let LostRef { name, commit, .. } = self.lost;
        let walk = ["rev-list", "--quiet", "--objects", commit, "--not", "--all"];
        let is_whole = repo.git(walk).output().is_ok();
        if !is_whole {
            for (id, content) in &saved.loose {
                return_loose(repo, id, objects, content)?;
            }
            streaming(repo.git(["index-pack", "--stdin"])).read_from(objects.open(&saved.pack)?)?;
        }
        match &self.branch {
            Some(branch) => repo.git(["branch", "--", branch, commit]).output()?,
            None => repo.git(["stash", "store", "--message", name, commit]).output()?,
        };
        Ok(())
    }
}

fn streaming(git: Git) -> Git {
    STREAMING.into_iter().fold(git, Git::with_setting)
}
