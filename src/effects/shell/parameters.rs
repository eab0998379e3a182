//! Variables and `${…}`.

use shuck_ast::{
    BourneParameterExpansion, ParameterExpansion, ParameterExpansionSyntax, ParameterOp, VarRef,
    Word, WordPart,
};

use super::Source;
use super::expand::Quoting;
use super::fields::{self, QUOTED, SPLIT};
use super::scope::{ARGUMENTS, Halt};
use super::state::Shell;
use crate::base::pattern::{any_wildcard, glob_matches};
use crate::effects::context::Context;
use crate::effects::marks::{self, NAME, UNKNOWN};

/// Trimming tries every position, so longer values are left unknown.
const MAX_TRIMMED_BYTES: usize = 1024;

/// Variables that a shell, or a program that starts scripts, sets without being told to.
const SET_UNSEEN: &str = "BASH* ZSH* COMP* FUNCNAME PIPESTATUS pipestatus OSTYPE MACHTYPE HOSTTYPE SHELLOPTS SHLVL \
    SHELL GROUPS DIRSTACK EPOCH* SRANDOM OPTARG OPTIND REPLY MAPFILE COPROC* IFS PS? COLUMNS LINES HOME PATH USER \
    TMPDIR match MATCH status argv path _ - npm_* INIT_CWD GIT_*";

/// The operator of `${name:-operand}` and its kin.
struct Operation<'a> {
    operator: &'a ParameterOp,
    operand: Option<&'a Word>,
    /// With a colon, an empty value counts as unset.
    colon: bool,
}

