//! The functions of Task's templates. One that is not here gives an unknown value.

use std::env::consts::{ARCH, OS};
use std::path::Path;

use serde_json::Value;

use crate::base::files::{folder_of, name_of};
use crate::effects::marks::{self, NAME, UNKNOWN};
use crate::effects::recipes::runner::{Runner, are_equal, is_filled};
use crate::effects::recipes::text::text_function;
use crate::effects::recipes::values::text_of;

/// Whether a value counts as true, if that can be told.
pub fn truth(value: &Value) -> Option<bool> {
    match value {
        Value::Null => Some(false),
        Value::Bool(truth) => Some(*truth),
        Value::Number(number) => Some(number.as_i64() != Some(0)),
        Value::String(text) => is_filled(text),
        Value::Array(items) => Some(!items.is_empty()),
        Value::Object(entries) => Some(!entries.is_empty()),
    }
}

/// The name of this system in Go.
pub fn system() -> &'static str {
    if OS == "macos" { "darwin" } else { OS }
}

/// The name of this processor in Go.
pub fn processor() -> &'static str {
    match ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        other => other,
    }
}

/// The value of a function for these arguments. What a pipe hands over is the last of them.
pub fn function(runner: &mut Runner, name: &str, arguments: &[Value]) -> Value {
    let first_that_is_not = |unwanted: bool| {
        let found = arguments.iter().find(|value| truth(value) != Some(unwanted));
        found.or(arguments.last()).cloned().unwrap_or_default()
    };
    match (name, arguments) {
        ("default", [default, value]) if truth(value) == Some(false) => default.clone(),
        ("default", [.., value]) => value.clone(),
        ("or" | "coalesce", _) => first_that_is_not(false),
        ("and", _) => first_that_is_not(true),
        ("not" | "empty", [value]) => answer(truth(value).map(|truth| !truth)),
        ("ternary", [yes, no, value]) => {
            if runner.decide(truth(value), &text_of(yes)) { yes } else { no }.clone()
        }
        ("list", _) => arguments.into(),
        ("index" | "get", [Value::Object(entries), key]) => {
            entries.get(&text_of(key)).cloned().unwrap_or_default()
        }
        ("index", [Value::Array(items), position]) => {
            let position = text_of(position).parse::<usize>().unwrap_or(usize::MAX);
            items.get(position).cloned().unwrap_or_else(|| UNKNOWN.into())
        }
        ("join", [separator, Value::Array(items)]) => {
            let separator = text_of(separator);
            if !runner.allows(separator.len() * items.len()) {
                return UNKNOWN.into();
            }
            items.iter().map(text_of).collect::<Vec<_>>().join(&separator).into()
        }
        _ => {
            let texts: Vec<String> = arguments.iter().map(text_of).collect();
            function_of_texts(runner, name, &marks::strs(&texts))
        }
    }
}

fn function_of_texts(runner: &mut Runner, name: &str, texts: &[&str]) -> Value {
    let are_known = texts.iter().all(|text| marks::is_comparable(text));
    match (name, texts) {
        ("OS", []) => system().into(),
        ("ARCH", []) => processor().into(),
        ("exeExt", []) => "".into(),
        ("numCPU" | "now" | "date" | "uuid", _) => NAME.into(),
        ("env", [name]) => runner.environment(name).into(),
        ("eq", [first, others @ ..]) if others.contains(first) && are_known => true.into(),
        ("eq", [left, right]) => answer(are_equal(left, right)),
        ("eq", _) => answer(are_known.then_some(false)),
        ("ne", [left, right]) => answer(are_equal(left, right).map(|equal| !equal)),
        ("contains", [part, text]) if are_known => text.contains(part).into(),
        ("hasPrefix", [part, text]) if are_known => text.starts_with(part).into(),
        ("hasSuffix", [part, text]) if are_known => text.ends_with(part).into(),
        ("base", [path]) => name_of(Path::new(path)).into(),
        ("dir", [path]) if are_known => folder_of(Path::new(path)).to_string_lossy().into(),
        ("splitList", [separator, text]) => text.split(separator).collect(),
        ("splitLines", [text]) => text.lines().collect(),
        ("splitArgs", [text]) => text.split_whitespace().collect(),
        ("catLines", [text]) => text.replace('\n', " ").into(),
        ("cat", _) => texts.join(" ").into(),
        ("print", _) => texts.concat().into(),
        ("printf", [format, values @ ..]) => formatted(format, values).into(),
        ("joinPath", [first, others @ ..]) => text_function(runner, name, first, others).into(),
        (_, [others @ .., subject]) => text_function(runner, name, subject, others).into(),
        _ => UNKNOWN.into(),
    }
}

fn answer(known: Option<bool>) -> Value {
    known.map_or_else(|| UNKNOWN.into(), Value::Bool)
}

/// A format with a value in place of each verb such as `%s`.
fn formatted(format: &str, values: &[&str]) -> String {
    let mut text = String::new();
    let mut rest = format;
    for value in values {
        let Some((before, verb)) = rest.split_once('%') else { break };
        text += before;
        text += value;
        rest = verb.get(1..).unwrap_or_default();
    }
    text + rest
}
