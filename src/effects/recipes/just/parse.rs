//! Reading the items of a justfile: settings, assignments, imports and recipes.

use std::rc::Rc;

use super::cursor::{Cursor, unindented};
use super::tree::{
    Assignment, Attributes, Dependency, Expression, Justfile, Link, Parameter, Recipe,
};
use crate::base::text::listed;
use crate::effects::recipes::file::{Line, RecipeFile};

/// The attributes that keep a recipe to some systems.
const SYSTEMS: &str = "linux macos unix windows android dragonfly freebsd netbsd openbsd";
/// How many items that are not understood may be passed over.
const MAX_UNREAD_ITEMS: usize = 32;

struct Parser<'t> {
    cursor: Cursor<'t>,
    justfile: &'t mut Justfile,
    /// The line on which the present item begins.
    line: Line,
    attributes: Attributes,
}

/// Adds the items of a file to a justfile. One that is not understood is noted and passed over.
pub fn parse(file: &Rc<RecipeFile>, justfile: &mut Justfile) {
    let cursor = Cursor { rest: &file.text, nesting: 0 };
    let mut parser = Parser { cursor, justfile, line: file.line(1), attributes: Vec::new() };
    let mut unread_items = 0;
    while !parser.cursor.rest.is_empty() && unread_items < MAX_UNREAD_ITEMS {
        let start = parser.cursor;
        if parser.cursor.is_at_line_end() {
            parser.cursor.line();
        } else if parser.item().is_none() {
            unread_items += 1;
            parser.justfile.unread.get_or_insert(parser.line.clone());
            parser.cursor = start;
            parser.cursor.line();
            parser.body(0);
        }
        parser.line.number += parser.lines_since(start);
    }
}

impl Parser<'_> {
    fn lines_since(&self, start: Cursor) -> usize {
        start.rest[..start.rest.len() - self.cursor.rest.len()].matches('\n').count()
    }

    fn item(&mut self) -> Option<()> {
        if self.cursor.take("[") {
            return self.attribute_line();
        }
        let start = self.cursor;
        if self.statement().is_none() || !self.cursor.is_at_line_end() {
            self.cursor = start;
            self.recipe(start)?;
        }
        self.attributes.clear();
        Some(())
    }

    fn attribute_line(&mut self) -> Option<()> {
        loop {
            let name = self.cursor.name()?.to_owned();
            let arguments = if self.cursor.take("(") {
                self.cursor.sequence(")")?
            } else if self.cursor.take(":") {
                vec![self.cursor.value()?]
            } else {
                Vec::new()
            };
            self.attributes.push((name, arguments));
            if !self.cursor.take(",") {
                return self.cursor.expect("]");
            }
        }
    }

    /// Reads any item but a recipe. A recipe may have a keyword for its name.
    fn statement(&mut self) -> Option<()> {
        let word = self.cursor.name()?;
        if self.cursor.take(":=") {
            return self.assignment(word, false);
        }
        if matches!(word, "import" | "mod") {
            return self.link(word == "mod");
        }
        let name = self.cursor.name()?;
        let has_value = self.cursor.take(":=");
        match word {
            "export" | "eager" if has_value => self.assignment(name, word == "export")?,
            "alias" if has_value => {
                self.justfile.aliases.insert(name.to_owned(), self.cursor.name()?.to_owned());
            }
            "set" if has_value || self.cursor.is_at_line_end() => {
                let on = Expression::Variable("true".to_owned());
                let value = if has_value { self.cursor.expression()? } else { on };
                if self.is_for_this_system() {
                    self.justfile.settings.insert(name.to_owned(), value);
                }
            }
            "unexport" => {}
            _ => return None,
        }
        Some(())
    }

    fn assignment(&mut self, name: &str, is_exported: bool) -> Option<()> {
        let value = self.cursor.expression()?;
        if self.is_for_this_system() {
            let assignment = Assignment { line: self.line.clone(), value, is_exported };
            self.justfile.assignments.insert(name.to_owned(), Rc::new(assignment));
        }
        Some(())
    }

    fn link(&mut self, is_module: bool) -> Option<()> {
        self.cursor.take("?");
        let module = if is_module { Some(self.cursor.name()?.to_owned()) } else { None };
        let path = if self.cursor.is_at_line_end() { None } else { Some(self.cursor.value()?) };
        if self.cursor.is_at_line_end() {
            self.justfile.links.push(Link { from: Rc::clone(&self.line.file), module, path });
        }
        Some(())
    }

    fn recipe(&mut self, start: Cursor) -> Option<()> {
        self.cursor.take("@");
        let name = self.cursor.name()?.to_owned();
        let mut parameters = Vec::new();
        while !self.cursor.take(":") {
            parameters.push(self.parameter()?);
        }
        let dependencies = self.dependencies()?;
        self.cursor.line();
        let body = self.body(self.line.number + self.lines_since(start));
        if self.is_for_this_system() {
            let attributes = std::mem::take(&mut self.attributes);
            let line = self.line.clone();
            let recipe = Recipe { name, line, attributes, parameters, dependencies, body };
            self.justfile.recipes.push(Rc::new(recipe));
        }
        Some(())
    }

    fn parameter(&mut self) -> Option<Parameter> {
        let may_be_empty = self.cursor.take("*");
        let is_variadic = may_be_empty || self.cursor.take("+");
        let is_exported = self.cursor.take("$");
        let name = self.cursor.name()?.to_owned();
        let default = if self.cursor.take("=") { Some(self.cursor.value()?) } else { None };
        Some(Parameter { name, default, is_variadic, may_be_empty, is_exported })
    }

    fn dependencies(&mut self) -> Option<Vec<Dependency>> {
        let mut dependencies = Vec::new();
        let mut runs_after = false;
        while !self.cursor.is_at_line_end() {
            runs_after |= self.cursor.take("&&");
            let has_arguments = self.cursor.take("(");
            if has_arguments {
                self.cursor.rest = self.cursor.rest.trim_start();
            }
            let path = self.cursor.name()?.to_owned();
            let arguments = if has_arguments { self.cursor.sequence(")")? } else { Vec::new() };
            dependencies.push(Dependency { path, arguments, runs_after });
        }
        Some(dependencies)
    }

    /// Takes the indented lines that follow. The first of them has the number `first`.
    fn body(&mut self, first: usize) -> Vec<(usize, String)> {
        let mut lines = Vec::new();
        while self.cursor.rest.starts_with([' ', '\t', '\n']) {
            lines.push(self.cursor.line());
        }
        let numbered = (first..).zip(unindented(&lines).into_iter().map(str::to_owned));
        numbered.skip_while(|(_, line)| line.trim().is_empty()).collect()
    }

    fn is_for_this_system(&self) -> bool {
        let names = self.attributes.iter().map(|(name, _)| name.as_str());
        let systems: Vec<&str> = names.filter(|name| listed(SYSTEMS, name)).collect();
        systems.is_empty() || systems.contains(&"unix") || systems.contains(&std::env::consts::OS)
    }
}
