//! Which commands are a project's checks.

use std::path::Path;

use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::text::searchable;
use crate::effects::{analyse_for, parse_json};
use crate::features::{Feature, Features, versions};
use crate::hosts::event::ToolCall;
use crate::world::World;

/// A file at the top of a project, and the command that it stands for.
type Sign = (&'static str, &'static str);

/// Of each group, the first that is there counts.
const TASK_RUNNERS: [&[Sign]; 2] = [
    &[("GNUmakefile", "make test"), ("Makefile", "make test"), ("makefile", "make test")],
    &[("justfile", "just test"), ("Justfile", "just test")],
];
const NODE_LOCKS: [Sign; 4] = [
    ("pnpm-lock.yaml", "pnpm test"),
    ("yarn.lock", "yarn test"),
    ("bun.lock", "bun run test"),
    ("bun.lockb", "bun run test"),
];
const PYTHON_LOCKS: [Sign; 2] =
    [("uv.lock", "uv run pytest"), ("poetry.lock", "poetry run pytest")];
/// Of each group, the first that is there counts.
const BUILD_TOOLS: [&[Sign]; 6] = [
    &[("Cargo.toml", "cargo test")],
    &[("go.mod", "go test ./...")],
    &[("gradlew", "./gradlew test"), ("mvnw", "./mvnw test"), ("pom.xml", "mvn test")],
    &[("mix.exs", "mix test")],
    &[("Package.swift", "swift test")],
    &[(".rspec", "bundle exec rspec")],
];
const PYTHON_SETTINGS: [&str; 5] =
    ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];

impl Features<'_> {
    /// A feature's checks: the setting, or else the commands that it has bound.
    pub fn check_commands<'f>(&'f self, feature: &'f Feature) -> &'f [String] {
        self.limits.team_checks.as_ref().unwrap_or(&feature.checks.commands)
    }

    /// The commands that a plan or a list would bind in the checkout at `root`.
    pub fn proposed_checks(&self, root: &Path) -> Vec<String> {
        let usual = || usual_commands(&World::at(self.world.env.clone(), root.to_owned()));
        self.limits.team_checks.clone().unwrap_or_else(usual)
    }
}

/// The commands for the project in `world.cwd`. Its own `test` recipe stands for all its languages.
/// Without one, each has a command.
pub fn usual_commands(world: &World) -> Vec<String> {
    let root = &world.cwd;
    let mut recipes = TASK_RUNNERS.iter().filter_map(|signs| first_present(root, signs));
    if let Some(command) = recipes.find(|command| runs_test_recipe(command, world)) {
        return vec![command.to_owned()];
    }
    let mut commands = Vec::from_iter(node_command(root));
    commands.extend(python_command(root));
    commands.extend(BUILD_TOOLS.iter().filter_map(|signs| first_present(root, signs)));
    commands.into_iter().map(str::to_owned).collect()
}

fn first_present(root: &Path, signs: &[Sign]) -> Option<&'static str> {
    signs.iter().find(|(file, _)| root.join(file).is_file()).map(|(_, command)| *command)
}

fn text_of(file: &Path) -> String {
    let bytes = files::if_present(files::read_bounded(file, versions::MAX_BYTES));
    searchable(&bytes.logged().flatten().unwrap_or_default())
}

fn runs_test_recipe(command: &str, world: &World) -> bool {
    let goals = analyse_for(&ToolCall::shell(command), world, &|_| false).goals;
    goals.iter().any(|goal| goal.name == "test" && goal.is_runnable)
}

fn node_command(root: &Path) -> Option<&'static str> {
    let file = root.join("package.json");
    if !file.is_file() {
        return None;
    }
    let manifest = parse_json(&text_of(&file))?;
    // `npm init` writes a script that only fails.
    if manifest["scripts"]["test"].as_str()?.contains("no test specified") {
        return None;
    }
    first_present(root, &NODE_LOCKS).or(Some("npm test"))
}

