//! Which files a session has read and written.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::state::Sessions;
use super::uncommitted::{changes, files_of, with_contents};
use crate::base::files::{self, name_of};
use crate::base::id::SessionId;
use crate::base::pattern::glob_matches;
use crate::base::record::Record;
use crate::effects::loss::is_in_rebuildable;
use crate::effects::{Access, Effect, Extent, Place, Step};
use crate::world::git::{Look, literal};

/// A call that touches more files than this is a sweep, such as a search.
const MAX_READ: usize = 16;
const MAX_WRITTEN: usize = 256;

/// The repository-relative files of one call.
#[derive(Default)]
pub struct Touched {
    pub read: Vec<String>,
    pub written: Vec<String>,
    /// Files and folders in which only the next event can tell what was written.
    pub maybe_written: Vec<String>,
}

impl Touched {
    /// The same files for a call that may never run: none is certainly read or written.
    pub fn if_it_runs(self) -> Self {
        Self { maybe_written: [self.written, self.maybe_written].concat(), ..Self::default() }
    }
}

/// Where a call that has started may write. The time of its file is when the call started.
#[derive(Serialize, Deserialize)]
struct ExpectedWrites {
    paths: Vec<String>,
}

impl Record for ExpectedWrites {}

impl Sessions<'_> {
    /// The files of this checkout that a call reads and writes.
    pub fn touched_by(&self, steps: &[Step]) -> Touched {
        let mut touched = Touched::default();
        for step in steps {
            if let Effect::File(access, place) = &step.effect
                && !matches!(access, Access::Permissions | Access::PermissionsTree)
                && place.path.starts_with(&self.repo.root)
            {
                self.add_touched(&mut touched, *access, place);
            }
        }
        touched
    }

    fn add_touched(&self, touched: &mut Touched, access: Access, place: &Place) {
        if access.writes() && (place.extent != Extent::Exact || place.path.is_dir()) {
            touched.maybe_written.push(self.relative(&place.path).unwrap_or(".").to_owned());
        }
        let (list, limit) = match access {
            Access::Read => (&mut touched.read, MAX_READ),
            _ => (&mut touched.written, MAX_WRITTEN),
        };
        let room = limit.saturating_sub(list.len());
        for path in known_paths(access, place).iter().take(room) {
            let is_file = path.symlink_metadata().map_or(access.writes(), |found| !found.is_dir());
            if is_file
                && let Some(relative) = self.relative(path)
                && !relative.starts_with(".git/")
                && !list.iter().any(|listed| listed == relative)
                && !is_in_rebuildable(None, &self.repo.root, path)
            {
                list.push(relative.to_owned());
            }
        }
    }

    /// Leaves a touch mark for each file. This comes before the leases are claimed, so that the
    /// end of the session finds every one of them.
    pub fn mark_touched(&self, session: &SessionId, touched: &Touched) -> Result<()> {
        for path in &touched.written {
            files::touch(&self.touch_mark(session, path))?;
        }
        for path in &touched.read {
            // Reading its own edit again must not hide that the session wrote it.
            if !self.lease(path).is_some_and(|lease| lease.has_editor(session)) {
                files::touch(&self.touch_mark(session, path))?;
            }
        }
        Ok(())
    }

    /// Notes that a call is starting whose writes can only be told afterwards.
    pub fn expect_writes(&self, session: &SessionId, paths: &[String]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        ExpectedWrites { paths: paths.to_vec() }.save(&self.expected_writes_file(session))
    }

    /// Takes the leases for what has changed since `expect_writes`, where nobody else has.
    pub fn claim_expected_writes(&self, session: &SessionId) -> Result<()> {
        let file = self.expected_writes_file(session);
        let Some(since) = files::changed_at(&file) else { return Ok(()) };
        let expected = ExpectedWrites::load(&file);
        fs_err::remove_file(file)?;
        let Some(ExpectedWrites { paths }) = expected? else { return Ok(()) };

        let pathspecs = literal(paths.iter().map(Path::new));
        let changed = changes(self.repo, &self.repo.root, Look::Untracked, &pathspecs);
        let written = files_of(self.repo, changed)
            .iter()
            .filter(|file| files::changed_at(file) >= Some(since))
            .filter_map(|file| self.relative(file))
            .filter(|path| self.lease(path).is_none())
            .take(MAX_WRITTEN)
            .map(str::to_owned)
            .collect();
        let touched = Touched { written, ..Touched::default() };
        self.mark_touched(session, &touched)?;
        self.claim(session, &touched.written, true)?;
        self.announce(session, &touched.written)
    }

    fn expected_writes_file(&self, session: &SessionId) -> PathBuf {
        self.own_folder(session).join("writing")
    }
}

/// The paths of a place that can be named before the call runs.
fn known_paths(access: Access, place: &Place) -> Vec<PathBuf> {
    let name = name_of(&place.spelled);
    match place.extent {
        Extent::Exact if !place.has_unknown_name() => vec![place.path.clone()],
        Extent::Below if access.writes() && name != "*" => {
            let mut files = with_contents(vec![place.path.clone()]);
            files.retain(|file| glob_matches(name, name_of(file)));
            files
        }
        _ => Vec::new(),
    }
}
