//! The scripts of `composer.json`.

use super::manifest::{Manifest, Scripts, with_arguments, words_of};
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::{self, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::recipes::runner::Setup;
use crate::effects::recipes::values::{entries_of, items_of, text_of};

const OPTIONS: &str = "-d= --working-dir= --timeout=";
const INSTALL: &str = "pre-install-cmd pre-autoload-dump post-autoload-dump post-install-cmd";
const UPDATE: &str = "pre-update-cmd pre-autoload-dump post-autoload-dump post-update-cmd";
const DUMP: &str = "pre-autoload-dump post-autoload-dump";
/// Commands of Composer itself, which win over a script of the same name.
const OWN_COMMANDS: &str = "about archive audit browse bump clear-cache config create-project \
    depends diagnose fund global help init licenses list outdated search show status validate";

/// `composer`, with the script that it names or the scripts of its command's events.
pub fn composer(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::exact(call.words, OPTIONS);
    let (names, arguments) = match args.first() {
        _ if args.has("-h -l --help --list --no-scripts --dry-run") => return None,
        "exec" if args.operands.len() > 1 => return Some(context.run(args.after(1), call.stdin)),
        "run" | "run-script" => (*args.operands.get(1)?, args.after(2)),
        "install" | "i" | "reinstall" => (INSTALL, &[][..]),
        "update" | "u" | "upgrade" | "require" | "r" | "remove" | "rm" => (UPDATE, &[][..]),
        "dump-autoload" | "dumpautoload" => (DUMP, &[][..]),
        own if own.is_empty() || listed(OWN_COMMANDS, own) => return None,
        script => (script, args.after(1)),
    };
    let folder = args.value("-d --working-dir").unwrap_or(".");
    let manifest = Manifest::find(context, folder, "composer.json", "composer")?;
    Some(manifest.run(context, &|scripts| {
        for name in names.split(' ') {
            run(scripts, name, arguments, &mut scripts.setup());
        }
    }))
}

fn run(scripts: &mut Scripts, name: &str, arguments: &[&str], setup: &mut Setup) {
    let settings = &scripts.manifest.settings;
    let mut aliased = entries_of(&settings["scripts-aliases"]);
    let aliased = aliased.find(|(_, aliases)| items_of(aliases).iter().any(|alias| alias == name));
    let name = aliased.map_or(name, |(script, _)| script);
    scripts.once(name, arguments, &mut |scripts| {
        for step in items_of(&settings["scripts"][name]) {
            run_step(scripts, name, &text_of(step), arguments, setup);
        }
    });
}

fn run_step(scripts: &mut Scripts, name: &str, step: &str, arguments: &[&str], setup: &mut Setup) {
    let code = if step.contains("@no_additional_args") {
        step.replace("@no_additional_args", "")
    } else if step.contains("@additional_args") {
        step.replacen("@additional_args", &shell_words::join(arguments), 1)
    } else {
        with_arguments(step, arguments)
    };
    let first = step.split(' ').next().unwrap_or_default();
    match first.strip_prefix('@') {
        Some("php" | "composer") => scripts.command(name, &code[1..], setup),
        Some("putenv") => {
            let assignment = step[first.len()..].trim().split_once('=');
            setup.exports.extend(assignment.map(|(name, value)| (name.into(), value.into())));
        }
        Some(other) => {
            let words = words_of(&code);
            run(scripts, other, marks::strs(&words).get(1..).unwrap_or_default(), setup);
        }
        // A method or a class of PHP.
        None if first == step && step.contains(['\\', ':']) => {}
        None => scripts.command(name, &code, setup),
    }
}
