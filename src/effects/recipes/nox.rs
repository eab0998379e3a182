//! The command line of nox. `effects::code` reads its sessions.

use super::file::RecipeFile;
use crate::effects::code::{self, Choice, Start};
use crate::effects::context::{Context, Script};
use crate::effects::marks::{self, Word};
use crate::effects::programs::{Args, Call};

const OPTIONS: &str = "-f= -k= --noxfile= --keywords= --envdir= --report=";
const RUNS_NOTHING: &str = "-l -h --list --list-sessions --help --version --install-only";

/// `nox`, with the sessions that it names, or else the file's defaults.
pub fn nox(context: &mut dyn Context, call: Call) -> Option<Word> {
    let dashes = call.words.iter().position(|word| *word == "--").unwrap_or(call.words.len());
    let (own, passed) = call.words.split_at(dashes);
    let args = Args::exact(own, OPTIONS);
    if args.has(RUNS_NOTHING) {
        return None;
    }
    let file = RecipeFile::named(context, args.value("-f --noxfile").unwrap_or("noxfile.py"))?;
    if file.is_unknown() {
        file.unreadable(context, "is written by another program first");
        return None;
    }
    file.note_use(context);
    let from_environment = context.exported("NOXSESSION").unwrap_or_default().to_owned();
    let keywords = args.value("-k --keywords").unwrap_or_default().split([' ', '(', ')']);
    let mut choice = Choice {
        names: lists_after(own, &["-s", "-e", "--session", "--sessions"]),
        tags: lists_after(own, &["-t", "--tags"]),
        keywords: keywords.filter(|word| !matches!(*word, "" | "and" | "or")).collect(),
    };
    if choice.names.is_empty() {
        choice.names.extend(from_environment.split_terminator(','));
    }
    if !choice.names.iter().all(|name| marks::is_known(name)) {
        if !context.is_in_script() {
            context.unreadable("the session of nox is only known as it runs");
        }
        return None;
    }
    let script = Script { path: file.path.clone(), code: file.text.clone() };
    let passed = passed.get(1..).unwrap_or_default();
    Some(context.in_child(|context| {
        context.enter(&file.beside(""));
        code::run_python(context, &script, Start::Sessions(&choice), passed)
    }))
}

/// The values of options that take all the words up to the next option.
fn lists_after<'a>(words: &[&'a str], options: &[&str]) -> Vec<&'a str> {
    let mut values = Vec::new();
    let mut is_in_list = false;
    for &word in words {
        if let Some((option, value)) = word.split_once('=')
            && options.contains(&option)
        {
            values.push(value);
        } else if word.starts_with('-') {
            // As in `-Rs`, the letter may follow those that reuse an environment.
            is_in_list =
                options.contains(&word) || options.contains(&&*word.replace(['r', 'R'], ""));
        } else if is_in_list {
            values.push(word);
        }
    }
    values
}
