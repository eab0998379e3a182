//! The commands of the environments in `tox.ini`.

use super::manifest::with_fields;
use crate::effects::context::Context;
use crate::effects::marks::{NAME, UNKNOWN, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::file::RecipeFile;
use crate::effects::recipes::runner::{Runner, Setup, read_each_way};

const OPTIONS: &str = "-e= -c= -f= -m= -x= --conf= --workdir= --root= --override=";
const RUNS_NOTHING: &str = "-l -a -h --listenvs --listenvs-all --help --version --notest";
const KEYS: [&str; 3] = ["commands_pre", "commands", "commands_post"];

/// `tox`, with the commands of the environments that it names, or else of those in `envlist`.
pub fn tox(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, OPTIONS);
    let (verbs, passed) = args.operands.split_at(args.before_dashes.unwrap_or(args.operands.len()));
    if args.has(RUNS_NOTHING) || matches!(verbs, ["list" | "l" | "config" | "c", ..]) {
        return None;
    }
    let file = RecipeFile::nearest(context, args.value("-c --conf").unwrap_or("."), "tox.ini")?;
    let listed = ["envlist", "env_list"].iter().flat_map(|key| value(&file.text, "tox", key));
    let mut lists: Vec<&str> = args.values("-e").collect();
    if lists.is_empty() {
        lists = listed.map(|(_, line)| line).chain(["py"]).collect();
    }
    let mut commands = Vec::new();
    for environment in lists.iter().flat_map(|list| list.split(',')).map(str::trim) {
        if !context.spend(1, file.text.len()) {
            break;
        }
        for key in KEYS {
            let own = value(&file.text, &format!("testenv:{environment}"), key);
            let lines = if own.is_empty() { value(&file.text, "testenv", key) } else { own };
            commands.extend(commands_for(environment, &lines));
        }
    }
    commands.sort();
    commands.dedup();
    let setup = Setup { folder: Some(file.beside("")), ..Setup::default() };
    Some(read_each_way(context, &file, &mut |runner| {
        for (number, command) in &commands {
            let code = filled(runner, &file, command, passed);
            runner.run(&file.line(*number), &code, &setup);
        }
    }))
}

/// The lines of a key's value in a section, with their numbers.
fn value<'t>(text: &'t str, section: &str, key: &str) -> Vec<(usize, &'t str)> {
    let header = format!("[{section}]");
    let after_header =
        (1..).zip(text.lines()).skip_while(|(_, line)| line.trim() != header).skip(1);
    let mut lines = Vec::new();
    let mut is_wanted = false;
    for (number, line) in after_header.take_while(|(_, line)| !line.starts_with('[')) {
        let mut content = line;
        if line.starts_with(|c: char| c.is_ascii_alphabetic()) {
            let (name, rest) = line.split_once('=').unwrap_or_default();
            is_wanted = name.trim() == key;
            content = rest;
        }
        let content = content.trim();
        if is_wanted && !content.is_empty() && !content.starts_with(['#', ';']) {
            lines.push((number, content));
        }
    }
    lines
}

/// The commands among some lines that are for an environment, as `lint: ruff check` is for `lint`.
fn commands_for(environment: &str, lines: &[(usize, &str)]) -> Vec<(usize, String)> {
    let mut commands: Vec<(usize, String)> = Vec::new();
    for &(number, line) in lines {
        let (factors, command) = match line.split_once(": ") {
            Some((factors, command)) if !factors.contains(' ') => (factors, command),
            _ => ("", line),
        };
        let may_hold = |factor: &str| factor.contains(['!', '{']) || environment.contains(factor);
        if !factors.split(',').any(may_hold) {
            continue;
        }
        match commands.last_mut() {
            Some((_, last)) if last.ends_with('\\') => *last += &format!("\n{command}"),
            _ => commands.push((number, command.trim_start_matches(['-', '!', ' ']).to_owned())),
        }
    }
    commands
}

fn filled(runner: &mut Runner, file: &RecipeFile, command: &str, passed: &[&str]) -> String {
    let code = with_fields(command, &mut |field, rest| match field.replace('_', "").as_str() {
        "posargs" if passed.is_empty() => Some(rest.to_owned()),
        "posargs" => Some(shell_words::join(passed)),
        "toxinidir" | "toxroot" => Some(file.beside(".")),
        "envpython" => Some("python".to_owned()),
        "env" => Some(runner.environment_or_default(rest)),
        "/" => Some("/".to_owned()),
        name if name.ends_with("dir") => Some(file.beside(&format!(".tox/{NAME}"))),
        _ => Some(UNKNOWN.to_owned()),
    });
    // No shell reads the command, so its brackets and the like are plain text.
    shell_words::split(&code).map_or(code.clone(), shell_words::join)
}
