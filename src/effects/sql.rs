//! Whether SQL destroys data.
//!
//! Only a statement with `DROP`, `TRUNCATE` or `DELETE` in it can, so only those are parsed. One
//! that the parser does not understand is unclear, and never harmless.

use sqlparser::ast::{AlterTableOperation, ObjectType, Query, SetExpr, Statement};
use sqlparser::dialect::{self, Dialect as Grammar};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::marks;
use crate::base::text::{listed, without_bom};

/// The name that stands in the parser's input for a part that is not known.
const PLACEHOLDER: &str = "HARNESS_UNKNOWN";
/// A longer statement is not parsed, which keeps its tree shallow enough for the stack.
const MAX_TOKENS: usize = 4_000;
const MAX_NESTING: usize = 16;
/// What follows `DROP` for things that hold no data.
const WITHOUT_DATA: &str = "INDEX VIEW TRIGGER FUNCTION PROCEDURE POLICY CONSTRAINT DEFAULT NOT";

/// A dialect is the kind of SQL that a database speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Postgres,
    MySql,
    Sqlite,
    DuckDb,
    SqlServer,
    ClickHouse,
    Generic,
}

/// A harm is the worst that some statements may do. Later kinds are worse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    /// They destroy no data.
    None,
    /// They may destroy data, and cannot be read well enough to tell.
    Unclear,
    /// They destroy data, by the statement that is named.
    Destroys(&'static str),
}

/// What the statements in `sql` may do. The text may hold marks.
pub fn harm_of(sql: &str, dialect: Dialect) -> Harm {
    let sql = marks::unglobbed(without_bom(sql)).replace(marks::is_mark, PLACEHOLDER);
    let grammar = dialect.grammar();
    let Ok(mut tokens) = Tokenizer::new(grammar, &sql).tokenize() else {
        // Nobody can say where its strings end, so their words count too.
        return worst(sql.split(';').map(|statement| harm_by_words(&words_in(statement))));
    };
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    let statements = tokens.split(|token| *token == Token::SemiColon);
    worst(statements.map(|statement| harm_of_tokens(statement, grammar)))
}

impl Dialect {
    fn grammar(self) -> &'static dyn Grammar {
        match self {
            Self::Postgres => &dialect::PostgreSqlDialect {},
            Self::MySql => &dialect::MySqlDialect {},
            Self::Sqlite => &dialect::SQLiteDialect {},
            Self::DuckDb => &dialect::DuckDbDialect {},
            Self::SqlServer => &dialect::MsSqlDialect {},
            Self::ClickHouse => &dialect::ClickHouseDialect {},
            Self::Generic => &dialect::GenericDialect {},
        }
    }
}

fn worst(harms: impl IntoIterator<Item = Harm>) -> Harm {
    harms.into_iter().max().unwrap_or(Harm::None)
}

/// The harm of what lies between two semicolons.
fn harm_of_tokens(tokens: &[Token], grammar: &dyn Grammar) -> Harm {
    let by_words = harm_by_words(&words_that_run(tokens));
    if by_words == Harm::None {
        return Harm::None;
    }
    let Some(statements) = parse(tokens, grammar) else { return by_words };
    worst(statements.iter().map(harm_of_statement))
}

/// `None` unless every token is understood. SQL Server needs no semicolon between statements.
fn parse(tokens: &[Token], grammar: &dyn Grammar) -> Option<Vec<Statement>> {
    if tokens.len() > MAX_TOKENS {
        return None;
    }
    let mut parser =
        Parser::new(grammar).with_recursion_limit(MAX_NESTING).with_tokens(tokens.to_vec());
    let mut statements = Vec::new();
    while parser.peek_token_ref().token != Token::EOF {
        statements.push(parser.parse_statement().ok()?);
    }
    Some(statements)
}

/// The harm of a statement whose words have raised a suspicion.
fn harm_of_statement(statement: &Statement) -> Harm {
    match statement {
        Statement::Drop { object_type, temporary: false, .. } => match object_type {
            ObjectType::Database => Harm::Destroys("DROP DATABASE"),
            ObjectType::Schema => Harm::Destroys("DROP SCHEMA"),
            ObjectType::Table => Harm::Destroys("DROP TABLE"),
            _ => Harm::None,
        },
        Statement::Truncate(_) => Harm::Destroys("TRUNCATE"),
        Statement::Delete(delete) if delete.selection.is_none() => {
            Harm::Destroys("DELETE without WHERE")
        }
        Statement::AlterTable(table) => worst(table.operations.iter().map(harm_of_alteration)),
        Statement::Query(query) => harm_of_query(query),
        Statement::Insert(insert) => insert.source.as_deref().map_or(Harm::None, harm_of_query),
        // `ANALYZE`, which may be among the options, runs the statement.
        Statement::Explain { analyze, options, statement, .. } if *analyze || options.is_some() => {
            harm_of_statement(statement)
        }
        Statement::Prepare { statement, .. } => harm_of_statement(statement),
        Statement::StartTransaction { statements, .. } => {
            worst(statements.iter().map(harm_of_statement))
        }
        // These hold other statements, or the text of some.
        Statement::If(_)
        | Statement::While(_)
        | Statement::Case(_)
        | Statement::Copy { .. }
        | Statement::Call(_)
        | Statement::Execute { .. }
        | Statement::Declare { .. }
        | Statement::Set(_) => Harm::Unclear,
        _ => Harm::None,
    }
}

