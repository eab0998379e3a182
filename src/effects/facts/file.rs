//! The facts of a step that reads or changes a file.

use std::path::{Path, PathBuf};

use super::guarded::{GuardedFile, GuardedFiles};
use crate::base::files;
use crate::effects::{Access, Extent, Place, marks, secrets};
use crate::world::{Boundary, Repo, World, Zone, paths};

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
    /// For a write outside the boundary, the folder or file that a lasting approval would grant.
    pub grantable: Option<PathBuf>,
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
        let zone = zone(access, place, boundary);
        let is_outside = matches!(zone, Some(Zone::Outside | Zone::OtherCheckout));
        let is_plain_write =
            (access.writes() || access == Access::Permissions) && place.extent == Extent::Exact;
        Self {
            is_secret,
            is_secret_by_spelling,
            zone,
            grantable: if is_outside && is_plain_write { grantable(place, world) } else { None },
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

/// The checkout or the folder that holds a file. Where that holds much else, it is the file alone.
fn grantable(place: &Place, world: &World) -> Option<PathBuf> {
    let is_broad = |folder: &Path| {
        let is_hidden_in_home =
            folder.parent() == Some(&world.home) && files::name_of(folder).starts_with('.');
        let is_top_level = folder.parent().is_none_or(|above| above.parent().is_none());
        is_hidden_in_home
            || is_top_level
            || world.home.starts_with(folder)
            || world.root().starts_with(folder)
    };
    let folder = files::folder_of(&place.path);
    let checkout = Repo::holding(folder).map(|repo| repo.root);
    let folders = [checkout.as_deref(), new_tree(folder, &world.home), Some(folder)];
    let wider = folders.into_iter().flatten().find(|it| !is_broad(it));
    let path = wider.or(place.path.is_file().then_some(&place.path))?;
    let is_known = path.to_str().is_some_and(|text| !text.contains(marks::is_mark));
    is_known.then(|| path.to_owned())
}

/// The outermost folder that would be made on the way to `folder`. It holds nobody's files yet.
/// Hidden folders are left out, because programs take their settings from those.
fn new_tree<'a>(folder: &'a Path, home: &Path) -> Option<&'a Path> {
    let top = folder.ancestors().take_while(|above| !paths::exists(above)).last()?;
    let mut own_folders = top.ancestors().take_while(|above| *above != home);
    let is_hidden = own_folders.any(|above| files::name_of(above).starts_with('.'));
    if is_hidden { None } else { Some(top) }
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
