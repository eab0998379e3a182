//! The effects and results of calls.

use super::language::Language;
use super::library::Operation;
use super::reader::Reader;
use super::value::Value;
use crate::base::text::listed;
use crate::effects::context::Invocation;
use crate::effects::marks::{self, BELOW, DOWNLOADED, NAME, STAR, UNKNOWN, Word};
use crate::effects::programs::request;
use crate::effects::{Access, Act, Intent};

/// Keyword arguments that stand where a positional one would.
const POSITIONAL_KEYS: &str = "url file path args";
/// Functions whose result gives away nothing of a secret that they are given.
const SUMMARIES: &str = "len bool Boolean keys key length";

/// A function call is a function's name, with the values that it is given.
struct FunctionCall<'a> {
    /// The dotted name.
    name: &'a str,
    /// The last part of the name.
    method: &'a str,
    /// The object that the method is called on.
    receiver: &'a Value,
    arguments: &'a [Value],
    positional: Vec<&'a Value>,
}

impl FunctionCall<'_> {
    /// The text of a positional argument.
    fn text(&self, position: usize) -> &str {
        self.positional.get(position).map_or(UNKNOWN, |value| value.as_str())
    }

    /// A copy of a positional argument.
    fn value(&self, position: usize) -> Value {
        self.positional.get(position).copied().cloned().unwrap_or_default()
    }
}

