//! Inline Python, JavaScript, Perl and Ruby. Calls that delete, write, read, fetch or spawn count; strings alone do not.
//!
//! The four are alike enough for one tokenizer and one forgiving reader of expressions. It follows strings, paths and
//! variables into the arguments of calls, and takes no notice of control flow.

mod calls;
mod expressions;
mod tokens;

use super::context::Context;
use super::context::Invocation;
use super::marks::Word;
use super::marks::{self, UNKNOWN};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Perl,
    Ruby,
}

impl Language {
    pub fn of(program: &str) -> Option<Self> {
        match program {
            "python" | "pypy" => Some(Self::Python),
            "node" | "nodejs" | "tsx" | "ts-node" | "deno" | "bun" => Some(Self::JavaScript),
            "perl" => Some(Self::Perl),
            "ruby" => Some(Self::Ruby),
            _ => None,
        }
    }
}

/// Reads a program that is given `argv`, and gives its output.
pub fn read(context: &mut dyn Context, language: Language, code: &str, argv: &[&str]) -> Word {
    context.check_origin_of_code(code);
    if !context.spend(1, code.len()) {
        return Word::unknown();
    }
    let code = marks::unglobbed(code);
    context.in_child(|context| expressions::Reader::new(context, language, argv).read(&code)).into()
}

/// Awk reaches the shell through `system`.
pub fn awk(context: &mut dyn Context, program: &str) {
    for call in program.split("system(\"").skip(1) {
        if let Some((command, rest)) = call.split_once('"') {
            let command = if rest.trim_start().starts_with(')') {
                command.to_owned()
            } else {
                format!("{command}{UNKNOWN}")
            };
            context.shell(&command, Invocation::default());
        }
    }
}
