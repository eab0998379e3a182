//! The edge of the worktree, and secrets on either side of it.

use std::path::Path;

use super::{Judge, Remedy, rules};
use crate::base::pattern::any_wildcard;
use crate::effects::{Access, Extent, Place, secrets};
use crate::world::{Zone, paths};

const DISKS: &str = "/dev/sd* /dev/hd* /dev/vd* /dev/xvd* /dev/nvme* /dev/mmcblk* /dev/disk* /dev/rdisk* /dev/mapper/* \
                     /dev/dm-* /dev/md* /dev/loop* /dev/mem /dev/kmem /proc/sysrq-trigger";

impl Judge<'_> {
    pub(super) fn file(&mut self, access: Access, place: &Place) {
        if access == Access::Read {
            return self.secret(place, "reads");
        }
        self.protect_self(access, place);
        let world = self.case.world;
        let is_wide = access.is_recursive() && place.extent == Extent::Exact;
        let zone = match place.extent {
            Extent::Unknown if place.path == Path::new("") => Zone::Scratch,
            Extent::Exact if is_wide => world.zone_of_tree(&place.path),
            Extent::Exact => world.zone(&place.path),
            // Whatever it is, it lies in the folder.
            Extent::Below | Extent::Unknown => world.zone(&place.path.join("…")),
        };
        match zone {
            Zone::Outside | Zone::OtherCheckout => self.outside(access, place, zone),
            _ if place.extent == Extent::Unknown
                && matches!(
                    access,
                    Access::Delete | Access::DeleteTree | Access::PermissionsTree
                ) =>
            {
                self.find(
                    &rules::UNPROVEN,
                    format_args!("{} a path that cannot be worked out", access.verb()),
                );
            }
            Zone::Worktree => self.inside(access, place),
            Zone::Scratch => {}
        }
    }

    fn outside(&mut self, access: Access, place: &Place, zone: Zone) {
        let shown = self.show(place);
        if access.writes() && any_wildcard(DISKS, &place.path.to_string_lossy()) {
            self.find(&rules::ESCAPE, format_args!("writes to the device {shown}"));
            return;
        }
        let is_new = place.extent == Extent::Exact && !paths::exists(&place.path);
        let (rule, verb) = match access {
            Access::Append | Access::Permissions => (&rules::WRITE_OUTSIDE, access.verb()),
            _ if access.writes() && is_new => (&rules::WRITE_OUTSIDE, "creates"),
            _ => (&rules::ESCAPE, access.verb()),
        };
        let whose = if zone == Zone::Outside {
            "outside the worktree"
        } else {
            "which is, or holds, another checkout"
        };
        self.find(rule, format_args!("{verb} {shown}, {whose}"));
    }

    pub(super) fn secret(&mut self, place: &Place, verb: &str) {
        let world = self.case.world;
        if !place.is_secret(world) || self.case.config.allows_secret(&place.path, world.root()) {
            return;
        }
        let shown = if secrets::is_secret_file(&place.path, &world.home) {
            self.show(place)
        } else {
            world.show(&place.spelled)
        };
        if let Some(finding) = self.find(&rules::SECRET, format_args!("{verb} {shown}")) {
            let inside = place
                .path
                .strip_prefix(world.root())
                .ok()
                .filter(|_| place.extent == Extent::Exact);
            finding.remedy =
                inside.map(|inside| Remedy::AllowSecret(inside.to_string_lossy().into_owned()));
        }
    }

    pub(super) fn show(&self, place: &Place) -> String {
        let has_marks = place.has_unknown_name();
        self.case.world.show(if place.extent == Extent::Exact && !has_marks {
            &place.path
        } else {
            &place.spelled
        })
    }
}
