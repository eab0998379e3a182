//! Variables and `${…}`.

use shuck_ast::{
    self as ast, BourneParameterExpansion, ParameterExpansion, ParameterExpansionSyntax,
    ParameterOp, VarRef, WordPart, WordPartNode,
};

use super::fields::{self, QUOTED, Quoting, SPLIT};
use super::scope::{ARGUMENTS, Halt};
use super::state::Shell;
use super::syntax::{self, Source};
use crate::base::pattern::{any_wildcard, glob_matches};
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::{self, NAME, NOT_EMPTY, SECRET, UNKNOWN, Word};
use crate::effects::prior_steps::Change;
use crate::effects::secrets::is_secret_variable;
use crate::effects::targets;
use crate::hosts::is_host_variable;

/// Trimming tries every position, so longer values are left unknown.
const MAX_TRIMMED_BYTES: usize = 1024;
/// What matching one byte of a value against one of a pattern costs, counted as bytes of work.
const MATCH_COST: usize = 16;

/// Variables that a shell, or a program that starts scripts, sets without being told to.
const SET_UNSEEN: &str = "BASH* ZSH* COMP* FUNCNAME PIPESTATUS pipestatus OSTYPE MACHTYPE HOSTTYPE \
    SHELLOPTS SHLVL SHELL GROUPS DIRSTACK EPOCH* SRANDOM OPTARG OPTIND REPLY MAPFILE COPROC* IFS \
    PS? COLUMNS LINES HOME PATH USER TMPDIR match MATCH status argv path _ - npm_* INIT_CWD GIT_*";

/// Variables that the shell sets to a number or a name, and never to a path.
const NUMBERS: &str = "$ ! ? # RANDOM BASHPID PPID UID EUID SECONDS LINENO HOSTNAME";

/// An operation is what follows the name in `${name:-operand}` and its kin.
struct Operation<'a> {
    operator: &'a ParameterOp,
    operand: Option<&'a ast::Word>,
    /// With a colon, an empty value counts as unset.
    has_colon: bool,
}

