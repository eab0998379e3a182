//! Node's package managers, which run the scripts in `package.json` and the programs of packages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Args, Call, interpreters};
use crate::base::files::{self, folder_of};
use crate::base::pattern::wildcard;
use crate::base::text::{listed, without_bom};
use crate::effects::context::Context;
use crate::effects::context::Invocation;
use crate::effects::marks::Word;
use crate::effects::marks::{self};
use crate::effects::prior_steps::Change;
use crate::world::paths;

const OPTIONS: &str = "-C= -w? -F= -p= -c= --prefix= --dir= --cwd= --workspace= --filter= --package= --call= --loglevel= --registry=";
/// Commands of the managers themselves, which win over a script of the same name.
const OWN_COMMANDS: &str = "add audit bin cache ci config create i info init install link list ls outdated pack pm publish \
                            remove rm store uninstall up update upgrade version view why";

/// As deep as `packages/group/name`.
const MAX_WORKSPACE_DEPTH: usize = 3;

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    name: String,
    #[serde(default)]
    scripts: BTreeMap<String, serde_json::Value>,
}

pub fn node_manager(context: &mut dyn Context, call: Call) -> Option<Word> {
    let spec = if call.name == "npm" { &OPTIONS.replace("-w?", "-w=") } else { OPTIONS };
    let leading = Args::leading(call.words, spec);
    if call.name == "bun" && (leading.has("-e --eval -p --print") || leading.first().contains('.'))
    {
        return interpreters::language(context, call);
    }
    // npm reads its options anywhere before `--`; the others leave them to the script.
    let all = Args::exact(call.words, spec);
    let options = if call.name == "npm" { &all } else { &leading };
    let (workspace, words) = match leading.operands.as_slice() {
        ["workspace", name, rest @ ..] => (Some(*name), rest),
        words => (options.value("-w -F --workspace --filter"), words),
    };
    context.in_child(|context| {
        for folder in options.values("-C --prefix --dir --cwd") {
            context.enter(folder);
        }
        let request = Request { call, spec, words, npm_arguments: all.after(2) };
        let filter = workspace.or(options.has("-r --recursive -ws --workspaces").then_some("*"));
        let members = filter.map(|filter| members(context, filter)).unwrap_or_default();
        if members.is_empty() {
            return request.run(context);
        }
        let mut output = Word::default();
        for member in members {
            output += &context.in_child(|context| {
                context.enter(&member.to_string_lossy());
                request.run(context).unwrap_or_else(Word::unknown)
            });
        }
        Some(output)
    })
}

/// What a manager is asked to do in one package.
struct Request<'a> {
    call: Call<'a>,
    spec: &'a str,
    /// The verb and what follows it.
    words: &'a [&'a str],
    /// What npm hands to a script where there is no `--`.
    npm_arguments: &'a [&'a str],
}

impl Request<'_> {
    fn run(&self, context: &mut dyn Context) -> Option<Word> {
        let call = self.call;
        let (&verb, after_verb) = self.words.split_first()?;
        let rest = Args::leading(after_verb, self.spec);
        let (script, arguments) = match verb {
            "exec" | "x" | "dlx" => {
                if let Some(code) = rest.value("-c --call") {
                    return Some(context.shell(code, Invocation::default()));
                }
                let argv: Vec<&str> =
                    rest.operands.iter().copied().filter(|word| *word != "--").collect();
                return Some(context.run(&argv, call.stdin));
            }
            "run" | "run-script" | "rum" => (rest.first(), rest.after(1)),
            "t" | "test" if call.name != "bun" => ("test", after_verb),
            _ if listed(OWN_COMMANDS, verb)
                || (call.name == "npm" && !listed("start stop restart", verb)) =>
            {
                return None;
            }
            _ => (verb, after_verb),
        };
        let arguments = match arguments.iter().position(|word| *word == "--") {
            Some(dashes) => &arguments[dashes + 1..],
            None if call.name == "npm" => self.npm_arguments,
            None => arguments,
        };
        let output = run_script(context, script, arguments);
        if output.is_some() || call.name == "npm" {
            return output;
        }
        // Without a script of that name, all but npm run the program of that name.
        Some(context.run(&[&[script], arguments].concat(), call.stdin))
    }
}

