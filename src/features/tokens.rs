//! The limits on the size of documents and prompts.

/// No model is asked, so this many characters count as a token.
pub const CHARACTERS_PER_TOKEN: usize = 4;

/// The tokens that a text takes, if they are more than `limit`. Zero is no limit.
pub fn tokens_over(text: &str, limit: u32) -> Option<usize> {
    let tokens = text.chars().count() / CHARACTERS_PER_TOKEN;
    if limit > 0 && tokens > limit as usize { Some(tokens) } else { None }
}
