//! Finding `DROP`, `TRUNCATE` and `DELETE` without `WHERE`, wherever they stand in a statement.
//!
//! A use of one of these words that is not understood is unclear, and never harmless.

use sqlparser::tokenizer::Token;

use super::tokens::{Dialect, PLACEHOLDER, tokens_of, without_marks, word_of};
use super::writes::write_in;
use crate::base::text::listed;
use crate::effects::marks;

/// What follows `DROP` for things that hold no data of their own.
const WITHOUT_DATA: &str = "INDEX VIEW MATERIALIZED TRIGGER FUNCTION PROCEDURE POLICY RULE EVENT \
    CONSTRAINT PRIMARY FOREIGN KEY CHECK DEFAULT NOT IDENTITY EXPRESSION SEQUENCE TYPE DOMAIN \
    EXTENSION ROLE USER TEMPORARY";
/// After these words a verb names an event, as in `ON DELETE CASCADE` or `ON COMMIT DROP`.
const BEFORE_EVENTS: &str = "ON AFTER BEFORE OR OF FOR COMMIT";
/// Before these it names a right, as in `GRANT DELETE ON users`, or a function.
const AFTER_NAMES: &str = "ON , (";
/// SQL Server needs no semicolon, so these words end the statement before them.
const STATEMENT_VERBS: &str = "SELECT INSERT UPDATE DELETE";

/// A harm is the worst that some statements may do. Later kinds are worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// They only read.
    None,
    /// They change something, by the statement that is named, and empty or drop nothing.
    Writes(&'static str),
    /// They may destroy data, and cannot be read well enough to tell.
    Unclear,
    /// They destroy data, by the statement that is named.
    Destroys(&'static str),
}

/// What the statements in `sql` may do. The text may hold marks.
pub fn harm_of(sql: &str, dialect: Dialect) -> Harm {
    let sql = without_marks(sql);
    let Some(tokens) = tokens_of(&sql, dialect) else {
        // Nobody can say where its strings end, so their words count too.
        return harm_of_text(&sql).max(Harm::Writes("SQL"));
    };
    worst(tokens.split(|token| *token == Token::SemiColon).map(harm_of_statement))
}

fn worst(harms: impl IntoIterator<Item = Harm>) -> Harm {
    harms.into_iter().max().unwrap_or(Harm::None)
}

/// The harm of what lies between two semicolons.
pub(super) fn harm_of_statement(tokens: &[Token]) -> Harm {
    let words: Vec<String> = tokens.iter().map(word_of).collect();
    let words = marks::strs(&words);
    let Some(&first) = words.first() else {
        return Harm::None;
    };
    let has_any = |list: &str| words.iter().any(|word| listed(list, word));
    if first == "EXPLAIN" && !has_any("ANALYZE ANALYSE") {
        return Harm::None;
    }
    let mut harm = harm_of_words(&words).max(write_in(&words).map_or(Harm::None, Harm::Writes));
    if first.starts_with(PLACEHOLDER) {
        harm = harm.max(Harm::Unclear);
    }
    let runs_strings =
        listed("DO SET DECLARE CALL", first) || has_any("EXEC EXECUTE PREPARE GEXEC");
    if runs_strings {
        harm = harm.max(worst(tokens.iter().filter_map(string_of).map(harm_of_text)));
    }
    harm
}

/// Text that may be run, but whose statements cannot be told apart, is unclear at worst.
fn harm_of_text(text: &str) -> Harm {
    let text = text.to_ascii_uppercase();
    let mut words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    words.retain(|word| !word.is_empty());
    let is_suspect = |position| verb_at(&words, position).is_some();
    if (0..words.len()).any(is_suspect) { Harm::Unclear } else { Harm::None }
}

fn harm_of_words(words: &[&str]) -> Harm {
    let mut harm = Harm::None;
    for position in 0..words.len() {
        harm = harm.max(match verb_at(words, position) {
            Some("TRUNCATE") => Harm::Destroys("TRUNCATE"),
            Some("DROP") => harm_of_drop(words, position),
            _ => Harm::None,
        });
    }
    if deletes_every_row(words) { harm.max(Harm::Destroys("DELETE without WHERE")) } else { harm }
}

/// The word at `position`, if it is a destructive verb there.
fn verb_at<'a>(words: &[&'a str], position: usize) -> Option<&'a str> {
    let word = words[position];
    let previous = words[..position].last().unwrap_or(&"");
    let next = words.get(position + 1).unwrap_or(&"");
    let is_verb = match word {
        "DROP" => !listed(WITHOUT_DATA, next),
        // In a `MERGE`, the condition comes before the verb.
        "DELETE" => *previous != "THEN" || *next == "FROM",
        "TRUNCATE" => true,
        _ => false,
    };
    (is_verb && !listed(BEFORE_EVENTS, previous) && !listed(AFTER_NAMES, next)).then_some(word)
}

