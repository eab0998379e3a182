//! Modules: the variables that each starts with, and the imports of the program's own files.

use std::mem::replace;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::heap::Object;
use super::language::Language;
use super::library::Operation;
use super::provenance::is_fresh;
use super::reader::Reader;
use super::syntax::{Leave, MAX_BYTES, parse};
use super::value::{Id, Module, Value};
use crate::base::files::folder_of;
use crate::effects::marks::{self, UNKNOWN};
use crate::world::paths;

/// How many of its own files one program may import.
const MAX_IMPORTS: usize = 128;
/// What Node, and the tools that run TypeScript, add to the name of a module.
const JAVASCRIPT_ENDINGS: [&str; 10] =
    ["", ".js", ".ts", ".mjs", ".cjs", ".mts", ".tsx", ".jsx", "/index.js", "/index.ts"];
const PYTHON_ENDINGS: [&str; 2] = [".py", "/__init__.py"];
/// The scope around all modules, which is the first object of a reader.
const GLOBALS: Id = 0;
/// The global variable that holds the program's own `module`.
const MAIN: &str = " main";

impl Reader<'_> {
    /// Makes the list of arguments as the language has it.
    pub(super) fn set_arguments(&mut self, path: Option<&Path>, arguments: &[&str]) {
        let program = path.map(|path| Value::text(path.to_string_lossy()));
        let mut items = match self.language {
            Language::Python => vec![program.unwrap_or_else(|| Value::text("-c"))],
            Language::JavaScript => [Value::text("node")].into_iter().chain(program).collect(),
            Language::Perl | Language::Ruby => Vec::new(),
        };
        items.extend(arguments.iter().map(Value::text));
        let is_exact = !arguments.iter().any(|word| word.contains(marks::is_mark));
        self.argv = Value::Object(self.heap.add(Object { items, is_exact, ..Object::default() }));
        for name in ["ARGV", "$ARGV", "@ARGV"] {
            self.heap.set(self.scope, &name.into(), self.argv.clone());
        }
    }

    /// Reads a module's code in a scope of its own, and gives its `module` object.
    pub(super) fn run_module(&mut self, path: Option<&Path>, code: &str, is_main: bool) -> Id {
        let scope = self.heap.child_of(Some(GLOBALS));
        let exports = Value::Object(self.heap.child_of(Some(scope)));
        let record = self.record([("exports", exports)]);
        if is_main {
            self.heap.set(GLOBALS, &MAIN.into(), Value::Object(record));
        }
        self.define_module_variables(scope, record, path, is_main);
        if let Some(path) = path {
            // A module that imports this one in turn gets what is defined by then.
            self.imports.insert(path.to_owned(), Some(record));
        }
        let module = Rc::new(Module { path: path.map(PathBuf::from), scope });
        let outer_module = replace(&mut self.module, module);
        let outer_scope = replace(&mut self.scope, scope);
        let outer_function = replace(&mut self.function_scope, scope);
        self.run_text(code);
        self.function_scope = outer_function;
        self.scope = outer_scope;
        self.module = outer_module;
        record
    }

    /// Parses code, and reads it in the present scope.
    pub(super) fn run_text(&mut self, code: &str) {
        let parsed = match self.early_parse.take() {
            Some(early) => early.finish(),
            None => parse(self.language, code),
        };
        match parsed {
            Ok(tree) => {
                self.evaluate(&tree);
            }
            Err(reason) => self.give_up(reason),
        }
        if self.leave != Some(Leave::Program) {
            self.leave = None;
        }
    }

    /// Makes an object with these fields.
    pub(super) fn record<const N: usize>(&mut self, fields: [(&str, Value); N]) -> Id {
        let id = self.heap.child_of(None);
        for (name, value) in fields {
            self.heap.set(id, &name.into(), value);
        }
        id
    }

    fn define_module_variables(
        &mut self,
        scope: Id,
        record: Id,
        path: Option<&Path>,
        is_main: bool,
    ) {
        let file = path.map_or(UNKNOWN.into(), Path::to_string_lossy);
        let folder = path.map_or(".".into(), |path| folder_of(path).to_string_lossy());
        let mut variables = vec![
            ("__name__", Value::text(if is_main { "__main__" } else { "imported" })),
            ("__file__", Value::text(&file)),
        ];
        if self.language == Language::JavaScript {
            let meta = self.record([
                ("url", Value::text(format!("file://{file}"))),
                ("filename", Value::text(&file)),
                ("dirname", Value::text(&folder)),
                ("main", Value::Truth(is_main)),
            ]);
            variables = vec![
                ("module", Value::Object(record)),
                ("exports", self.exports_of(record)),
                ("import.meta", Value::Object(meta)),
                ("__filename", Value::text(&file)),
                ("__dirname", Value::text(&folder)),
            ];
        }
        for (name, value) in variables {
            self.heap.set(scope, &name.into(), value);
        }
    }

    /// The `module` object of the program itself.
    pub(super) fn main_module(&self) -> Value {
        self.heap.field(GLOBALS, MAIN).cloned().unwrap_or_default()
    }

    /// What the module with this `module` object gives to those that import it.
    pub(super) fn exports_of(&self, record: Id) -> Value {
        self.heap.field(record, "exports").cloned().unwrap_or_default()
    }

    /// A module, or one member of it.
    pub(super) fn import(&mut self, name: &str, member: Option<&str>) -> Value {
        let module = self.own_module(name);
        let Some(member) = member else {
            if let (Some(module), Some((package, last))) = (&module, name.rsplit_once('.'))
                && self.language == Language::Python
            {
                self.add_to_package(package, last, module);
            }
            return module.unwrap_or_else(|| library_module(name));
        };
        if self.language == Language::Python {
            let separator = if name.ends_with('.') { "" } else { "." };
            if let Some(submodule) = self.own_module(&format!("{name}{separator}{member}")) {
                return submodule;
            }
        }
        match (module, member) {
            (Some(Value::Object(id)), "*") => {
                let holders = [self.heap.get(id).parent, Some(id)];
                for holder in holders.into_iter().flatten() {
                    for (name, value) in self.fields(&Value::Object(holder)) {
                        if !name.starts_with("__") && self.heap.field(self.scope, &name).is_none() {
                            self.heap.set(self.scope, &name, value);
                        }
                    }
                }
                Value::Nothing
            }
            (None, "*") if self.language == Language::Python => {
                for function in Operation::names_in(name) {
                    let value = Value::named(&format!("{name}.{function}"));
                    self.heap.set(self.scope, &function.into(), value);
                }
                Value::Nothing
            }
            (Some(Value::Object(id)), _) if let Some(value) = self.heap.field(id, member) => {
                value.clone()
            }
            (Some(whole), "default") => whole,
            (module, _) => {
                self.member(&module.unwrap_or_else(|| library_module(name)), &Value::text(member))
            }
        }
    }

    /// After `import a.b`, the module is a member of `a`, whether or not that is read.
    fn add_to_package(&mut self, package: &str, name: &str, module: &Value) {
        let whole_name = format!("{package}.{name}");
        if let Some(package) = self.own_module(package) {
            self.set_member(&package, &Value::text(name), module.clone());
        } else if !self.packages.contains(&whole_name) {
            self.packages.push(whole_name);
        }
    }

    /// What a module exports, if it is a fresh file of the program's own.
    fn own_module(&mut self, name: &str) -> Option<Value> {
        let path = self.file_of_module(name)?;
        let record = match self.imports.get(&path) {
            Some(known) => *known,
            None => self.load(&path),
        };
        Some(self.exports_of(record?))
    }

    fn load(&mut self, path: &Path) -> Option<Id> {
        self.imports.insert(path.to_owned(), None);
        if self.imports.len() > MAX_IMPORTS {
            self.give_up(&format!("it imports more than {MAX_IMPORTS} files"));
        }
        if !self.is_judged() {
            return None;
        }
        let code = match self.context.prior().text_of(path, MAX_BYTES as u64) {
            Ok(code) => code?,
            Err(error) => {
                self.give_up(&format!("a file that it imports cannot be read: {error}"));
                return None;
            }
        };
        if !is_fresh(self.context, path, &code) || !self.context.spend(1, code.len()) {
            return None;
        }
        Some(self.run_module(Some(path), &code, false))
    }

    fn file_of_module(&self, name: &str) -> Option<PathBuf> {
        let beside = self.module.path.as_deref().map(folder_of).or(self.home.as_deref())?;
        let (stems, endings): (Vec<PathBuf>, &[&str]) = match self.language {
            Language::Python => {
                let relative = name.trim_start_matches('.');
                let folder = match name.len() - relative.len() {
                    0 => self.home.as_deref()?,
                    dots => beside.ancestors().nth(dots - 1)?,
                };
                // A project commonly has Python search its top, or its `src`.
                let root = self.context.world().root();
                let folders = [folder, root, &root.join("src")];
                (folders.map(|it| it.join(relative.replace('.', "/"))).into(), &PYTHON_ENDINGS)
            }
            // TypeScript names its files as they will be once they are compiled.
            Language::JavaScript if name.starts_with(['.', '/']) && !name.ends_with(".json") => {
                let stem = beside.join(name.strip_suffix(".js").unwrap_or(name));
                (vec![stem], &JAVASCRIPT_ENDINGS)
            }
            _ => return None,
        };
        for stem in stems {
            for ending in endings {
                let path = paths::normalized(Path::new(&format!("{}{ending}", stem.display())));
                if self.context.prior().is_file(&path) {
                    return Some(path);
                }
            }
        }
        None
    }
}

/// A module that is not read, by the name that the library's table gives it.
fn library_module(name: &str) -> Value {
    let name = name.trim_start_matches("node:").trim_start_matches("npm:");
    let name = name.trim_end_matches("/promises").replace("fs-extra", "fs");
    Value::named(&name.replace('/', "."))
}
