//! The settings with which a host runs no hooks.

use toml_edit::{DocumentMut, Item};

/// The key with which a file of Codex's turns hooks off.
pub fn codex_switch_in(config: &DocumentMut) -> Option<&'static str> {
    const MANAGED_ONLY: &str = "allow_managed_hooks_only";
    if config.get(MANAGED_ONLY).and_then(Item::as_bool) == Some(true) {
        return Some(MANAGED_ONLY);
    }
    let features = config.get("features")?;
    ["hooks", "codex_hooks"]
        .into_iter()
        .find(|key| features.get(key).and_then(Item::as_bool) == Some(false))
}
