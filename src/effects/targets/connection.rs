//! The server and the database that a connection string names, in the forms that drivers take.

use crate::base::address::Address;
use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::effects::marks::{self, SECRET, Word};

/// The schemes of databases that lie in a file or in memory.
const FILE_SCHEMES: &str = "file:* sqlite* duckdb:* h2:* pglite:* :memory:* ./* ../*";
const SERVER_SCHEMES: &str = "postgres* postgis pgsql mysql* mariadb* mongodb* redis* valkey* \
    sqlserver mssql* cockroach* clickhouse* libsql prisma* ecto trilogy oracle*";
const HOST_KEYS: &str = "host hostaddr server datasource address";
const NAME_KEYS: &str = "dbname database databasename initialcatalog";

/// A connection is as much of a database's address as was given. Its texts may hold marks.
#[derive(Clone, Default)]
pub struct Connection {
    /// Without the port. Several hosts are joined by commas. It may be the folder of a socket.
    pub host: Option<String>,
    pub name: Option<String>,
}

impl Connection {
    /// Reads a URL, or pairs such as `host=db dbname=shop`. `None` for any other text.
    pub fn parse(text: &str) -> Option<Self> {
        let text = marks::unglobbed(text.trim());
        let text = text.strip_prefix("jdbc:").unwrap_or(&text);
        if any_wildcard(FILE_SCHEMES, &text.to_ascii_lowercase()) {
            return Some(Self { host: Some("localhost".to_owned()), name: None });
        }
        // Go's driver for MySQL writes `user@tcp(host:3306)/name`.
        if let Some((_, rest)) = text.rsplit_once("@tcp(") {
            return Some(Self::of_url(&rest.replacen(')', "", 1)));
        }
        match text.split_once("://") {
            Some((scheme, rest)) if !scheme.contains(['=', ' ']) => Some(Self::of_url(rest)),
            _ => {
                let found = Self::of_pairs(pairs_in(&text.replace(" = ", "=")));
                (found.host.is_some() || found.name.is_some()).then_some(found)
            }
        }
    }

    /// Whether a word is by its scheme the URL of a database on a server.
    pub fn is_url(word: &str) -> bool {
        let word = word.strip_prefix("jdbc:").unwrap_or(word);
        let Some((scheme, _)) = word.split_once("://") else { return false };
        scheme == SECRET || any_wildcard(SERVER_SCHEMES, scheme)
    }

    /// Reads what follows the scheme.
    fn of_url(text: &str) -> Self {
        // A password may hold any character, so all before the last `@` goes unseen.
        let text = text.rsplit_once('@').map_or(text, |(login, rest)| after_login(login, rest));
        let (place, parameters) = text.split_once(['?', ';']).unwrap_or((text, ""));
        let (hosts, name) = place.split_once('/').unwrap_or((place, ""));
        let given = Self { host: Some(hosts_in(hosts)), name: Some(name.to_owned()) };
        Self::of_pairs(parameters.split(['&', ';'])).or(given.without_empty_parts())
    }

    fn of_pairs<'a>(pairs: impl IntoIterator<Item = &'a str>) -> Self {
        let mut found = Self::default();
        for (key, value) in pairs.into_iter().filter_map(|pair| pair.split_once('=')) {
            let key = key.replace(' ', "").to_ascii_lowercase();
            let value = value.trim().trim_matches(['\'', '"']);
            if listed(HOST_KEYS, &key) {
                found.host = Some(hosts_in(value));
            } else if listed(NAME_KEYS, &key) {
                found.name = Some(value.to_owned());
            }
        }
        found
    }

    /// A connection from the value of an option for the host, and of one for the database.
    pub fn of_parts(host: Option<&str>, name: Option<&str>) -> Self {
        Self { host: host.map(hosts_in), name: name.map(str::to_owned) }.without_empty_parts()
    }

    fn without_empty_parts(self) -> Self {
        let given = |part: Option<String>| part.filter(|part| !part.is_empty());
        Self { host: given(self.host), name: given(self.name) }
    }

    /// This connection, with what it leaves out taken from `defaults`.
    pub fn or(self, defaults: Self) -> Self {
        Self { host: self.host.or(defaults.host), name: self.name.or(defaults.name) }
    }

    /// A URL that says where the connection leads, and is still a secret when it is printed.
    pub fn as_secret_url(&self) -> Word {
        let host = self.host.as_deref().unwrap_or_default();
        let name = self.name.as_deref().unwrap_or_default();
        if host.contains(['/', ':']) {
            return format!("{SECRET}://{SECRET}@/{name}?host={host}").into();
        }
        format!("{SECRET}://{SECRET}@{host}/{name}").into()
    }
}

