//! Programs whose output can be worked out, because later steps use it as a path, a URL or code.

use super::escapes::{Dialect, decoded};
use super::{Args, Call, base_name};
use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::marks::{self, BELOW, ENVIRONMENT, NAME, UNKNOWN};
use crate::effects::prior_steps::Change;

pub fn print(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args =
        Args::gnu(call.words, if call.name == "mktemp" { "-p= --tmpdir? --suffix=" } else { "" });
    let lines =
        |lines: Vec<String>| -> Word { lines.into_iter().map(|line| line + "\n").collect() };
    Some(match call.name {
        "echo" | "print" => echo(call.words).into(),
        "printf" => formatted(call.words.strip_prefix(&["--"]).unwrap_or(call.words)).into(),
        "pwd" => context.variable("PWD") + "\n",
        "dirname" => lines(args.operands.iter().map(|path| dir_name(path)).collect()),
        "basename" => {
            let name = base_name(args.first());
            let name = name.strip_suffix(args.after(1).first().unwrap_or(&"")).unwrap_or(name);
            Word::from(name.replace(UNKNOWN, NAME).replace(BELOW, NAME)) + "\n"
        }
        "realpath" | "readlink" if call.name == "realpath" || args.has("-f -e -m") => {
            let real = |path: &&str| match path.contains(marks::is_mark) {
                true => context.absolute(path).first().map(Word::to_string),
                false => context.exact(path).map(|path| path.to_string_lossy().into_owned()),
            };
            lines(
                args.operands
                    .iter()
                    .map(real)
                    .collect::<Option<_>>()
                    .filter(|_| !args.has("--relative-to"))?,
            )
        }
        "mktemp" => temporary(context, &args).into(),
        "ls" if !args.has("-l -R") => {
            let listed = |path: &&str| {
                if !args.has("-d") && context.is_folder(path) {
                    BELOW.to_owned()
                } else {
                    path.to_string()
                }
            };
            lines(if args.operands.is_empty() {
                vec![BELOW.to_owned()]
            } else {
                args.operands.iter().map(listed).collect()
            })
        }
        "printenv" if args.operands.is_empty() => ENVIRONMENT.into(),
        "printenv" => {
            lines(args.operands.iter().map(|name| context.variable(name).to_string()).collect())
        }
        _ => return None,
    })
}

/// Programs that print something new each time, but never a path.
pub fn one_name(_: &mut dyn Context, _: Call) -> Option<Word> {
    Some(format!("{NAME}\n").into())
}

fn echo(words: &[&str]) -> String {
    let is_option = |word: &&&str| {
        word.len() > 1 && word.starts_with('-') && word[1..].chars().all(|c| "neE".contains(c))
    };
    let (options, words) = words.split_at(words.iter().take_while(is_option).count());
    let text = words.join(" ");
    let text = if options.concat().contains('e') { decoded(&text, Dialect::Text) } else { text };
    if options.concat().contains('n') { text } else { text + "\n" }
}

/// What `printf` prints. Like it, this repeats the format while values are left.
pub fn formatted(words: &[&str]) -> String {
    let Some((format, mut values)) = words.split_first() else { return String::new() };
    let format = decoded(&marks::unglobbed(format), Dialect::Format);
    let mut output = String::new();
    loop {
        let left = values.len();
        let mut rest = format.as_str();
        while let Some((text, directive)) = rest.split_once('%') {
            let end = directive
                .find(|c: char| c.is_ascii_alphabetic() || c == '%')
                .map_or(directive.len(), |at| at + 1);
            output += text;
            output += &match &directive[..end] {
                "%" => "%".to_owned(),
                "b" => decoded(values.split_off_first().unwrap_or(&""), Dialect::Text),
                "c" => values.split_off_first().unwrap_or(&"").chars().take(1).collect(),
                "q" => shell_words::quote(values.split_off_first().unwrap_or(&"")).into_owned(),
                "s" | "d" => {
                    values.split_off_first().map_or_else(String::new, |value| value.to_string())
                }
                _ => values
                    .split_off_first()
                    .map_or_else(String::new, |value| marks::derived(value).replace(UNKNOWN, NAME)),
            };
            rest = &directive[end..];
        }
        output += rest;
        if output.len() > 4 << 20 {
            return marks::derived(&words.concat()).to_string();
        }
        if values.is_empty() || values.len() == left {
            return output;
        }
    }
}

fn dir_name(path: &str) -> String {
    match path.trim_end_matches('/').rsplit_once('/') {
        _ if base_name(path).contains(marks::is_opaque) || base_name(path) == BELOW => {
            path.to_owned()
        }
        Some(("", _)) => "/".to_owned(),
        Some((folder, _)) => folder.to_owned(),
        None => ".".to_owned(),
    }
}

fn temporary(context: &mut dyn Context, args: &Args) -> String {
    let name = format!(
        "{}{NAME}",
        args.operands.first().map_or("tmp.", |template| template.trim_end_matches('X'))
    );
    let system = Some(context.variable("TMPDIR"))
        .filter(|folder| folder.starts_with('/'))
        .unwrap_or_else(|| "/tmp".into());
    let in_system_folder = args.operands.is_empty() || args.has("-t --tmpdir");
    let folder = args.value("-p --tmpdir").or(in_system_folder.then_some(&*system));
    let path = folder.map_or_else(|| name.clone(), |folder| format!("{folder}/{name}"));
    // Each call makes another file.
    let path = format!("{path}{}", context.prior().folders.len());
    let made = context.exact(&path).unwrap_or_default();
    context.remember(Change::Folder(if args.has("-d --directory") {
        made
    } else {
        Default::default()
    }));
    path + "\n"
}
