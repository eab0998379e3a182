//! Programs that remove and rewrite files.

use std::path::Path;

use super::{Args, Call};
use crate::base::files::folder_of;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::{self, UNKNOWN, Word};
use crate::effects::patch::{self, apply_diff};
use crate::effects::prior_steps::Change;
use crate::effects::{Access, Act, Effect};
use crate::world::paths;

/// `rm` and its kin, and tools such as `rimraf` that expand globs and always recurse.
pub fn remove(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, "--recursive --force --dir --help --version --dry-run");
    if args.asks_for_help() || args.has("--dry-run") {
        return None;
    }
    if !listed("rm unlink rmdir srm", call.name) {
        context.files(Access::DeleteTree, args.operands.into_iter().map(marks::globbed));
    } else if args.has("-r -R --recursive") {
        context.files(Access::DeleteTree, args.operands);
    } else {
        context.files(Access::Delete, args.operands);
    }
    Some(Word::default())
}

/// `chmod`, `chown` and their kin.
pub fn permissions(context: &mut dyn Context, call: Call) -> Option<Word> {
    let takes_mode = call.name != "setfacl";
    let mut words = call.words.to_vec();
    for word in &mut words {
        if takes_mode && is_mode_with_dash(word) {
            *word = "mode";
        }
    }
    let args = Args::gnu(&words, "--recursive --reference= --help -m= -x=");
    let access =
        if args.has("-R --recursive") { Access::PermissionsTree } else { Access::Permissions };
    let has_mode = takes_mode && !args.has("--reference");
    context.files(access, args.after(usize::from(has_mode)));
    None
}

/// A mode such as `-x` looks like an option.
fn is_mode_with_dash(word: &str) -> bool {
    word.strip_prefix('-').is_some_and(|rest| rest.starts_with(|c| "rwxXstia".contains(c)))
}

/// `tee` and `sponge` write their input to each operand.
pub fn tee(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, "--append");
    let access = if args.has("-a --append") { Access::Append } else { Access::Overwrite };
    let content = call.stdin.unwrap_or(UNKNOWN);
    for path in &args.operands {
        context.print(content);
        context.write(access, path, content);
    }
    Some(content.into())
}

/// Programs that change each of their operands where it lies.
pub fn rewrite(context: &mut dyn Context, call: Call) -> Option<Word> {
    let options = match call.name {
        "touch" => "-d= -r= -t= --date= --reference=",
        "shred" => "-n= -s= --iterations= --size=",
        "truncate" => "-s= -r= --size= --reference=",
        _ => "-c= -u= --cmd=",
    };
    let args = Args::gnu(call.words, options);
    if args.asks_for_help() {
        return None;
    }
    let access = match call.name {
        "touch" => Access::Append,
        "shred" if args.has("-u --remove") => Access::Delete,
        // No checkpoint holds what these wipe on another machine.
        "shred" | "truncate" if context.machine().is_some() => Access::Delete,
        _ => Access::Overwrite,
    };
    // For an editor, `+12` is a line or a command.
    context.files(access, args.operands.iter().filter(|operand| !operand.starts_with('+')));
    None
}

/// `mkdir` harms nothing, but later steps must know its folders.
pub fn make_folder(context: &mut dyn Context, call: Call) -> Option<Word> {
    for folder in Args::gnu(call.words, "-m= --mode=").operands {
        if let Some(made) = context.exact(folder) {
            context.emit(Effect::MakeFolder(made.clone()));
            context.remember(Change::Folder(made));
        }
    }
    Some(Word::default())
}

/// `dd` names its files as `if=` and `of=`.
pub fn dd(context: &mut dyn Context, call: Call) -> Option<Word> {
    for (key, access) in [("if=", Access::Read), ("of=", Access::Overwrite)] {
        let Some(path) = call.words.iter().find_map(|word| word.strip_prefix(key)) else {
            continue;
        };
        // bash expands a tilde after the sign, as in an assignment.
        let path = match path.strip_prefix("~/") {
            Some(rest) => context.variable("HOME") + "/" + rest,
            None => path.into(),
        };
        context.file(access, &path);
    }
    Some(marks::derived(call.stdin.unwrap_or_default()))
}

/// `patch` edits the file that it is given, or else those that its diff names.
pub fn patch(context: &mut dyn Context, call: Call) -> Option<Word> {
    const OPTIONS: &str = "-p= -i= -d= -o= -r= --strip= --input= --directory= --output= --dry-run";
    let args = Args::gnu(call.words, OPTIONS);
    if args.has("--dry-run") {
        return None;
    }
    context.in_child(|context| {
        for folder in args.values("-d --directory") {
            context.enter(folder);
        }
        if let Some(file) = args.value("-o --output").or(args.operands.first().copied()) {
            return context.file(Access::Edit, file);
        }
        let diff = args.value("-i --input").map(|file| context.read(file));
        let strip = args.value("-p --strip").and_then(|count| count.parse().ok()).unwrap_or(0);
        apply_diff(context, diff.as_deref().or(call.stdin).unwrap_or_default(), strip);
    });
    None
}

/// The `apply_patch` command takes its patch as a word or as input.
pub fn apply_patch(context: &mut dyn Context, call: Call) -> Option<Word> {
    patch::apply_patch(context, call.words.first().copied().or(call.stdin)?);
    None
}

/// Programs that format or partition a device. On an image file they are harmless.
pub fn format(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, "--list --all");
    let only_looks = match call.name {
        "wipefs" => !args.has("-a --all -o") || args.has("-n --no-act"),
        "fdisk" | "sfdisk" | "sgdisk" | "parted" => {
            args.has("-l --list -p -d --dump") || args.operands.contains(&"print")
        }
        _ => args.asks_for_help(),
    };
    if only_looks {
        return None;
    }
    for device in args.operands.iter().filter(|operand| may_be_device(operand)) {
        context.act(Act::WriteDevice, format!("{} {device}", call.name));
    }
    None
}

fn may_be_device(operand: &str) -> bool {
    let path = paths::normalized(Path::new(operand));
    operand.starts_with(marks::is_opaque)
        || (folder_of(&path).starts_with("/dev") && !path.starts_with("/dev/shm"))
}