impl Shell<'_> {
    pub(super) fn inherited(&mut self, name: &str) -> String {
        let env = &self.analysis.world().env;
        let has_loaded_secrets = self.prior().secret_file.is_some();
        if crate::effects::secrets::is_secret_variable(name) {
            if !has_loaded_secrets || env.get(name).is_some() {
                self.remember(crate::effects::prior_steps::Change::SecretVariable(name.to_owned()));
            }
            return marks::SECRET.to_owned();
        }
        let unset = if has_loaded_secrets { marks::SECRET } else { UNKNOWN };
        env.get(name).filter(|_| self.mounts.is_none()).unwrap_or(unset).to_owned()
    }

    pub(super) fn variable_text(&mut self, name: &str) -> String {
        self.values(name).into_iter().next().unwrap_or_default()
    }

    fn values(&mut self, name: &str) -> Vec<String> {
        let arguments = self.scope.variables.get(ARGUMENTS).map(|variable| variable.values.clone());
        let folder = |folders: Option<&[String]>| match folders {
            Some([only]) => only.clone(),
            _ => UNKNOWN.to_owned(),
        };
        let value = match (name, name.parse::<usize>(), arguments) {
            ("@" | "*", _, Some(arguments)) => return arguments.iter().skip(1).cloned().collect(),
            ("#", _, Some(arguments)) => arguments.len().saturating_sub(1).to_string(),
            ("BASH_SOURCE", _, Some(arguments)) if self.scope.get(name).is_none() => {
                arguments.first().cloned().unwrap_or_default()
            }
            (_, Ok(position), Some(arguments)) => {
                arguments.get(position).cloned().unwrap_or_default()
            }
            _ if self.scope.variables.contains_key(name) => {
                return self.scope.variables[name].values.to_vec();
            }
            ("PWD", ..) => folder(Some(&self.scope.folders)),
            ("OLDPWD", ..) => folder(self.scope.previous_folders.last().map(|folders| &**folders)),
            (
                "$" | "!" | "?" | "#" | "RANDOM" | "BASHPID" | "PPID" | "UID" | "EUID" | "SECONDS"
                | "LINENO" | "HOSTNAME",
                ..,
            ) => NAME.to_owned(),
            _ => match self.inherited(name) {
                value if value == UNKNOWN && self.is_surely_unset(name) => return Vec::new(),
                value => value,
            },
        };
        vec![value]
    }

    /// A script inherits only the environment, which the hook sees too. Under `set -u` it would end
    /// here, and so does nothing with an empty value.
    fn is_surely_unset(&self, name: &str) -> bool {
        self.is_in_script()
            && self.mounts.is_none()
            && !self.scope.has_unseen_variables
            && !self.scope.exits_on_unset
            && marks::is_known(name)
            && !(any_wildcard(SET_UNSEEN, name) || crate::hosts::is_host_variable(name))
    }

    pub(super) fn parameter(
        &mut self,
        part: &WordPart,
        source: &Source,
        quoting: Quoting,
    ) -> String {
        match part {
            WordPart::Variable(name) => {
                let values = self.values(name);
                let is_list = matches!(name.as_str(), "@" | "*");
                let values = if is_list { values } else { self.without_index(values) };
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
                let operation = Operation {
                    operator,
                    operand: operand_word_ast.as_deref(),
                    colon: *colon_variant,
                };
                self.operate(reference, &operation, source, quoting)
            }
            WordPart::Length(_) | WordPart::ArrayLength(_) | WordPart::ArrayIndices(_) => {
                NAME.to_owned()
            }
            WordPart::Substring { reference, .. }
            | WordPart::ArraySlice { reference, .. }
            | WordPart::Transformation { reference, .. } => {
                super::derived(&self.variable_text(&reference.name))
            }
            _ => UNKNOWN.to_owned(),
        }
    }

    pub(super) fn braced(
        &mut self,
        parameter: &ParameterExpansion,
        source: &Source,
        quoting: Quoting,
    ) -> String {
        let ParameterExpansionSyntax::Bourne(expansion) = &parameter.syntax else {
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
                let operation = Operation {
                    operator,
                    operand: operand_word_ast.as_deref(),
                    colon: *colon_variant,
                };
                self.operate(reference, &operation, source, quoting)
            }
            BourneParameterExpansion::Length { .. } | BourneParameterExpansion::Indices { .. } => {
                NAME.to_owned()
            }
            BourneParameterExpansion::Slice { reference, offset_word_ast, .. } => {
                self.text(offset_word_ast, source);
                super::derived(&self.variable_text(&reference.name))
            }
            BourneParameterExpansion::Transformation { reference, .. } => {
                super::derived(&self.variable_text(&reference.name))
            }
            BourneParameterExpansion::Indirect { reference, .. } => {
                let name = self.variable_text(&reference.name);
                let value = self.variable_text(&name);
                self.joined(&[value], false, quoting)
            }
            BourneParameterExpansion::PrefixMatch { .. } => UNKNOWN.to_owned(),
        }
    }

    fn access(&mut self, reference: &VarRef, source: &Source, quoting: Quoting) -> String {
        let values = self.elements(reference, source);
        let as_one = reference
            .subscript
            .as_ref()
            .map_or(reference.name != "@", |index| index.syntax_text(source) == "*");
        self.joined(&values, as_one, quoting)
    }

    fn elements(&mut self, reference: &VarRef, source: &Source) -> Vec<String> {
        let values = self.values(&reference.name);
        let index = match &reference.subscript {
            Some(subscript) if subscript.is_array_selector() => return values,
            None if matches!(reference.name.as_str(), "@" | "*") => return values,
            None => return self.without_index(values),
            Some(subscript) => subscript.syntax_text(source).parse::<usize>().ok(),
        };
        self.dialect.note_difference(true);
        let index = index.map(|index| index.wrapping_sub(usize::from(self.dialect.is_zsh)));
        vec![index.map_or_else(
            || super::derived(&values.concat()),
            |index| values.get(index).cloned().unwrap_or_default(),
        )]
    }

    /// An array's name by itself is its first element in bash, and all of them in zsh.
    fn without_index(&mut self, mut values: Vec<String>) -> Vec<String> {
        self.dialect.note_difference(values.len() > 1);
        values.resize(if self.dialect.is_zsh { values.len().max(1) } else { 1 }, String::new());
        values
    }

    /// Each value is a field of its own, even in quotes, unless it is `$*`.
    fn joined(&mut self, values: &[String], as_one: bool, quoting: Quoting) -> String {
        if values.is_empty() && !as_one {
            return SPLIT.to_string();
        }
        let mut text = String::new();
        for (index, value) in values.iter().enumerate() {
            match (index, quoting) {
                (0, _) => {}
                (_, Quoting::Double) if as_one => text.push(' '),
                (_, Quoting::Double) => text.extend([SPLIT, QUOTED]),
                _ => text.push(SPLIT),
            }
            let start = text.len();
            self.push_expanded(
                &mut text,
                value,
                if self.dialect.is_zsh { Quoting::Whole } else { quoting },
            );
            self.dialect.note_difference(text[start..] != *value);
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
        let values = self.elements(reference, source);
        let value = values.join(" ");
        let operand = operation
            .operand
            .map(|word| self.parts(&word.parts, source, quoting))
            .unwrap_or_default();
        let operand = self.with_home(operand);
        // The hook runs in the host's environment, so a variable that it lacks is taken to be unset.
        let is_own = self
            .scope
            .variables
            .get(reference.name.as_str())
            .is_some_and(|variable| !variable.values.is_empty())
            || (reference.name.parse::<usize>().is_ok() && !value.is_empty());
        let is_unset =
            (value.is_empty() && (operation.colon || !is_own)) || (!is_own && value == UNKNOWN);
        let result = match operation.operator {
            ParameterOp::AssignDefault if is_unset => {
                self.scope.set(&reference.name, [fields::finished(&operand)]);
                return operand;
            }
            ParameterOp::UseDefault if is_unset => return operand,
            // The shell ends here, so the word never names anything.
            ParameterOp::Error if is_unset && value.is_empty() => {
                self.scope.halted.get_or_insert(Halt::Shell);
                return NAME.to_owned();
            }
            ParameterOp::UseReplacement => return if is_unset { String::new() } else { operand },
            ParameterOp::UseDefault | ParameterOp::AssignDefault | ParameterOp::Error => {
                return self.joined(&values, false, quoting);
            }
            edit => self.edited(&value, edit, source).unwrap_or_else(|| super::derived(&value)),
        };
        self.joined(&[result], false, quoting)
    }

    fn edited(&mut self, value: &str, edit: &ParameterOp, source: &Source) -> Option<String> {
        let (pattern, replacement) = match edit {
            ParameterOp::RemovePrefixShort { pattern }
            | ParameterOp::RemovePrefixLong { pattern }
            | ParameterOp::RemoveSuffixShort { pattern }
            | ParameterOp::RemoveSuffixLong { pattern } => {
                (self.pattern(pattern, source), String::new())
            }
            ParameterOp::ReplaceFirst { pattern, replacement_word_ast, .. }
            | ParameterOp::ReplaceAll { pattern, replacement_word_ast, .. } => {
                (self.pattern(pattern, source), self.text(replacement_word_ast, source))
            }
            _ => return None,
        };
        let sizes = [value, &pattern, &replacement].map(str::len);
        if value.contains(marks::is_opaque)
            || !marks::is_known(&pattern)
            || sizes.iter().any(|size| *size > MAX_TRIMMED_BYTES)
        {
            return None;
        }
        self.spend(0, 16 * value.len() * pattern.len());
        let mut cuts = (0..=value.len()).filter_map(|at| value.split_at_checked(at));
        let head_matches = |(head, _): &(&str, &str)| glob_matches(&pattern, head);
        let tail_matches = |(_, tail): &(&str, &str)| glob_matches(&pattern, tail);
        let is_plain = !pattern.is_empty() && !pattern.contains(['*', '?', '[', '#', '%']);
        let result = match edit {
            ParameterOp::RemovePrefixShort { .. } => {
                cuts.find(head_matches).map_or(value, |(_, tail)| tail)
            }
            ParameterOp::RemovePrefixLong { .. } => {
                cuts.rfind(head_matches).map_or(value, |(_, tail)| tail)
            }
            ParameterOp::RemoveSuffixShort { .. } => {
                cuts.rfind(tail_matches).map_or(value, |(head, _)| head)
            }
            ParameterOp::RemoveSuffixLong { .. } => {
                cuts.find(tail_matches).map_or(value, |(head, _)| head)
            }
            ParameterOp::ReplaceFirst { .. } => {
                return is_plain.then(|| value.replacen(&pattern, &replacement, 1));
            }
            _ => return is_plain.then(|| value.replace(&pattern, &replacement)),
        };
        Some(result.to_owned())
    }
}
