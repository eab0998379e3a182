//! Loading a justfile with its imports, and finding the modules that it names.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use super::parse::parse;
use super::state::{Just, Module, Scope};
use super::tree::{Expression, Justfile, Link};
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::runner::Variables;

/// The names under which just finds its file.
pub const FILE_NAMES: &str = "justfile Justfile JUSTFILE JustFile .justfile .Justfile";

impl Just<'_, '_> {
    /// The module in a file. When it is first needed, its variables are worked out, as just does.
    pub fn module(&mut self, file: &Rc<RecipeFile>) -> Rc<Module> {
        if let Some(module) = self.modules.get(&file.path) {
            return Rc::clone(module);
        }
        let justfile = self.with_imports(file);
        let module = Rc::new(Module {
            file: Rc::clone(file),
            justfile,
            values: RefCell::default(),
            setup: RefCell::default(),
        });
        self.modules.insert(file.path.clone(), Rc::clone(&module));
        self.prepare(&module);
        module
    }

    /// The module that a `mod` line of another names.
    pub fn submodule(&mut self, parent: &Module, name: &str) -> Option<Rc<Module>> {
        let link = parent.justfile.links.iter().find(|it| it.module.as_deref() == Some(name))?;
        let given = self.linked_path(link);
        let context = &mut *self.runner.context;
        let file = match &given {
            Some(path) => RecipeFile::at(context, path),
            None => RecipeFile::at(context, &link.from.beside(&format!("{name}.just"))),
        };
        let folder = given.unwrap_or_else(|| link.from.beside(name));
        let names = format!("mod.just {FILE_NAMES}");
        let file = file.or_else(|| RecipeFile::first_in(context, Path::new(&folder), &names))?;
        Some(self.module(&file))
    }

    fn with_imports(&mut self, file: &Rc<RecipeFile>) -> Justfile {
        let mut justfile = Justfile::default();
        let mut files = vec![Rc::clone(file)];
        let mut position = 0;
        while let Some(file) = files.get(position).cloned() {
            position += 1;
            file.note_use(self.runner.context);
            let mut own = Justfile::default();
            parse(&file, &mut own);
            for link in own.links.iter().filter(|link| link.module.is_none()) {
                let Some(path) = self.linked_path(link) else { continue };
                let imported = RecipeFile::at(self.runner.context, &path);
                if let Some(new) = imported.filter(|it| files.iter().all(|old| old.path != it.path))
                {
                    files.push(new);
                }
            }
            justfile = overriding(justfile, own);
        }
        justfile
    }

    fn linked_path(&mut self, link: &Link) -> Option<String> {
        let path = match link.path.as_ref()? {
            Expression::Text(path) if !path.starts_with('~') => path.clone(),
            Expression::Text(path) | Expression::ShellText(path) => self.shell_text(path),
            _ => return None,
        };
        Some(link.from.beside(&path))
    }

    /// Works out the settings and the variables of a module.
    fn prepare(&mut self, module: &Module) {
        let scope = Scope { module, line: module.file.line(1), parameters: Vec::new() };
        let is_root = module.file.path == self.root.path;
        let mut folder = module.file.folder().to_string_lossy().into_owned();
        if is_root {
            module.values.borrow_mut().extend(self.options.overrides.iter().cloned());
            folder = self.options.working_folder.clone().unwrap_or(folder);
        }
        module.setup.borrow_mut().folder = Some(folder.clone());
        if let Some(inner) = self.setting(&scope, "working-directory") {
            let inner = Path::new(&folder).join(inner).to_string_lossy().into_owned();
            module.setup.borrow_mut().folder = Some(inner);
        }
        let shell = self.setting(&scope, "shell").unwrap_or_else(|| "sh -cu".to_owned());
        module.setup.borrow_mut().interpreter = shell;
        for (name, value) in self.dotenv(&scope, &folder) {
            if module.justfile.is_on("dotenv-override") || !self.runner.is_in_environment(&name) {
                self.runner.export(&name, &value);
            }
        }
        let mut exports = Vec::new();
        for (name, assignment) in &module.justfile.assignments {
            if assignment.is_exported || module.justfile.is_on("export") {
                exports.push((name.clone(), self.variable(&scope, name)));
            } else if !module.justfile.is_on("lazy") {
                self.variable(&scope, name);
            }
        }
        module.setup.borrow_mut().exports = exports;
    }

    /// The value of a setting, if the justfile has it.
    pub fn setting(&mut self, scope: &Scope, name: &str) -> Option<String> {
        Some(self.evaluate(scope, scope.module.justfile.settings.get(name)?))
    }

    fn dotenv(&mut self, scope: &Scope, folder: &str) -> Variables {
        if self.options.skips_dotenv {
            return Vec::new();
        }
        let justfile = &scope.module.justfile;
        let is_wanted = justfile.is_on("dotenv-load") || justfile.is_on("dotenv-required");
        let name = (self.options.dotenv_file.clone())
            .or_else(|| self.setting(scope, "dotenv-path"))
            .or_else(|| self.setting(scope, "dotenv-filename"))
            .or_else(|| is_wanted.then(|| ".env".to_owned()));
        let Some(name) = name else { return Vec::new() };
        let mut paths = Path::new(folder).ancestors().map(|folder| folder.join(&name));
        match paths.find(|path| self.runner.exists(path)) {
            Some(path) => self.runner.load_variables(&path.to_string_lossy()),
            None => Vec::new(),
        }
    }
}

/// Two justfiles as one. What the importing one defines wins.
fn overriding(importing: Justfile, mut imported: Justfile) -> Justfile {
    imported.recipes.extend(importing.recipes);
    imported.assignments.extend(importing.assignments);
    imported.settings.extend(importing.settings);
    imported.aliases.extend(importing.aliases);
    imported.links.extend(importing.links);
    Justfile { unread: importing.unread.or(imported.unread), ..imported }
}
