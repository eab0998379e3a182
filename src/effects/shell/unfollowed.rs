//! Parts of a word whose value the walk does not work out, and whose substitutions still run.

use shuck_ast::{ArrayElem, VarRef};

use super::state::Shell;
use super::syntax::Source;

impl Shell<'_> {
    /// Runs each `$(…)` and each pair of backticks in a text.
    pub(super) fn run_substitutions(&mut self, text: &str) {
        if text.contains("$(") || text.contains('`') {
            self.on_this_line(|shell| shell.evaluate(&format!(": \"{text}\""), None));
        }
    }

    /// Runs the substitutions in the index of `name[index]`.
    pub(super) fn run_index(&mut self, reference: &VarRef, source: &Source) {
        if let Some(subscript) = &reference.subscript {
            self.run_substitutions(subscript.syntax_text(source));
        }
    }

    /// Runs the substitutions in the key of `name=([key]=value)`.
    pub(super) fn run_key(&mut self, element: &ArrayElem, source: &Source) {
        if let ArrayElem::Keyed { key, .. } | ArrayElem::KeyedAppend { key, .. } = element {
            self.run_substitutions(key.syntax_text(source));
        }
    }
}
