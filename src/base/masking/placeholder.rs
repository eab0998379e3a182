//! What stands in for a secret.

const OPENING: &str = "[masked:";
const MAX_NAME_CHARACTERS: usize = 64;

/// The placeholder for the secret of this name. It needs no escape inside quotes of any kind.
pub fn placeholder(name: &str) -> String {
    let plain = |c: char| if is_in_name(c) { c } else { '_' };
    let name: String = name.chars().take(MAX_NAME_CHARACTERS).map(plain).collect();
    format!("{OPENING}{name}]")
}

/// Whether a text holds a placeholder.
pub fn holds_placeholder(text: &str) -> bool {
    text.split(OPENING).skip(1).any(|rest| {
        let after_name = rest.trim_start_matches(is_in_name);
        after_name.len() < rest.len() && after_name.starts_with(']')
    })
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-.".contains(c)
}
