//! The server that a database's own programs connect to.

use super::connection::Connection;
use super::settings::{given, ini_value, own_path, text_at, variable};
use crate::base::pattern::any_wildcard;
use crate::effects::context::Context;
use crate::effects::marks::{self, UNKNOWN, Word};
use crate::effects::programs::Args;

/// The connection that a call of a client or a tool makes. `None` for any other program.
pub fn connection_of(context: &mut dyn Context, program: &str, args: &Args) -> Option<Connection> {
    let operand = args.operands.first().copied();
    let url = args.operands.iter().copied().find(|word| Connection::is_url(word));
    Some(match program {
        "psql" | "pgcli" if args.has("-D --dsn") => unknown(),
        "psql" | "pgcli" => postgres(context, args, args.value("-d --dbname").or(url).or(operand)),
        // This one makes and drops the database that the dump names.
        "pg_restore" if args.has("-C --create") => {
            Connection { name: None, ..postgres(context, args, args.value("-d --dbname")) }
        }
        "pg_restore" => postgres(context, args, args.value("-d --dbname")),
        "dropdb" | "createdb" => {
            let server = postgres(context, args, args.value("--maintenance-db"));
            Connection { name: operand.map(str::to_owned), ..server }
        }
        "dropuser" => Connection { name: None, ..postgres(context, args, None) },
        "mysql" | "mariadb" | "mycli" => {
            mysql(context, args, args.value("-D --database").or(operand))
        }
        "mysqladmin" | "mariadb-admin" => match args.operands[..] {
            [_, name] => mysql(context, args, Some(name)),
            _ => Connection { name: None, ..mysql(context, args, None) },
        },
        "mongosh" | "mongo" => {
            mongo(args, url.or(operand.filter(|word| !any_wildcard("*.js *.mongodb", word))))
        }
        "mongorestore" | "mongoimport" => mongo(args, args.value("--uri").or(url)),
        "redis-cli" | "valkey-cli" | "keydb-cli" => match args.value("-u") {
            Some(url) => Connection::parse(url).unwrap_or_else(unknown),
            None => Connection::of_parts(args.value("-h"), args.value("-n")),
        },
        "sqlcmd" => {
            let host = given(context, args, "-S --server", "SQLCMDSERVER");
            Connection::of_parts(host.as_deref(), args.value("-d"))
        }
        "clickhouse-client" | "clickhouse" => {
            let host = given(context, args, "-h --host", "CLICKHOUSE_HOST");
            let parts = Connection::of_parts(host.as_deref(), args.value("-d --database"));
            url.and_then(Connection::parse).unwrap_or_default().or(parts)
        }
        "cqlsh" => {
            let host = operand.map(Word::from).or_else(|| variable(context, "CQLSH_HOST"));
            Connection::of_parts(host.as_deref(), args.value("-k --keyspace"))
        }
        _ => return None,
    })
}

fn unknown() -> Connection {
    Connection::of_parts(Some(UNKNOWN), None)
}

/// What the options and a word that is either a database's name or a whole address say.
fn named_by(args: &Args, database: Option<&str>) -> Connection {
    let host = args.value("-h --host");
    match database.and_then(Connection::parse) {
        Some(whole) => whole.or(Connection::of_parts(host, None)),
        None if host.is_none() && database.is_some_and(is_maybe_address) => unknown(),
        None => Connection::of_parts(host, database.filter(|name| !name.contains('='))),
    }
}

fn is_maybe_address(word: &str) -> bool {
    word.starts_with(marks::is_opaque)
}

fn postgres(context: &mut dyn Context, args: &Args, database: Option<&str>) -> Connection {
    let mut found = named_by(args, database);
    let mut pairs = database.unwrap_or_default().split([' ', '?', '&']);
    let service = pairs.find_map(|pair| pair.strip_prefix("service=")).map(Word::from);
    if let Some(service) = service.or_else(|| variable(context, "PGSERVICE")) {
        found = found.or(postgres_service(context, &service).unwrap_or_else(unknown));
    }
    let host = variable(context, "PGHOSTADDR").or_else(|| variable(context, "PGHOST"));
    found.or(Connection::of_parts(host.as_deref(), variable(context, "PGDATABASE").as_deref()))
}

fn postgres_service(context: &mut dyn Context, service: &str) -> Option<Connection> {
    let file = own_path(context, "PGSERVICEFILE", ".pg_service.conf");
    let text = text_at(context, &file)?;
    let value = |key| ini_value(&text, &[service], key);
    let found = Connection::of_parts(value("hostaddr").or(value("host")), value("dbname"));
    (found.host.is_some() || found.name.is_some()).then_some(found)
}

fn mysql(context: &mut dyn Context, args: &Args, database: Option<&str>) -> Connection {
    // Its operand is never an address, except for `mycli`, which takes a URL.
    let mut found = match database {
        Some(word) if is_maybe_address(word) => named_by(args, None),
        _ => named_by(args, database),
    };
    // The file of login paths is encrypted.
    if args.has("--login-path") {
        return found.or(unknown());
    }
    let mut files = Vec::new();
    if !args.has("--no-defaults --defaults-file") {
        files.push(Word::from_path(&context.world().home.join(".my.cnf")));
    }
    files.extend(args.values("--defaults-file --defaults-extra-file").map(Word::from));
    for file in files {
        let Some(text) = text_at(context, &file) else { continue };
        let value = |key| ini_value(&text, &["client", "mysql", "client-mariadb"], key);
        let host = if text.is_unknown() { Some(UNKNOWN) } else { value("host") };
        found = found.or(Connection::of_parts(host, value("database")));
    }
    found.or(Connection::of_parts(variable(context, "MYSQL_HOST").as_deref(), None))
}

fn mongo(args: &Args, database: Option<&str>) -> Connection {
    let found = match database {
        // The shell also takes `host/name` and `host:port`.
        Some(word) if word.contains(['/', ':', '.']) && !word.contains("://") => {
            named_by(args, Some(&format!("mongodb://{word}")))
        }
        _ => named_by(args, database),
    };
    Connection::of_parts(None, args.value("-d --db")).or(found)
}
