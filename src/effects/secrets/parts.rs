//! The parts of a secret file that must not be shown.
//!
//! The mask leaves out a value that is too short or too common to look for in any output. Here the
//! value's place is known, so such a value counts, and so does any line that is not understood.

use std::ops::Range;
use std::path::Path;

use super::values::parse_file;
use crate::base::files::name_of;
use crate::base::masking::{BY_SHAPE, placeholder};
use crate::base::pattern::any_wildcard;
use crate::base::secret_names::{is_secret_label, is_secret_variable};
use crate::base::text::{listed, without_bom};

const VARIABLES_FILES: &str = ".env* *.env .dev.vars*";
/// How the lines of an `.envrc` begin that set no value.
const DIRECTIVES: &str = "use layout dotenv dotenv_if_exists source source_env source_up \
    source_env_if_exists source_up_if_exists watch_file PATH_add path_add strict_env unset if then \
    else elif fi eval .";
/// Values that say nothing, or that only announce what follows.
const EMPTY_VALUES: &str = "true false null ~ | |- > >- { [ {} []";
/// The keys by which a manifest says what it is.
const DESCRIBING_KEYS: &str = "apiVersion kind type immutable";

/// A part is a stretch of a file's text that is secret.
pub struct Part {
    pub range: Range<usize>,
    /// The name of its entry, or else of the file.
    pub name: String,
}

/// Whether a file of this name sets variables, most of which are not secret.
pub fn is_variables_file(name: &str) -> bool {
    any_wildcard(VARIABLES_FILES, &name.to_ascii_lowercase())
}

/// The secret parts of `text`, which is the content of the secret file at `path`. They are in
/// order, and may overlap.
pub fn secret_parts(path: &Path, text: &str) -> Vec<Part> {
    let mut parts = Vec::new();
    let file = name_of(path);
    let mut reader =
        LineReader { file, has_variables: is_variables_file(file), is_in_metadata: false };
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        end += line.len();
        let content = without_bom(line);
        let start = end - content.len();
        if let Some(Part { range, name }) = reader.secret_of(content.trim_end()) {
            parts.push(Part { range: start + range.start..start + range.end, name });
        }
    }
    for entry in parse_file(path, text) {
        for secret in &entry.secrets {
            for (at, _) in text.match_indices(secret.as_str()) {
                parts.push(Part { range: at..at + secret.len(), name: entry.name.clone() });
            }
        }
    }
    for found in BY_SHAPE.find(text) {
        parts.push(Part { range: found.range, name: found.name.to_owned() });
    }
    parts.sort_by_key(|part| part.range.start);
    parts
}

/// The text of the secret file at `path`, with a placeholder for each secret part.
pub fn with_parts_masked(path: &Path, text: &str) -> String {
    let mut masked = String::new();
    let mut copied = 0;
    for Part { range, name } in secret_parts(path, text) {
        if range.start >= copied {
            masked += &text[copied..range.start];
            masked += &placeholder(&name);
        }
        copied = copied.max(range.end);
    }
    masked + &text[copied..]
}

struct LineReader<'a> {
    file: &'a str,
    /// In any other secret file, a value is secret whatever its name.
    has_variables: bool,
    is_in_metadata: bool,
}

impl LineReader<'_> {
    /// The secret part of the next line.
    fn secret_of(&mut self, line: &str) -> Option<Part> {
        if line.starts_with(char::is_alphabetic) {
            self.is_in_metadata = line == "metadata:";
        }
        let trimmed = line.trim_start();
        let is_comment = trimmed.starts_with('#') || trimmed.starts_with("; ");
        let Some((name, value)) = setting(trimmed.trim_start_matches(['#', ';', ' '])) else {
            if is_comment || self.sets_nothing(trimmed) {
                return None;
            }
            return Some(Part { range: 0..line.len(), name: self.file.to_owned() });
        };
        let is_prose = is_comment && value.contains(' ') && !trimmed.contains('=');
        if is_prose || is_stand_in(value) {
            return None;
        }
        let start = line.len() - value.len();
        let is_description = is_comment || self.is_in_metadata || listed(DESCRIBING_KEYS, name);
        let secret = if !self.has_variables && !is_description {
            0..value.len()
        } else if value.contains("://") {
            password_of_url(value)?
        } else if is_named_secret(name) {
            0..value.len()
        } else {
            return None;
        };
        Some(Part { range: start + secret.start..start + secret.end, name: name.to_owned() })
    }

    fn sets_nothing(&self, line: &str) -> bool {
        let first_word = line.split(' ').next().unwrap_or_default();
        let is_section = line.starts_with('[') && line.ends_with(']') && !line.contains([',', '"']);
        let is_directive =
            self.has_variables && listed(DIRECTIVES, first_word) && !line.contains('=');
        line.chars().all(|c| "{}[],-".contains(c))
            || (line.starts_with("{{") && line.ends_with("}}"))
            || is_section
            || is_directive
    }
}

/// The name of a line such as `NAME=value` or `name: value`, and all that follows the sign.
fn setting(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches("export ").trim_start_matches("- ").trim_start();
    let (before, after) = line.split_once(['=', ':'])?;
    let name = before.trim_end().trim_matches(['"', '\'']);
    let is_name =
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-./".contains(c));
    let has_sign = if line[before.len()..].starts_with(':') {
        after.is_empty() || after.starts_with(' ')
    } else {
        // Base64 ends in such signs.
        let is_padding = after.trim_matches(['=', '"', '\'']).is_empty();
        !(is_padding && name.contains(char::is_lowercase) && !name.contains(['_', '.']))
    };
    (is_name && has_sign).then_some((name, after.trim_start()))
}

fn is_named_secret(name: &str) -> bool {
    let upper = name.to_ascii_uppercase().replace(['-', '.'], "_");
    is_secret_variable(&upper) || is_secret_label(name) || listed("KEY PASS", &upper)
}

/// Whether a value is empty, or only says where the real one comes from.
fn is_stand_in(value: &str) -> bool {
    let value = value.trim_end_matches(',').trim_matches(['"', '\'']);
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.trim_matches(['{', '}']).chars().all(|c| c.is_ascii_uppercase() || c == '_')
    });
    value.is_empty()
        || is_variable
        || listed(EMPTY_VALUES, value)
        || any_wildcard("{{*}} $(*)", value)
}

/// People leave `/` and `@` in passwords unescaped, so the last `@` ends the login.
fn password_of_url(url: &str) -> Option<Range<usize>> {
    let login = url.find("://")? + "://".len();
    let end = url.rfind('@')?;
    let start = login + url.get(login..end)?.find(':')? + 1;
    (!is_stand_in(&url[start..end])).then_some(start..end)
}