fn harm_of_alteration(operation: &AlterTableOperation) -> Harm {
    match operation {
        AlterTableOperation::DropColumn { .. } => Harm::Destroys("DROP COLUMN"),
        AlterTableOperation::DropPartitions { .. } => Harm::Destroys("DROP PARTITION"),
        _ => Harm::None,
    }
}

/// A query may change data in its `WITH` clause, and after it.
fn harm_of_query(query: &Query) -> Harm {
    let body = match &*query.body {
        SetExpr::Delete(statement) | SetExpr::Insert(statement) => harm_of_statement(statement),
        SetExpr::Query(inner) => harm_of_query(inner),
        _ => Harm::None,
    };
    let named = query.with.iter().flat_map(|with| &with.cte_tables);
    body.max(worst(named.map(|table| harm_of_query(&table.query))))
}

/// The unquoted words of a statement, in upper case. If it runs its strings, their words follow.
fn words_that_run(tokens: &[Token]) -> Vec<String> {
    let mut words = Vec::new();
    let mut strings = Vec::new();
    for token in tokens {
        match token {
            Token::Word(word) if word.quote_style.is_none() => {
                words.push(word.value.to_ascii_uppercase());
            }
            Token::SingleQuotedString(text)
            | Token::DoubleQuotedString(text)
            | Token::NationalStringLiteral(text)
            | Token::EscapedStringLiteral(text) => strings.push(text),
            Token::DollarQuotedString(text) => strings.push(&text.value),
            _ => {}
        }
    }
    let runs_strings = words.first().is_some_and(|word| listed("DO SET DECLARE CALL", word))
        || words.iter().any(|word| listed("EXEC EXECUTE PREPARE GEXEC", word));
    if runs_strings {
        words.extend(strings.into_iter().flat_map(|text| words_in(text)));
    }
    words
}

fn words_in(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).map(str::to_ascii_uppercase).collect()
}

/// What can be said of a statement without parsing it.
fn harm_by_words(words: &[String]) -> Harm {
    match marks::strs(words).as_slice() {
        ["DROP", "DATABASE" | "KEYSPACE", ..] => Harm::Destroys("DROP DATABASE"),
        ["DROP", "SCHEMA" | "OWNED", ..] => Harm::Destroys("DROP SCHEMA"),
        ["DROP", "TABLE", ..] => Harm::Destroys("DROP TABLE"),
        ["TRUNCATE", ..] => Harm::Destroys("TRUNCATE"),
        [first, ..] if first.starts_with(PLACEHOLDER) => Harm::Unclear,
        words if has_destructive_verb(words) => Harm::Unclear,
        _ => Harm::None,
    }
}

fn has_destructive_verb(words: &[&str]) -> bool {
    for (position, &word) in words.iter().enumerate() {
        let previous = words[..position].last().unwrap_or(&"");
        let next = words.get(position + 1).unwrap_or(&"");
        let destroys = match word {
            "DROP" => !listed(WITHOUT_DATA, next),
            // In `ON DELETE CASCADE` and `AFTER INSERT OR DELETE`, the word names an event.
            "DELETE" => !listed("ON AFTER BEFORE OR OF", previous),
            "TRUNCATE" => true,
            _ => false,
        };
        if destroys {
            return true;
        }
    }
    false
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
            (Generic, "DROP KEYSPACE shop"),
        ] {
            assert!(matches!(harm_of(sql, dialect), Harm::Destroys(_)), "{sql}");
        }
    }

    #[test]
    fn look_alikes_are_harmless() {
        for (dialect, sql) in [
            (Postgres, "SELECT 'DROP TABLE a' -- DROP TABLE b"),
            (Postgres, "EXPLAIN DELETE FROM users"),
            (Postgres, "DELETE FROM users WHERE id = :id"),
            (Postgres, "ALTER TABLE users ALTER email DROP NOT NULL, DROP CONSTRAINT c"),
            (Postgres, "DROP INDEX CONCURRENTLY IF EXISTS by_email"),
            (Postgres, "GRANT SELECT, DELETE, TRUNCATE ON users TO app"),
            (Postgres, "REINDEX (VERBOSE) TABLE users"),
            (MySql, "SELECT TRUNCATE(price, 2) FROM items"),
            (Sqlite, "CREATE TRIGGER t AFTER DELETE ON a BEGIN UPDATE b SET n = 0; END"),
        ] {
            assert_eq!(harm_of(sql, dialect), Harm::None, "{sql}");
        }
        assert_eq!(harm_of(&format!("DELETE FROM a WHERE id = {UNKNOWN}"), Postgres), Harm::None);
    }

    #[test]
    fn what_does_not_parse_is_not_harmless() {
        let deep = format!("DELETE FROM a WHERE {}1{}", "(".repeat(500), ")".repeat(500));
        let long = format!("DELETE FROM a WHERE {}1", "1 + ".repeat(50_000));
        for (dialect, sql) in [
            (Postgres, "DO $$ BEGIN DROP TABLE orders; END $$"),
            (Postgres, r"SELECT 'DROP TABLE ' || tablename FROM pg_tables \gexec"),
            (Postgres, "SELECT 'open; DELETE FROM users"),
            (Postgres, &format!("SELECT 1; {UNKNOWN}")),
            (Postgres, &deep),
            (Postgres, &long),
            (MySql, "SET @next = 'TRUNCATE orders'"),
            (SqlServer, "EXEC('DROP TABLE orders')"),
        ] {
            assert_eq!(harm_of(sql, dialect), Harm::Unclear, "{sql:.80}");
        }
    }
}
