//! Python's `argparse`, so that a dry run or another subcommand is not taken for the harmful one.
//!
//! A parser is an object whose items are the declared arguments. What is not certain is unknown.

use super::reader::Reader;
use super::syntax::Leave;
use super::value::{Arguments, Id, Value};

/// The field that marks an object as a parser. No program can spell it.
const PARSER: &str = " parser";

/// A declaration is what one call of `add_argument` says.
struct Declaration {
    /// The spellings of an option. A positional argument has none.
    flags: Vec<String>,
    destination: String,
    action: Option<Value>,
    default: Option<Value>,
    /// Whether it takes just one word, as it is.
    is_plain: bool,
}

impl Reader<'_> {
    /// Makes a parser. Its groups and the parsers of its subcommands are the same object.
    pub(super) fn new_parser(&mut self) -> Value {
        Value::Object(self.record([(PARSER, Value::Nothing)]))
    }

    /// A method of a parser, or `None` if this is no parser.
    pub(super) fn parser_method(
        &mut self,
        id: Id,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        self.heap.field(id, PARSER)?;
        match name {
            "add_argument" | "add_subparsers" => {
                let declared = self.heap.child_of(None);
                for flag in &arguments.positional {
                    self.heap.push(declared, flag.clone());
                }
                for (name, value) in &arguments.named {
                    self.heap.set(declared, name, value.clone());
                }
                self.heap.push(id, Value::Object(declared));
            }
            "add_parser" => self.heap.set(id, &PARSER.into(), arguments.at(0).clone()),
            "set_defaults" if self.may_be_chosen(id) => self.pass_on(arguments),
            "parse_args" if arguments.positional.is_empty() => return Some(self.parsed(id)),
            "parse_args" | "parse_known_args" => return Some(Value::Unknown),
            _ => {}
        }
        Some(Value::Object(id))
    }

    /// Whether the subcommand that was added last may be among the program's arguments.
    fn may_be_chosen(&mut self, parser: Id) -> bool {
        let subcommand = self.heap.field(parser, PARSER).cloned().unwrap_or_default();
        subcommand == Value::Nothing
            || self.contains(&self.argv.clone(), &subcommand) != Some(false)
    }

    fn parsed(&mut self, parser: Id) -> Value {
        if !self.is_exact(&self.argv) {
            return Value::Unknown;
        }
        let words = self.elements(&self.argv.clone());
        let words: Vec<&str> = words.iter().skip(1).filter_map(Value::known_text).collect();
        if words.contains(&"--help") {
            self.leave = Some(Leave::Program);
        }
        let declared = self.elements(&Value::Object(parser));
        let declared: Vec<_> = declared.iter().filter_map(|it| self.declaration(it)).collect();
        self.work(declared.len() * words.len());
        let Some(mut operands) = operands(&declared, &words) else { return Value::Unknown };
        let has_subcommands = self.heap.field(parser, PARSER) != Some(&Value::Nothing);
        let result = self.heap.child_of(None);
        for declaration in &declared {
            let mut value = if declaration.flags.is_empty() {
                let word = if declaration.is_plain { operands.next() } else { None };
                // Which subcommand the later ones belong to is not followed.
                if has_subcommands || !declaration.is_plain {
                    operands = Vec::new().into_iter();
                }
                word.map_or(Value::Unknown, Value::text)
            } else {
                declaration.value_in(&words)
            };
            if let Some(earlier) = self.heap.field(result, &declaration.destination) {
                value = Value::any_of([earlier.clone(), value]);
            }
            self.heap.set(result, &declaration.destination.as_str().into(), value);
        }
        Value::Object(result)
    }

    fn declaration(&self, declared: &Value) -> Option<Declaration> {
        let Value::Object(id) = *declared else { return None };
        let field = |name| self.heap.field(id, name).cloned();
        let names = self.heap.get(id).items.iter().filter_map(Value::known_text);
        let longest = names.clone().max_by_key(|name| name.len()).unwrap_or_default();
        let destination = match field("dest") {
            Some(name) => name.as_text().into_owned(),
            None => longest.trim_start_matches('-').replace('-', "_"),
        };
        let is_text = match field("type") {
            Some(Value::Foreign(kind)) => kind.name == "str" || kind.name.ends_with("Path"),
            other => other.is_none(),
        };
        Some(Declaration {
            flags: names.filter(|name| name.starts_with('-')).map(str::to_owned).collect(),
            destination,
            action: field("action"),
            default: field("default"),
            is_plain: is_text && field("nargs").is_none(),
        })
    }
}

impl Declaration {
    fn has_flag(&self, word: &str) -> bool {
        self.flags.iter().any(|flag| Some(flag.as_str()) == word.split('=').next())
    }

    fn value_in(&self, words: &[&str]) -> Value {
        let place = words.iter().rposition(|word| self.has_flag(word));
        let default = |otherwise| self.default.clone().unwrap_or(otherwise);
        match (self.action.as_ref().map(Value::known_text), place) {
            (Some(Some("store_true")), Some(_)) => Value::Truth(true),
            (Some(Some("store_false")), Some(_)) => Value::Truth(false),
            (Some(Some("store_true")), None) => default(Value::Truth(false)),
            (Some(Some("store_false")), None) => default(Value::Truth(true)),
            (None, None) => default(Value::Nothing),
            (None, Some(at)) if self.is_plain => {
                let attached = words[at].split_once('=').map(|(_, value)| value);
                attached.or(words.get(at + 1).copied()).map_or(Value::Unknown, Value::text)
            }
            _ => Value::Unknown,
        }
    }
}

/// The words that are neither options nor their values. `None` if an option is not spelled as it
/// was declared, since it may be an abbreviation of any.
fn operands<'a>(
    declared: &[Declaration],
    words: &[&'a str],
) -> Option<std::vec::IntoIter<&'a str>> {
    let mut operands = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            operands.push(*word);
            continue;
        }
        let option = declared.iter().find(|it| it.has_flag(word))?;
        if option.action.is_none() && !word.contains('=') {
            words.next();
        }
    }
    Some(operands.into_iter())
}
