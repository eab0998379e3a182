//! The command line of tox, and running the commands that it leads to.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::ini::Ini;
use super::names::{MAX_NAMES, may_meet, names_in};
use super::settings::Settings;
use super::tables::Tables;
use crate::base::files::name_of;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::{NAME, UNKNOWN, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::manifests::manifest::{Manifest, with_fields};
use crate::effects::recipes::runner::{Runner, Setup, read_each_way};

const OPTIONS: &str = "-e= -c= -f= -m= -x= --conf= --workdir= --root= --override=";
const RUNS_NOTHING: &str = "-l -a -h --listenvs --listenvs-all --help --version --notest";
const KEYS: [&str; 3] = ["commands_pre", "commands", "commands_post"];
/// The settings that decide which commands run, and where.
const DECIDING_KEYS: &str =
    "commands_pre commands commands_post env_list envlist labels base change_dir changedir";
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
    let source = find(context, args.value("-c --conf").unwrap_or("."));
    if matches!(verbs, ["exec" | "e", ..]) {
        return Some(exec(context, source, args.value("-e").unwrap_or("py"), passed));
    }
    let text = source.as_ref().map_or("", |(file, _)| &file.text);
    let from_environment = context.exported("TOX_OVERRIDE").unwrap_or_default().split(';');
    if args.values("-x --override").chain(from_environment).any(|it| may_change_commands(it, text))
    {
        context.unreadable("an override changes what tox runs");
    }
    let (file, settings) = source?;
    // Finding a label reads the settings once for each environment.
    let labels = args.list_of("-m");
    if !context.spend(0, file.text.len() * settings.defined().len() * labels.len()) {
        return None;
    }
    let Some(environments) = environments(context, &args, &labels, &*settings) else {
        file.unreadable(context, "has too many environments");
        return None;
    };
    let mut commands = BTreeSet::new();
    for environment in environments {
        context.check_recipe_name(&environment);
        if !context.spend(1, file.text.len()) || settings.budget().is_exhausted() {
            break;
        }
        let folder = settings.folder(&environment).unwrap_or_default();
        for (number, command) in KEYS.iter().flat_map(|key| settings.commands(&environment, key)) {
            commands.insert((number, command, folder.clone()));
        }
    }
    if settings.budget().is_exhausted() {
        file.unreadable(context, "has too many references or sections, or a reference to itself");
        return None;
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

/// `tox exec`, which runs the caller's command in an environment's folder.
fn exec(context: &mut dyn Context, source: Option<Source>, name: &str, argv: &[&str]) -> Word {
    context.in_child(|context| {
        if let Some((file, settings)) = source {
            let mut folder = settings.folder(name).unwrap_or_default();
            read_each_way(context, &file, &mut |runner| {
                folder = filled(runner, &file, &folder, &[]);
            });
            context.enter(&file.beside(&folder));
        }
        context.run(argv, None)
    })
}

/// The file at `start`, or else the nearest one from that folder upwards.
fn find(context: &mut dyn Context, start: &str) -> Option<Source> {
    let path = context.source_of_commands(start)?;
    if context.prior().is_file(&path) {
        return RecipeFile::at(context, start).and_then(|file| source(context, file));
    }
    path.ancestors().find_map(|folder| {
        FILES.iter().find_map(|name| {
            RecipeFile::first_in(context, folder, name).and_then(|file| source(context, file))
        })
    })
}

/// `None` for a file that tox shares with other tools, and that says nothing to it.
fn source(context: &mut dyn Context, file: Rc<RecipeFile>) -> Option<Source> {
    if !file.check_content(context) {
        return None;
    }
    let name = name_of(&file.path);
    if !name.ends_with(".toml") {
        let is_own = name != "setup.cfg" || file.text.contains("[tox:tox]");
        return is_own.then(|| -> Source { (file.clone(), Box::new(Ini::new(&file.text, 1))) });
    }
    let manifest = Manifest::of(file.clone(), "tox")?;
    let Some(text) = manifest.settings["legacy_tox_ini"].as_str() else {
        return Some((file, Box::new(Tables::new(manifest))));
    };
    let ini = Ini::indented(text, file.line_of("legacy_tox_ini").number + 1);
    Some((file, Box::new(ini)))
}

/// Whether an override such as `testenv.commands=pytest` may lead to other commands. It may also
/// replace a value that they refer to, in the `text` of the file.
fn may_change_commands(setting: &str, text: &str) -> bool {
    let name = setting.split(['+', '=']).next().unwrap_or_default();
    let (section, key) = name.rsplit_once('.').unwrap_or_default();
    listed(DECIDING_KEYS, &key.to_lowercase())
        || (key != "deps" && text.contains(&format!("{{[{section}]{key}}}")))
}

/// The environments that a call runs. `None` if there are too many.
fn environments(
    context: &dyn Context,
    args: &Args,
    labels: &[&str],
    settings: &dyn Settings,
) -> Option<BTreeSet<String>> {
    let all = [settings.listed(), settings.defined()].concat();
    let mut lists: Vec<String> = args.values("-e").map(str::to_owned).collect();
    lists.extend(labels.iter().flat_map(|label| settings.labelled(label)));
    if args.has("-f") {
        let is_chosen = |name: &String| args.values("-f").any(|factors| may_meet(name, factors));
        lists.extend(all_names(&all)?.into_iter().filter(is_chosen));
    }
    if lists.is_empty() {
        lists.extend(context.exported("TOXENV").map(str::to_owned));
    }
    if lists == ["ALL"] {
        lists = all;
    } else if lists.is_empty() {
        lists = [settings.listed(), vec!["py".to_owned()]].concat();
    }
    all_names(&lists)
}

/// The names in some lists. `None` if there are too many.
fn all_names(lists: &[String]) -> Option<BTreeSet<String>> {
    let mut all = Vec::new();
    for list in lists {
        all.extend(names_in(list)?);
        if all.len() > MAX_NAMES {
            return None;
        }
    }
    Some(all.into_iter().filter(|name| !name.is_empty()).collect())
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
