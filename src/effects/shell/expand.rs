//! From a word in the syntax tree to its values.

use shuck_ast::{
    self as ast, CommandSubstitutionSyntax, HeredocBody, HeredocBodyPart, LiteralText, Pattern,
    PatternPart, Span, StmtSeq, WordPart, WordPartNode, ZshGlobSegment,
};

use super::fields::{self, CLOSE, COMMA, OPEN, QUOTED, Quoting, SPLIT, TILDE};
use super::outcome::Outcome;
use super::state::Shell;
use super::syntax::{self, Source};
use super::zsh;
use crate::effects::context::Context;
use crate::effects::marks::{self, NAME, UNKNOWN, Word};
use crate::effects::prior_steps::Change;

/// What expanding one word costs beside its length, counted as bytes of work.
const WORD_COST: usize = 64;
/// A longer here-document is charged to the budget as it grows.
const LONG_HEREDOC_BYTES: usize = 4 << 20;
/// The number of the first descriptor that bash gives to `<(…)`.
const FIRST_DESCRIPTOR: usize = 63;

impl Shell<'_> {
    /// The arguments that some words become.
    pub(super) fn all_fields<'a>(
        &mut self,
        words: impl IntoIterator<Item = &'a ast::Word>,
        source: &Source,
    ) -> Vec<Word> {
        words.into_iter().flat_map(|word| self.fields(word, source)).collect()
    }

    /// The arguments that a word becomes. Globs stay unexpanded until an effect needs their paths.
    pub(super) fn fields(&mut self, word: &ast::Word, source: &Source) -> Vec<Word> {
        let text = self.word(word, source, Quoting::Bare);
        let text = self.program_after_equals(&text).unwrap_or(text);
        if !self.spend(0, text.len() + WORD_COST) || text.is_empty() {
            return Vec::new();
        }
        if text.is_ascii() {
            return vec![text.into()];
        }
        let Some(alternatives) = self.brace_alternatives(&text) else {
            self.unreadable("its braces expand to too many words");
            return vec![Word::unknown()];
        };
        let mut all = Vec::new();
        for alternative in alternatives {
            all.extend(fields::split(&self.with_home(alternative)));
        }
        all
    }

    /// Bash expands braces before it splits a word, and zsh after.
    fn brace_alternatives(&mut self, text: &str) -> Option<Vec<String>> {
        self.dialect.note_difference(text.contains(OPEN) && text.contains(SPLIT));
        if !self.dialect.is_zsh {
            return fields::expand_braces(text);
        }
        let mut all = Vec::new();
        for piece in text.split(SPLIT) {
            all.extend(fields::expand_braces(piece)?);
        }
        Some(all)
    }

    /// zsh takes `=name` for the path of that program.
    fn program_after_equals(&mut self, word: &str) -> Option<String> {
        let name = word.strip_prefix('=').filter(|name| name.starts_with(char::is_alphanumeric))?;
        self.dialect.note_difference(true);
        if !self.dialect.is_zsh {
            return None;
        }
        Some(match self.world().env.find_program(name) {
            Some(path) => path.to_string_lossy().into_owned(),
            None => format!("/usr/bin/{name}"),
        })
    }

    /// A word as one value.
    pub(super) fn text(&mut self, word: &ast::Word, source: &Source) -> Word {
        let text = self.word(word, source, Quoting::Whole);
        fields::finished(&self.with_home(text))
    }

    /// The values that a word may have: several if it is one substitution whose branches differ.
    pub(super) fn possible_texts(&mut self, word: &ast::Word, source: &Source) -> Vec<Word> {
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
        let texts = match outcome.texts.known() {
            Some(texts) if !texts.is_empty() => texts,
            _ => std::slice::from_ref(&outcome.stdout),
        };
        texts.iter().map(|text| fields::finished(text.trim_end_matches('\n'))).collect()
    }

    /// The text with the folder that a leading `~` stands for.
    pub(super) fn with_home(&mut self, text: String) -> String {
        let Some((name, path)) = fields::split_tilde(&text) else { return text };
        let folder = match name {
            "" => self.variable("HOME"),
            "+" => self.variable("PWD"),
            "-" => self.variable("OLDPWD"),
            "root" => "/root".into(),
            user => Word::from_path(&self.world().home.with_file_name(user)),
        };
        format!("{folder}{path}")
    }

    /// Expands a word into one text, which still has the marks of `fields`.
    pub(super) fn word(&mut self, word: &ast::Word, source: &Source, quoting: Quoting) -> String {
        match syntax::parsed_anew(word, source) {
            Some((word, source)) => {
                self.spend(1, source.len());
                self.parts(&word.parts, &source, quoting)
            }
            None => self.parts(&word.parts, source, quoting),
        }
    }

    fn parts(&mut self, parts: &[WordPartNode], source: &Source, quoting: Quoting) -> String {
        let mut text = String::new();
        for (index, part) in parts.iter().enumerate() {
            if let Some(value) = self.modified_by_zsh(part, parts.get(index + 1), source) {
                text += &value;
            } else if let WordPart::CommandSubstitution { body, syntax } = &part.kind {
                let outcome = self.substitute(body, *syntax, part.span, source);
                let is_whole_word = quoting == Quoting::Bare && parts.len() == 1;
                let output = substituted(outcome, is_whole_word);
                self.push_expanded(&mut text, output.trim_end_matches('\n'), quoting);
            } else {
                self.push_part(&mut text, part, source, quoting);
            }
        }
        text
    }

    /// The value of a variable that zsh would change by the text after it, when reading as zsh.
    fn modified_by_zsh(
        &mut self,
        part: &WordPartNode,
        next: Option<&WordPartNode>,
        source: &Source,
    ) -> Option<Word> {
        let WordPart::Variable(name) = &part.kind else { return None };
        let is_modified = zsh::modifies(name, source.get(next?.span.start.offset()..)?);
        self.dialect.note_difference(is_modified);
        if is_modified && self.dialect.is_zsh {
            return Some(marks::derived(&self.variable(name)));
        }
        None
    }

    fn push_part(
        &mut self,
        text: &mut String,
        part: &WordPartNode,
        source: &Source,
        quoting: Quoting,
    ) {
        match &part.kind {
            WordPart::Literal(literal) => push_literal(text, literal, part.span, source, quoting),
            WordPart::SingleQuoted { value, .. } => {
                text.push(QUOTED);
                text.push_str(value.slice(source));
            }
            WordPart::DoubleQuoted { parts, .. } => {
                let inner = self.parts(parts, source, Quoting::Double);
                // `"$@"` without arguments is no field at all.
                if !inner.chars().eq([SPLIT]) {
                    text.push(QUOTED);
                }
                text.push_str(&inner);
            }
            WordPart::ZshQualifiedGlob(glob) => {
                for segment in &glob.segments {
                    if let ZshGlobSegment::Pattern(pattern) = segment {
                        text.push_str(&marks::globbed(&self.pattern(pattern, source)));
                    }
                }
            }
            WordPart::ProcessSubstitution { body, is_input } => {
                text.push_str(&self.process_substitution(body, *is_input, source));
            }
            WordPart::ArithmeticExpansion { expression_word_ast, .. } => {
                text.push_str(&self.number(expression_word_ast, source));
            }
            _ => {
                let value = self.nested(|shell| shell.parameter(part, source, quoting));
                self.spend(0, value.len());
                text.push_str(&value);
            }
        }
    }

    /// Outside quotes, what a variable or a substitution gives is split and globbed.
    pub(super) fn push_expanded(&self, text: &mut String, value: &str, quoting: Quoting) {
        if quoting != Quoting::Bare {
            return text.push_str(value);
        }
        let separators = self.scope.get("IFS").unwrap_or(" \t\n");
        for c in value.chars() {
            text.push(if separators.contains(c) { SPLIT } else { marks::as_glob(c) });
        }
    }

    /// Runs the substitutions in an arithmetic expression. A variable that it sets becomes some
    /// number.
    pub(super) fn arithmetic(&mut self, expression: &str) {
        self.run_substitutions(expression);
        if ["=", "++", "--"].iter().any(|operator| expression.contains(operator)) {
            let name = syntax::leading_name(expression.trim_start_matches([' ', '+', '-']));
            self.scope.set_one(name, NAME);
        }
    }

    /// Some number, except for the count of options that scripts shift away after `getopts`.
    fn number(&mut self, expression: &ast::Word, source: &Source) -> Word {
        self.nested(|shell| shell.text(expression, source));
        if syntax::written(expression.span, source).replace([' ', '$'], "") == "OPTIND-1"
            && let Ok(position) = self.scope.get("OPTIND").unwrap_or("1").parse::<usize>()
        {
            return position.saturating_sub(1).to_string().into();
        }
        NAME.into()
    }

    /// Runs `$(…)` or the text between backticks.
    fn substitute(
        &mut self,
        body: &StmtSeq,
        form: CommandSubstitutionSyntax,
        span: Span,
        source: &Source,
    ) -> Outcome {
        let misread = misread_body(body, form, syntax::written(span, source));
        self.on_this_line(|shell| {
            shell.subshell(|shell| match &misread {
                Some(text) => shell.nested(|shell| shell.evaluate(text, None)),
                None => shell.sequence(body, source, None),
            })
        })
    }

    /// `<(command)` is a file that holds the command's output.
    fn process_substitution(&mut self, body: &StmtSeq, is_input: bool, source: &Source) -> String {
        let stdin = if is_input { None } else { Some(UNKNOWN) };
        let content = self.subshell(|shell| shell.sequence(body, source, stdin)).stdout;
        let path = format!("/dev/fd/{}", FIRST_DESCRIPTOR + self.prior().files.len());
        self.remember(Change::Content { path: path.clone().into(), content });
        path
    }

    /// The text of a here-document.
    pub(super) fn heredoc(&mut self, body: &HeredocBody, source: &Source) -> Word {
        let mut text = Word::default();
        for part in &body.parts {
            match &part.kind {
                // The parser leaves a continued line as it is.
                HeredocBodyPart::Literal(literal) if body.mode.expands() && body.source_backed => {
                    let written = literal.syntax_str(source, part.span);
                    text += &unescaped(written, "$`\\").replace(QUOTED, "");
                }
                HeredocBodyPart::Literal(literal) => {
                    text += &literal.as_str(source, part.span).replace(QUOTED, "");
                }
                HeredocBodyPart::Variable(name) => text += &self.variable(name),
                HeredocBodyPart::Parameter(parameter) => {
                    text += &fields::finished(&self.braced(parameter, source, Quoting::Double));
                }
                HeredocBodyPart::CommandSubstitution { body, syntax } => {
                    let output = self.substitute(body, *syntax, part.span, source).stdout;
                    text += output.trim_end_matches('\n');
                }
                HeredocBodyPart::ArithmeticExpansion { expression_word_ast, .. } => {
                    text += &self.number(expression_word_ast, source);
                }
            }
            if text.len() > LONG_HEREDOC_BYTES && !self.spend(0, text.len()) {
                break;
            }
        }
        text
    }

    /// A pattern as a glob.
    pub(super) fn pattern(&mut self, pattern: &Pattern, source: &Source) -> Word {
        let mut glob = Word::default();
        for part in &pattern.parts {
            match &part.kind {
                PatternPart::Literal(literal) => {
                    glob += &unescaped(literal.as_str(source, part.span), "/.- ");
                }
                PatternPart::AnyString => glob += "*",
                PatternPart::AnyChar => glob += "?",
                PatternPart::CharClass(class) => glob += class.slice(source),
                PatternPart::Word(word) => glob += &self.text(word, source),
                PatternPart::Group { patterns, .. } => {
                    for alternative in patterns {
                        self.nested(|shell| shell.pattern(alternative, source));
                    }
                    glob += UNKNOWN;
                }
            }
        }
        glob
    }
}

