//! The facts of a step that reads or changes a file.

use std::path::Path;

use super::guarded::{GuardedFile, GuardedFiles};
use crate::effects::{Access, Extent, Place, secrets};
use crate::world::{Boundary, World, Zone, paths};

/// These facts say what a file is and whose. For a read, only its secrecy is looked at.
#[derive(Default)]
pub struct FileFacts {
    pub is_secret: bool,
    /// The file is secret only by the name under which the command reaches it.
    pub is_secret_by_spelling: bool,
    /// `None` if nothing is known of where the file is.
    pub zone: Option<Zone>,
    pub exists: bool,
    /// It is a new secret file in another checkout of the session's repository.
    pub seeds_sibling: bool,
    /// It is a granted folder's repository, with its history.
    pub is_granted_repository: bool,
    /// The file of the guard's own that the change would reach.
    pub guarded: Option<GuardedFile>,
}

impl FileFacts {
    /// Finds out what policy needs to know about one access to a place.
    pub(super) fn of(access: Access, place: &Place, world: &World, guarded: &GuardedFiles) -> Self {
        let is_secret = place.is_secret(world);
        let is_secret_by_spelling = is_secret && !secrets::is_secret_in(world, &place.path);
        if access == Access::Read {
            return Self { is_secret, is_secret_by_spelling, ..Self::default() };
        }
        let boundary = &world.boundary;
        let exists = paths::exists(&place.path);
        Self {
            is_secret,
            is_secret_by_spelling,
            zone: zone(access, place, boundary),
            exists,
            seeds_sibling: access == Access::Seed
                && !exists
                && boundary.is_in_repository(&place.path),
            is_granted_repository: access.removes()
                && boundary.granted().iter().any(|folder| place.path.starts_with(folder))
                && place.path.join(".git/HEAD").exists(),
            guarded: guarded.reached_by(access, place),
        }
    }
}

fn zone(access: Access, place: &Place, boundary: &Boundary) -> Option<Zone> {
    Some(match place.extent {
        Extent::Unknown if place.path == Path::new("") => return None,
        Extent::Exact if access.is_recursive() => boundary.zone_of_tree(&place.path),
        Extent::Exact => boundary.zone(&place.path),
        // Whatever it is, it lies in the folder.
        Extent::Below | Extent::Unknown => boundary.zone(&place.path.join("…")),
    })
}