impl Reader<'_> {
    /// Reports what a call does, and gives its result.
    pub(super) fn call(&mut self, name: &str, receiver: &Value, arguments: &[Value]) -> Value {
        let is_positional = |it: &&Value| it.key.is_empty() || listed(POSITIONAL_KEYS, &it.key);
        let positional = arguments.iter().filter(is_positional).collect();
        let method = name.rsplit('.').next().unwrap_or_default();
        let call = FunctionCall { name, method, receiver, arguments, positional };
        if receiver.is_path
            && let Some(value) = self.path_method(method, receiver.as_str(), &call.value(0))
        {
            return value;
        }
        if name.ends_with("load_dotenv") || name == "dotenv.config" {
            self.context.load_variables(call.value(0).text_or(".env"));
        }
        match *self.known_calls.entry(name.to_owned()).or_insert_with(|| Operation::of(name)) {
            Some(operation) => self.perform(operation, &call),
            None => unknown_result(&call),
        }
    }

    fn perform(&mut self, operation: Operation, call: &FunctionCall) -> Value {
        let first = call.text(0);
        match operation {
            Operation::File(access) => self.context.files(access, call.value(0).each()),
            Operation::Copy => self.transfer("cp", first, call.text(1)),
            Operation::Move => self.transfer("mv", first, call.text(1)),
            Operation::Open => self.open(call),
            Operation::Spawn => self.spawn(call),
            Operation::Evaluate => self.evaluate(call),
            Operation::ChangeFolder => self.context.enter(first),
            Operation::Print => {
                for text in call.arguments.iter().flat_map(Value::each) {
                    self.output += &marks::derived(text);
                }
            }
            Operation::Fetch => return self.fetch(call),
            Operation::JoinPaths => {
                return Value::joined_path(call.positional.iter().map(|part| part.as_str()));
            }
            Operation::Identity => return self.expanded(call.value(0)),
            Operation::Home => return Value::path(self.context.variable("HOME")),
            Operation::Glob => return Value::text(marks::globbed(&self.with_home(first))),
            Operation::ListFolder => return Value::text(STAR.to_string()),
            Operation::Temporary => return Value::path(format!("/tmp/tmp{NAME}")),
            Operation::Variable => return Value::text(self.context.variable(first)),
            Operation::Require => {
                let module = first.trim_start_matches("node:").replace("fs-extra", "fs");
                return Value::named(&module.replace('/', "."));
            }
        }
        Value::default()
    }

    /// A method of a path object, or `None` if it has no method of this name.
    fn path_method(&mut self, method: &str, path: &str, argument: &Value) -> Option<Value> {
        let access = match method {
            "unlink" | "rmdir" | "delete" => Access::Delete,
            "rmtree" => Access::DeleteTree,
            "write_text" | "write_bytes" | "write" => Access::Overwrite,
            "read_text" | "read_bytes" | "read" => Access::Read,
            "open" => access_of_mode(argument.text_or("r")),
            "rename" => {
                self.transfer("mv", path, argument.as_str());
                return Some(Value::default());
            }
            _ => return self.derived_path(method, path, argument.as_str()),
        };
        self.context.file(access, path);
        Some(Value::default())
    }

    /// A method of a path object that gives other paths.
    fn derived_path(&mut self, method: &str, path: &str, argument: &str) -> Option<Value> {
        Some(match method {
            "expanduser" | "resolve" | "absolute" => Value::path(self.with_home(path)),
            "joinpath" => Value::joined_path([path, argument]),
            "glob" => Value::path(format!("{path}/{}", marks::globbed(argument))),
            "rglob" => Value::path(format!("{path}/{BELOW}/{}", marks::globbed(argument))),
            "iterdir" => Value::path(format!("{path}/{STAR}")),
            _ => return None,
        })
    }

    /// A copy or a move does what the program of that name does.
    fn transfer(&mut self, program: &str, from: &str, to: &str) {
        self.context.run(&[program, "--", from, to], None);
    }

    fn open(&mut self, call: &FunctionCall) {
        let (mode, path) = match (self.language, call.positional.len()) {
            (Language::Perl, 3..) => (call.text(1), call.text(2)),
            (Language::Perl, 2) => {
                let both = call.text(1);
                let path = both.trim_start_matches(['<', '>', '+', ' ']);
                both.split_at(both.len() - path.len())
            }
            _ => {
                let keyword = call.arguments.iter().find(|value| value.key == "mode");
                let mode = keyword.or(call.positional.get(1).copied());
                (mode.map_or("r", Value::as_str), call.text(0))
            }
        };
        self.context.file(access_of_mode(mode), path);
    }

    fn fetch(&mut self, call: &FunctionCall) -> Value {
        let sent: Word = call.arguments.iter().flat_map(Value::each).collect();
        let first = call.value(0);
        let mut fields = call.arguments.iter().chain(&*first.items);
        let host = fields.find(|field| listed("host hostname", &field.key));
        let address = match host.or(first.items.first()) {
            Some(host) => host.as_str(),
            // The first argument is then the HTTP method.
            None if call.method == "request" && call.name.contains("requests") => call.text(1),
            None => call.text(0),
        };
        let intent = match call.method {
            "fetch" | "urlopen" | "urlretrieve" => Intent::Browse,
            method => Intent::of_method(method),
        };
        // Any further argument may be a body.
        let intent = if call.arguments.len() > 1 { Intent::Change } else { intent };
        Value::text(request(self.context, address, &sent, intent))
    }

    fn evaluate(&mut self, call: &FunctionCall) {
        if call.name == "exec" && matches!(self.language, Language::Perl | Language::Ruby) {
            self.spawn(call);
        } else if call.text(0).contains(DOWNLOADED) {
            self.context.act(Act::RunDownload, "");
        }
    }

    fn spawn(&mut self, call: &FunctionCall) {
        let fields = call.arguments.iter().flat_map(|value| &*value.items);
        let folder = call.arguments.iter().chain(fields).find(|it| listed("cwd chdir", &it.key));
        let words = call.positional.iter().take_while(|value| is_part_of_command(value));
        let argv: Vec<&str> = words.flat_map(|value| value.each()).collect();
        let stdin = Some("");
        let output = self.context.in_child(|context| {
            if let Some(folder) = folder {
                context.enter(folder.as_str());
            }
            match argv.as_slice() {
                [line] => context.shell(line, Invocation { stdin, ..Invocation::default() }),
                argv => context.run(argv, stdin),
            }
        });
        self.output += &marks::derived(&output);
    }

    /// The value with the home folder spelled out, if it is text.
    fn expanded(&mut self, value: Value) -> Value {
        match &value.text {
            Some(text) => Value { is_path: value.is_path, ..Value::text(self.with_home(text)) },
            None => value,
        }
    }

    fn with_home(&mut self, path: &str) -> Word {
        match path.strip_prefix('~').or_else(|| path.strip_prefix("$HOME")) {
            Some(rest) => self.context.variable("HOME") + rest,
            None => path.into(),
        }
    }
}

/// The result of a function that is not known is a secret or a download if an input was one.
fn unknown_result(call: &FunctionCall) -> Value {
    if listed(SUMMARIES, call.method) {
        return Value::named(call.name);
    }
    let inputs = [call.receiver].into_iter().chain(call.arguments).map(Value::as_str);
    let marked: Word = inputs.filter(|text| !text.is_ascii()).collect();
    Value::derived(call.name, &marked)
}

/// Whether an argument is a word or a list of words, and not a table of options.
fn is_part_of_command(value: &Value) -> bool {
    value.text.is_some() || value.items.first().is_some_and(|item| item.key.is_empty())
}

fn access_of_mode(mode: &str) -> Access {
    if mode.contains(['a', 'x']) || mode.contains(">>") {
        Access::Append
    } else if mode.contains(['w', '>', '+']) {
        Access::Overwrite
    } else {
        Access::Read
    }
}
