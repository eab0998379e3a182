//! Awk programs, of which only the commands that they run are read.

use crate::effects::context::{Context, Invocation};
use crate::effects::marks::{UNKNOWN, Word};

/// Runs the shell commands that an awk program hands to `system`.
pub fn awk(context: &mut dyn Context, program: &str) {
    for call in program.split("system(\"").skip(1) {
        let Some((literal, rest)) = call.split_once('"') else { continue };
        let mut command = Word::from(literal);
        if !rest.trim_start().starts_with(')') {
            command += UNKNOWN;
        }
        context.shell(&command, Invocation::default());
    }
}
