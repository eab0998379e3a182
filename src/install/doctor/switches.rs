//! The checks for settings that switch a host's hooks off.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::exam::Exam;
use crate::base::files::{self, name_of};
use crate::hosts::Host;
use crate::hosts::switches::{Switches, is_on};
use crate::install::site::Site;

/// Checks this environment, and the files that `host` reads at the top of this checkout.
pub fn check(exam: &mut Exam, host: &Host, site: Site) {
    let Some(switches) = &host.switches else { return };
    let checks_before = exam.checks.len();
    for file in (switches.files)(exam.world, site.repo) {
        check_file(exam, switches, &file);
    }
    for name in switches.variables {
        if exam.world.env.get(name).is_some_and(is_on) {
            let text = format!("{name} in this environment turns hooks off");
            exam.problem(text, format!("unset {name}"));
        }
    }
    if exam.checks.len() == checks_before {
        exam.ok("hooks are not disabled");
    }
}

/// Checks the files that it reads with a profile, in a subfolder or in another checkout.
pub fn check_selectable(exam: &mut Exam, host: &Host) {
    let Some(switches) = &host.switches else { return };
    let Some(selection) = &switches.selection else { return };
    let world = exam.world;
    let mut all: BTreeSet<PathBuf> = files::entries(&host.user_folder(&world.env))
        .filter(|file| name_of(file).ends_with(selection.profile_suffix))
        .collect();
    if let Some(repo) = &world.repo {
        all.extend(repo.checkouts().map(|root| root.join(selection.folder_settings)));
        // A host reads an ignored file like any other.
        let pattern = format!(":(top,glob)**/{}", selection.folder_settings);
        match repo.git(["ls-files", "-z", "--cached", "--others", "--", &pattern]).paths() {
            Ok(found) => all.extend(found.iter().map(|file| repo.root.join(file))),
            Err(error) => exam.problem(
                format!("cannot look for {}'s settings in subfolders: {error:#}", host.name),
                "make `git ls-files` work here",
            ),
        }
    }
    all.remove(&world.root().join(selection.folder_settings));
    for file in all {
        check_file(exam, switches, &file);
    }
}

fn check_file(exam: &mut Exam, switches: &Switches, file: &Path) {
    let shown = exam.world.show(file);
    for key in exam.read(file, switches.keys_in).unwrap_or_default() {
        let text = format!("{key} in {shown} turns hooks off");
        exam.problem(text, format!("remove `{key}` from that file"));
    }
}
