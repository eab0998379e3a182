//! The parser, its limits, and questions about its syntax tree.

use std::rc::Rc;

use shuck_ast::{
    BinaryOp, Command, Span, Stmt, StmtSeq, StmtTerminator, Word, WordPart, WordPartNode,
};
use shuck_parser::parser::Parser;
use shuck_parser::{Error, ShellDialect, ShellProfile};

use super::fields::QUOTED;
use super::zsh;

const MAX_COMMAND_BYTES: usize = 2 << 20;
const MAX_DEPTH: usize = 40;
const MAX_BRACKETS: usize = 128;
const MAX_PREFIXES: usize = 500;
const MAX_OPEN_GROUPS: usize = 10;
/// How many steps the parser may take. A script gets one more for each of its bytes.
const FUEL: usize = 20_000;

/// A source is the text that a syntax tree points into.
pub type Source = Rc<str>;

/// The grammars say which shells' syntax is tried, and in what order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grammars {
    Bash,
    BashFirst,
    ZshFirst,
}

/// A parsed text is as much of it as could be read.
#[derive(Default)]
pub struct Parsed {
    /// The statements before the first error. A shell runs those before it meets the error.
    pub body: Option<StmtSeq>,
    pub source: Source,
    /// Why the rest was not read. It never quotes the text, because it goes into the log.
    pub error: Option<String>,
}

/// Parses a text with the first of the grammars that takes it whole.
pub fn parse(text: &str, grammars: Grammars, is_script: bool) -> Parsed {
    let refused = |reason: String| Parsed { error: Some(reason), ..Parsed::default() };
    if text.len() > MAX_COMMAND_BYTES {
        return refused(format!("it is longer than {} MiB", MAX_COMMAND_BYTES >> 20));
    }
    if is_nested_too_deeply(text) || has_too_many_prefixes(text) || has_open_pattern(text) {
        return refused("it is nested too deeply".to_owned());
    }
    let fuel = if is_script { FUEL + text.len() } else { FUEL };
    let (first, second) = match grammars {
        Grammars::ZshFirst => (ShellDialect::Zsh, ShellDialect::Bash),
        Grammars::Bash | Grammars::BashFirst => (ShellDialect::Bash, ShellDialect::Zsh),
    };
    let parsed = parse_as(text, first, fuel);
    if parsed.error.is_none() || grammars == Grammars::Bash {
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

/// The parser's own depth limit does not cover arithmetic, and it looks far ahead before it gives
/// up. Quotes are not understood here, so a plain bracket that prose leaves open is forgotten at
/// the end of its line.
fn is_nested_too_deeply(source: &str) -> bool {
    let mut is_expansion = Vec::new();
    let mut previous = 0;
    for byte in source.bytes() {
        match byte {
            b'(' | b'{' | b'[' => is_expansion.push(previous == b'$'),
            b')' | b'}' | b']' => {
                is_expansion.pop();
            }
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

/// Nor does that limit cover the words that take the next command as their body.
fn has_too_many_prefixes(source: &str) -> bool {
    let mut in_a_row = 0;
    for word in source.split_ascii_whitespace() {
        let is_prefix = matches!(word, "time" | "-p" | "coproc") || word.ends_with("()");
        in_a_row = if is_prefix { in_a_row + 1 } else { 0 };
        if in_a_row > MAX_PREFIXES {
            return true;
        }
    }
    false
}

/// In a pattern such as `@(a|b)`, each group that is never closed doubles the parser's time.
fn has_open_pattern(source: &str) -> bool {
    let mut open_groups = 0;
    let mut previous = 0;
    for byte in source.bytes().chain([b' ']) {
        match byte {
            b'(' if open_groups > 0 || b"@?*+!".contains(&previous) => open_groups += 1,
            b')' if open_groups > 0 => open_groups -= 1,
            b' ' | b'\t' | b'\n' if open_groups > MAX_OPEN_GROUPS => return true,
            b' ' | b'\t' | b'\n' => open_groups = 0,
            _ => {}
        }
        previous = byte;
    }
    false
}

/// The parser misreads quotes and `$` in a word that begins with `{`, as in `{a,b}"c"` or
/// `{$HOME,x}`. A mark in front, which expansion drops again, makes it an ordinary word.
fn with_brace_words_marked(text: &str) -> Source {
    let mut marked = String::with_capacity(text.len());
    for (index, piece) in text.split('{').enumerate() {
        let word = piece.split(char::is_whitespace).next().unwrap_or_default();
        let names_descriptor = word.contains("}>") || word.contains("}<");
        if marked.ends_with([' ', '\t', '(']) && !word.is_empty() && !names_descriptor {
            marked.push(QUOTED);
        }
        if index > 0 {
            marked.push('{');
        }
        marked.push_str(piece);
    }
    marked.into()
}

/// A word that the parser has misread, parsed anew with its own text as the source. In
/// `"a \"b\" $(c)"`, it drops the backslashes first, and so misplaces all that follows them.
pub fn parsed_anew(word: &Word, source: &str) -> Option<(Word, Source)> {
    let text = written(word.span, source);
    let is_misread = text.contains('\\')
        && (text.contains('"') || text.contains("$("))
        && backslashes(text) > backslashes_in_substitutions(&word.parts, source);
    is_misread.then(|| (Parser::parse_word_string(text), text.into()))
}

fn backslashes_in_substitutions(parts: &[WordPartNode], source: &str) -> usize {
    let count = |part: &WordPartNode| match (&part.kind, written(part.span, source)) {
        (WordPart::DoubleQuoted { parts, .. }, _) => backslashes_in_substitutions(parts, source),
        (WordPart::CommandSubstitution { .. }, text) if text.starts_with("$(") => backslashes(text),
        _ => 0,
    };
    parts.iter().map(count).sum()
}

fn backslashes(text: &str) -> usize {
    text.matches('\\').count()
}

/// Whether the parser has taken all the rest of a text for one `${…`. It reports no error then, and
/// it does so for some that a shell finds closed, such as `${a:-$'it\'s'}`.
pub fn is_unclosed(span: Span, source: &str) -> bool {
    let text = written(span, source);
    span.end.offset() == source.len() && text.starts_with("${") && !text.ends_with('}')
}

/// The text of a span, or nothing if the parser gave one that lies outside the source.
pub fn written(span: Span, source: &str) -> &str {
    source.get(span.start.offset()..span.end.offset()).unwrap_or_default()
}

/// The variable's name with which a text begins.
pub fn leading_name(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    &text[..end.unwrap_or(text.len())]
}

/// Whether the operator is `|` or `|&`.
pub fn is_pipe(operator: BinaryOp) -> bool {
    matches!(operator, BinaryOp::Pipe | BinaryOp::PipeAll)
}

/// Whether the statement is sent to the background, as by `&`.
pub fn is_in_background(statement: &Stmt) -> bool {
    matches!(statement.terminator, Some(StmtTerminator::Background(_)))
}

/// `a | b | c` or `a && b || c` as a flat list, so that a long one does not deepen the stack.
pub fn chain(
    statement: &Stmt,
    belongs: impl Fn(BinaryOp) -> bool,
) -> (&Stmt, Vec<(BinaryOp, &Stmt)>) {
    let mut first = statement;
    let mut rest = Vec::new();
    while let Command::Binary(binary) = &first.command
        && belongs(binary.op)
        && (rest.is_empty() || (!first.negated && first.redirects.is_empty()))
    {
        rest.push((binary.op, &*binary.right));
        first = &binary.left;
    }
    rest.reverse();
    (first, rest)
}
