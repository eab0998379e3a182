//! The databases that a program connects to, and the statements that it sends them.

use super::reader::Reader;
use super::value::{Arguments, Foreign, Link, Value};
use crate::base::text::listed;
use crate::effects::marks::{self, UNKNOWN};
use crate::effects::programs::databases::run_sql;
use crate::effects::targets::{Connection, Database};
use crate::world::Zone;

const ADDRESS_KEYS: &str = "dsn conninfo url uri connectionString connection datasourceUrl";
/// The words with which SQL that may change something begins.
const FIRST_WORDS: &str = "ALTER BEGIN CREATE DELETE DO DROP GRANT INSERT MERGE PRAGMA REPLACE \
    REVOKE SELECT SET START TRUNCATE UPDATE USE WITH";

impl Reader<'_> {
    /// Connects to a server, by a connection string or by a host and a name.
    pub(super) fn connect_to_server(&mut self, callee: &Foreign, arguments: &Arguments) -> Value {
        let mut given = arguments.clone();
        // Knex wraps the settings of its driver.
        if let Some(inner @ Value::Object(_)) = self.option(arguments, "connection") {
            given = Arguments::of(vec![inner]);
        }
        let address = match given.positional.first() {
            None | Some(Value::Object(_)) => self.option(&given, ADDRESS_KEYS),
            address => address.cloned(),
        };
        let mut connections = Vec::new();
        for address in address.unwrap_or(Value::Nothing).alternatives() {
            let link = self.link_to(address, &given);
            connections.push(Value::foreign(callee.name.clone(), "", Some(link)));
        }
        Value::any_of(connections)
    }

    fn link_to(&mut self, address: &Value, arguments: &Arguments) -> Link {
        let text = address.as_text();
        if let Some(link @ (Link::Database(_) | Link::Throwaway)) = address.link() {
            return link.clone();
        }
        if let Some((scheme, path)) = text.split_once("://")
            && scheme.starts_with("sqlite")
        {
            return self.link_to_file(path.strip_prefix('/').unwrap_or(path));
        }
        if !text.is_empty() {
            return Link::Database(Database::at(self.context, &text));
        }
        let host = match self.option(arguments, "host server") {
            Some(host) => host,
            None if arguments.is_open => Value::Unknown,
            None => self.variable_if_set("PGHOST"),
        };
        let name = self.option(arguments, "dbname database db").unwrap_or(Value::Nothing);
        // Of a variable and its default, the default says more.
        let host = host.alternatives().iter().find(|it| **it != Value::Unknown).unwrap_or(&host);
        let connection = Connection::of_parts(Some(&host.as_text()), Some(&name.as_text()));
        Link::Database(Database::of(self.context, connection))
    }

    fn variable_if_set(&mut self, name: &str) -> Value {
        match self.variable(name) {
            value if value.known_text().is_some() => value,
            _ => Value::Nothing,
        }
    }

    /// Opens a database that is one file.
    pub(super) fn connect_to_file(&mut self, callee: &Foreign, arguments: &Arguments) -> Value {
        let path =
            self.option(arguments, "database filename").or(arguments.positional.first().cloned());
        let link = self.link_to_file(&path.unwrap_or(Value::Nothing).as_text());
        Value::foreign(callee.name.clone(), "", Some(link))
    }

    fn link_to_file(&mut self, path: &str) -> Link {
        let path = path.trim_start_matches("file:").split('?').next().unwrap_or_default();
        if matches!(path, "" | ":memory:") {
            return Link::Throwaway;
        }
        match self.context.exact(path) {
            Some(file) if self.context.world().boundary.zone(&file) == Zone::Scratch => {
                Link::Throwaway
            }
            Some(file) if !file.exists() && !self.context.prior().hides_writes => Link::Throwaway,
            Some(file) => Link::Database(Database::File(file)),
            None => Link::Database(Database::Local(None)),
        }
    }

    /// Judges the SQL that a method such as `execute` is given. Other text is no concern of this.
    pub(super) fn send_statements(&mut self, callee: &Foreign, arguments: &Arguments) {
        let given = match arguments.positional.first() {
            None | Some(Value::Object(_)) => self.option(arguments, "sql text query"),
            given => given.cloned(),
        };
        for given in given.unwrap_or_default().alternatives() {
            let sql = match given.link() {
                Some(Link::File(path)) => {
                    self.context.exact(path).and_then(|path| self.context.content(&path))
                }
                _ => Some(given.as_text().into_owned()),
            };
            if let Some(sql) = sql.filter(|sql| is_sql(sql, callee.link.is_some())) {
                self.run_statements(callee.link.as_ref(), &sql);
            }
        }
    }

    /// Runs SQL where a connection leads. One that was made by code that is not read is taken to be
    /// local, since running project code against another machine is a question of its own.
    pub(super) fn run_statements(&mut self, link: Option<&Link>, sql: &str) {
        let database = match link {
            Some(Link::Throwaway) => return,
            Some(Link::Database(database)) => database.clone(),
            _ => Database::Local(None),
        };
        self.report(|context| run_sql(context, database, sql));
    }

    /// A method such as `deleteMany`, which takes every row unless it is given a filter.
    pub(super) fn delete_rows(&mut self, callee: &Foreign, arguments: &Arguments) {
        let has_filter = arguments.values().any(|filter| match filter {
            Value::Object(id) => !self.heap.get(*id).fields.is_empty() || !self.is_exact(filter),
            _ => true,
        });
        let condition = if has_filter { format!(" WHERE id = '{UNKNOWN}'") } else { String::new() };
        self.run_statements(callee.link.as_ref(), &format!("DELETE FROM records{condition}"));
    }
}

/// Whether a text is SQL by its first word. With no connection in sight, prose such as "Drop the
/// file here" must not count, so the word must then be in one letter case.
fn is_sql(text: &str, is_connected: bool) -> bool {
    let text = marks::unglobbed(text);
    let mut lines =
        text.lines().map(str::trim).filter(|it| !it.is_empty() && !it.starts_with("--"));
    let first = lines.next().unwrap_or_default();
    let word = first.split(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or_default();
    let upper = word.to_ascii_uppercase();
    let is_in_one_case = word == upper || word == word.to_ascii_lowercase();
    (is_connected && first.starts_with("/*"))
        || (listed(FIRST_WORDS, &upper) && (is_connected || is_in_one_case))
}
