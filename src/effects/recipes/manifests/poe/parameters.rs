//! The values that the `args` of a task of Poe make of a call's arguments.

use serde_json::Value;

use crate::effects::marks;
use crate::effects::programs::Args;
use crate::effects::recipes::runner::Variables;
use crate::effects::recipes::values::{items_of, text_of};

/// Parameters are names, each with its value.
pub struct Parameters(Vec<(String, Value)>);

/// A declaration is one entry of `args`.
struct Declaration<'v> {
    name: String,
    settings: &'v Value,
}

impl Parameters {
    /// `declared` is a table by name, or a list.
    pub fn of(declared: &Value, arguments: &[&str]) -> Self {
        let declarations = declarations(declared);
        let spec: String = declarations.iter().map(Declaration::spec).collect();
        let args = Args::gnu(arguments, &spec);
        let mut operands = args.operands.iter().copied();
        let mut parameters = Vec::new();
        for declaration in &declarations {
            let value = declaration.value(&args, &mut operands);
            parameters.push((declaration.name.replace('-', "_"), value));
        }
        Self(parameters)
    }

    /// The parameters as a command finds them in its environment.
    pub fn as_variables(&self) -> Variables {
        let text = |value: &Value| match value {
            Value::Bool(true) => "True".to_owned(),
            Value::Bool(false) => String::new(),
            _ => Vec::from_iter(items_of(value).iter().map(text_of)).join(" "),
        };
        self.0.iter().map(|(name, value)| (name.clone(), text(value))).collect()
    }

    /// A reference such as `module:function`, as a call that is given the parameters.
    pub fn given_to(&self, reference: &str) -> String {
        if reference.ends_with(')') || !reference.contains(':') {
            return reference.to_owned();
        }
        let keywords = self.0.iter().map(|(name, value)| match value {
            Value::Bool(true) => format!("{name}=True"),
            Value::Bool(false) => format!("{name}=False"),
            Value::Null => format!("{name}=None"),
            _ => format!("{name}={value}"),
        });
        format!("{reference}({})", Vec::from_iter(keywords).join(", "))
    }
}

fn declarations(declared: &Value) -> Vec<Declaration<'_>> {
    if let Value::Object(table) = declared {
        let entries = table.iter();
        return entries
            .map(|(name, it)| Declaration { name: name.clone(), settings: it })
            .collect();
    }
    let name_of = |item: &Value| text_of(item.get("name").unwrap_or(item));
    items_of(declared).iter().map(|it| Declaration { name: name_of(it), settings: it }).collect()
}

impl Declaration<'_> {
    fn options(&self) -> Vec<String> {
        match self.settings.get("options") {
            Some(options) => items_of(options).iter().map(text_of).collect(),
            None => vec![format!("--{}", self.name)],
        }
    }

    /// Its part of the spec for `Args`.
    fn spec(&self) -> String {
        let end = if self.settings["type"] == "boolean" { " " } else { "= " };
        self.options().into_iter().map(|option| option + end).collect()
    }

    /// Whether a setting is there, and is not `false`.
    fn is_on(&self, key: &str) -> bool {
        self.settings.get(key).is_some_and(|value| *value != false)
    }

    /// A positional parameter takes its value out of `operands`.
    fn value<'a>(&self, args: &Args<'a>, operands: &mut impl Iterator<Item = &'a str>) -> Value {
        let options = self.options().join(" ");
        if self.settings["type"] == "boolean" {
            // The option turns the default round.
            return Value::Bool(args.has(&options) != self.is_on("default"));
        }
        let is_list = self.is_on("multiple");
        let given: Vec<&str> = match (self.is_on("positional"), is_list) {
            (true, true) => operands.collect(),
            (true, false) => operands.take(1).collect(),
            (false, true) => args.list_of(&options),
            (false, false) => args.value(&options).into_iter().collect(),
        };
        let mut values: Vec<Value> = given.into_iter().map(|text| self.typed(text)).collect();
        if values.is_empty() {
            values = match self.settings.get("default") {
                None if self.is_on("required") => vec![marks::NOT_EMPTY.into()],
                default => default.map(items_of).unwrap_or_default().to_vec(),
            };
        }
        if is_list { values.into() } else { values.pop().unwrap_or_default() }
    }

    fn typed(&self, text: &str) -> Value {
        let number = text.parse::<i64>().ok().filter(|_| self.settings["type"] == "integer");
        number.map_or_else(|| text.into(), Value::from)
    }
}
