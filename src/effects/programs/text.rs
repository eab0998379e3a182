//! Programs whose output can be worked out, because later steps use it as a path, a URL or code.

use std::path::PathBuf;

use super::escapes::{Dialect, decoded};
use super::{Args, Call, base_name};
use crate::effects::context::Context;
use crate::effects::marks::{self, BELOW, ENVIRONMENT, NAME, UNKNOWN, Word};
use crate::effects::prior_steps::Change;

/// Longer output of `printf` counts as unknown.
const MAX_OUTPUT_BYTES: usize = 4 << 20;

/// Gives what the program prints.
pub fn print(context: &mut dyn Context, call: Call) -> Option<Word> {
    let options = if call.name == "mktemp" { "-p= --tmpdir? --suffix=" } else { "" };
    let args = Args::gnu(call.words, options);
    let operands = args.operands.iter();
    Some(match call.name {
        "echo" | "print" => echo(call.words).into(),
        "printf" => formatted(call.words.strip_prefix(&["--"]).unwrap_or(call.words)).into(),
        "pwd" => context.variable("PWD") + "\n",
        "dirname" => lines(operands.map(|path| dir_name(path))),
        "basename" => lines([name_without_suffix(&args)]),
        "realpath" => real_paths(context, &args)?,
        "readlink" if args.has("-f -e -m") => real_paths(context, &args)?,
        "mktemp" => lines([temporary(context, &args)]),
        "ls" if !args.has("-l -R") => listing(context, &args),
        "printenv" if args.operands.is_empty() => ENVIRONMENT.into(),
        "printenv" => lines(operands.map(|name| context.variable(name))),
        _ => return None,
    })
}

/// Programs that print something new each time, but never a path.
pub fn one_name(_: &mut dyn Context, _: Call) -> Option<Word> {
    Some(lines([NAME]))
}

fn lines(lines: impl IntoIterator<Item = impl Into<Word>>) -> Word {
    lines.into_iter().map(|line| line.into() + "\n").collect()
}

fn echo(words: &[&str]) -> String {
    let count = words.iter().take_while(|word| is_echo_option(word)).count();
    let (options, words) = words.split_at(count);
    let options = options.concat();
    let mut text = words.join(" ");
    if options.contains('e') {
        text = decoded(&text, Dialect::Text);
    }
    if !options.contains('n') {
        text.push('\n');
    }
    text
}

fn is_echo_option(word: &str) -> bool {
    let letters = word.strip_prefix('-').unwrap_or_default();
    !letters.is_empty() && letters.chars().all(|letter| "neE".contains(letter))
}

/// What `printf` prints. Like it, this repeats the format while values are left.
pub fn formatted(words: &[&str]) -> String {
    let Some((format, mut values)) = words.split_first() else { return String::new() };
    let format = decoded(&marks::unglobbed(format), Dialect::Format);
    let mut output = String::new();
    loop {
        let values_before = values.len();
        output += &formatted_once(&format, &mut values);
        if output.len() > MAX_OUTPUT_BYTES {
            return marks::derived(&words.concat()).to_string();
        }
        if values.is_empty() || values.len() == values_before {
            return output;
        }
    }
}

/// Fills in the format once, and takes from `values` what that needs.
fn formatted_once(mut format: &str, values: &mut &[&str]) -> String {
    let mut output = String::new();
    while let Some((text, rest)) = format.split_once('%') {
        let letter = rest.find(|c: char| c.is_ascii_alphabetic() || c == '%');
        let (directive, rest) = rest.split_at(letter.map_or(rest.len(), |at| at + 1));
        output += text;
        if directive == "%" {
            output.push('%');
        } else {
            output += &converted(directive, values.split_off_first().copied());
        }
        format = rest;
    }
    output + format
}

/// What one directive, without its `%`, makes of a value.
fn converted(directive: &str, value: Option<&str>) -> String {
    let text = value.unwrap_or_default();
    match directive {
        "s" | "d" => text.to_owned(),
        "b" => decoded(text, Dialect::Text),
        "c" => text.chars().take(1).collect(),
        "q" => shell_words::quote(text).into_owned(),
        _ if value.is_none() => String::new(),
        _ => marks::derived(text).replace(UNKNOWN, NAME),
    }
}

fn dir_name(path: &str) -> &str {
    let name = base_name(path);
    // Such a name may stand for several parts of the path.
    if name.contains(marks::is_opaque) || name == BELOW {
        return path;
    }
    match path.trim_end_matches('/').rsplit_once('/') {
        Some(("", _)) => "/",
        Some((folder, _)) => folder,
        None => ".",
    }
}

/// What `basename` prints. Whatever is not known of it is still only one name.
fn name_without_suffix(args: &Args) -> String {
    let name = base_name(args.first());
    let suffix = args.operands.get(1).copied().unwrap_or_default();
    name.strip_suffix(suffix).unwrap_or(name).replace(UNKNOWN, NAME).replace(BELOW, NAME)
}

fn real_paths(context: &mut dyn Context, args: &Args) -> Option<Word> {
    if args.has("--relative-to") {
        return None;
    }
    let mut paths = Vec::new();
    for path in &args.operands {
        if path.contains(marks::is_mark) {
            paths.push(context.absolute(path).into_iter().next()?);
        } else {
            paths.push(Word::from_path(&context.exact(path)?));
        }
    }
    Some(lines(paths))
}

/// What `ls` prints: a file's own name, and for a folder the names in it.
fn listing(context: &mut dyn Context, args: &Args) -> Word {
    if args.operands.is_empty() {
        return lines([BELOW]);
    }
    let mut names = Vec::new();
    for &path in &args.operands {
        let is_opened = !args.has("-d") && context.is_folder(path);
        names.push(if is_opened { BELOW } else { path });
    }
    lines(names)
}

/// The path that `mktemp` makes.
fn temporary(context: &mut dyn Context, args: &Args) -> String {
    let prefix = args.operands.first().map_or("tmp.", |template| template.trim_end_matches('X'));
    // Each call adds one entry to the folders, so their number tells the calls apart.
    let name = format!("{prefix}{NAME}{}", context.prior().folders.len());
    let path = match args.value("-p --tmpdir") {
        Some(folder) => format!("{folder}/{name}"),
        None if args.operands.is_empty() || args.has("-t --tmpdir") => {
            format!("{}/{name}", temporary_folder(context))
        }
        None => name,
    };
    let mut folder = PathBuf::new();
    if args.has("-d --directory") {
        folder = context.exact(&path).unwrap_or_default();
    }
    context.remember(Change::Folder(folder));
    path
}

fn temporary_folder(context: &mut dyn Context) -> Word {
    let folder = context.variable("TMPDIR");
    if folder.starts_with('/') { folder } else { "/tmp".into() }
}
