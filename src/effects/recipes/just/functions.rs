//! The functions of just. One that is not here gives an unknown value.

use std::env::consts::{ARCH, OS};
use std::path::Path;

use super::state::{Just, Scope};
use crate::base::files::{folder_of, name_of};
use crate::effects::marks::{self, NAME, UNKNOWN};
use crate::effects::recipes::text::text_function;
use crate::world::paths;

impl Just<'_, '_> {
    /// The value of a function for these arguments.
    pub fn function(&mut self, scope: &Scope, name: &str, arguments: &[&str]) -> String {
        let name = name.trim_end_matches("_native").replace("_directory", "_dir");
        let folder = scope.module.setup.borrow().folder.clone().unwrap_or_default();
        match (name.as_str(), arguments) {
            ("env" | "env_var" | "env_var_or_default", [name, default @ ..]) => match default {
                [default] if !self.runner.is_in_environment(name) => (*default).to_owned(),
                // Without a default, just ends where the variable is not set.
                _ if !self.runner.is_in_environment(name) => marks::NOT_EMPTY.to_owned(),
                _ => self.runner.environment(name),
            },
            ("shell", [code, ..]) => {
                self.capture(scope, code, arguments.iter().map(|it| (*it).to_owned()).collect())
            }
            ("os", []) => OS.to_owned(),
            ("os_family", []) => "unix".to_owned(),
            ("arch", []) => ARCH.to_owned(),
            ("just_executable", []) => "just".to_owned(),
            ("home_dir", []) => self.runner.environment("HOME"),
            ("invocation_dir", []) => self.options.invocation_folder.clone(),
            ("justfile", []) => text(&self.root.path),
            ("justfile_dir", []) => text(self.root.folder()),
            ("module_file", []) => text(&scope.module.file.path),
            ("module_dir", []) => text(scope.module.file.folder()),
            ("source_file", []) => text(&scope.line.file.path),
            ("source_dir", []) => text(scope.line.file.folder()),
            ("uuid" | "num_cpus" | "just_pid" | "datetime" | "datetime_utc", _) => NAME.to_owned(),
            ("require" | "which", [program]) => (*program).to_owned(),
            ("path_exists", [path]) if marks::is_known(path) => {
                self.runner.exists(&Path::new(&folder).join(path)).to_string()
            }
            ("absolute_path" | "canonicalize", [path]) if marks::is_known(path) => {
                text(&paths::normalized(&Path::new(&folder).join(path)))
            }
            ("parent_dir", [path]) if marks::is_known(path) => text(folder_of(Path::new(path))),
            ("file_name", [path]) => name_of(Path::new(path)).to_owned(),
            ("append" | "prepend", [added, list]) => {
                if !self.runner.allows(added.len() * list.split_whitespace().count()) {
                    return UNKNOWN.to_owned();
                }
                let (before, after) = if name == "append" { ("", *added) } else { (*added, "") };
                let words = list.split_whitespace().map(|word| format!("{before}{word}{after}"));
                words.collect::<Vec<_>>().join(" ")
            }
            (_, [subject, others @ ..]) => text_function(self.runner, &name, subject, others),
            _ => UNKNOWN.to_owned(),
        }
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
