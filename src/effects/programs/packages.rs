//! Node's package managers, which run the scripts in `package.json` and the programs of packages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Args, Call, interpreters};
use crate::effects::analysis::Analysis;
use crate::effects::shell::Invocation;
use crate::support::files::folder_of;
use crate::support::text::{listed, without_bom};

const OPTIONS: &str =
    "-C= -w? -F= -p= -c= --prefix= --dir= --cwd= --workspace= --filter= --package= --call= --loglevel= --registry=";
/// Commands of the managers themselves, which win over a script of the same name.
const OWN_COMMANDS: &str = "add audit bin cache ci config create i info init install link list ls outdated pack pm publish \
                            remove rm store uninstall up update upgrade version view why";

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    name: String,
    #[serde(default)]
    scripts: BTreeMap<String, serde_json::Value>,
}

pub fn node_manager(analysis: &mut Analysis, call: Call) -> Option<String> {
    let spec = if call.name == "npm" { &OPTIONS.replace("-w?", "-w=") } else { OPTIONS };
    let leading = Args::leading(call.words, spec);
    if call.name == "bun" && (leading.has("-e --eval -p --print") || leading.first().contains('.')) {
        return interpreters::language(analysis, call);
    }
    // npm reads its options anywhere before `--`; the others leave them to the script.
    let all = Args::exact(call.words, spec);
    let options = if call.name == "npm" { &all } else { &leading };
    let (workspace, words) = match leading.operands.as_slice() {
        ["workspace", name, rest @ ..] => (Some(*name), rest),
        words => (options.value("-w -F --workspace --filter"), words),
    };
    let (&verb, rest) = words.split_first()?;
    analysis.in_child(|analysis| {
        options.values("-C --prefix --dir --cwd").for_each(|folder| analysis.enter(folder));
        if let Some(folder) = workspace.and_then(|name| workspace_folder(analysis, name)) {
            analysis.enter(&folder.to_string_lossy());
        }
        let rest = Args::leading(rest, spec);
        let (script, arguments) = match verb {
            "exec" | "x" | "dlx" => {
                return Some(match rest.value("-c --call") {
                    Some(code) => analysis.shell(code, Invocation::default()),
                    None => analysis.run(
                        &rest.operands.iter().copied().filter(|word| *word != "--").collect::<Vec<_>>(),
                        call.stdin,
                    ),
                });
            }
            "run" | "run-script" | "rum" => (rest.first(), rest.after(1)),
            "t" | "test" if call.name != "bun" => ("test", &words[1..]),
            _ if listed(OWN_COMMANDS, verb) || (call.name == "npm" && !listed("start stop restart", verb)) => {
                return None;
            }
            _ => (verb, &words[1..]),
        };
        let arguments = match arguments.iter().position(|word| *word == "--") {
            Some(dashes) => &arguments[dashes + 1..],
            None if call.name == "npm" => all.after(2),
            None => arguments,
        };
        // Without a script of that name, all but npm run the program of that name.
        let as_program = |analysis: &mut Analysis| {
            (call.name != "npm").then(|| analysis.run(&[&[script], arguments].concat(), call.stdin))
        };
        run_script(analysis, script, arguments).or_else(|| as_program(analysis))
    })
}

/// `run-s` and its kin, whose operands are scripts.
pub fn script_runner(analysis: &mut Analysis, call: Call) -> Option<String> {
    Some(Args::gnu(call.words, "").operands.iter().map(|script| analysis.run(&["npm", "run", script], None)).collect())
}

fn manifest_in(analysis: &Analysis, folder: &Path) -> Option<(PathBuf, String, Manifest)> {
    let path = folder.join("package.json");
    let text = analysis.content(&path)?;
    let manifest = serde_json::from_str(without_bom(&text)).ok()?;
    Some((path, text, manifest))
}

/// A workspace, named by its folder or its package name, in the usual places.
fn workspace_folder(analysis: &mut Analysis, name: &str) -> Option<PathBuf> {
    let here = analysis.exact(".")?;
    let usual = ["packages", "apps"].into_iter().flat_map(|parent| crate::support::files::entries(&here.join(parent)));
    let is_named = |folder: &PathBuf| {
        manifest_in(analysis, folder).is_some_and(|(.., manifest)| folder.ends_with(name) || manifest.name == name)
    };
    [here.join(name)].into_iter().chain(usual.take(200)).find(is_named)
}

/// Runs a script with its `pre` and `post` scripts.
fn run_script(analysis: &mut Analysis, script: &str, arguments: &[&str]) -> Option<String> {
    let here = analysis.exact(".")?;
    let (path, text, manifest) = here.ancestors().find_map(|folder| manifest_in(analysis, folder))?;
    manifest.scripts.get(script)?;
    analysis.enter(&folder_of(&path).to_string_lossy());
    let scripts_start = text.find("\"scripts\"").unwrap_or(0);
    let mut output = String::new();
    for (name, arguments) in
        [(format!("pre{script}"), &[][..]), (script.to_owned(), arguments), (format!("post{script}"), &[])]
    {
        let Some(code) = manifest.scripts.get(&name).and_then(|code| code.as_str()) else { continue };
        let at = scripts_start + text[scripts_start..].find(&format!("\"{name}\"")).unwrap_or(0);
        // Blank lines put the script on its own line of the file.
        let code = format!("{}{code} {}", "\n".repeat(text[..at].matches('\n').count()), shell_words::join(arguments));
        output += &analysis.script(analysis.world.show(&path), &code, Invocation::default());
    }
    Some(output)
}