impl Shell<'_> {
    /// The elements of a variable: one for a plain variable, and none if it is surely not set.
    pub(super) fn values(&mut self, name: &str) -> Vec<Word> {
        if let Some(values) = self.argument_values(name) {
            return values;
        }
        if let Some(values) = self.scope.elements(name) {
            return values.to_vec();
        }
        let value = match name {
            "PWD" => only_folder(&self.scope.folders),
            "OLDPWD" => match self.scope.previous_folders.last() {
                Some(folders) => only_folder(folders),
                None => Word::unknown(),
            },
            _ if listed(NUMBERS, name) => NAME.into(),
            _ => match self.inherited(name) {
                value if value.is_unknown() && self.is_surely_unset(name) => return Vec::new(),
                value => value,
            },
        };
        vec![value]
    }

    /// The elements of a variable that tells of the arguments, if those are known.
    fn argument_values(&self, name: &str) -> Option<Vec<Word>> {
        let arguments = self.scope.elements(ARGUMENTS)?;
        let position = match name {
            "@" | "*" => return Some(self.scope.positional()),
            "#" => return Some(vec![arguments.len().saturating_sub(1).to_string().into()]),
            "BASH_SOURCE" if self.scope.get(name).is_none() => 0,
            _ => name.parse().ok()?,
        };
        Some(vec![arguments.get(position).cloned().unwrap_or_default()])
    }

    /// The value of a variable that the command did not set itself.
    pub(super) fn inherited(&mut self, name: &str) -> Word {
        let value = self.analysis.world().env.get(name);
        let has_loaded_secrets = self.prior().secret_file.is_some();
        if is_secret_variable(name) {
            if value.is_some() || !has_loaded_secrets {
                self.remember(Change::SecretVariable(name.to_owned()));
            }
            let address = value.and_then(|value| targets::hidden_value(name, value));
            return match address {
                Some(address) if address.contains(SECRET) && !self.is_in_container() => address,
                _ => SECRET.into(),
            };
        }
        match value {
            Some(value) if !self.is_in_container() => value.into(),
            _ if has_loaded_secrets => SECRET.into(),
            _ => Word::unknown(),
        }
    }

    /// A script inherits only the environment, which the hook sees too. Under `set -u` it would end
    /// here, and so does nothing with an empty value.
    fn is_surely_unset(&self, name: &str) -> bool {
        self.is_in_script()
            && !self.is_in_container()
            && !self.scope.has_unseen_variables
            && !self.scope.exits_on_unset
            && marks::is_known(name)
            && !any_wildcard(SET_UNSEEN, name)
            && !is_host_variable(name)
    }

    /// Expands a part of a word that names a variable.
    pub(super) fn parameter(
        &mut self,
        part: &WordPartNode,
        source: &Source,
        quoting: Quoting,
    ) -> String {
        if syntax::is_unclosed(part.span, source) {
            self.unreadable("the end of a `${` cannot be found");
        }
        match &part.kind {
            WordPart::Variable(name) => {
                let values = self.without_index(name);
                let values = self.presumed_set(name, values);
                self.joined(&values, name != "@", quoting)
            }
            WordPart::Parameter(parameter) => self.braced(parameter, source, quoting),
            WordPart::ArrayAccess(reference) => self.access(reference, source, quoting),
            WordPart::ParameterExpansion {
                reference,
                operator,
                operand_word_ast,
                colon_variant,
                ..
            } => {
                let operand = operand_word_ast.as_deref();
                let operation = Operation { operator, operand, has_colon: *colon_variant };
                self.operate(reference, &operation, source, quoting)
            }
            other => {
                let written = syntax::written(part.span, source);
                self.run_substitutions(written.strip_prefix("${").unwrap_or_default());
                self.rough_part(other)
            }
        }
    }

    /// What can be said of a part whose value is not followed.
    fn rough_part(&mut self, part: &WordPart) -> String {
        match part {
            WordPart::Length(_) | WordPart::ArrayLength(_) | WordPart::ArrayIndices(_) => {
                NAME.to_owned()
            }
            WordPart::Substring { reference, .. }
            | WordPart::ArraySlice { reference, .. }
            | WordPart::Transformation { reference, .. } => self.derived_from(reference),
            _ => UNKNOWN.to_owned(),
        }
    }

    /// Expands `${…}`.
    pub(super) fn braced(
        &mut self,
        parameter: &ParameterExpansion,
        source: &Source,
        quoting: Quoting,
    ) -> String {
        let body = parameter.raw_body.slice(source);
        let ParameterExpansionSyntax::Bourne(expansion) = &parameter.syntax else {
            self.run_substitutions(body);
            return UNKNOWN.to_owned();
        };
        match expansion {
            BourneParameterExpansion::Access { reference } => {
                self.access(reference, source, quoting)
            }
            BourneParameterExpansion::Operation {
                reference,
                operator,
                operand_word_ast,
                colon_variant,
                ..
            } => {
                let operand = operand_word_ast.as_deref();
                let operation = Operation { operator, operand, has_colon: *colon_variant };
                self.operate(reference, &operation, source, quoting)
            }
            other => {
                self.run_substitutions(body);
                self.rough_expansion(other, quoting)
            }
        }
    }

    /// What can be said of a `${…}` whose value is not followed.
    fn rough_expansion(
        &mut self,
        expansion: &BourneParameterExpansion,
        quoting: Quoting,
    ) -> String {
        match expansion {
            BourneParameterExpansion::Length { .. } | BourneParameterExpansion::Indices { .. } => {
                NAME.to_owned()
            }
            BourneParameterExpansion::Slice { reference, .. }
            | BourneParameterExpansion::Transformation { reference, .. } => {
                self.derived_from(reference)
            }
            BourneParameterExpansion::Indirect { reference, .. } => {
                let name = self.variable(&reference.name);
                let value = self.variable(&name);
                self.joined(&[value], false, quoting)
            }
            _ => UNKNOWN.to_owned(),
        }
    }

    /// Where a script's variable is unknown and the script did not assign it, either `set -u` ends
    /// the script or code that could not be read has set it. Neither leaves an empty value.
    fn presumed_set(&self, name: &str, values: Vec<Word>) -> Vec<Word> {
        let is_unknown = matches!(values.as_slice(), [only] if only.is_unknown());
        let is_assigned = self.scope.elements(name).is_some() || name.parse::<usize>().is_ok();
        if is_unknown && !is_assigned && self.is_in_script() {
            return vec![NOT_EMPTY.into()];
        }
        values
    }

    /// The result of an expansion that is not followed.
    fn derived_from(&mut self, reference: &VarRef) -> String {
        marks::derived(&self.variable(&reference.name)).to_string()
    }

    fn access(&mut self, reference: &VarRef, source: &Source, quoting: Quoting) -> String {
        let values = self.selected(reference, source);
        let values = self.presumed_set(&reference.name, values);
        let is_one_field = match &reference.subscript {
            Some(subscript) => subscript.syntax_text(source) == "*",
            None => reference.name != "@",
        };
        self.joined(&values, is_one_field, quoting)
    }

    /// The elements that `name`, `name[index]` or `name[@]` selects.
    fn selected(&mut self, reference: &VarRef, source: &Source) -> Vec<Word> {
        let Some(subscript) = &reference.subscript else {
            return self.without_index(&reference.name);
        };
        self.run_index(reference, source);
        let values = self.values(&reference.name);
        if subscript.is_array_selector() {
            return values;
        }
        self.dialect.note_difference(true);
        let Ok(index) = subscript.syntax_text(source).parse::<usize>() else {
            return vec![marks::derived(&values.concat())];
        };
        let first_index = usize::from(self.dialect.is_zsh);
        let element = index.checked_sub(first_index).and_then(|index| values.get(index));
        vec![element.cloned().unwrap_or_default()]
    }

    /// An array's name by itself is its first element in bash, and all of them in zsh.
    fn without_index(&mut self, name: &str) -> Vec<Word> {
        let mut values = self.values(name);
        if matches!(name, "@" | "*") {
            return values;
        }
        self.dialect.note_difference(values.len() > 1);
        let count = if self.dialect.is_zsh { values.len().max(1) } else { 1 };
        values.resize(count, Word::default());
        values
    }

    /// Each value is a field of its own, even in quotes, unless they make one field as in `"$*"`.
    fn joined(&mut self, values: &[Word], is_one_field: bool, quoting: Quoting) -> String {
        if values.is_empty() && !is_one_field {
            return SPLIT.to_string();
        }
        let value_quoting = if self.dialect.is_zsh { Quoting::Whole } else { quoting };
        let mut text = String::new();
        for (index, value) in values.iter().enumerate() {
            match (index, quoting) {
                (0, _) => {}
                (_, Quoting::Double) if is_one_field => text.push(' '),
                (_, Quoting::Double) => text.extend([SPLIT, QUOTED]),
                _ => text.push(SPLIT),
            }
            let start = text.len();
            self.push_expanded(&mut text, value, value_quoting);
            self.dialect.note_difference(&text[start..] != value.as_str());
        }
        text
    }

    fn operate(
        &mut self,
        reference: &VarRef,
        operation: &Operation,
        source: &Source,
        quoting: Quoting,
    ) -> String {
        let values = self.selected(reference, source);
        let value = values.join(" ");
        let operand = match operation.operand {
            Some(word) => self.word(word, source, quoting),
            None => String::new(),
        };
        let operand = self.with_home(operand);
        let is_unset = self.counts_as_unset(&reference.name, &value, operation.has_colon);
        match operation.operator {
            ParameterOp::AssignDefault if is_unset => {
                self.scope.set(&reference.name, [fields::finished(&operand)]);
                operand
            }
            ParameterOp::UseDefault if is_unset => operand,
            // The shell ends here, so the word never names anything.
            ParameterOp::Error if is_unset && value.is_empty() => {
                self.scope.halted.get_or_insert(Halt::Shell);
                NAME.to_owned()
            }
            ParameterOp::Error if operation.has_colon && value == UNKNOWN => NOT_EMPTY.to_owned(),
            ParameterOp::UseReplacement if is_unset => String::new(),
            ParameterOp::UseReplacement => operand,
            ParameterOp::UseDefault | ParameterOp::AssignDefault | ParameterOp::Error => {
                self.joined(&values, false, quoting)
            }
            edit => {
                let edited = self.edited(&value, edit, source);
                self.joined(&[edited.unwrap_or_else(|| marks::derived(&value))], false, quoting)
            }
        }
    }

    /// The hook runs in the host's environment, so a variable that it lacks is taken to be unset.
    fn counts_as_unset(&self, name: &str, value: &str, has_colon: bool) -> bool {
        let is_assigned = self.scope.elements(name).is_some_and(|values| !values.is_empty());
        let is_given_argument = name.parse::<usize>().is_ok() && !value.is_empty();
        if is_assigned || is_given_argument {
            has_colon && value.is_empty()
        } else {
            value.is_empty() || value == UNKNOWN
        }
    }

    /// The value after `${name#pattern}`, `${name/pattern/text}` or their kin, if that is known.
    fn edited(&mut self, value: &str, edit: &ParameterOp, source: &Source) -> Option<Word> {
        let (pattern, replacement) = match edit {
            ParameterOp::RemovePrefixShort { pattern }
            | ParameterOp::RemovePrefixLong { pattern }
            | ParameterOp::RemoveSuffixShort { pattern }
            | ParameterOp::RemoveSuffixLong { pattern } => {
                (self.pattern(pattern, source), Word::default())
            }
            ParameterOp::ReplaceFirst { pattern, replacement_word_ast, .. }
            | ParameterOp::ReplaceAll { pattern, replacement_word_ast, .. } => {
                (self.pattern(pattern, source), self.text(replacement_word_ast, source))
            }
            _ => return None,
        };
        let longest = value.len().max(pattern.len()).max(replacement.len());
        let is_known = !value.contains(marks::is_opaque) && marks::is_known(&pattern);
        if !is_known || longest > MAX_TRIMMED_BYTES {
            return None;
        }
        self.spend(0, MATCH_COST * value.len() * pattern.len());
        let count = match edit {
            ParameterOp::ReplaceFirst { .. } => 1,
            ParameterOp::ReplaceAll { .. } => usize::MAX,
            _ => return Some(trimmed(value, edit, &pattern).unwrap_or(value).into()),
        };
        if pattern.is_empty() || pattern.contains(['*', '?', '[', '#', '%']) {
            return None;
        }
        Some(value.replacen(pattern.as_str(), &replacement, count).into())
    }
}

/// The value without the prefix or suffix that matches a pattern, if one does.
fn trimmed<'a>(value: &'a str, edit: &ParameterOp, pattern: &str) -> Option<&'a str> {
    let mut cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
    let head_matches = |(head, _): &(&str, &str)| glob_matches(pattern, head);
    let tail_matches = |(_, tail): &(&str, &str)| glob_matches(pattern, tail);
    match edit {
        ParameterOp::RemovePrefixShort { .. } => cuts.find(head_matches).map(|(_, tail)| tail),
        ParameterOp::RemovePrefixLong { .. } => cuts.rfind(head_matches).map(|(_, tail)| tail),
        ParameterOp::RemoveSuffixShort { .. } => cuts.rfind(tail_matches).map(|(head, _)| head),
        ParameterOp::RemoveSuffixLong { .. } => cuts.find(tail_matches).map(|(head, _)| head),
        _ => None,
    }
}

/// The folder that the shell is in, if it can be in only one.
fn only_folder(folders: &[Word]) -> Word {
    match folders {
        [only] => only.clone(),
        _ => Word::unknown(),
    }
}
