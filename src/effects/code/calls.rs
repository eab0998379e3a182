//! The effects and results of calls to code that is not read.

use super::library::Operation;
use super::reader::Reader;
use super::requests::{is_metered, resolved_url, sends_request};
use super::syntax::Leave;
use super::value::{Arguments, Foreign, Link, Value, ways};
use crate::effects::marks::{self, DOWNLOADED};
use crate::effects::{Act, Intent};

/// What parsing a text that the program evaluates costs, in units of work.
const PARSE_COST: usize = 2_000;

impl Reader<'_> {
    /// Reports what a foreign function does, and gives its result.
    pub(super) fn call_foreign(&mut self, callee: &Foreign, arguments: &Arguments) -> Value {
        let (owner, name) = callee.owner_and_name();
        if let Some(Link::Service(site)) = &callee.link
            && is_metered(name)
        {
            return self.send(site, callee, arguments, Intent::Change);
        }
        let is_request = matches!(callee.link, Some(Link::Site(_))) && sends_request(name);
        let operation = match Operation::of(owner, name) {
            _ if is_request => Some(Operation::Fetch),
            // A connection that is called, as the tag of a template is, gets statements.
            Some(Operation::Server) if callee.link.is_some() && owner.is_empty() => {
                Some(Operation::Statements)
            }
            operation => operation,
        };
        let Some(operation) = operation else { return self.unknown_call(callee, arguments) };
        let count = ways(arguments.values());
        if count == 1 {
            return self.perform(operation, callee, name, arguments);
        }
        self.work(count * (1 + arguments.positional.len()));
        let each = (0..count).map(|way| self.perform(operation, callee, name, &arguments.way(way)));
        Value::any_of(each)
    }

    /// A library has its own use for a secret, but may pass a download or a connection along.
    fn unknown_call(&mut self, callee: &Foreign, arguments: &Arguments) -> Value {
        self.pass_on(arguments);
        let mut marks = callee.marks.to_string();
        if arguments.values().any(|value| value.as_text().contains(DOWNLOADED)) {
            marks += DOWNLOADED;
        }
        let link = callee.link.clone().or_else(|| database_among(arguments));
        Value::foreign(callee.name.clone(), &marks, link)
    }

    fn perform(
        &mut self,
        operation: Operation,
        callee: &Foreign,
        name: &str,
        arguments: &Arguments,
    ) -> Value {
        let result = match operation {
            Operation::File(access) => self.access(access, &self.first_path(arguments)),
            Operation::Write => self.write(&self.first_path(arguments), arguments.at(1)),
            Operation::Copy | Operation::Move => {
                let program = if matches!(operation, Operation::Copy) { "cp" } else { "mv" };
                let destination = self.argument(arguments, 1, "dst");
                self.transfer(program, &self.first_path(arguments), &destination)
            }
            Operation::Open => self.open(arguments),
            Operation::Path(operation) => self.make_path(operation, arguments),
            Operation::Fetch => self.fetch(callee, name, arguments),
            Operation::Connect => self.connect(callee, arguments),
            Operation::Client => self.client(callee, arguments),
            Operation::Service(usual) => self.service(callee, arguments, usual),
            Operation::Rent => {
                self.report(|context| context.act(Act::Spend, name));
                Value::Unknown
            }
            Operation::Request => self.prepared_request(arguments),
            Operation::Url => resolved_url(arguments),
            Operation::Spawn | Operation::Execute | Operation::Capture => {
                self.spawn(operation, arguments)
            }
            Operation::Server => self.connect_to_server(callee, arguments),
            Operation::DatabaseFile => self.connect_to_file(callee, arguments),
            Operation::Statements => {
                self.send_statements(callee, arguments);
                return self.unknown_call(callee, arguments);
            }
            Operation::LikeSql(sql) => {
                let link = callee.link.clone().or_else(|| database_among(arguments));
                self.run_statements(link.as_ref(), sql);
                Value::Unknown
            }
            Operation::DeleteRows => {
                self.delete_rows(callee, arguments);
                Value::Unknown
            }
            _ => return self.compute(operation, arguments),
        };
        // Node's functions hand their result to a callback.
        if let Some(callback @ Value::Function(_)) = arguments.positional.last() {
            let text = Value::derived(&result.as_text());
            self.call_back(callback, vec![Value::Unknown, text]);
        }
        result
    }

    /// A function that is about the program itself, and not about anything outside it.
    fn compute(&mut self, operation: Operation, arguments: &Arguments) -> Value {
        let first = arguments.at(0);
        match operation {
            Operation::Print => {
                let text = self.marks_in(arguments.values());
                self.print(&text);
            }
            Operation::Evaluate if self.is_skimmed() => {
                return self.spawn(Operation::Spawn, arguments);
            }
            Operation::Evaluate => self.evaluate_text(first),
            Operation::ChangeFolder => self.context.enter(&first.as_text()),
            Operation::Exit if !self.is_skimmed() => self.leave = Some(Leave::Program),
            Operation::LoadVariables => {
                let path = self.option(arguments, "path dotenv_path");
                self.load_secrets(path.as_ref().unwrap_or(first).known_text().unwrap_or(".env"));
            }
            Operation::Identity if !arguments.positional.is_empty() => return first.clone(),
            Operation::Identity | Operation::Derive => {
                return Value::text(self.marks_in(arguments.values()));
            }
            Operation::Quote => return Value::text(shell_words::quote(&first.as_text())),
            Operation::SplitWords if let Ok(words) = shell_words::split(&first.as_text()) => {
                return self.heap.list(words.iter().map(Value::text).collect());
            }
            Operation::JoinWords => {
                let words = self.elements(first);
                let texts: Vec<_> = words.iter().map(Value::as_text).collect();
                return Value::text(shell_words::join(texts));
            }
            Operation::Member => return self.member(first, arguments.at(1)),
            Operation::Merge => {
                for source in arguments.positional.iter().skip(1) {
                    self.merge(first, source);
                }
                return first.clone();
            }
            Operation::Entries => return self.entries(first, true),
            Operation::Values => return self.entries(first, false),
            Operation::Enumerate => {
                let items = self.elements(first).into_iter();
                let pairs = items.map(|item| self.heap.list(vec![Value::Unknown, item])).collect();
                return self.heap.list(pairs);
            }
            Operation::Map => return self.iterate(arguments.at(1), "map", first),
            Operation::Variable => return self.variable_or_default(arguments),
            Operation::Require if let Some(name) = first.known_text() => {
                return self.import(name, None);
            }
            Operation::MakeRequire => return Value::named("require"),
            Operation::Parser => return self.new_parser(),
            Operation::Session => return self.session_decorator(arguments),
            Operation::Variants => return self.heap.list(arguments.values().cloned().collect()),
            Operation::Notify => self.sessions.pending.push(first.clone()),
            _ => {}
        }
        Value::Unknown
    }

    /// `exec` or `eval`.
    fn evaluate_text(&mut self, code: &Value) {
        if code.as_text().contains(DOWNLOADED) {
            self.report(|context| context.act(Act::RunDownload, ""));
        } else if let Value::Text(code) = code
            && marks::is_known(code)
        {
            self.work(PARSE_COST + code.len());
            self.run_text(code);
        }
    }
}

fn database_among(arguments: &Arguments) -> Option<Link> {
    let mut links = arguments.values().filter_map(Value::link);
    links.find(|link| matches!(link, Link::Database(_) | Link::Throwaway)).cloned()
}
