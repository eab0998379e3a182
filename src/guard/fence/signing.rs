//! Git's signatures. GnuPG takes locks beside the user's keys, and fails if it cannot.
//!
//! No rule can open that folder to locks alone, so it is opened only to a call that signs.

use std::path::PathBuf;

use crate::base::text::listed;
use crate::effects::{Effect, Step};
use crate::world::World;

const SIGNING_VERBS: &str = "commit tag merge pull rebase cherry-pick revert am";
const VERIFYING_WORDS: &str = "verify-commit verify-tag --show-signature --verify-signatures";
const SETTINGS: &str = r"^((commit|tag)\.gpgsign|gpg\.format)$";

/// GnuPG's folder, if the user has one and git will need it for a call with these steps.
pub(super) fn needed_folder(world: &World, steps: &[Step]) -> Option<PathBuf> {
    let mut words = Vec::new();
    for step in steps {
        if let Effect::Run(argv) = &step.effect
            && argv.first().is_some_and(|name| name == "git")
        {
            words.extend(argv.iter().map(String::as_str));
        }
    }
    let verifies = words.iter().any(|word| listed(VERIFYING_WORDS, word));
    let may_sign = words.iter().any(|word| listed(SIGNING_VERBS, word));
    let folder = world.env.folder("GNUPGHOME", ".gnupg");
    if !(verifies || may_sign) || !folder.is_dir() {
        return None;
    }
    let is_needed = verifies || asks_to_sign(&words) || signs_by_default(world);
    is_needed.then_some(folder)
}

fn asks_to_sign(words: &[&str]) -> bool {
    let is_for_tag = |word: &str| words.contains(&"tag") && listed("-s --sign -u -v", word);
    words
        .iter()
        .any(|word| word.starts_with("-S") || word.starts_with("--gpg-sign") || is_for_tag(word))
}

fn signs_by_default(world: &World) -> bool {
    let Some(repo) = &world.repo else { return false };
    let settings = repo.settings(SETTINGS);
    let format = settings.iter().rfind(|(key, _)| key == "gpg.format");
    let is_on = |(key, value): &(String, String)| {
        key.ends_with("gpgsign") && !listed("false no off 0", &value.to_ascii_lowercase())
    };
    format.is_none_or(|(_, format)| format != "ssh") && settings.iter().any(is_on)
}
