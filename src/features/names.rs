//! What a feature or a milestone may be called.

use crate::base::id::FeatureName;

const MAX_BYTES: usize = 60;

/// Whether it can name a folder, a branch and a Codex subagent.
pub fn is_name(text: &str) -> bool {
    name_for(text) == text
}

/// The words of a description in lower case, joined by hyphens.
pub fn name_for(description: &str) -> FeatureName {
    let lower = description.to_ascii_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() {
        return FeatureName::new("feature");
    }
    let mut name = words.join("-");
    name.truncate(MAX_BYTES);
    FeatureName::new(name.trim_end_matches('-'))
}
