//! One run of a database client.

use std::path::Path;

use super::clients::{Client, Operands, client_named};
use super::{mongo, statements};
use crate::base::pattern::any_wildcard;
use crate::base::text::{listed, without_bom};
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::{self, UNKNOWN, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::sql::{self, Dialect, Harm, Stakes};
use crate::effects::targets::{Connection, Database, connection_of};
use crate::effects::{Access, Act};
use crate::world::Zone;

/// How deep files of statements may include each other.
const MAX_INCLUDE_DEPTH: usize = 8;
/// Text with which SQLite may turn to another database. It takes `.op` for `.open`.
const OPENERS: &str = "*attach* *.op*";

/// Judges all that a client is given to run: by options, operands, files and its input.
pub fn client(context: &mut dyn Context, call: Call) -> Option<Word> {
    let client = client_named(call.name)?;
    let words = match (call.name, call.words) {
        ("clickhouse", ["client", words @ ..]) => words,
        ("clickhouse", _) => return None,
        (_, words) => words,
    };
    let is_embedded = client.operands == Operands::FileAndStatements;
    let args = if is_embedded {
        Args::exact(words, client.options)
    } else {
        Args::gnu(words, client.options)
    };
    if args.asks_for_help() || args.has(client.only_prints) {
        return None;
    }
    if is_embedded && is_throwaway(context, args.first()) {
        return None;
    }

    let mut reader = Reader {
        context,
        client,
        depth: 0,
        may_open_others: false,
        stakes: Stakes::default(),
        others: Vec::new(),
    };
    let mut harms = Vec::new();
    for text in given_statements(client, &args).into_iter().chain(call.stdin) {
        harms.push(reader.text(text));
    }
    for file in given_files(client, &args) {
        harms.push(reader.file(file));
    }
    let keeps_to_one_file = client.dialect == Some(Dialect::Sqlite) && !reader.may_open_others;
    let Reader { stakes, others, .. } = reader;
    let Some(harm) = harms.into_iter().max() else {
        context.act(Act::InteractiveShell, call.name);
        return None;
    };
    if harm == Harm::None {
        return None;
    }
    let database = match connection_of(context, call.name, &args) {
        Some(connection) => Database::of(context, connection),
        None => match context.exact(args.first()) {
            Some(file) if keeps_to_one_file && names_database(&args, &file) => Database::File(file),
            _ => Database::of(context, Connection::default()),
        },
    };
    for database in others.into_iter().chain([database]) {
        statements::report(context, database, harm, &stakes, Some(call.name));
    }
    None
}

/// The first operand may be an address such as `file:…`, or the value of an unlisted option.
fn names_database(args: &Args, file: &Path) -> bool {
    !args.first().contains(':') && (!args.may_be_value(0) || file.is_file())
}

/// Whether a database lies in memory or in scratch space.
fn is_throwaway(context: &mut dyn Context, file: &str) -> bool {
    if matches!(file, "" | ":memory:") {
        return true;
    }
    context.exact(file).is_some_and(|path| context.world().boundary.zone(&path) == Zone::Scratch)
}

fn given_statements<'a>(client: &'static Client, args: &Args<'a>) -> Vec<&'a str> {
    let mut statements: Vec<&str> = args.values(client.statements).collect();
    match client.operands {
        Operands::FileAndStatements => statements.extend(args.after(1)),
        // An address or an option's value is one word.
        Operands::Statements => {
            statements.extend(args.operands.iter().filter(|word| word.contains(' ')));
        }
        Operands::Names | Operands::Scripts => {}
    }
    statements
}

fn given_files<'a>(client: &'static Client, args: &Args<'a>) -> Vec<&'a str> {
    let mut files: Vec<&str> = args.values(client.files).filter(|file| *file != "-").collect();
    if client.operands == Operands::Scripts {
        files.extend(args.operands.iter().filter(|word| any_wildcard("*.js *.mongodb", word)));
    }
    files
}

/// A reader follows statements as one client does, through the client's own commands.
struct Reader<'a> {
    context: &'a mut dyn Context,
    client: &'static Client,
    /// How many files are being read, one inside the other.
    depth: usize,
    /// Whether the statements may reach a database other than the one that the call names.
    may_open_others: bool,
    stakes: Stakes,
    /// The databases on other servers to which the statements turn.
    others: Vec<Database>,
}