fn harm_of_drop(words: &[&str], position: usize) -> Harm {
    match words.get(position + 1).copied().unwrap_or_default() {
        "DATABASE" | "KEYSPACE" => Harm::Destroys("DROP DATABASE"),
        "SCHEMA" | "OWNED" => Harm::Destroys("DROP SCHEMA"),
        "TABLE" => Harm::Destroys("DROP TABLE"),
        "PARTITION" => Harm::Destroys("DROP PARTITION"),
        _ if words.starts_with(&["ALTER", "TABLE"]) => Harm::Destroys("DROP COLUMN"),
        _ => Harm::Unclear,
    }
}

/// Whether a `DELETE` ends without a `WHERE` of its own. One in a subquery does not count.
fn deletes_every_row(words: &[&str]) -> bool {
    let mut awaits_where = false;
    let mut outer = Vec::new();
    for (position, &word) in words.iter().enumerate() {
        if awaits_where && (word == ")" || listed(STATEMENT_VERBS, word)) {
            return true;
        }
        match word {
            "(" => outer.push(std::mem::take(&mut awaits_where)),
            ")" => awaits_where = outer.pop() == Some(true),
            "WHERE" => awaits_where = false,
            "DELETE" => awaits_where = verb_at(words, position).is_some(),
            _ => {}
        }
    }
    awaits_where || outer.contains(&true)
}

