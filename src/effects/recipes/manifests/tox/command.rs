//! The command line of tox, and running the commands that it leads to.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::ini::Ini;
use super::settings::Settings;
use super::tables::Tables;
use crate::base::files::name_of;
use crate::effects::context::Context;
use crate::effects::marks::{NAME, UNKNOWN, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::manifests::manifest::{Manifest, with_fields};
use crate::effects::recipes::runner::{Runner, Setup, read_each_way};

const OPTIONS: &str = "-e= -c= -f= -m= -x= --conf= --workdir= --root= --override=";
const RUNS_NOTHING: &str = "-l -a -h --listenvs --listenvs-all --help --version --notest";
const KEYS: [&str; 3] = ["commands_pre", "commands", "commands_post"];
/// The files that tox looks for in each folder, in its order.
const FILES: [&str; 4] = ["tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"];

/// A source is a file with tox's settings.
type Source = (Rc<RecipeFile>, Box<dyn Settings>);

/// `tox`, with the commands of the environments that it names, or else of those in `envlist`.
pub fn tox(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, OPTIONS);
    let (verbs, passed) = args.operands.split_at(args.before_dashes.unwrap_or(args.operands.len()));
    if args.has(RUNS_NOTHING) || matches!(verbs, ["list" | "l" | "config" | "c", ..]) {
        return None;
    }
    let (file, settings) = find(context, args.value("-c --conf").unwrap_or("."))?;
    // Finding a label reads the settings once for each environment.
    if args.has("-m") && !context.spend(0, file.text.len() * settings.defined().len()) {
        return None;
    }
    let mut commands = BTreeSet::new();
    for environment in environments(context, &args, &*settings) {
        if !context.spend(1, file.text.len()) {
            break;
        }
        let folder = settings.folder(&environment).unwrap_or_default();
        for (number, command) in KEYS.iter().flat_map(|key| settings.commands(&environment, key)) {
            commands.insert((number, command, folder.clone()));
        }
    }
    Some(read_each_way(context, &file, &mut |runner| {
        for (number, command, folder) in &commands {
            let folder = file.beside(&filled(runner, &file, folder, passed));
            let code = filled(runner, &file, command, passed);
            // No shell reads the command, so its brackets and the like are plain text.
            let code = shell_words::split(&code).map_or(code.clone(), shell_words::join);
            let setup = Setup { folder: Some(folder), ..Setup::default() };
            runner.run(&file.line(*number), &code, &setup);
        }
    }))
}

/// The file at `start`, or else the nearest one from that folder upwards.
fn find(context: &mut dyn Context, start: &str) -> Option<Source> {
    let path = context.source_of_commands(start)?;
    if context.prior().is_file(&path) {
        return source(RecipeFile::at(context, start)?);
    }
    path.ancestors().find_map(|folder| {
        FILES.iter().find_map(|name| source(RecipeFile::first_in(context, folder, name)?))
    })
}

/// `None` for a file that tox shares with other tools, and that says nothing to it.
fn source(file: Rc<RecipeFile>) -> Option<Source> {
    let name = name_of(&file.path);
    if !name.ends_with(".toml") {
        let is_own = name != "setup.cfg" || file.text.contains("[tox:tox]");
        let ini = Ini { text: file.text.clone(), first_line: 1 };
        return is_own.then(|| -> Source { (file.clone(), Box::new(ini)) });
    }
    let manifest = Manifest::of(file.clone(), "tox")?;
    let Some(text) = manifest.settings["legacy_tox_ini"].as_str() else {
        return Some((file, Box::new(Tables(manifest))));
    };
    let ini = Ini::indented(text, file.line_of("legacy_tox_ini").number + 1);
    Some((file, Box::new(ini)))
}

fn environments(context: &dyn Context, args: &Args, settings: &dyn Settings) -> Vec<String> {
    let mut lists: Vec<String> = args.values("-e").map(str::to_owned).collect();
    if let Some(label) = args.value("-m") {
        lists.extend(settings.labelled(label));
    }
    if let Some(factor) = args.value("-f") {
        let all = [settings.listed(), settings.defined()].concat();
        let each = all.iter().flat_map(|list| list.split(','));
        lists.extend(each.filter(|name| name.contains(factor)).map(str::to_owned));
    }
    if lists.is_empty() {
        lists.extend(context.exported("TOXENV").map(str::to_owned));
    }
    if lists == ["ALL"] {
        lists = [settings.listed(), settings.defined()].concat();
    } else if lists.is_empty() {
        lists = [settings.listed(), vec!["py".to_owned()]].concat();
    }
    lists.iter().flat_map(|list| list.split(',')).map(|name| name.trim().to_owned()).collect()
}

fn filled(runner: &mut Runner, file: &RecipeFile, text: &str, passed: &[&str]) -> String {
    with_fields(text, &mut |field, rest| match field.replace('_', "").as_str() {
        "posargs" if passed.is_empty() => Some(rest.to_owned()),
        "posargs" => Some(shell_words::join(passed)),
        "toxinidir" | "toxroot" => Some(file.beside(".")),
        "envpython" => Some("python".to_owned()),
        "env" => Some(runner.environment_or_default(rest)),
        "/" => Some("/".to_owned()),
        name if name.ends_with("dir") => Some(file.beside(&format!(".tox/{NAME}"))),
        _ => Some(UNKNOWN.to_owned()),
    })
}
