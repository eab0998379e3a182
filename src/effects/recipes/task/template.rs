//! Filling in a template.

use std::collections::BTreeMap;
use std::rc::Rc;

use serde_json::Value;

use super::actions::{Block, Node, Pipeline, Term, parse};
use super::functions::{function, truth};
use crate::effects::marks::UNKNOWN;
use crate::effects::recipes::file::Line;
use crate::effects::recipes::runner::Runner;
use crate::effects::recipes::values::{size_of, text_of};

/// Vars are the variables that a template sees, beside those of the environment.
pub type Vars = BTreeMap<String, Rc<Value>>;

/// A renderer fills in the templates of one place in a Taskfile.
pub struct Renderer<'r, 'c> {
    runner: &'r mut Runner<'c>,
    line: &'r Line,
    vars: &'r Vars,
    /// The template's own variables, such as `$name`, and the value of `.` in a block.
    locals: Vec<(String, Value)>,
}

impl<'r, 'c> Renderer<'r, 'c> {
    /// A renderer for templates at this line.
    pub fn new(runner: &'r mut Runner<'c>, line: &'r Line, vars: &'r Vars) -> Self {
        Self { runner, line, vars, locals: Vec::new() }
    }

    /// The text with the value of each action in its place.
    pub fn render(&mut self, text: &str) -> String {
        let Some(nodes) = parse(text) else {
            self.line.file.unreadable(self.runner.context, "has a template that is not understood");
            return String::new();
        };
        let mut rendered = String::new();
        if self.write(&nodes, &mut rendered).is_some() { rendered } else { UNKNOWN.to_owned() }
    }

    /// A value of a Taskfile, with each text in it rendered.
    pub fn render_value(&mut self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.render(text).into(),
            Value::Array(items) => items.iter().map(|item| self.render_value(item)).collect(),
            other => other.clone(),
        }
    }

    /// The value of a pipeline that stands without braces, as after `ref`.
    pub fn reference(&mut self, text: &str) -> Value {
        match parse(&format!("{{{{{text}}}}}")).as_deref() {
            Some([_, Node::Action(action), _]) => self.pipeline(&action.pipeline),
            _ => UNKNOWN.into(),
        }
    }

    /// `None` past a limit.
    fn write(&mut self, nodes: &[Node], rendered: &mut String) -> Option<()> {
        for node in nodes {
            let length = rendered.len();
            match node {
                Node::Text(text) => *rendered += text,
                Node::Block(block) => self.block(block, rendered)?,
                Node::Action(action) => {
                    let value = self.pipeline(&action.pipeline);
                    match action.variables.first() {
                        Some(name) => self.locals.push(((*name).to_owned(), value)),
                        None => *rendered += &text_of(&value),
                    }
                }
            }
            if !self.runner.charge(rendered.len() - length) || !self.runner.allows(rendered.len()) {
                return None;
            }
        }
        Some(())
    }

    fn block(&mut self, block: &Block, rendered: &mut String) -> Option<()> {
        let value = self.pipeline(&block.action.pipeline);
        if !self.runner.decide(truth(&value), block.action.text) {
            return self.write(&block.otherwise, rendered);
        }
        let rounds: Vec<(Value, Value)> = match (block.keyword, value) {
            ("if", _) => return self.write(&block.body, rendered),
            ("range", Value::Array(items)) => (0..).map(Value::from).zip(items).collect(),
            ("range", Value::Object(entries)) => {
                entries.into_iter().map(|(key, item)| (key.into(), item)).collect()
            }
            (_, value) => vec![(UNKNOWN.into(), value)],
        };
        for (key, item) in rounds {
            let outer = self.locals.len();
            for (name, value) in block.action.variables.iter().rev().zip([&item, &key]) {
                self.locals.push(((*name).to_owned(), value.clone()));
            }
            self.locals.push((String::new(), item));
            self.write(&block.body, rendered)?;
            self.locals.truncate(outer);
        }
        Some(())
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Value {
        let mut result = None;
        for command in pipeline {
            let Some((first, others)) = command.split_first() else { continue };
            let mut arguments: Vec<Value> = others.iter().map(|term| self.term(term)).collect();
            arguments.extend(result);
            let value = match first {
                Term::Name(name) if !name.starts_with(['.', '$']) => {
                    function(self.runner, name, &arguments)
                }
                _ if arguments.is_empty() => self.term(first),
                _ => UNKNOWN.into(),
            };
            result = Some(self.charged(value));
        }
        result.unwrap_or_default()
    }

    fn term(&mut self, term: &Term) -> Value {
        let value = match term {
            Term::Literal(value) => value.clone(),
            Term::Group(pipeline) => self.pipeline(pipeline),
            Term::Name(path) if path.starts_with(['.', '$']) => self.field(path),
            Term::Name(name) => function(self.runner, name, &[]),
        };
        self.charged(value)
    }

    fn charged(&mut self, value: Value) -> Value {
        if self.runner.charge(size_of(&value)) { value } else { UNKNOWN.into() }
    }

    /// The value at a path such as `.`, `.NAME.key`, `$.NAME` or `$item.key`.
    fn field(&mut self, path: &str) -> Value {
        let mut keys = path.split('.');
        let start = keys.next().unwrap_or_default();
        let local = self.locals.iter().rfind(|(name, _)| name == start).map(|(_, value)| value);
        let mut value = match local {
            Some(value) => value,
            None => {
                let name = keys.next().unwrap_or_default();
                match self.vars.get(name) {
                    Some(value) => value,
                    None if name.is_empty() => return UNKNOWN.into(),
                    None if self.runner.is_in_environment(name) => {
                        return self.runner.environment(name).into();
                    }
                    None => return Value::Null,
                }
            }
        };
        for key in keys.filter(|key| !key.is_empty()) {
            if value.is_string() {
                return UNKNOWN.into();
            }
            value = &value[key];
        }
        value.clone()
    }
}
