//! What `uv run` and its kin take beside a program: a Python file, a module, or an entry point.

use super::args::Args;
use super::call::Call;
use super::interpreters::main_module_in;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::recipes;

/// Whether a wrapper runs its command in the environment of a Python project.
pub fn is_manager(name: &str) -> bool {
    listed("uv poetry pipenv pdm rye pixi", name)
}

/// Runs the `command` of such a wrapper, which is not empty, and gives its output.
pub fn run(context: &mut dyn Context, manager: Call, args: &Args, command: &[&str]) -> Word {
    let is_uv = manager.name == "uv";
    if is_uv
        && !args.has("--directory")
        && let Some(folder) = context.exported("UV_WORKING_DIR").map(str::to_owned)
    {
        context.enter(&folder);
    }
    if is_uv && args.has("-m --module") {
        return context.run(&[&["python", "-m"], command].concat(), manager.stdin);
    }
    if command[0].ends_with(".py") || (is_uv && is_python_to_uv(context, args, command[0])) {
        return context.run(&[&["python"], command].concat(), manager.stdin);
    }
    recipes::entry_point(context, args.value("--project").unwrap_or("."), command);
    context.run(command, manager.stdin)
}

/// Whether uv hands a target to Python, although its name does not end in `.py`.
fn is_python_to_uv(context: &mut dyn Context, args: &Args, target: &str) -> bool {
    args.has("-s --script --gui-script")
        || target == "-"
        || target.ends_with(".pyw")
        || main_module_in(context, target).is_some()
}
