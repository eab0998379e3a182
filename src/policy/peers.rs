//! Other sessions' uncommitted work in this checkout.

use super::{Judge, rules};
use crate::base::text::{counted, first_few, is_deceptive};
use crate::sessions::{Clash, short_id};

impl Judge<'_> {
    pub(super) fn peer_work(&mut self, clash: &Clash) {
        let world = self.case.world;
        let files = clash
            .theirs
            .iter()
            .map(|(path, session)| format!("{} (session {})", world.show(path), short_id(session)));
        let harm = format!(
            "{} {} that another session has edited: {}",
            clash.does,
            counted(clash.theirs.len(), "file"),
            first_few(files)
        );
        let instead = clash
            .instead
            .as_ref()
            .filter(|command| command.len() < 2000 && !command.contains(is_deceptive));
        if let Some((finding, command)) = self.find(&rules::PEER_WORK, harm).zip(instead) {
            finding.next = format!("Limit it to your own files: {command}");
        }
    }
}
