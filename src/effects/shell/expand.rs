//! From a word in the syntax tree to its values.

use shuck_ast::{
    CommandSubstitutionSyntax, HeredocBody, HeredocBodyPart, LiteralText, Pattern, PatternPart,
    Span, StmtSeq, Word, WordPart, WordPartNode, ZshGlobSegment,
};

use super::fields::{self, CLOSE, COMMA, OPEN, QUOTED, SPLIT, TILDE};
use super::state::Shell;
use super::{Outcome, Source};
use crate::effects::Act;
use crate::effects::context::Context;
use crate::effects::marks::{self, NAME, UNKNOWN};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    /// An argument: what expands is split and globbed.
    Bare,
    /// The value of an assignment or the like: neither happens.
    Whole,
    Double,
}

impl Shell<'_> {
    /// The arguments that a word becomes. Globs stay unexpanded until an effect needs their paths.
    pub(super) fn fields(&mut self, word: &Word, source: &Source) -> Vec<String> {
        let mut text = self.parts(&word.parts, source, Quoting::Bare);
        if text.starts_with('=')
            && let Some(program) = self.program_after_equals(&text)
        {
            text = program;
        }
        if !self.spend(0, text.len() + 64) {
            return Vec::new();
        }
        if text.is_ascii() {
            return if text.is_empty() { Vec::new() } else { vec![text] };
        }
        // Bash expands braces before it splits a word, and zsh after.
        self.dialect.note_difference(text.contains(fields::OPEN) && text.contains(SPLIT));
        let pieces = if self.dialect.is_zsh {
            text.split(SPLIT).map(str::to_owned).collect()
        } else {
            vec![text]
        };
        let Some(alternatives) =
            pieces.into_iter().map(fields::expand_braces).collect::<Option<Vec<_>>>()
        else {
            self.emit(crate::effects::Effect::act(
                Act::Unreadable,
                &"its braces expand to too many words",
            ));
            return vec![UNKNOWN.to_owned()];
        };
        alternatives
            .into_iter()
            .flatten()
            .flat_map(|word| fields::split(&self.with_home(word)).collect::<Vec<_>>())
            .collect()
    }

    /// A word as one value.
    pub(super) fn text(&mut self, word: &Word, source: &Source) -> String {
        let text = self.parts(&word.parts, source, Quoting::Whole);
        fields::finished(&self.with_home(text))
    }

    /// The values that a word may have: several if it is one substitution whose branches differ.
    pub(super) fn possible_texts(&mut self, word: &Word, source: &Source) -> Vec<String> {
        let parts = match word.parts.as_slice() {
            [WordPartNode { kind: WordPart::DoubleQuoted { parts, .. }, .. }] => parts.as_slice(),
            parts => parts,
        };
        let [WordPartNode { kind: WordPart::CommandSubstitution { body, syntax }, span, .. }] =
            parts
        else {
            return vec![self.text(word, source)];
        };
        let outcome = self.substitute(body, *syntax, *span, source);
        let texts = outcome.texts.known().filter(|texts| !texts.is_empty());
        let texts = texts.unwrap_or(std::slice::from_ref(&outcome.stdout));
        texts.iter().map(|text| fields::finished(text.trim_end_matches('\n'))).collect()
    }

    pub(super) fn with_home(&mut self, word: String) -> String {
        fields::expand_tilde(word, |name| match name {
            "" => self.variable_text("HOME"),
            "+" => self.variable_text("PWD"),
            "-" => self.variable_text("OLDPWD"),
            "root" => "/root".to_owned(),
            user => self.analysis.world().home.with_file_name(user).to_string_lossy().into_owned(),
        })
    }

    pub(super) fn parts(
        &mut self,
        parts: &[WordPartNode],
        source: &Source,
        quoting: Quoting,
    ) -> String {
        let mut text = String::new();
        for (index, part) in parts.iter().enumerate() {
            let is_modified = matches!((&part.kind, parts.get(index + 1)), (WordPart::Variable(name), Some(next)) if name == "#" || is_zsh_modifier(next.span, source));
            self.dialect.note_difference(is_modified);
            match &part.kind {
                WordPart::Variable(name) if is_modified && self.dialect.is_zsh => {
                    text += &super::derived(&self.variable_text(name))
                }
                WordPart::Literal(literal) => {
                    push_literal(&mut text, literal, part.span, source, quoting)
                }
                WordPart::SingleQuoted { value, .. } => {
                    text.extend([&QUOTED.to_string(), value.slice(source)])
                }
                WordPart::DoubleQuoted { parts, .. } => {
                    let inner = self.parts(parts, source, Quoting::Double);
                    // `"$@"` without arguments is no field at all.
                    if inner != SPLIT.to_string() {
                        text.push(QUOTED);
                    }
                    text += &inner;
                }
                WordPart::ZshQualifiedGlob(glob) => {
                    for segment in &glob.segments {
                        if let ZshGlobSegment::Pattern(pattern) = segment {
                            text += &marks::globbed(&self.pattern(pattern, source));
                        }
                    }
                }
                WordPart::ProcessSubstitution { body, is_input } => {
                    text += &self.process_substitution(body, *is_input, source)
                }
                WordPart::ArithmeticExpansion { expression_word_ast, .. } => {
                    text += &self.number(expression_word_ast, source)
                }
                WordPart::CommandSubstitution { body, syntax } => {
                    let outcome = self.substitute(body, *syntax, part.span, source);
                    // As words, the outputs of all branches can stand side by side. As a part of one, they cannot.
                    let is_one_text = outcome.texts.known().is_none_or(|texts| texts.len() <= 1);
                    let output = if is_one_text || (quoting == Quoting::Bare && parts.len() == 1) {
                        outcome.stdout
                    } else {
                        super::derived(&outcome.stdout)
                    };
                    self.push_expanded(&mut text, output.trim_end_matches('\n'), quoting);
                }
                parameter => {
                    let value = self.nested(|shell| shell.parameter(parameter, source, quoting));
                    self.spend(0, value.len());
                    text += &value;
                }
            }
        }
        text
    }

    /// Outside quotes, what a variable or a substitution gives is split and globbed.
    pub(super) fn push_expanded(&self, text: &mut String, value: &str, quoting: Quoting) {
        if quoting != Quoting::Bare {
            return text.push_str(value);
        }
        let separators = self.scope.get("IFS").unwrap_or(" \t\n");
        text.extend(
            value.chars().map(|c| if separators.contains(c) { SPLIT } else { marks::as_glob(c) }),
        );
    }

    /// Some number, except for the count of options that scripts shift away after `getopts`.
    fn number(&mut self, expression: &Word, source: &Source) -> String {
        self.nested(|shell| shell.text(expression, source));
        let written = source
            .get(expression.span.start.offset()..expression.span.end.offset())
            .unwrap_or_default();
        if written.replace([' ', '$'], "") == "OPTIND-1"
            && let Ok(position) = self.scope.get("OPTIND").unwrap_or("1").parse::<usize>()
        {
            return position.saturating_sub(1).to_string();
        }
        NAME.to_owned()
    }

    fn substitution(
        &mut self,
        body: &StmtSeq,
        syntax: CommandSubstitutionSyntax,
        span: Span,
        source: &Source,
    ) -> String {
        self.substitute(body, syntax, span, source).stdout.trim_end_matches('\n').to_owned()
    }

    fn substitute(
        &mut self,
        body: &StmtSeq,
        syntax: CommandSubstitutionSyntax,
        span: Span,
        source: &Source,
    ) -> Outcome {
        let written = source.get(span.start.offset()..span.end.offset()).unwrap_or_default();
        // The parser keeps the escapes between backticks, and gives no statements for a body with a syntax error.
        let reparsed = match syntax {
            CommandSubstitutionSyntax::Backtick if body.is_empty() || written.contains('\\') => {
                written
                    .strip_prefix('`')
                    .and_then(|rest| rest.strip_suffix('`'))
                    .map(|inner| unescaped(inner, "$`\\"))
            }
            _ if body.is_empty() => written
                .strip_prefix("$(")
                .and_then(|rest| rest.strip_suffix(')'))
                .map(str::to_owned),
            _ => None,
        };
        self.on_this_line(|shell| {
            shell.subshell(|shell| match &reparsed {
                Some(text) => shell.nested(|shell| shell.evaluate(text, None)),
                None => shell.sequence(body, source, None),
            })
        })
    }

    /// `<(command)` is a file that holds the command's output.
    fn process_substitution(&mut self, body: &StmtSeq, is_input: bool, source: &Source) -> String {
        let output = self
            .subshell(|shell| shell.sequence(body, source, (!is_input).then_some(UNKNOWN)))
            .stdout;
        let path = format!("/dev/fd/{}", 63 + self.prior().contents.len());
        self.remember(crate::effects::prior_steps::Change::Content {
            path: path.clone().into(),
            content: output.into(),
        });
        path
    }

    pub(super) fn heredoc(&mut self, body: &HeredocBody, source: &Source) -> String {
        let mut text = String::new();
        for part in &body.parts {
            match &part.kind {
                HeredocBodyPart::Literal(literal) => {
                    text += &literal.as_str(source, part.span).replace(QUOTED, "")
                }
                HeredocBodyPart::Variable(name) => text += &self.variable_text(name),
                HeredocBodyPart::Parameter(parameter) => {
                    text += &fields::finished(&self.braced(parameter, source, Quoting::Double))
                }
                HeredocBodyPart::CommandSubstitution { body, syntax } => {
                    text += &self.substitution(body, *syntax, part.span, source)
                }
                HeredocBodyPart::ArithmeticExpansion { expression_word_ast, .. } => {
                    text += &self.number(expression_word_ast, source)
                }
            }
            if text.len() > 4 << 20 && !self.spend(0, text.len()) {
                break;
            }
        }
        text
    }

    /// A pattern as a glob.
    pub(super) fn pattern(&mut self, pattern: &Pattern, source: &Source) -> String {
        let mut glob = String::new();
        for part in &pattern.parts {
            match &part.kind {
                PatternPart::Literal(literal) => {
                    glob += &unescaped(literal.as_str(source, part.span), "/.- ")
                }
                PatternPart::AnyString => glob.push('*'),
                PatternPart::AnyChar => glob.push('?'),
                PatternPart::CharClass(class) => glob += class.slice(source),
                PatternPart::Word(word) => glob += &self.text(word, source),
                PatternPart::Group { .. } => glob += UNKNOWN,
            }
        }
        glob
    }
}

