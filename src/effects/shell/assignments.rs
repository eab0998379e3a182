//! Assignments, and the builtins that declare variables.

use std::collections::BTreeMap;

use shuck_ast::{self as ast, Assignment, AssignmentValue, DeclClause, DeclOperand};

use super::outcome::Outcome;
use super::scope::Variable;
use super::state::Shell;
use super::syntax::Source;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::{self, ENVIRONMENT, UNKNOWN, Word};

/// What each variable adds to the cost of an assignment, which may have to copy them all.
const COPY_COST: usize = 16;

impl Shell<'_> {
    /// Runs a command with the assignments in front of it, which hold only for that command.
    pub(super) fn with_assignments(
        &mut self,
        assignments: &[Assignment],
        source: &Source,
        run: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let names = assignments.iter().map(|assignment| assignment.target.name.as_str());
        let shadowed: Vec<_> = names.map(|name| (name, self.scope.saved(name))).collect();
        for assignment in assignments {
            self.assign(assignment, source);
            self.scope.mark_exported(&assignment.target.name);
        }
        let outcome = run(self);
        for (name, variable) in shadowed {
            self.scope.restore(name, variable);
        }
        outcome
    }

    /// Carries out `name=value`, `name+=value`, `name=(…)` or `name[index]=value`.
    pub(super) fn assign(&mut self, assignment: &Assignment, source: &Source) {
        let name = assignment.target.name.as_str();
        self.run_index(&assignment.target, source);
        let has_index = assignment.target.subscript.is_some();
        let mut values = match &assignment.value {
            AssignmentValue::Scalar(word) if !has_index && !assignment.append => {
                let texts = self.possible_texts(word, source);
                if texts.len() > 1 {
                    return self.assign_one_of(name, texts);
                }
                texts
            }
            AssignmentValue::Scalar(word) => vec![self.text(word, source)],
            AssignmentValue::Compound(array) => {
                for element in &array.elements {
                    self.run_key(element, source);
                }
                self.all_fields(array.elements.iter().map(|item| &item.value().word), source)
            }
        };
        if has_index {
            values = vec![marks::derived(&values.concat())];
        } else if assignment.append {
            values = [self.scope.elements(name).unwrap_or_default(), &values].concat();
            if matches!(assignment.value, AssignmentValue::Scalar(_)) {
                values = vec![values.concat().into()];
            }
        }
        let bytes: usize = values.iter().map(|value| value.len()).sum();
        self.spend(0, bytes + COPY_COST * self.scope.variables.len());
        self.scope.set(name, values);
        self.keep_inherited_export(name);
    }

    fn assign_one_of(&mut self, name: &str, texts: Vec<Word>) {
        let was_exported = self.scope.variables.get(name).is_some_and(|it| it.is_exported);
        let alternatives = texts.into_iter().map(|text| Some([text].into()));
        self.scope.restore(name, Some(Variable::one_of(alternatives, was_exported)));
        self.keep_inherited_export(name);
    }

    /// A variable that came from the environment stays in it.
    fn keep_inherited_export(&mut self, name: &str) {
        if self.world().env.get(name).is_some() {
            self.scope.mark_exported(name);
        }
    }

    /// `export`, `local`, `declare` and their kin.
    pub(super) fn declare(&mut self, declaration: &DeclClause, source: &Source) -> Outcome {
        let (outcome, loaded) = self.loading(|shell| shell.declare_operands(declaration, source));
        // `export $(cat .env)` takes the whole file, and `export NAME=$(…)` only a part.
        if declaration.operands.iter().any(|operand| matches!(operand, DeclOperand::Dynamic(_))) {
            for (name, value) in loaded {
                self.export(&name, &value);
            }
        }
        outcome
    }

    /// The operands of `env` or `eval`, with what is known of a file of variables that one of them
    /// stands for.
    pub(super) fn with_loaded(
        &mut self,
        program: &str,
        mut fields: Vec<Word>,
        loaded: BTreeMap<String, Word>,
    ) -> Vec<Word> {
        let position = fields.iter().position(|field| field.starts_with(marks::is_opaque));
        let Some(position) = position else { return fields };
        if program == "eval" {
            for (name, value) in loaded {
                self.export(&name, &value);
            }
        } else if !loaded.is_empty() {
            let assignments = loaded.iter().map(|(name, value)| format!("{name}={value}").into());
            fields.splice(position..=position, assignments);
        }
        fields
    }

    fn declare_operands(&mut self, declaration: &DeclClause, source: &Source) -> Outcome {
        let mut flags = Word::default();
        let mut names = Vec::new();
        for operand in &declaration.operands {
            let is_local = listed("local declare typeset", &declaration.variant)
                && !flags.contains(['g', 'p', 'f', 'F']);
            match operand {
                DeclOperand::Flag(word) => flags += &self.text(word, source),
                DeclOperand::Name(reference) => {
                    self.run_index(reference, source);
                    if is_local && self.scope.make_local(&reference.name) {
                        self.scope.set(&reference.name, []);
                    }
                    names.push(reference.name.to_string());
                }
                DeclOperand::Assignment(assignment) => {
                    if is_local {
                        self.scope.make_local(&assignment.target.name);
                    }
                    self.assign(assignment, source);
                    names.push(assignment.target.name.to_string());
                }
                DeclOperand::Dynamic(word) => names.extend(self.assign_expanded(word, source)),
            }
        }
        // A reference passes assignments on to a variable of another name.
        self.scope.has_unseen_variables |= flags.contains('n');
        if declaration.variant == "export" || flags.contains('x') {
            for name in &names {
                self.scope.mark_exported(name);
            }
        }
        self.listing(declaration, &flags, &names).into()
    }

    /// Carries out the assignments that a word expands to, as in `export $(…)`. Gives their names.
    fn assign_expanded(&mut self, word: &ast::Word, source: &Source) -> Vec<String> {
        let mut names = Vec::new();
        for field in self.fields(word, source) {
            let (name, value) = field.split_once('=').unwrap_or((&field, UNKNOWN));
            self.scope.has_unseen_variables |= !marks::is_known(name);
            self.scope.set_one(name, value);
            names.push(name.to_owned());
        }
        names
    }

    /// What a declaration prints: every variable if it names none, or with `-p` those that it does.
    fn listing(&mut self, declaration: &DeclClause, flags: &str, names: &[String]) -> Word {
        let has_only_flags =
            declaration.operands.iter().all(|operand| matches!(operand, DeclOperand::Flag(_)));
        if flags.contains(['f', 'F']) || declaration.variant == "local" {
            Word::default()
        } else if has_only_flags {
            ENVIRONMENT.into()
        } else if flags.contains('p') {
            names.iter().map(|name| self.variable(name)).collect()
        } else {
            Word::default()
        }
    }
}
