//! Commands that Redis's client reads from its input. Its row in `tables` judges each of them.

use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::programs::{Args, Call, tables};

/// Runs each line of the input as if it stood on the command line.
pub fn redis(context: &mut dyn Context, call: Call) -> Option<Word> {
    let options = tables::program(call.name)?.service?.options;
    if !Args::exact(call.words, options).operands.is_empty() {
        return None;
    }
    for line in call.stdin?.lines().filter(|line| !line.trim().is_empty()) {
        let command: Vec<&str> = line.split_whitespace().take(2).collect();
        context.run(&[&[call.name], call.words, &command].concat(), None);
    }
    None
}