/// Cuts `a=1 b=2` or `a=1;b=2` apart, but not inside quotes, where a password may hold anything.
fn pairs_in(text: &str) -> Vec<&str> {
    let first = text.split_once(';').map(|(first, _)| first);
    let has_semicolons = first.is_some_and(|first| first.matches('=').count() == 1);
    let separator = if has_semicolons { ';' } else { ' ' };
    let mut open_quote = None;
    let ends_pair = |c: char| {
        match open_quote {
            Some(quote) if quote == c => open_quote = None,
            None if c == '\'' || c == '"' => open_quote = Some(c),
            _ => {}
        }
        c == separator && open_quote.is_none()
    };
    text.split(ends_pair).collect()
}

/// What follows the last `@`, unless that `@` is in the query, as in `//db/shop?user=a@b`.
fn after_login<'a>(login: &'a str, rest: &'a str) -> &'a str {
    match login.split_once(['?', ';']) {
        Some((before, query)) if query.contains('=') && !rest.contains('/') => {
            match before.rsplit_once('@') {
                Some((_, place)) => place,
                None if !has_password(before) => before,
                None => rest,
            }
        }
        _ => rest,
    }
}

/// Whether the colon in the start of an address is followed by anything but a port.
fn has_password(start: &str) -> bool {
    let authority = start.split('/').next().unwrap_or_default();
    authority.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err())
}

/// The hosts of a list, without ports. SQL Server writes `tcp:host\instance,1433`.
fn hosts_in(list: &str) -> String {
    let list = percent_encoding::percent_decode_str(list).decode_utf8_lossy();
    let mut hosts = Vec::new();
    for entry in list.trim_start_matches("tcp:").split(',') {
        let entry = entry.split('\\').next().unwrap_or_default().trim();
        if entry.starts_with('/') {
            hosts.push(entry.to_owned());
        } else if entry.parse::<u16>().is_err() {
            hosts.push(Address::parse(entry).host().to_ascii_lowercase());
        }
    }
    hosts.join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_its_host_and_name_and_no_password() {
        for (text, host, name) in [
            ("postgres://app:a/b?c#d@e@DB.example.com:5432/shop?ssl=on", "db.example.com", "shop"),
            ("postgres://app:a@db.example.com/shop?user=a@b", "db.example.com", "shop"),
            ("postgres://db.example.com:5432/shop?password=a@b", "db.example.com", "shop"),
            ("postgresql:///shop?host=db.example.com", "db.example.com", "shop"),
            ("postgres://%2Ftmp/shop", "/tmp", "shop"),
            ("postgres://[::1]:5432/shop", "::1", "shop"),
            ("mongodb://a:27017,b:27017/shop", "a,b", "shop"),
            ("jdbc:sqlserver://db.example.com:1433;databaseName=shop", "db.example.com", "shop"),
            ("app:a@tcp(db.example.com:3306)/shop", "db.example.com", "shop"),
            ("host=db.example.com password=a dbname='shop'", "db.example.com", "shop"),
            ("host = db.example.com password=a;b dbname=shop", "db.example.com", "shop"),
            ("host=db.example.com dbname=shop password='a host=b'", "db.example.com", "shop"),
            ("Server=tcp:db.example.com,1433;Initial Catalog=shop", "db.example.com", "shop"),
        ] {
            let found = Connection::parse(text).expect(text);
            let again = Connection::parse(&found.as_secret_url()).expect(text);
            for found in [found, again] {
                assert_eq!(found.host.as_deref(), Some(host), "{text}");
                assert_eq!(found.name.as_deref(), Some(name), "{text}");
            }
        }
        assert!(Connection::parse("shop").is_none());
    }
}
