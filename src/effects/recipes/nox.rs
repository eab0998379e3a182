//! The command line of nox. `effects::code` reads its sessions.

use super::file::RecipeFile;
use crate::effects::code::{self, Choice, Start};
use crate::effects::context::{Context, Script};
use crate::effects::marks::{self, Word};
use crate::effects::programs::{Args, Call};

const OPTIONS: &str = "-f= --noxfile= -s= -e= --session= --sessions= -t= --tags= -k= --keywords= \
    -p= --python= --pythons= -P= --force-python= --force-pythons= --extra-python= --extra-pythons= \
    -db= --default-venv-backend= -fb= --force-venv-backend= --reuse-venv= --download-python= \
    -j= --parallel= --envdir= --report= -ts";
const RUNS_NOTHING: &str = "-l -h --list --list-sessions --usage --help --version --install-only";

/// `nox`, with the sessions that it names, or else the file's defaults.
pub fn nox(context: &mut dyn Context, call: Call) -> Option<Word> {
    let dashes = call.words.iter().position(|word| *word == "--").unwrap_or(call.words.len());
    let (own, passed) = call.words.split_at(dashes);
    let args = Args::gnu(own, OPTIONS);
    if args.has(RUNS_NOTHING) {
        return None;
    }
    let file = RecipeFile::named(context, args.value("-f --noxfile").unwrap_or("noxfile.py"))?;
    if !file.check_content(context) {
        return None;
    }
    file.note_use(context);
    let from_environment = context.exported("NOXSESSION").unwrap_or_default().to_owned();
    let keywords = args.value("-k --keywords").unwrap_or_default().split([' ', '(', ')']);
    let mut choice = Choice {
        names: args.list_of("-s -e --session --sessions"),
        tags: args.list_of("-t --tags"),
        keywords: keywords.filter(|word| !matches!(*word, "" | "and" | "or")).collect(),
    };
    if choice.names.is_empty() {
        choice.names.extend(from_environment.split_terminator(','));
    }
    if let Some(name) = choice.names.iter().find(|name| !marks::is_known(name)) {
        context.check_recipe_name(name);
        return None;
    }
    let script = Script { path: file.path.clone(), code: file.text.clone() };
    let passed = passed.get(1..).unwrap_or_default();
    Some(context.in_child(|context| {
        context.enter(&file.beside(""));
        code::run_python(context, &script, Start::Sessions(&choice), passed)
    }))
}
