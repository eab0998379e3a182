//! The one door for statements, whether a client, a program's code or a tool sends them.

use crate::effects::Act;
use crate::effects::context::Context;
use crate::effects::sql::{self, Dialect, Harm, Stakes};
use crate::effects::targets::Database;

/// Reports what SQL would do to a database. The text may hold marks.
pub fn run_sql(context: &mut dyn Context, target: Database, sql: &str) {
    if !context.spend(1, sql.len()) {
        return;
    }
    let is_file = matches!(target, Database::File(_));
    let dialect = if is_file { Dialect::Sqlite } else { Dialect::Generic };
    let harm = sql::harm_of(sql, dialect);
    let mut stakes = Stakes::default();
    if harm >= Harm::Unclear {
        stakes.add(sql, dialect);
    }
    report(context, target, harm, &stakes, None);
}

/// Reports the harm of statements, and names the client if one sends them.
pub(super) fn report(
    context: &mut dyn Context,
    mut target: Database,
    harm: Harm,
    stakes: &Stakes,
    client: Option<&str>,
) {
    let what = |statement: &str| match client {
        Some(client) => format!("{client} … {statement}"),
        None => statement.to_owned(),
    };
    if matches!(target, Database::Local(_)) {
        if is_only_for_tests(&target, stakes) {
            return;
        }
        target = Database::Local(None);
    }
    match harm {
        Harm::None => {}
        Harm::Writes(statement) => target.report(context, Act::WriteData, &what(statement)),
        Harm::Destroys(statement) => target.report(context, Act::DestroyData, &what(statement)),
        Harm::Unclear => {
            let sender = client.map_or("a database".to_owned(), |client| format!("`{client}`"));
            context.unreadable(&format!("what {sender} is given to run cannot be read"));
            if matches!(target, Database::Remote(_)) {
                target.report(context, Act::WriteData, &what("SQL"));
            }
        }
    }
}

/// Whether each database that may lose data is plainly for tests.
fn is_only_for_tests(connected: &Database, stakes: &Stakes) -> bool {
    let is_for_tests = |name: &String| Database::Local(Some(name.clone())).is_for_tests();
    let covers_connected =
        if stakes.has_connected { connected.is_for_tests() } else { !stakes.named.is_empty() };
    covers_connected && stakes.named.iter().all(is_for_tests)
}