fn python_command(root: &Path) -> Option<&'static str> {
    let pytest = first_present(root, &PYTHON_LOCKS).or(Some("python3 -m pytest"));
    if root.join("pytest.ini").is_file()
        || PYTHON_SETTINGS.iter().any(|file| text_of(&root.join(file)).contains("pytest"))
    {
        return pytest;
    }
    for (folder, unittest) in [
        ("tests", "python3 -m unittest discover -s tests"),
        ("test", "python3 -m unittest discover -s test"),
        ("", "python3 -m unittest discover"),
    ] {
        let is_test = |name: &str| name.starts_with("test_") && name.ends_with(".py");
        let tests: Vec<_> =
            files::entries(&root.join(folder)).filter(|file| is_test(name_of(file))).collect();
        if !tests.is_empty() {
            let are_cases = tests.iter().all(|file| text_of(file).contains("TestCase"));
            return if are_cases { Some(unittest) } else { pytest };
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usual(project: &[(&str, &str)]) -> String {
        let root = tempfile::tempdir().unwrap();
        for (file, text) in project {
            files::replace(&root.path().join(file), text.as_bytes(), None).unwrap();
        }
        let env = [("HOME".to_owned(), root.path().join("home").display().to_string())];
        usual_commands(&World::at(env.into_iter().collect(), root.path().to_owned())).join(", ")
    }

    #[test]
    fn each_kind_of_project_has_its_command() {
        let package = ("package.json", "\u{feff}{\"scripts\": {\"test\": \"vitest\"}}\r\n");
        let fresh = r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#;
        assert_eq!(usual(&[package]), "npm test");
        assert_eq!(usual(&[("package.json", fresh)]), "");
        assert_eq!(
            usual(&[package, ("yarn.lock", ""), ("go.mod", "")]),
            "yarn test, go test ./..."
        );
        let phony = ".PHONY: build \\\r\n  test\r\ntest: build\r\n\tx\r\n";
        assert_eq!(usual(&[package, ("Makefile", phony)]), "make test");
        assert_eq!(usual(&[("Makefile", "test:\n\tx\n"), ("test/a", "")]), "make test");
        assert_eq!(usual(&[("Makefile", ".PHONY: test\ncheck test: all\n")]), "make test");
        assert_eq!(usual(&[("justfile", "@test *args:\n  x\n")]), "just test");
        assert_eq!(usual(&[("justfile", "test name:\n  x\nother:\n  test: 1\n")]), "");
        assert_eq!(usual(&[("Makefile", "test := 1\n"), ("Cargo.toml", "")]), "cargo test");
        assert_eq!(usual(&[("pyproject.toml", "[tool.pytest]"), ("uv.lock", "")]), "uv run pytest");
        assert_eq!(usual(&[("tests/test_a.py", "def test_a(): pass")]), "python3 -m pytest");
        assert_eq!(usual(&[("test_a.py", "class A(TestCase): 1")]), "python3 -m unittest discover");
    }

    #[test]
    fn a_project_is_read_as_the_guard_reads_it() {
        let commented = "\u{feff}{\n  // For Bun.\n  \"scripts\": {\"test\": \"vitest\",},\n}\n";
        assert_eq!(usual(&[("package.json", commented), ("bun.lock", "")]), "bun run test");
        assert_eq!(usual(&[("Makefile", "include a.mk\n"), ("a.mk", "test:\n\tx\n")]), "make test");
        assert_eq!(usual(&[("Makefile", "define RULES\ntest:\nendef\n")]), "");
        assert_eq!(usual(&[("justfile", "alias test := check\ncheck:\n  x\n")]), "just test");
        assert_eq!(usual(&[("justfile", "test +names:\n  x\n")]), "");
        assert_eq!(usual(&[("Makefile", "all:\n"), ("justfile", "test a='b':\n")]), "just test");
    }
}