fn push_literal(
    text: &mut String,
    literal: &LiteralText,
    span: Span,
    source: &str,
    quoting: Quoting,
) {
    let written = literal.syntax_str(source, span);
    if quoting == Quoting::Double {
        return match literal {
            LiteralText::Owned(cooked) => text.push_str(cooked),
            _ => text.push_str(&unescaped(written, "$`\\\"")),
        };
    }
    let mut characters = written.chars();
    while let Some(c) = characters.next() {
        match c {
            '\\' => text.extend(characters.next().filter(|escaped| *escaped != '\n')),
            '~' if text.is_empty() || text.ends_with([OPEN, COMMA]) => text.push(TILDE),
            _ if quoting == Quoting::Whole => text.push(c),
            '{' => text.push(OPEN),
            ',' if text.contains(OPEN) => text.push(COMMA),
            '}' => text.push(CLOSE),
            '[' if !characters.as_str().contains(']') => text.push(c),
            _ => text.push(marks::as_glob(c)),
        }
    }
}

/// Drops line continuations, and the backslash in front of each of `escapable`.
fn unescaped(text: &str, escapable: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        result += before;
        let next = after.chars().next();
        match next {
            Some('\n') => {}
            Some(c) if escapable.contains(c) => result.push(c),
            _ => result.extend(['\\'].into_iter().chain(next)),
        }
        rest = &after[next.map_or(0, char::len_utf8)..];
    }
    result + rest
}

/// zsh takes `$path:h` for the folder of `$path`, `$list[2]` for an element, and `$#list` for a length.
fn is_zsh_modifier(after_variable: Span, source: &Source) -> bool {
    let text = source.get(after_variable.start.offset()..).unwrap_or_default();
    text.starts_with('[')
        || text
            .strip_prefix(':')
            .is_some_and(|rest| rest.starts_with(['h', 't', 'r', 'e', 'a', 'A']))
}