impl Reader<'_> {
    fn file(&mut self, path: &str) -> Harm {
        if self.depth >= MAX_INCLUDE_DEPTH {
            self.stakes.add_unknown();
            return Harm::Unclear;
        }
        self.context.file(Access::Read, path);
        let code = match self.context.script_at(path, None) {
            Some(script) => script.code,
            None => UNKNOWN.to_owned(),
        };
        self.depth += 1;
        let harm = self.text(&code);
        self.depth -= 1;
        harm
    }

    fn text(&mut self, text: &str) -> Harm {
        if !self.context.spend(1, text.len()) {
            return Harm::Unclear;
        }
        let Some(dialect) = self.client.dialect else {
            self.stakes.has_connected = true;
            if mongo::may_switch(text) {
                self.stakes.add_unknown();
            }
            return mongo::harm_of(text);
        };
        self.may_open_others |=
            text.contains(marks::is_opaque) || any_wildcard(OPENERS, &text.to_ascii_lowercase());
        let mut harm = Harm::None;
        let mut statements = String::new();
        let mut is_between_statements = true;
        for piece in without_bom(text).split_inclusive(['\n', ';']) {
            let line = piece.trim();
            if let Some(included) = self.own_command(line, is_between_statements) {
                harm = harm.max(included);
                statements += ";\n";
                is_between_statements = true;
                continue;
            }
            statements += piece;
            if !line.is_empty() && !line.starts_with("--") {
                is_between_statements = line.ends_with(';');
            }
        }
        let own_harm = sql::harm_of(&statements, dialect);
        // A text that only switches the database decides where the next one does harm.
        if own_harm >= Harm::Unclear || statements.to_ascii_lowercase().contains("use") {
            self.stakes.add(&statements, dialect);
        }
        harm.max(own_harm)
    }

    /// Follows `\c NAME USER HOST`, or the same with a whole address.
    fn connect(&mut self, argument: &str) {
        let words: Vec<&str> = argument.split_whitespace().collect();
        let connection = Connection::parse(argument.trim_matches(['\'', '"']))
            .unwrap_or_else(|| Connection::of_parts(words.get(2).copied(), words.first().copied()));
        self.stakes.named.push(connection.name.clone().unwrap_or_default());
        if connection.host.is_some() {
            self.others.push(Database::of(self.context, connection));
        }
    }

    /// Follows a line that is for the client itself. `None` if it is for the database.
    fn own_command(&mut self, line: &str, is_between_statements: bool) -> Option<Harm> {
        let line = line.trim_end_matches(';');
        let (name, argument) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let name = name.to_ascii_lowercase();
        if line.eq_ignore_ascii_case("go") {
            return Some(Harm::None);
        }
        // `\gexec` says something about the statement before it, and so stays with that.
        if name == r"\gexec" || !(is_between_statements || name.starts_with('\\')) {
            return None;
        }
        if listed(self.client.includes, &name) {
            return Some(self.file(argument.trim().trim_matches(['\'', '"'])));
        }
        if listed(self.client.shell_escapes, &name) {
            self.context.shell(argument, Invocation::default());
            return Some(Harm::None);
        }
        if listed(r"\c \connect \u \r", &name) {
            self.connect(argument);
        }
        if name == r"\copy" {
            return Some(sql::harm_of(&line[1..], Dialect::Postgres));
        }
        name.starts_with(self.client.command_signs).then_some(Harm::None)
    }
}
