//! Splitting SQL into tokens, with each database's own strings, comments and quoted names.
//!
//! This is `sqlparser`'s tokenizer. Its parser would take a sixth of the binary, so it is left out.

use std::any::TypeId;

use sqlparser::dialect::{self, Dialect as Grammar};
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::base::text::without_bom;
use crate::effects::marks;

/// The name that stands in the tokenizer's input for a part that is not known.
pub const PLACEHOLDER: &str = "HARNESS_UNKNOWN";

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

/// The text as the tokenizer takes it, with a name in place of each mark.
pub fn without_marks(sql: &str) -> String {
    marks::unglobbed(without_bom(sql)).replace(marks::is_mark, PLACEHOLDER)
}

/// The tokens of `sql` without white space and comments. `None` if a string or the like is open.
pub fn tokens_of(sql: &str, dialect: Dialect) -> Option<Vec<Token>> {
    let grammar: &dyn Grammar = match dialect {
        Dialect::Postgres => &TokensOnly(dialect::PostgreSqlDialect {}),
        Dialect::MySql => &TokensOnly(dialect::MySqlDialect {}),
        Dialect::Sqlite => &TokensOnly(dialect::SQLiteDialect {}),
        Dialect::DuckDb => &TokensOnly(dialect::DuckDbDialect {}),
        Dialect::SqlServer => &TokensOnly(dialect::MsSqlDialect {}),
        Dialect::ClickHouse => &TokensOnly(dialect::ClickHouseDialect {}),
        Dialect::Generic => &TokensOnly(dialect::GenericDialect {}),
    };
    let mut tokens = Tokenizer::new(grammar, sql).tokenize().ok()?;
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    Some(tokens)
}

/// An unquoted word in upper case, or the punctuation that matters here. Anything else is `?`.
pub fn word_of(token: &Token) -> String {
    match token {
        Token::Word(word) if word.quote_style.is_none() => word.value.to_ascii_uppercase(),
        Token::LParen => "(".to_owned(),
        Token::RParen => ")".to_owned(),
        Token::Comma => ",".to_owned(),
        _ => "?".to_owned(),
    }
}

/// This passes on only what the tokenizer asks of a grammar. The rest would link the parser.
#[derive(Debug)]
struct TokensOnly<G>(G);

macro_rules! pass_on {
    ($($question:ident($($character:ident)?)),* $(,)?) => {
        $(fn $question(&self $(, $character: char)?) -> bool {
            self.0.$question($($character)?)
        })*
    };
}

impl<G: Grammar> Grammar for TokensOnly<G> {
    fn dialect(&self) -> TypeId {
        TypeId::of::<G>()
    }

    pass_on! {
        is_custom_operator_part(c),
        is_delimited_identifier_start(c),
        is_identifier_part(c),
        is_identifier_start(c),
        ignores_wildcard_escapes(),
        requires_hash_comment_space(),
        requires_single_line_comment_whitespace(),
        supports_copy_from_stdin_data(),
        supports_dollar_as_money_prefix(),
        supports_dollar_placeholder(),
        supports_geometric_types(),
        supports_hash_comment(),
        supports_literal_prefix_in_qualified_name(),
        supports_multiline_comment_hints(),
        supports_national_string_literal(),
        supports_nested_comments(),
        supports_non_decimal_integer_literals(),
        supports_numeric_literal_underscores(),
        supports_numeric_prefix(),
        supports_pipe_operator(),
        supports_quote_delimited_string(),
        supports_string_escape_constant(),
        supports_string_literal_backslash_escape(),
        supports_tilde_like_match_operator(),
        supports_triple_quoted_string(),
        supports_tuple_element_access(),
        supports_unicode_string_literal(),
        supports_unterminated_block_comments(),
    }
}