/// `run-s` and its kin, whose operands are scripts or patterns of them.
pub fn script_runner(context: &mut dyn Context, call: Call) -> Option<Word> {
    let here = context.exact(".")?;
    let (.., manifest) = here.ancestors().find_map(|folder| manifest_in(context, folder))?;
    let mut output = Word::default();
    for pattern in Args::gnu(call.words, "").operands {
        for script in
            manifest.scripts.keys().filter(|name| wildcard(&marks::as_pattern(pattern), name))
        {
            output += &context.run(&["npm", "run", script], None);
        }
    }
    Some(output)
}

fn manifest_in(context: &dyn Context, folder: &Path) -> Option<(PathBuf, String, Manifest)> {
    let path = folder.join("package.json");
    let text = context.content(&path)?;
    let manifest = serde_json::from_str(without_bom(&text)).ok()?;
    Some((path, text, manifest))
}

/// The packages of a workspace that a filter selects, by folder or by name.
fn members(context: &mut dyn Context, filter: &str) -> Vec<PathBuf> {
    let Some(here) = context.exact(".") else { return Vec::new() };
    let root = context.world().root();
    let top = if here.starts_with(root) { root } else { &here };
    // pnpm adds a package's dependencies or dependents with `...`.
    let pattern = marks::as_pattern(filter.trim_matches(['.', '^', '{', '}', '/'])).into_owned();
    let mut selected = Vec::new();
    for folder in package_folders(top, MAX_WORKSPACE_DEPTH) {
        let Some((.., manifest)) = manifest_in(context, &folder) else { continue };
        let unscoped = manifest.name.rsplit('/').next().unwrap_or_default();
        let is_named = wildcard(&pattern, &manifest.name) || wildcard(&pattern, unscoped);
        if is_named || wildcard(&format!("*/{pattern}"), &folder.to_string_lossy()) {
            selected.push(folder);
        }
    }
    selected
}

/// The folders with a `package.json` below `top`. One package holds no other.
fn package_folders(top: &Path, depth: usize) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for folder in files::entries(top).filter(|entry| paths::is_folder(entry)) {
        let name = files::name_of(&folder);
        if name.starts_with('.') || name == "node_modules" {
            continue;
        }
        if folder.join("package.json").exists() {
            found.push(folder);
        } else if depth > 1 {
            found.extend(package_folders(&folder, depth - 1));
        }
    }
    found
}

/// Runs a script with its `pre` and `post` scripts.
fn run_script(context: &mut dyn Context, script: &str, arguments: &[&str]) -> Option<Word> {
    let here = context.exact(".")?;
    let (path, text, manifest) =
        here.ancestors().find_map(|folder| manifest_in(context, folder))?;
    manifest.scripts.get(script)?;
    context.remember(Change::Script(path.clone()));
    context.enter(&folder_of(&path).to_string_lossy());
    let scripts_start = text.find("\"scripts\"").unwrap_or(0);
    let mut output = Word::default();
    for (name, arguments) in [
        (format!("pre{script}"), &[][..]),
        (script.to_owned(), arguments),
        (format!("post{script}"), &[]),
    ] {
        let Some(code) = manifest.scripts.get(&name).and_then(|code| code.as_str()) else {
            continue;
        };
        let at = scripts_start + text[scripts_start..].find(&format!("\"{name}\"")).unwrap_or(0);
        // Blank lines put the script on its own line of the file.
        let code = format!(
            "{}{code} {}",
            "\n".repeat(text[..at].matches('\n').count()),
            shell_words::join(arguments)
        );
        output += &context.script(context.world().show(&path), &code, Invocation::default());
    }
    Some(output)
}
