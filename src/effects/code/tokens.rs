//! Splits code into names, strings and punctuation, and drops its comments.

use super::language::Language;

/// A token is the smallest piece of code that the reader looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    Text(Literal<'a>),
    /// A shell command between backticks.
    Command(Literal<'a>),
    Symbol(char),
    /// `.`, `::` or `->` in front of a member.
    Member,
    LineEnd,
    /// A line end inside a string or a comment, which ends no statement.
    InnerLineEnd,
}

/// A literal is a string as it is written, without its quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Literal<'a> {
    pub body: &'a str,
    /// What opens an expression inside it, if anything does.
    pub interpolation: Option<&'static str>,
}

/// The tokens of some code. Any text has them, whether or not it is valid.
pub fn tokenize(language: Language, code: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = code;
    while let Some(c) = rest.chars().next() {
        let (token, after) = next(language, c, rest, tokens.last());
        tokens.extend(token);
        // Strings and comments may hold line ends of their own, which must still be counted.
        let consumed = &rest[..rest.len() - after.len()];
        if c != '\n' {
            tokens.extend(consumed.matches('\n').map(|_| Token::InnerLineEnd));
        }
        rest = after;
    }
    tokens
}

/// The token, if any, with which `rest` begins, and the text after it. `c` is its first character.
fn next<'a>(
    language: Language,
    c: char,
    rest: &'a str,
    previous: Option<&Token>,
) -> (Option<Token<'a>>, &'a str) {
    let after = &rest[c.len_utf8()..];
    let is_javascript = language == Language::JavaScript;
    let follows_value =
        matches!(previous, Some(Token::Name(_) | Token::Text(_) | Token::Symbol(')' | ']')));
    let to_line_end = || &rest[rest.find('\n').unwrap_or(rest.len())..];
    match c {
        '\n' => (Some(Token::LineEnd), after),
        _ if c.is_whitespace() => (None, after),
        '#' if !is_javascript => (None, to_line_end()),
        '/' if is_javascript && after.starts_with('/') => (None, to_line_end()),
        '/' if is_javascript && after.starts_with('*') => {
            (None, after.split_once("*/").map_or("", |(_, rest)| rest))
        }
        // A regular expression.
        '/' if language != Language::Python && !follows_value => {
            (Some(Token::Name("")), delimited(after, "/").1)
        }
        '"' | '\'' | '`' => {
            let is_formatted = matches!(previous, Some(Token::Name("f" | "F" | "rf" | "fr")));
            string(language, rest, is_formatted)
        }
        '.' if language != Language::Perl => (Some(Token::Member), after),
        ':' if after.starts_with(':') => (Some(Token::Member), &after[1..]),
        '-' if language == Language::Perl && after.starts_with('>') => {
            (Some(Token::Member), &after[1..])
        }
        _ if starts_name(language, c) => {
            let is_past_name = |c: char| !c.is_alphanumeric() && c != '_';
            let length = c.len_utf8() + after.find(is_past_name).unwrap_or(after.len());
            let (name, after) = rest.split_at(length);
            if language == Language::Perl
                && let Some(quoted) = perl_quote(name, after)
            {
                return quoted;
            }
            (Some(Token::Name(name)), after)
        }
        _ => (Some(Token::Symbol(c)), after),
    }
}

fn starts_name(language: Language, c: char) -> bool {
    match c {
        '$' => language != Language::Python,
        '@' => language == Language::Perl,
        _ => c.is_alphanumeric() || c == '_',
    }
}

fn string(language: Language, rest: &str, is_formatted: bool) -> (Option<Token<'_>>, &str) {
    let is_triple =
        language == Language::Python && (rest.starts_with("\"\"\"") || rest.starts_with("'''"));
    let (quote, inside) = rest.split_at(if is_triple { 3 } else { 1 });
    let (body, after) = delimited(inside, quote);
    let interpolation = match (language, quote) {
        (Language::Python, _) => is_formatted.then_some("{"),
        (Language::JavaScript, "`") => Some("${"),
        (Language::Ruby, "\"" | "`") => Some("#{"),
        (Language::Perl, "\"" | "`") => Some("$"),
        _ => None,
    };
    let literal = Literal { body, interpolation };
    let runs = quote == "`" && matches!(language, Language::Perl | Language::Ruby);
    (Some(if runs { Token::Command(literal) } else { Token::Text(literal) }), after)
}

/// Perl's `q(…)`, `qx{…}` and `s/…/…/`.
fn perl_quote<'a>(name: &str, after: &'a str) -> Option<(Option<Token<'a>>, &'a str)> {
    let close = match after.get(..1)? {
        "(" => ")",
        "{" => "}",
        "[" => "]",
        same @ ("/" | "|" | "#" | "!") => same,
        _ => return None,
    };
    if !matches!(name, "q" | "qq" | "qx" | "qw" | "qr" | "m" | "s" | "tr" | "y") {
        return None;
    }
    let (body, rest) = delimited(&after[1..], close);
    let literal = Literal { body, interpolation: (name != "q").then_some("$") };
    Some(match name {
        "q" | "qq" => (Some(Token::Text(literal)), rest),
        "qx" => (Some(Token::Command(literal)), rest),
        "s" | "tr" | "y" => (Some(Token::Name("")), delimited(rest, close).1),
        _ => (Some(Token::Name("")), rest),
    })
}

/// The text up to an unescaped `close`, and what follows that.
fn delimited<'a>(text: &'a str, close: &str) -> (&'a str, &'a str) {
    let mut escaped = false;
    for (at, c) in text.char_indices() {
        if !escaped && text[at..].starts_with(close) {
            return (&text[..at], &text[at + close.len()..]);
        }
        escaped = c == '\\' && !escaped;
    }
    (text, "")
}