/// What a substitution stands for. As words, the outputs of all its branches can stand side by
/// side. As a part of one word, they cannot.
fn substituted(outcome: Outcome, is_whole_word: bool) -> Word {
    let is_one_text = outcome.texts.known().is_none_or(|texts| texts.len() <= 1);
    if is_one_text || is_whole_word { outcome.stdout } else { marks::derived(&outcome.stdout) }
}

/// The text of a substitution that must be parsed anew. The parser keeps the escapes between
/// backticks, and gives no statements for a body with a syntax error.
fn misread_body(body: &StmtSeq, form: CommandSubstitutionSyntax, written: &str) -> Option<String> {
    match form {
        CommandSubstitutionSyntax::Backtick if body.is_empty() || written.contains('\\') => {
            Some(unescaped(written.strip_prefix('`')?.strip_suffix('`')?, "$`\\"))
        }
        _ if body.is_empty() => Some(written.strip_prefix("$(")?.strip_suffix(')')?.to_owned()),
        _ => None,
    }
}

/// Adds literal text, with a mark for each character that is special where it stands.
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
    let mut characters = text.chars();
    while let Some(c) = characters.next() {
        if c != '\\' {
            result.push(c);
            continue;
        }
        match characters.next() {
            Some('\n') => {}
            Some(escaped) if escapable.contains(escaped) => result.push(escaped),
            Some(other) => result.extend([c, other]),
            None => result.push(c),
        }
    }
    result
}