fn string_of(token: &Token) -> Option<&str> {
    match token {
        Token::SingleQuotedString(text)
        | Token::DoubleQuotedString(text)
        | Token::NationalStringLiteral(text)
        | Token::EscapedStringLiteral(text) => Some(text),
        Token::DollarQuotedString(text) => Some(&text.value),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::Dialect::{ClickHouse, Generic, MySql, Postgres, SqlServer, Sqlite};
    use super::*;
    use crate::effects::marks::UNKNOWN;

    #[test]
    fn destruction_is_found_wherever_it_stands() {
        for (dialect, sql) in [
            (Postgres, "\u{feff}drop table orders;\r\n"),
            (Postgres, "WITH x AS (SELECT 1 WHERE true) DELETE FROM users"),
            (Postgres, "WITH gone AS (DELETE FROM users RETURNING *) SELECT * FROM gone WHERE a"),
            (Postgres, "EXPLAIN ANALYZE DELETE FROM users"),
            (Postgres, "ALTER TABLE users DROP email"),
            (Postgres, "SELECT $$it's$$; TRUNCATE orders"),
            (Postgres, "DROP OWNED BY app"),
            (MySql, r"SELECT 'it\'s'; DROP TABLE `orders`"),
            (MySql, "/*!40000 DROP DATABASE IF EXISTS shop */;"),
            (SqlServer, "USE shop\nDELETE FROM [users]"),
            (ClickHouse, "DROP TABLE events ON CLUSTER main SYNC"),
            (SqlServer, "DELETE FROM users SELECT * FROM orders WHERE id = 1"),
            (Postgres, "DELETE FROM users USING (SELECT 1 WHERE true) AS one"),
            (Generic, "DROP KEYSPACE shop"),
        ] {
            assert!(matches!(harm_of(sql, dialect), Harm::Destroys(_)), "{sql}");
        }
    }

    #[test]
    fn look_alikes_destroy_nothing() {
        for (dialect, sql) in [
            (Postgres, "SELECT 'DROP TABLE a' -- DROP TABLE b"),
            (Postgres, "EXPLAIN DELETE FROM users"),
            (Postgres, "DELETE FROM users WHERE id = :id"),
            (Postgres, "ALTER TABLE users ALTER email DROP NOT NULL, DROP CONSTRAINT c"),
            (Postgres, "DROP INDEX CONCURRENTLY IF EXISTS by_email"),
            (Postgres, "GRANT SELECT, DELETE, TRUNCATE ON users TO app"),
            (Postgres, "REINDEX (VERBOSE) TABLE users"),
            (Postgres, "DELETE FROM users WHERE id IN (SELECT id FROM gone)"),
            (Postgres, "CREATE TABLE a (b int REFERENCES c ON DELETE CASCADE) ON COMMIT DROP"),
            (Postgres, "MERGE INTO a USING b ON a.id = b.id WHEN MATCHED THEN DELETE"),
            (MySql, "SELECT TRUNCATE(price, 2) FROM items"),
            (Sqlite, "CREATE TRIGGER t AFTER DELETE ON a BEGIN UPDATE b SET n = 0; END"),
        ] {
            assert!(harm_of(sql, dialect) < Harm::Unclear, "{sql}");
        }
        let one_row = format!("DELETE FROM a WHERE id = {UNKNOWN}");
        assert_eq!(harm_of(&one_row, Postgres), Harm::Writes("DELETE"));
    }

    #[test]
    fn a_write_is_found_wherever_it_stands() {
        for (dialect, sql, verb) in [
            (Postgres, "update users set email = null where id = 1", "UPDATE"),
            (Postgres, "WITH a AS (INSERT INTO b VALUES (1) RETURNING *) TABLE a", "INSERT"),
            (Postgres, "WITH a AS (SELECT 1) DELETE FROM b WHERE id = 1", "DELETE"),
            (Postgres, "EXPLAIN ANALYZE UPDATE users SET a = 1", "UPDATE"),
            (Postgres, "SELECT * INTO backup FROM users", "SELECT INTO"),
            (Postgres, "SELECT setval('ids', 1)", "SETVAL"),
            (Postgres, "COPY users (id, name) FROM STDIN", "COPY"),
            (Postgres, "BEGIN; ALTER TABLE users ADD a int; COMMIT", "ALTER"),
            (Postgres, "CHECKPOINT", "SQL"),
            (MySql, "SET GLOBAL read_only = 1", "SET GLOBAL"),
            (MySql, "REPLACE INTO a VALUES (1)", "REPLACE"),
            (SqlServer, "USE shop\nALTER TABLE a ADD b int", "ALTER"),
        ] {
            assert_eq!(harm_of(sql, dialect), Harm::Writes(verb), "{sql}");
        }
    }

    #[test]
    fn a_read_is_no_write() {
        for (dialect, sql) in [
            (Postgres, "BEGIN; SET search_path = app; SELECT * FROM a FOR NO KEY UPDATE; END"),
            (Postgres, "(SELECT replace(a, 'b', 'c'), comment FROM d) UNION TABLE e"),
            (Postgres, "EXPLAIN UPDATE users SET a = 1"),
            (Postgres, "EXPLAIN (ANALYZE, BUFFERS) SELECT 'INSERT'"),
            (Postgres, "COPY (SELECT * FROM users) TO STDOUT"),
            (MySql, "SHOW CREATE TABLE users; SELECT INSERT(a, 1, 2, 'b') INTO @c FROM d"),
        ] {
            assert_eq!(harm_of(sql, dialect), Harm::None, "{sql}");
        }
    }

    #[test]
    fn a_deep_or_long_condition_is_read() {
        let deep = format!("DELETE FROM a WHERE {}1{}", "(".repeat(500), ")".repeat(500));
        let long = format!("DELETE FROM a WHERE {}1", "1 + ".repeat(50_000));
        assert_eq!(harm_of(&deep, Postgres), Harm::Writes("DELETE"));
        assert_eq!(harm_of(&long, Postgres), Harm::Writes("DELETE"));
    }

    #[test]
    fn what_cannot_be_read_is_not_harmless() {
        for (dialect, sql) in [
            (Postgres, "DO $$ BEGIN DROP TABLE orders; END $$"),
            (Postgres, r"SELECT 'DROP TABLE ' || tablename FROM pg_tables \gexec"),
            (Postgres, "SELECT 'open; DELETE FROM users"),
            (Postgres, &format!("SELECT 1; {UNKNOWN}")),
            (MySql, "SET @next = 'TRUNCATE orders'"),
            (SqlServer, "EXEC('DROP TABLE orders')"),
        ] {
            assert_eq!(harm_of(sql, dialect), Harm::Unclear, "{sql:.80}");
        }
    }
}
