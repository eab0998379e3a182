//! Node's package managers, which run the scripts in `package.json` and packages' programs.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::args::Args;
use super::call::Call;
use super::interpreters;
use super::workspaces::members;
use crate::base::pattern::wildcard;
use crate::base::text::listed;
use crate::effects::context::{Context, Invocation, Output};
use crate::effects::marks::{self, Word};
use crate::effects::recipes::{RecipeFile, Setup, entries_of, parse_json, run_command};

const OPTIONS: &str = "-C= -w? -F= -p= -c= --prefix= --dir= --cwd= --workspace= --filter= \
    --package= --call= --loglevel= --registry=";
/// Commands of the managers themselves, which win over a script of the same name.
const OWN_COMMANDS: &str = "add audit bin cache ci config create i info init install link list ls \
    outdated pack pm publish remove rm store uninstall up update upgrade version view why";

/// A package is a folder with a manifest.
struct Package {
    folder: PathBuf,
    /// The manifest as it is written.
    text: String,
    manifest: Value,
}

impl Package {
    /// The package in a folder, if it has a manifest that a manager could read.
    fn at(context: &dyn Context, folder: &Path) -> Option<Self> {
        let text = context.content(&folder.join("package.json"))?;
        let manifest = parse_json(&text)?;
        Some(Self { folder: folder.to_owned(), text, manifest })
    }

    /// The package that the working directory lies in.
    fn here(context: &mut dyn Context) -> Option<Self> {
        context.source_of_commands(".")?.ancestors().find_map(|folder| Self::at(context, folder))
    }

    /// Runs one script, if there is one of that name.
    fn run(&self, context: &mut dyn Context, name: &str, arguments: &[&str]) -> Word {
        let Some(code) = self.manifest["scripts"][name].as_str() else {
            return Word::default();
        };
        let file = RecipeFile::new(context, self.folder.join("package.json"), &self.text);
        let line = file.line_of_key(name);
        let code = format!("{code} {}", shell_words::join(arguments));
        run_command(context, &line, &code, &Setup::default(), Output::Shown)
    }
}

/// npm, pnpm, yarn or bun.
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
        let members =
            filter.map(|filter| members(context, filter, "package.json")).unwrap_or_default();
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

/// A request is what a manager is asked to do in one package.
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
            // bun has a test runner and a bundler of its own.
            "test" | "build" if call.name == "bun" => return None,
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
    let package = Package::here(context)?;
    let mut output = Word::default();
    for operand in Args::gnu(call.words, "").operands {
        let pattern = marks::as_pattern(operand);
        for (script, _) in entries_of(&package.manifest["scripts"]) {
            if wildcard(&pattern, script) {
                output += &context.run(&["npm", "run", script], None);
            }
        }
    }
    Some(output)
}

/// Runs a script with its `pre` and `post` scripts.
fn run_script(context: &mut dyn Context, script: &str, arguments: &[&str]) -> Option<Word> {
    let package = Package::here(context)?;
    package.manifest["scripts"].get(script)?;
    context.enter(&package.folder.to_string_lossy());
    let mut output = package.run(context, &format!("pre{script}"), &[]);
    output += &package.run(context, script, arguments);
    output += &package.run(context, &format!("post{script}"), &[]);
    Some(output)
}
