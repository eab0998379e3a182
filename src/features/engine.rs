//! The handle through which a repository's features are read and changed.

use std::path::PathBuf;
use std::sync::Arc;

use super::journal::Journal;
use crate::base::id::FeatureName;
use crate::base::masking::Masker;
use crate::config::{Pipeline, UndoLimits};
use crate::effects::secrets::Known;
use crate::guard::Guard;
use crate::world::World;

/// `Features` is the engine for one repository. Each file beside this one adds its part.
pub struct Features<'a> {
    guard: &'a Guard,
    /// Whether it lives so long that the secrets may change under it.
    is_lasting: bool,
    pub(super) world: &'a World,
    pub(super) limits: &'a Pipeline,
    pub(super) undo: UndoLimits,
    pub(super) state: PathBuf,
}

impl<'a> Features<'a> {
    /// `None` outside a repository.
    pub fn of(guard: &'a Guard) -> Option<Self> {
        let Guard { world, config, .. } = guard;
        world.repo.as_ref()?;
        let state = world.state_dir();
        let limits = &config.pipeline;
        Some(Self { guard, is_lasting: false, world, limits, undo: config.undo, state })
    }

    /// As `of`, for a process that may run for hours.
    pub fn lasting(guard: &'a Guard) -> Option<Self> {
        Some(Self { is_lasting: true, ..Self::of(guard)? })
    }

    /// Holds a folder for each feature that there has been.
    pub(super) fn homes(&self) -> PathBuf {
        self.state.join("features")
    }

    /// The folder of a feature's journal and other private files.
    pub(super) fn home(&self, name: &FeatureName) -> PathBuf {
        self.homes().join(name.as_str())
    }

    /// Holds an empty file for each open feature, so that a call outside any costs one look.
    pub(super) fn open_marks(&self) -> PathBuf {
        self.state.join("open-features")
    }

    /// Masks the secrets that are known here.
    pub(super) fn masker(&self) -> Arc<Masker> {
        if self.is_lasting {
            Arc::new(Known::masker(self.world))
        } else {
            Arc::clone(self.guard.masker())
        }
    }

    /// The journal of the feature with this name.
    pub(super) fn journal<'n>(&self, name: &'n FeatureName) -> Journal<'n> {
        Journal::new(name, self.home(name))
    }

    /// Makes a feature's stored paths those of this repository, which may be a copy.
    pub(super) fn settle(&self, feature: &mut super::Feature) {
        if let Some(repo) = &self.world.repo {
            feature.settle_in(repo);
        }
    }
}
