//! The parser and its limits.

use shuck_ast::StmtSeq;
use shuck_parser::parser::Parser;
use shuck_parser::{Error, ShellDialect, ShellProfile};

const MAX_COMMAND_BYTES: usize = 2 << 20;
const MAX_DEPTH: usize = 40;
const FUEL: usize = 20_000;

/// The reason for a failure never quotes the command, because it goes into the log.
pub fn parse(source: &str, may_be_zsh: bool) -> Result<StmtSeq, String> {
    if source.len() > MAX_COMMAND_BYTES {
        return Err(format!("it is longer than {} MiB", MAX_COMMAND_BYTES >> 20));
    }
    let attempt = |dialect: ShellDialect| {
        let result = Parser::with_limits_and_profile(source, MAX_DEPTH, FUEL, ShellProfile::native(dialect)).parse();
        if result.is_ok() { Ok(result.file.body) } else { Err(result.strict_error()) }
    };
    // Bash goes first even under zsh: where both read a command, they agree on what matters here.
    let parsed =
        attempt(ShellDialect::Bash).or_else(|error| if may_be_zsh { attempt(ShellDialect::Zsh) } else { Err(error) });
    parsed
        .map_err(|Error::Parse { line, .. }| format!("its syntax is wrong, or too complex, near line {}", line.max(1)))
}
