//! Forms that only zsh has, and that bash's grammar reads as something harmless.

/// zsh's redirections that override `noclobber`, each with the one that reaches the same file.
const REDIRECTIONS: [(&str, &str); 7] = [
    (">>&!", ">>  "),
    (">>!", ">> "),
    (">>|", ">> "),
    (">&!", ">  "),
    (">&|", ">  "),
    ("&>|", "&> "),
    (">!", "> "),
];

/// Words that begin a command of zsh's own grammar.
pub const KEYWORDS: &str = "repeat foreach";
/// Words after which zsh runs the rest as a command.
pub const MODIFIERS: &str = "noglob nocorrect -";

/// How zsh begins an expansion of another expansion's value.
const NESTED_EXPANSIONS: [&str; 3] = ["${${", "${$(", "${\""];

/// Whether the text may hold such a redirection or expansion.
pub fn has_own_syntax(text: &str) -> bool {
    has_own_redirection(text) || NESTED_EXPANSIONS.iter().any(|start| text.contains(start))
}

fn has_own_redirection(text: &str) -> bool {
    text.match_indices('>')
        .any(|(at, _)| REDIRECTIONS.iter().any(|(own, _)| text[at..].starts_with(own)))
}

/// The text with those redirections in a form that the parser knows.
pub fn with_common_redirections(text: &str) -> String {
    let mut text = text.to_owned();
    for (own, common) in REDIRECTIONS {
        text = text.replace(own, common);
    }
    text
}

/// Whether the text after a variable changes its value. zsh takes `$path:h` for the folder of
/// `$path`, `$list[2]` for an element, and `$#list` for a length.
pub fn modifies(name: &str, after: &str) -> bool {
    let modifier = after.strip_prefix(':').unwrap_or_default();
    name == "#" || after.starts_with('[') || modifier.starts_with(['h', 't', 'r', 'e', 'a', 'A'])
}
