//! The state of reading one program. `expressions` and `calls` add the reading itself.

use std::collections::HashMap;

use super::language::Language;
use super::library::Operation;
use super::value::Value;
use crate::effects::context::Context;
use crate::effects::marks::Word;

/// The variables that hold a program's arguments, and how many leading words each leaves out.
const ARGUMENT_LISTS: [(&str, usize); 5] =
    [("sys.argv", 0), ("process.argv", 0), ("ARGV", 1), ("$ARGV", 1), ("@ARGV", 1)];

/// A reader goes through the code of one program, and reports what its calls would do.
pub struct Reader<'a> {
    pub(super) context: &'a mut dyn Context,
    pub(super) language: Language,
    pub(super) variables: HashMap<String, Value>,
    /// What each name that was called stands for, since looking it up is slow.
    pub(super) known_calls: HashMap<String, Option<Operation>>,
    pub(super) output: Word,
    /// How many expressions the present one lies inside.
    pub(super) depth: usize,
}

impl<'a> Reader<'a> {
    /// A reader for a program whose arguments are `argv`.
    pub fn new(context: &'a mut dyn Context, language: Language, argv: &[&str]) -> Self {
        let mut variables = HashMap::new();
        for (name, skipped) in ARGUMENT_LISTS {
            let arguments = argv.iter().skip(skipped).map(Value::text).collect();
            variables.insert(name.to_owned(), Value::list(arguments));
        }
        let known_calls = HashMap::new();
        Self { context, language, variables, known_calls, output: Word::unknown(), depth: 0 }
    }
}
