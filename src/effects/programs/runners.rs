//! Task runners whose names stand for more than one thing. `effects::recipes` reads their files.

use super::call::Call;
use super::wrappers;
use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::recipes;

/// `task`, which is the name of both Task and taskipy.
pub fn task(context: &mut dyn Context, call: Call) -> Option<Word> {
    let of_taskipy = recipes::taskipy(context, call);
    recipes::task(context, call).or(of_taskipy)
}

/// A manager of Python projects, whose `run` takes one of the project's scripts or any program.
pub fn python_manager(context: &mut dyn Context, call: Call) -> Option<Word> {
    let script = match (call.name, call.words) {
        ("pdm", _) => recipes::pdm(context, call),
        ("rye", _) => recipes::rye(context, call),
        ("hatch", _) => recipes::hatch(context, call),
        ("pixi", _) => recipes::pixi(context, call),
        ("poetry", ["poe", words @ ..]) => recipes::poe(context, Call { words, ..call }),
        ("uv", ["tool", "run", words @ ..]) => {
            wrappers::unwrap(context, Call { name: "uvx", words, ..call })
        }
        _ => None,
    };
    script.or_else(|| wrappers::unwrap(context, call))
}
