//! The tasks of taskipy, whose program is also called `task`.

use super::manifest::{Manifest, Scripts, with_arguments, with_fields};
use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::programs::Call;
use crate::effects::recipes::runner::Setup;
use crate::effects::recipes::values::text_of;

/// How many variables in a row may stand for each other.
const MAX_EXPANSIONS: usize = 3;

/// `task NAME`, with `pre_NAME` and `post_NAME`. `None` if there is no such task.
pub fn taskipy(context: &mut dyn Context, call: Call) -> Option<Word> {
    let (&name, arguments) = call.words.split_first()?;
    let manifest = Manifest::find(context, ".", "pyproject.toml", "taskipy")?;
    context.check_recipe_name(name);
    manifest.settings["tasks"].get(name)?;
    Some(manifest.run(context, &|scripts| {
        run(scripts, &format!("pre_{name}"), &[]);
        run(scripts, name, arguments);
        run(scripts, &format!("post_{name}"), &[]);
    }))
}

fn run(scripts: &mut Scripts, name: &str, arguments: &[&str]) {
    let settings = &scripts.manifest.settings;
    let Some(task) = settings["tasks"].get(name) else { return };
    let mut code = text_of(task.get("cmd").unwrap_or(task));
    for _ in 0..MAX_EXPANSIONS {
        code = with_fields(&code, &mut |field, _| {
            let variable = settings["variables"].get(field)?;
            let value = text_of(variable.get("var").unwrap_or(variable));
            scripts.runner.charge(value.len()).then_some(value)
        });
    }
    // Its tasks run where the command does, unless they name a folder.
    let mut setup = Setup::default();
    scripts.configure(&mut setup, &settings["settings"]);
    scripts.configure(&mut setup, task);
    scripts.command(name, &with_arguments(&code, arguments), &setup);
}
