//! The programs that a Python project declares in `pyproject.toml`, each of which is a function.

use serde_json::Value;

use crate::base::diagnostics::Logged;
use crate::effects::code::{self, Start};
use crate::effects::context::Context;
use crate::effects::recipes::file::RecipeFile;

/// Runs the function that the project at `folder` installs as the first word of `command`, if any.
pub fn entry_point(context: &mut dyn Context, folder: &str, command: &[&str]) -> Option<()> {
    let (&name, arguments) = command.split_first()?;
    context.exact(folder)?;
    let file = RecipeFile::nearest(context, folder, "pyproject.toml")?;
    // Most calls run a tool such as pytest, and need not pay for parsing the file.
    if !file.text.contains("scripts") || !file.text.contains(name) {
        return None;
    }
    let document: Value = toml::from_str(&file.text).logged()?;
    let tables = [&document["project"]["scripts"], &document["tool"]["poetry"]["scripts"]];
    let reference = tables.iter().find_map(|table| table[name].as_str())?;
    let (module, function) = reference.split_once(':')?;
    let stem = module.trim().replace('.', "/");
    for root in [file.folder().to_owned(), file.folder().join("src")] {
        for ending in [".py", "/__init__.py"] {
            let path = root.join(format!("{stem}{ending}"));
            if context.prior().is_file(&path) {
                file.note_use(context);
                let script = context.script_at(&path.to_string_lossy(), None)?;
                let name = function.split_whitespace().next()?;
                code::run_python(
                    context,
                    &script,
                    Start::Function { root: &root, name },
                    arguments,
                );
                return Some(());
            }
        }
    }
    None
}
