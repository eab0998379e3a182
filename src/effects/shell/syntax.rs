//! The parser and its limits.

use shuck_ast::StmtSeq;
use shuck_parser::parser::Parser;
use shuck_parser::{Error, ShellDialect, ShellProfile};

use super::Source;
use super::fields::QUOTED;

const MAX_COMMAND_BYTES: usize = 2 << 20;
const MAX_DEPTH: usize = 40;
const MAX_BRACKETS: usize = 128;
const FUEL: usize = 20_000;

/// The reason for a failure never quotes the command, because it goes into the log.
pub fn parse(source: &str, may_be_zsh: bool) -> Result<(StmtSeq, Source), String> {
    if source.len() > MAX_COMMAND_BYTES {
        return Err(format!("it is longer than {} MiB", MAX_COMMAND_BYTES >> 20));
    }
    if is_nested_too_deeply(source) {
        return Err("it is nested too deeply".to_owned());
    }
    let source = with_brace_words_marked(source);
    let attempt = |dialect: ShellDialect| {
        let result = Parser::with_limits_and_profile(&source, MAX_DEPTH, FUEL, ShellProfile::native(dialect)).parse();
        if result.is_ok() { Ok(result.file.body) } else { Err(result.strict_error()) }
    };
    // Bash goes first even under zsh: where both read a command, they agree on what matters here.
    let parsed =
        attempt(ShellDialect::Bash).or_else(|error| if may_be_zsh { attempt(ShellDialect::Zsh) } else { Err(error) });
    parsed
        .map(|body| (body, source))
        .map_err(|Error::Parse { line, .. }| format!("its syntax is wrong, or too complex, near line {}", line.max(1)))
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
