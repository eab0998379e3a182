//! Whether JavaScript for MongoDB's shell changes or destroys data.

use crate::effects::marks;
use crate::effects::sql::Harm;

/// How destructive calls are written without spaces, and what to call each.
const DESTRUCTIVE_CALLS: [(&str, &str); 7] = [
    (".dropDatabase(", "dropDatabase"),
    ("{dropDatabase:", "dropDatabase"),
    (".drop()", "drop()"),
    (".drop({", "drop()"),
    (".deleteMany({})", "deleteMany({})"),
    (".deleteMany({},", "deleteMany({})"),
    (".remove({})", "remove({})"),
];
/// How the names of methods, commands and stages that write begin, and what to call each.
const WRITING_CALLS: [(&str, &str); 16] = [
    (".insert", "insert"),
    (".update", "update"),
    (".replaceOne(", "replaceOne"),
    (".delete", "delete"),
    (".remove(", "remove"),
    (".save(", "save"),
    (".bulkWrite(", "bulkWrite"),
    (".findOneAnd", "findOneAnd"),
    (".findAndModify(", "findAndModify"),
    (".create", "create"),
    (".drop", "drop"),
    (".renameCollection(", "renameCollection"),
    (".grant", "grant"),
    (".revoke", "revoke"),
    ("$out:", "$out"),
    ("$merge:", "$merge"),
];
/// With one of these a script may turn to another database.
const SWITCHES: [&str; 5] = ["getSiblingDB", "getDB", "use ", "use(", "connect("];
/// How strings and comments begin and end.
const LITERALS: [(&str, &str); 4] = [("'", "'"), ("\"", "\""), ("//", "\n"), ("/*", "*/")];

/// What a script may do. The text may hold marks.
pub fn harm_of(script: &str) -> Harm {
    let code = bare_code(script);
    match DESTRUCTIVE_CALLS.iter().find(|(call, _)| code.contains(call)) {
        Some((_, name)) => Harm::Destroys(name),
        None if code.starts_with(marks::is_opaque) => Harm::Unclear,
        None => {
            let write = WRITING_CALLS.iter().find(|(start, _)| is_called(&code, start));
            write.map_or(Harm::None, |(_, name)| Harm::Writes(name))
        }
    }
}

/// Whether a script may reach a database other than the one that the call names.
pub fn may_switch(script: &str) -> bool {
    script.starts_with(marks::is_opaque) || SWITCHES.iter().any(|word| script.contains(word))
}

/// Whether a name that begins so is called. `db.updates.find()` and `user.createdAt` only read.
fn is_called(code: &str, start: &str) -> bool {
    code.split(start).skip(1).any(|rest| {
        start.ends_with(['(', ':']) || rest.trim_start_matches(char::is_alphabetic).starts_with('(')
    })
}

/// The script without spaces, and without strings and comments, which may say anything.
fn bare_code(mut text: &str) -> String {
    let mut code = String::new();
    while let Some(next) = text.chars().next() {
        if let Some(rest) = after_literal(text) {
            text = rest;
            continue;
        }
        if !next.is_whitespace() {
            code.push(next);
        }
        text = &text[next.len_utf8()..];
    }
    code
}

/// What follows the string or comment that `text` starts with.
fn after_literal(text: &str) -> Option<&str> {
    let (open, close) = LITERALS.iter().find(|(open, _)| text.starts_with(open))?;
    match text[open.len()..].split_once(close) {
        Some((_, rest)) => Some(rest),
        // A comment may run to the end. A lone quote is in a regular expression or a template.
        None => open.starts_with('/').then_some(""),
    }
}
