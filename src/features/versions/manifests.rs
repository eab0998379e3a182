//! The dependencies that each kind of manifest declares.

use std::path::Path;

use anyhow::{Context, Result};
use toml::{Table, Value};

use super::Declared;
use crate::base::files::name_of;
use crate::base::markdown::plain;
use crate::base::pattern::wildcard;

type Reader = fn(&str) -> Result<Vec<(String, String)>>;

/// Where a `package.json` lists its dependencies.
pub(super) const NPM_TABLES: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

const KINDS: [(&str, Reader); 5] = [
    ("package.json", npm),
    ("requirements.txt", pip),
    ("pyproject.toml", pyproject),
    ("go.mod", go),
    ("Cargo.toml", cargo),
];

fn kind(path: &Path) -> Option<(&'static str, Reader)> {
    let name = name_of(path);
    let is_pip = wildcard("requirements*.txt", name)
        || (name.ends_with(".txt") && path.parent()?.ends_with("requirements"));
    KINDS.into_iter().find(|(kind, _)| *kind == if is_pip { "requirements.txt" } else { name })
}

/// `followed` names the kinds that count, if not all do.
pub fn is_manifest(path: &Path, followed: Option<&[String]>) -> bool {
    kind(path).is_some_and(|(kind, _)| {
        followed.is_none_or(|names| names.iter().any(|name| name.eq_ignore_ascii_case(kind)))
    }) && !path.iter().any(|folder| folder == "node_modules")
}

/// Each dependency as `<manifest>:<package>`. One that is declared twice has both of its versions.
pub fn declared(path: &str, text: &str) -> Result<Declared> {
    let (_, read) = kind(path.as_ref()).context("it is not a manifest")?;
    let mut declared = Declared::new();
    for (package, version) in read(&plain(text))? {
        let versions =
            declared.entry(format!("{path}:{package}")).or_insert_with(|| version.clone());
        if versions.split(" || ").all(|known| known != version) {
            *versions = format!("{versions} || {version}");
        }
    }
    Ok(declared)
}

fn npm(text: &str) -> Result<Vec<(String, String)>> {
    let manifest: serde_json::Value = serde_json::from_str(text)?;
    let all = NPM_TABLES.iter().filter_map(|map| manifest[map].as_object()).flatten();
    Ok(all
        .map(|(name, version)| (name.clone(), version.as_str().unwrap_or("*").to_owned()))
        .collect())
}

fn pip(text: &str) -> Result<Vec<(String, String)>> {
    Ok(text
        .replace("\\\n", " ")
        .lines()
        .filter_map(|line| pep_508(line.split(" #").next()?.split(" --").next()?))
        .collect())
}

/// `name[extras] versions ; markers`. Options, comments and bare paths name no package.
fn pep_508(requirement: &str) -> Option<(String, String)> {
    let requirement = requirement.split(';').next()?.trim();
    let end = requirement
        .find(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))
        .unwrap_or(requirement.len());
    let (name, rest) = requirement.split_at(end);
    let versions = rest
        .split_once(']')
        .map_or(rest, |(_, versions)| versions)
        .replace([' ', '\t', '(', ')'], "");
    let is_package = name.starts_with(char::is_alphanumeric) && !rest.starts_with([':', '/', '+']);
    is_package
        .then(|| (python_name(name), if versions.is_empty() { "*".to_owned() } else { versions }))
}

pub(super) fn python_name(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

fn pyproject(text: &str) -> Result<Vec<(String, String)>> {
    let manifest = Value::Table(text.parse::<Table>()?);
    let lists = [
        "project.dependencies",
        "project.optional-dependencies.*",
        "dependency-groups.*",
        "build-system.requires",
        "tool.uv.dev-dependencies",
    ];
    let listed =
        lists.iter().flat_map(|path| at(&manifest, path)).filter_map(Value::as_array).flatten();
    let poetry = tabled(
        &manifest,
        &[
            "tool.poetry.dependencies",
            "tool.poetry.dev-dependencies",
            "tool.poetry.group.*.dependencies",
        ],
    );
    let poetry = poetry
        .into_iter()
        .filter(|(name, _)| name != "python")
        .map(|(name, version)| (python_name(&name), version));
    Ok(listed.filter_map(|requirement| pep_508(requirement.as_str()?)).chain(poetry).collect())
}

fn cargo(text: &str) -> Result<Vec<(String, String)>> {
    let tables = ["*dependencies", "target.*.*dependencies", "workspace.dependencies"];
    Ok(tabled(&Value::Table(text.parse::<Table>()?), &tables))
}

/// Tables of `name = "version"` or `name = { version = … }`.
fn tabled(manifest: &Value, paths: &[&str]) -> Vec<(String, String)> {
    let entries =
        paths.iter().flat_map(|path| at(manifest, path)).filter_map(Value::as_table).flatten();
    let declared = |(name, entry): (&String, &Value)| {
        let field = |key: &str| entry.get(key).and_then(Value::as_str);
        let source = || ["tag", "rev", "branch", "git", "url"].into_iter().find_map(field);
        // What lies in the project itself, or is inherited, is not a dependency of this file's choosing.
        let is_own = entry.get("path").is_some() || entry.get("workspace").is_some();
        let version = entry.as_str().or(field("version")).or_else(source).unwrap_or("*");
        (!is_own).then(|| (field("package").unwrap_or(name).to_owned(), version.to_owned()))
    };
    entries.filter_map(declared).collect()
}

/// The values at a dotted path, whose parts may have wildcards.
fn at<'a>(value: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('.').fold(vec![value], |values, part| {
        let fields = values.into_iter().filter_map(Value::as_table).flatten();
        fields.filter(|(key, _)| wildcard(part, key)).map(|(_, value)| value).collect()
    })
}

/// What is marked `// indirect` follows from the rest.
fn go(text: &str) -> Result<Vec<(String, String)>> {
    let (mut required, mut block) = (Vec::new(), None);
    for line in text.replace('(', " (").lines() {
        let (code, comment) = line.split_once("//").unwrap_or((line, ""));
        let words: Vec<&str> = block
            .into_iter()
            .chain(code.split_whitespace())
            .map(|word| word.trim_matches('"'))
            .collect();
        match words[..] {
            [verb, "("] => block = (verb == "require").then_some("require").or(Some("other")),
            [_, ")"] => block = None,
            ["require", module, version] if !comment.trim().starts_with("indirect") => {
                required.push((module.to_owned(), version.to_owned()))
            }
            _ => {}
        }
    }
    anyhow::ensure!(block.is_none(), "a `(` is never closed");
    Ok(required)
}
