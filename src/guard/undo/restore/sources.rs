//! Where the bytes of a version come from: undo's own store, or git.

use std::cell::RefCell;
use std::collections::hash_map::{Entry, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::id::{ContentId, ObjectId};
use crate::guard::undo::change::{Content, Version};
use crate::guard::undo::checkout::Checkout;
use crate::world::Repo;

/// Sources give the content of one checkout's files. Paths are relative to the checkout.
pub struct Sources<'a> {
    pub checkout: &'a Checkout,
    /// The checkout's own repository, or that of a sibling where the checkout is gone.
    pub repo: Option<&'a Repo>,
    /// What git was asked for. `None` is a blob that it does not have.
    fetched: RefCell<HashMap<ObjectId, Option<ContentId>>>,
}

impl<'a> Sources<'a> {
    /// Sources that have fetched nothing yet.
    pub fn new(checkout: &'a Checkout, repo: Option<&'a Repo>) -> Self {
        Self { checkout, repo, fetched: RefCell::default() }
    }

    /// Saves what is at a path now, whatever its size. A folder counts without what it holds.
    pub fn current(&self, path: &Path) -> Result<Option<Version>> {
        if self.blocker_of(path).is_some() {
            return Ok(None);
        }
        let path = self.checkout.root.join(path);
        let Some(metadata) = files::if_present(fs_err::symlink_metadata(&path))? else {
            return Ok(None);
        };
        let content = if metadata.is_dir() {
            Content::Folder
        } else if metadata.is_symlink() {
            Content::Link(fs_err::read_link(&path)?.as_path().into())
        } else if metadata.is_file() {
            Content::Saved(self.checkout.objects.put_file(&path)?)
        } else {
            bail!("it is neither a file nor a folder");
        };
        Ok(Some(Version { mode: metadata.mode() & 0o7777, content }))
    }

    /// The file or link that stands where `path` needs a folder.
    pub fn blocker_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let is_blocking = |above: &&Path| {
            let found = self.checkout.root.join(above).symlink_metadata();
            found.is_ok_and(|found| !found.is_dir())
        };
        path.ancestors().skip(1).filter(is_blocking).last()
    }

    /// The same version, with committed content copied into the store.
    pub fn stored(&self, version: &Version) -> Result<Version> {
        let content = match &version.content {
            Content::Committed(object) => {
                self.fetch([version]);
                let found = self.fetched.borrow()[object].clone();
                Content::Saved(found.context("git no longer has its content")?)
            }
            Content::NotSaved => bail!("it was too large or unreadable, and was not saved"),
            Content::Saved(id) if !self.checkout.objects.renew(id) => bail!("its copy is gone"),
            content => content.clone(),
        };
        Ok(Version { mode: version.mode, content })
    }

    /// The bytes of a version that is a regular file.
    pub fn open(&self, version: &Version) -> Result<File> {
        match self.stored(version)?.content {
            Content::Saved(id) => self.checkout.objects.open(&id),
            _ => bail!("it is not a regular file"),
        }
    }

    /// Whether two states of a file are known to be the same.
    pub fn is_same(&self, one: Option<&Version>, other: Option<&Version>) -> bool {
        let (Some(one), Some(other)) = (one, other) else { return one == other };
        match (&one.content, &other.content) {
            (Content::NotSaved, _) => false,
            (Content::Link(_) | Content::Folder, _) => one.content == other.content,
            _ if one == other => true,
            _ => match (self.stored(one), self.stored(other)) {
                (Ok(one), Ok(other)) => one == other,
                _ => false,
            },
        }
    }

    /// Asks git once for all committed versions among these.
    pub fn fetch<'v>(&self, versions: impl IntoIterator<Item = &'v Version>) {
        let mut blobs = Vec::new();
        for version in versions {
            if let Content::Committed(blob) = &version.content
                && let Entry::Vacant(entry) = self.fetched.borrow_mut().entry(blob.clone())
            {
                entry.insert(None);
                blobs.push(blob.as_str());
            }
        }
        if let (Some(repo), false) = (self.repo, blobs.is_empty()) {
            self.copy_blobs(repo, &blobs).logged();
        }
    }

    /// A committed version has exactly its blob's bytes, so none of git's filters may run.
    fn copy_blobs(&self, repo: &Repo, blobs: &[&str]) -> Result<()> {
        let output = tempfile::tempfile_in(&self.checkout.folder)?;
        let git = repo.git(["cat-file", "--batch"]).with_input(blobs.join("\n").as_bytes());
        // What git printed before a damaged object stopped it is still good.
        git.print_to(output.try_clone()?).logged();
        let mut output = BufReader::new(output);
        output.rewind()?;
        let mut header = String::new();
        while output.read_line(&mut header)? > 0 {
            // A missing blob has a header and nothing more.
            if let [blob, "blob", size] = header.split_whitespace().collect::<Vec<_>>()[..] {
                let id = self.checkout.objects.put_stream((&mut output).take(size.parse()?))?;
                output.read_exact(&mut [0]).context("git's output is cut off")?;
                self.fetched.borrow_mut().insert(ObjectId::new(blob), Some(id));
            }
            header.clear();
        }
        Ok(())
    }
}
