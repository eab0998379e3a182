//! The shape of the source: which file may use which, and how wide a line may be.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::Visit;

use crate::support::tree;

/// The folders that each folder of `src` may use, as `docs/architecture.md` lists them.
const MAY_USE: [(&str, &str); 13] = [
    ("base", ""),
    ("world", "base"),
    ("hosts", "base world"),
    ("config", "base world hosts"),
    ("effects", "base world hosts config"),
    ("policy", "base config effects"),
    ("guard", "base world hosts config effects policy"),
    ("sessions", "base world hosts config effects policy guard"),
    ("features", "base world hosts config effects policy guard sessions"),
    ("teams", "base world hosts config effects policy guard sessions features"),
    ("install", "base world hosts config effects policy guard"),
    ("hook", "base world hosts config effects policy guard sessions features teams install"),
    ("cli", "base world hosts config effects policy guard sessions features teams install hook"),
];

const MAX_COLUMNS: usize = 100;

/// A module or an item, by its names from the top of the crate.
type Name = Vec<String>;

/// What one source file says about names.
#[derive(Default)]
struct Source {
    modules: BTreeSet<String>,
    /// The path behind each name that a `use` brings in.
    imports: BTreeMap<String, Name>,
    /// Every path that the code spells out. Passing a name on with `pub use` is not using it.
    mentions: Vec<Name>,
}

impl Source {
    fn import(&mut self, mut path: Name, tree: &syn::UseTree, is_passed_on: bool) {
        let (original, local) = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(path, &step.tree, is_passed_on);
            }
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.import(path.clone(), item, is_passed_on);
                }
                return;
            }
            syn::UseTree::Glob(_) => {
                assert!(
                    !is_passed_on,
                    "`pub use {}::*` hides where names are from",
                    path.join("::")
                );
                return self.mentions.push(path);
            }
            syn::UseTree::Name(name) => (&name.ident, &name.ident),
            syn::UseTree::Rename(name) => (&name.ident, &name.rename),
        };
        if original != "self" {
            path.push(original.to_string());
        }
        let local = if local == "self" { path.last().unwrap().clone() } else { local.to_string() };
        if !is_passed_on {
            self.mentions.push(path.clone());
        }
        self.imports.insert(local, path);
    }
}

impl Visit<'_> for Source {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        // A module with a body holds unit tests, which may use anything.
        if module.content.is_none() {
            self.modules.insert(module.ident.to_string());
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(Name::new(), &item.tree, !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.mentions.push(path.segments.iter().map(|step| step.ident.to_string()).collect());
        }
        syn::visit::visit_path(self, path);
    }
}

struct Crate(BTreeMap<Name, Source>);

impl Crate {
    fn read() -> Self {
        let mut sources = BTreeMap::new();
        for (path, text) in rust_files("src") {
            let inside = path.strip_prefix("src").unwrap().with_extension("");
            let mut name: Name = inside.iter().map(|part| part.to_str().unwrap().into()).collect();
            name.retain(|part| part != "mod" && part != "lib");
            if name != ["main"] {
                let mut source = Source::default();
                source.visit_file(&syn::parse_file(&text).unwrap());
                sources.insert(name, source);
            }
        }
        Self(sources)
    }

    /// The module that defines what `path` means in `module`. `None` for another crate's names.
    fn resolve(&self, module: &Name, path: &[String], is_start: bool) -> Option<Name> {
        let Some((first, rest)) = path.split_first() else {
            return Some(module.clone());
        };
        let source = &self.0[module];
        match first.as_str() {
            "crate" => self.resolve(&Name::new(), rest, false),
            "self" => self.resolve(module, rest, false),
            "super" => self.resolve(&module[..module.len() - 1].to_vec(), rest, false),
            _ if source.modules.contains(first)
                && !(rest.is_empty() && source.imports.contains_key(first)) =>
            {
                self.resolve(&[module, &path[..1]].concat(), rest, false)
            }
            _ => match source.imports.get(first) {
                Some(full) if full[0] != *first || source.modules.contains(first) => {
                    let inner = [module, &full[..1]].concat();
                    if source.modules.contains(&full[0]) {
                        self.resolve(&inner, &[&full[1..], rest].concat(), false)
                    } else {
                        self.resolve(module, &[full, rest].concat(), true)
                    }
                }
                None if !is_start => Some(module.clone()),
                _ => None,
            },
        }
    }

    /// Each pair of a file and another that it uses.
    fn uses(&self) -> BTreeSet<(Name, Name)> {
        let mut pairs = BTreeSet::new();
        for (user, source) in &self.0 {
            for path in &source.mentions {
                if let Some(used) = self.resolve(user, path, true).filter(|used| used != user) {
                    pairs.insert((user.clone(), used));
                }
            }
        }
        pairs
    }
}

/// Each Rust file below a folder of the project, with its text.
fn rust_files(folder: &str) -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = Vec::new();
    for (path, (_, content)) in tree(&root.join(folder), &|path| path.ends_with("target")) {
        if path.extension().is_some_and(|extension| extension == "rs") {
            let inside = path.strip_prefix(root).unwrap().to_owned();
            files.push((inside, String::from_utf8(content).unwrap()));
        }
    }
    files
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

#[test]
fn each_folder_uses_only_those_that_it_may() {
    let uses = Crate::read().uses();
    let is_from_hook_to_guard =
        |(user, used): &(Name, Name)| user[0] == "hook" && used[0] == "guard";
    assert!(uses.iter().any(is_from_hook_to_guard), "the imports were not read");
    let mut faults = Vec::new();
    for (user, used) in uses {
        let (_, allowed) = MAY_USE.iter().find(|(folder, _)| *folder == user[0]).unwrap();
        // `Zone` is a plain value, which facts carry to policy.
        if used[0] != user[0]
            && used != ["world", "zone"]
            && !allowed.split(' ').any(|folder| folder == used[0])
        {
            faults.push(format!("{} uses {}", user.join("/"), used.join("/")));
        }
    }
    assert_none(faults);
}

#[test]
fn no_two_files_import_each_other() {
    let uses = Crate::read().uses();
    let mut faults = Vec::new();
    for (user, used) in &uses {
        if user < used && uses.contains(&(used.clone(), user.clone())) {
            faults.push(format!("{} and {}", user.join("/"), used.join("/")));
        }
    }
    assert_none(faults);
}

#[test]
fn only_one_module_knows_each_parser() {
    for (path, text) in rust_files("src") {
        assert!(!text.contains("shuck_") || path.starts_with("src/effects/shell"), "{path:?}");
        let knows_code = text.contains("oxc_") || text.contains("ruff_python");
        assert!(!knows_code || path.starts_with("src/effects/code/syntax"), "{path:?}");
    }
}

/// rustfmt leaves a line alone that it cannot break, such as a comment or a string.
#[test]
fn no_line_is_too_wide() {
    let mut faults = Vec::new();
    for (path, text) in ["src", "tests", "benches"].into_iter().flat_map(rust_files) {
        for (index, line) in text.lines().enumerate() {
            if line.chars().count() > MAX_COLUMNS {
                faults.push(format!("{}:{}", path.display(), index + 1));
            }
        }
    }
    assert_none(faults);
}
