//! Database clients, and the statements that destroy data.

use super::{Args, Call};
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::marks::{self, UNKNOWN};
use crate::effects::{Access, Act};
use crate::world::Zone;

pub fn client(context: &mut dyn Context, call: Call) -> Option<Word> {
    let is_embedded = listed("sqlite duckdb", call.name);
    let args = Args::gnu(
        call.words,
        "-c= -e= -f= -q? -Q= -h= -U= -u= -d= -p? -cmd= --command= --execute= --eval= --query= --file=",
    );
    if args.asks_for_help() {
        return None;
    }
    if is_embedded
        && (listed(":memory:", args.first())
            || args.operands.is_empty()
            || is_scratch(context, args.first()))
    {
        return None;
    }
    let mut statements: Vec<String> = args
        .values("-c -e -q -Q -cmd --command --execute --eval --query")
        .map(str::to_owned)
        .collect();
    statements.extend(
        args.after(1)
            .iter()
            .filter(|_| is_embedded || call.name == "clickhouse-client")
            .map(|text| text.to_string()),
    );
    statements.extend(args.values("-f --file").map(|file| statements_in(context, file)));
    statements.extend(call.stdin.map(str::to_owned));
    if statements.is_empty() && !args.has("-l --list -V") {
        context.act(Act::InteractiveShell, call.name);
    }
    let destroys =
        if call.name.starts_with("mongo") { destructive_method } else { destructive_statement };
    if let Some(statement) = statements.iter().find_map(|text| destroys(text)) {
        context.act(Act::DestroyData, format!("{} … {statement}", call.name));
    } else if statements.iter().any(|text| text.trim_start().starts_with(marks::is_opaque)) {
        context
            .act(Act::Unreadable, format!("what `{}` is given to run cannot be read", call.name));
    }
    None
}

fn statements_in(context: &mut dyn Context, file: &str) -> String {
    if file == "-" {
        return String::new();
    }
    context.file(Access::Read, file);
    context.script_at(file, None).map_or_else(|| UNKNOWN.to_owned(), |script| script.code)
}

fn is_scratch(context: &mut dyn Context, file: &str) -> bool {
    context.exact(file).is_some_and(|path| context.world().boundary.zone(&path) == Zone::Scratch)
}

fn destructive_method(script: &str) -> Option<&'static str> {
    let code = without_literals(script).replace(char::is_whitespace, "");
    [".dropDatabase(", ".drop()", ".deleteMany({})", ".remove({})"]
        .into_iter()
        .find(|call| code.contains(call))
        .map(|call| call.trim_matches(['.', '(']))
}

fn destructive_statement(sql: &str) -> Option<&'static str> {
    without_literals(sql).to_ascii_uppercase().split(';').find_map(|statement| {
        let words: Vec<&str> = statement.split_whitespace().collect();
        match words.as_slice() {
            ["DROP", "DATABASE" | "KEYSPACE", ..] => Some("DROP DATABASE"),
            ["DROP", "SCHEMA" | "OWNED", ..] => Some("DROP SCHEMA"),
            ["DROP", "TABLE", ..] => Some("DROP TABLE"),
            ["ALTER", "TABLE", ..] if words.windows(2).any(|pair| pair == ["DROP", "COLUMN"]) => {
                Some("DROP COLUMN")
            }
            ["TRUNCATE", ..] => Some("TRUNCATE"),
            ["DELETE", "FROM", ..] if !words.contains(&"WHERE") => Some("DELETE without WHERE"),
            _ => None,
        }
    })
}

/// Code without its strings, comments and client commands such as `\c shop`, which may say anything.
fn without_literals(mut text: &str) -> String {
    const SKIPPED: [(&str, &str); 5] =
        [("'", "'"), ("\"", "\""), ("--", "\n"), ("\\", "\n"), ("/*", "*/")];
    let mut code = String::new();
    while let Some(c) = text.chars().next() {
        match SKIPPED.iter().find_map(|(open, close)| Some((text.strip_prefix(open)?, close))) {
            Some((inside, close)) => {
                text = inside.split_once(close).map_or("", |(_, rest)| rest);
                code.push(' ');
            }
            None => {
                code.push(c);
                text = &text[c.len_utf8()..];
            }
        }
    }
    code
}
