//! Forms that only zsh has, and that bash's grammar reads as something harmless.

use super::state::Shell;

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

pub fn has_own_redirection(text: &str) -> bool {
    text.match_indices('>')
        .any(|(at, _)| REDIRECTIONS.iter().any(|(own, _)| text[at..].starts_with(own)))
}

/// The text with those redirections in a form that the parser knows.
pub fn with_common_redirections(text: &str) -> String {
    REDIRECTIONS.iter().fold(text.to_owned(), |text, (own, common)| text.replace(own, common))
}

impl Shell<'_> {
    /// zsh takes `=name` for the path of that program.
    pub(super) fn program_after_equals(&mut self, word: &str) -> Option<String> {
        let name = word.strip_prefix('=').filter(|name| name.starts_with(char::is_alphanumeric))?;
        self.dialect.note_difference(true);
        if !self.dialect.is_zsh {
            return None;
        }
        let found = self.analysis.world().env.find_program(name);
        Some(
            found.map_or_else(
                || format!("/usr/bin/{name}"),
                |path| path.to_string_lossy().into_owned(),
            ),
        )
    }
}
