//! The parser and its limits.

use shuck_ast::StmtSeq;
use shuck_parser::parser::Parser;
use shuck_parser::{Error, ShellDialect, ShellProfile};

use super::fields::QUOTED;
use super::{Source, zsh};

const MAX_COMMAND_BYTES: usize = 2 << 20;
const MAX_DEPTH: usize = 40;
const MAX_BRACKETS: usize = 128;
const FUEL: usize = 20_000;

/// The grammars to try.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialects {
    Bash,
    BashFirst,
    ZshFirst,
}

/// What could be read of a text.
#[derive(Default)]
pub struct Parsed {
    /// The statements before the first error. A shell runs those before it meets the error.
    pub body: Option<StmtSeq>,
    pub source: Source,
    /// Why the rest was not read. It never quotes the text, because it goes into the log.
    pub error: Option<String>,
}

pub fn parse(text: &str, dialects: Dialects, is_script: bool) -> Parsed {
    let refused = |reason: String| Parsed { error: Some(reason), ..Parsed::default() };
    if text.len() > MAX_COMMAND_BYTES {
        return refused(format!("it is longer than {} MiB", MAX_COMMAND_BYTES >> 20));
    }
    if is_nested_too_deeply(text) {
        return refused("it is nested too deeply".to_owned());
    }
    let fuel = if is_script { FUEL + text.len() } else { FUEL };
    let (first, second) = match dialects {
        Dialects::ZshFirst => (ShellDialect::Zsh, ShellDialect::Bash),
        Dialects::Bash | Dialects::BashFirst => (ShellDialect::Bash, ShellDialect::Zsh),
    };
    let parsed = parse_as(text, first, fuel);
    if parsed.error.is_none() || dialects == Dialects::Bash {
        return parsed;
    }
    let other = parse_as(text, second, fuel);
    if other.error.is_none() { other } else { parsed }
}

fn parse_as(text: &str, dialect: ShellDialect, fuel: usize) -> Parsed {
    let source = match dialect {
        ShellDialect::Zsh => with_brace_words_marked(&zsh::with_common_redirections(text)),
        _ => with_brace_words_marked(text),
    };
    let result =
        Parser::with_limits_and_profile(&source, MAX_DEPTH, fuel, ShellProfile::native(dialect))
            .parse();
    if result.is_ok() {
        return Parsed { body: Some(result.file.body), source, error: None };
    }
    let Error::Parse { line, .. } = result.strict_error();
    let line = result.diagnostics.first().map_or(line, |first| first.span.line()).max(1);
    let mut body = result.file.body;
    body.stmts.retain(|statement| statement.span.line() < line);
    Parsed {
        body: Some(body),
        source,
        error: Some(format!("its syntax is wrong, or too complex, near line {line}")),
    }
}

/// The parser's own depth limit does not cover arithmetic, and it looks far ahead before it gives up.
///
/// Quotes are not understood here, so a plain bracket that prose leaves open is forgotten at the end of its line.
fn is_nested_too_deeply(source: &str) -> bool {
    let mut is_expansion = Vec::new();
    let mut previous = 0;
    for byte in source.bytes() {
        match byte {
            b'(' | b'{' | b'[' => is_expansion.push(previous == b'$'),
            b')' | b'}' | b']' => _ = is_expansion.pop(),
            b'\n' if previous != b'(' => is_expansion.retain(|is_expansion| *is_expansion),
            _ => {}
        }
        if is_expansion.len() > MAX_BRACKETS {
            return true;
        }
        previous = byte;
    }
    false
}

/// The parser misreads quotes and `$` in a word that begins with `{`, as in `{a,b}"c"` or `{$HOME,x}`. A mark in
/// front, which expansion drops again, makes it an ordinary word.
fn with_brace_words_marked(text: &str) -> Source {
    let mut marked = String::with_capacity(text.len());
    for (index, piece) in text.split('{').enumerate() {
        let word = piece.split(char::is_whitespace).next().unwrap_or_default();
        let names_descriptor = word.contains("}>") || word.contains("}<");
        if marked.ends_with([' ', '\t', '(']) && !word.is_empty() && !names_descriptor {
            marked.push(QUOTED);
        }
        marked.extend([if index > 0 { "{" } else { "" }, piece]);
    }
    marked.into()
}
