//! Which databases of a server some statements may destroy data in.

use sqlparser::tokenizer::Token;

use super::harm::{Harm, harm_of_statement};
use super::tokens::{Dialect, PLACEHOLDER, tokens_of, without_marks, word_of};
use crate::base::text::listed;
use crate::effects::marks;

/// The stakes are the databases that may lose data.
#[derive(Default)]
pub struct Stakes {
    /// Whether the one to which the client connects is among them.
    pub has_connected: bool,
    /// Those that the statements name. An empty name is one that is not known.
    pub named: Vec<String>,
}

impl Stakes {
    /// Adds what the statements in `sql` put at stake. The text may hold marks.
    pub fn add(&mut self, sql: &str, dialect: Dialect) {
        let Some(tokens) = tokens_of(&without_marks(sql), dialect) else {
            return self.add_unknown();
        };
        for statement in tokens.split(|token| *token == Token::SemiColon) {
            self.add_statement(statement, dialect);
        }
    }

    /// Notes statements that cannot be read, and so may name any database.
    pub fn add_unknown(&mut self) {
        self.named.push(String::new());
    }

    fn add_statement(&mut self, tokens: &[Token], dialect: Dialect) {
        let words: Vec<String> = tokens.iter().map(word_of).collect();
        let words = marks::strs(&words);
        let name_at = |position: usize| match tokens.get(position) {
            Some(Token::Word(word)) => word.value.clone(),
            _ => String::new(),
        };
        let is_harmful = harm_of_statement(tokens) >= Harm::Unclear;
        let mut drops_database = false;
        for position in 0..words.len() {
            match words[position..] {
                ["USE", ..] => self.named.push(name_at(position + 1)),
                ["DROP", kind, next, ..] if is_word_for_database(kind, dialect) => {
                    drops_database = true;
                    self.named.push(name_at(position + if next == "IF" { 4 } else { 2 }));
                }
                // In PostgreSQL such a name is a schema's, within the same database.
                _ if is_harmful
                    && dialect != Dialect::Postgres
                    && tokens.get(position + 1) == Some(&Token::Period) =>
                {
                    self.named.push(name_at(position));
                }
                _ => {}
            }
        }
        if words.first().is_some_and(|first| first.starts_with(PLACEHOLDER)) {
            self.add_unknown();
        }
        // SQL Server drops a list of databases, and needs no semicolon before the next statement.
        if drops_database
            && dialect == Dialect::SqlServer
            && (words.len() > 5 || words.contains(&","))
        {
            self.add_unknown();
        }
        self.has_connected |= is_harmful && !drops_database;
    }
}

fn is_word_for_database(word: &str, dialect: Dialect) -> bool {
    listed("DATABASE KEYSPACE", word) || (word == "SCHEMA" && dialect == Dialect::MySql)
}
