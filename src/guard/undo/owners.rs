//! Whose work the unsaved content of a file is.
//!
//! Each file that one session alone has written has a small record, which names the version that
//! the session left. Any other change makes the record untrue, and so needs no bookkeeping.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::change::{Change, Content, Version};
use super::checkout::Checkout;
use super::objects::id_of;
use crate::base::diagnostics::Logged;
use crate::base::files;
use crate::base::id::{ContentId, SessionId};
use crate::base::record::Record;
use crate::base::text::short_hash;
use crate::world::{Environment, Repo};

/// An owner is whoever made all that a file holds beyond its last commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    /// This session alone, since the file was last committed or absent. What it holds is saved.
    Session(SessionId),
    /// The person, several sessions, or it is not known.
    Other,
}

/// A title says that a session has brought a file to this content all by itself.
#[derive(Serialize, Deserialize)]
struct Title {
    session: SessionId,
    content: Content,
}

impl Record for Title {}

/// The owner of the file at the absolute `path`, as it is now. This writes nothing.
pub fn owner_of(checkout: &Checkout, path: &Path) -> Owner {
    let title = path.strip_prefix(&checkout.root).ok().and_then(|path| title_of(checkout, path));
    match title {
        Some(title) if holds(path, &title.content) => Owner::Session(title.session),
        _ => Owner::Other,
    }
}

/// Whether `session` brought the file at the absolute `path` to what it holds, committed or not.
pub fn is_work_of(session: &SessionId, path: &Path, env: &Environment) -> bool {
    let Some(repo) = Repo::holding(path) else { return false };
    owner_of(&Checkout::as_filed(&repo.root, env), path) == Owner::Session(session.clone())
}

fn holds(path: &Path, content: &Content) -> bool {
    match content {
        Content::Saved(id) => {
            let now = || id_of(files::open(path)?);
            !path.is_symlink() && now().logged().as_ref() == Some(id)
        }
        Content::Link(target) => path.read_link().is_ok_and(|now| now == target.to_path()),
        Content::Folder => path.is_dir() && files::entries(path).next().is_none(),
        Content::Committed(_) | Content::NotSaved | Content::GitFolder(_) => false,
    }
}

/// Takes in the changes that one call of `session` has made.
pub(super) fn note(checkout: &Checkout, session: &SessionId, changes: &[Change]) -> Result<()> {
    let mut continued = Vec::new();
    for change in changes {
        let path = change.path.to_path();
        let before = unsaved_content(change.before.as_ref());
        let is_own = |before: &Content| {
            title_of(checkout, &path)
                .is_some_and(|title| title.session == *session && title.content == *before)
        };
        if before.is_none_or(is_own) {
            continued.push((path, unsaved_content(change.after.as_ref())));
        } else if let Some(Content::Saved(id)) = before
            && *id != id_of(std::io::empty())?
        {
            files::touch(&foreign_mark(checkout, id))?;
        }
    }
    for (path, after) in continued {
        // Someone else's work stays theirs when it is moved, or stashed and brought back.
        let is_anothers = matches!(after, Some(Content::Saved(id)) if is_foreign(checkout, id));
        let file = title_file(checkout, &path);
        match after {
            Some(content) if !is_anothers => {
                Title { session: session.clone(), content: content.clone() }.save_lazily(&file)?;
            }
            _ => files::remove(file)?,
        }
    }
    Ok(())
}

/// Whether a call has changed this content while it was not its own session's work.
pub(super) fn is_foreign(checkout: &Checkout, id: &ContentId) -> bool {
    foreign_mark(checkout, id).exists()
}

/// Forgets what was recorded more than `seconds` ago.
pub(super) fn prune(checkout: &Checkout, seconds: u64) {
    files::remove_older_than(&folder(checkout), seconds);
}

fn unsaved_content(version: Option<&Version>) -> Option<&Content> {
    let content = version.map(|version| &version.content);
    content.filter(|content| !matches!(content, Content::Committed(_)))
}

fn title_of(checkout: &Checkout, relative: &Path) -> Option<Title> {
    Title::load(&title_file(checkout, relative)).logged().flatten()
}

fn title_file(checkout: &Checkout, relative: &Path) -> PathBuf {
    folder(checkout).join(short_hash(relative.as_os_str().as_bytes()))
}

fn foreign_mark(checkout: &Checkout, id: &ContentId) -> PathBuf {
    folder(checkout).join(format!("foreign-{id}"))
}

fn folder(checkout: &Checkout) -> PathBuf {
    checkout.folder.join("owners")
}
