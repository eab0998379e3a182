//! Commands that an unknown program may run.
//!
//! No table lists every launcher, and a command's name may be worked out only as it runs. So the
//! words that follow are also read as a command of their own, and what that would do is a guess.

use super::call::{Call, program_name};
use super::tables;
use crate::base::text::listed;
use crate::effects::context::{Context, Frame, Invocation};
use crate::effects::marks;

/// Subcommands after which any program's operands are names.
const NAMING_VERBS: &str = "install uninstall reinstall add remove upgrade update search info show \
    list get help which explain";

/// Words after which a launcher takes its command, which may be a whole line in one word.
const BEFORE_COMMAND: &str = "-c -e -x -- --command --cmd --exec --run exec run";

/// The programs that a name held in a variable most often stands for, such as `$GIT` or `$PM`.
const USUAL_PROGRAMS: [&str; 5] = ["git", "npm", "docker", "kubectl", "terraform"];

/// Reads the words after a program that nothing is known about. `is_known` says of a name whether
/// a handler or a table describes it.
pub fn guess(context: &mut dyn Context, call: Call, is_known: fn(&str) -> bool) {
    if tables::program(call.name).is_some_and(|rows| rows.only_names_commands) {
        return;
    }
    context.within(Frame::Guess(marks::shown(call.name).into_owned()), |context| {
        run_commands(context, call, is_known);
        if call.name.contains(marks::is_opaque) {
            run_as_usual_programs(context, call);
        }
    });
}

/// Runs the words from the first that names a known program. That one may be an option's value,
/// so a program after a word such as `--` is run as well.
fn run_commands(context: &mut dyn Context, call: Call, is_known: fn(&str) -> bool) {
    let mut is_first = true;
    let mut previous = "";
    for (position, word) in call.words.iter().enumerate() {
        if is_first && listed(NAMING_VERBS, word) {
            return;
        }
        let is_announced = listed(BEFORE_COMMAND, previous);
        previous = word;
        if let Some((program, _)) = word.split_once(' ') {
            if is_announced && is_command_name(program, is_known) {
                context.shell(word, Invocation { stdin: call.stdin, ..Invocation::default() });
            }
        } else if (is_first || is_announced) && is_command_name(word, is_known) {
            context.run(&call.words[position..], call.stdin);
            is_first = false;
        }
    }
}

/// A path such as `src/git` is a file to work on, unless it leads into a folder of programs.
fn is_command_name(word: &str, is_known: fn(&str) -> bool) -> bool {
    let is_program_path = match word.rsplit_once('/') {
        Some((folder, _)) => folder.ends_with("bin"),
        None => true,
    };
    word == "cd" || (is_program_path && is_known(&program_name(word)))
}

fn run_as_usual_programs(context: &mut dyn Context, call: Call) {
    let mut programs = Vec::new();
    if call.words.iter().any(|word| is_option_of_rm(word)) {
        programs.push("rm");
    }
    // In a script, such a variable far more often holds the project's own program.
    if !context.is_in_script() {
        programs.extend(USUAL_PROGRAMS);
        if call.words.first() == Some(&"run") {
            // Countless programs have this verb, and few of them start a pod with it.
            programs.retain(|program| *program != "kubectl");
        }
        if call.words.iter().any(|word| word.contains("://")) {
            programs.push("curl");
        }
    }
    for program in programs {
        context.run(&[&[program], call.words].concat(), call.stdin);
    }
}

fn is_option_of_rm(word: &str) -> bool {
    let Some(letters) = word.strip_prefix('-') else { return false };
    let is_cluster =
        letters.contains(['r', 'R', 'f']) && letters.chars().all(|c| "rRfvd".contains(c));
    is_cluster || letters == "-recursive"
}
