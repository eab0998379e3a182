//! Programs that remove, move, copy and rewrite files.

use std::path::Path;

use super::{Args, Call, base_name};
use crate::base::files::{folder_of, name_of};
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::marks::{self, BELOW, STAR, UNKNOWN};
use crate::effects::patch::apply_diff;
use crate::effects::prior_steps::Change;
use crate::effects::{Access, Act, Effect, Extent, Place, secrets};
use crate::world::{Zone, paths};

pub fn remove(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, "--recursive --force --dir --help --version --dry-run");
    if args.asks_for_help() || args.has("--dry-run") {
        return None;
    }
    let is_plain = listed("rm unlink rmdir srm", call.name);
    let access = if is_plain && !args.has("-r -R --recursive") {
        Access::Delete
    } else {
        Access::DeleteTree
    };
    for operand in args.operands {
        context.file(access, &if is_plain { operand.into() } else { marks::globbed(operand) });
    }
    Some(Word::default())
}

/// `mv`, `cp`, `install` and `ln`.
pub fn transfer(context: &mut dyn Context, call: Call) -> Option<Word> {
    const SHARED: &str = "-t= -S= --target-directory= --suffix= --no-target-directory --no-clobber --symbolic --force --help";
    let spec = if call.name == "install" {
        "-t= -m= -o= -g= --target-directory= --mode= --owner= --group="
    } else {
        SHARED
    };
    let args = Args::gnu(call.words, spec);
    if args.asks_for_help() || (call.name == "install" && args.has("-d --directory")) {
        return None;
    }
    let (sources, destination, is_folder) =
        match (args.value("-t --target-directory"), args.operands.as_slice()) {
            (Some(folder), sources) => (sources, folder, true),
            (None, [_]) if call.name == "ln" => (args.after(0), ".", true),
            (None, [sources @ .., last]) => {
                let replaces = args.has("-T --no-target-directory")
                    || (call.name == "ln" && args.has("-n -h"));
                (
                    sources,
                    *last,
                    !replaces
                        && (sources.len() > 1 || last.ends_with('/') || context.is_folder(last)),
                )
            }
            (None, []) => return None,
        };
    let keeps_existing =
        if call.name == "ln" { !args.has("-f --force") } else { args.has("-n --no-clobber") };
    let access = if keeps_existing { Access::Append } else { Access::Overwrite };
    for source in sources {
        if call.name == "ln" {
            let path = if is_folder {
                format!("{destination}/{}", base_name(source))
            } else {
                destination.to_owned()
            };
            link(context, source, &path, access, args.has("-s --symbolic"));
        } else {
            let contents = source
                .strip_suffix("/.")
                .map(|folder| [format!("{folder}/{STAR}"), format!("{folder}/.{STAR}")]);
            let sources = contents.as_ref().map_or_else(|| vec![*source], |both| marks::strs(both));
            let taken = if call.name == "mv" { Access::Move } else { Access::Read };
            let into_folder = is_folder || contents.is_some();
            let found: Vec<Place> =
                sources.iter().flat_map(|source| context.places(source, taken)).collect();
            // A loop's variable stands for many files, and all the ordinary ones do the same to one destination.
            let mut has_carried_ordinary = false;
            for from in found {
                let is_ordinary = !into_folder && is_ordinary_file(context, &from);
                if is_ordinary && has_carried_ordinary {
                    context.emit(Effect::File(taken, from));
                } else {
                    carry(context, (taken, from), (access, destination), into_folder);
                }
                has_carried_ordinary |= is_ordinary;
            }
        }
    }
    Some(Word::default())
}

/// Whether a copy or move of it tells later steps nothing, and concerns no secret.
fn is_ordinary_file(context: &dyn Context, place: &Place) -> bool {
    place.path.symlink_metadata().is_ok_and(|found| found.is_file())
        && context.written(&place.path).is_none()
        && !context.is_secret(place)
        && !secrets::is_template(name_of(&place.spelled))
}

/// Copies or moves one file or folder.
fn carry(
    context: &mut dyn Context,
    (taken, from): (Access, Place),
    (access, destination): (Access, &str),
    into_folder: bool,
) {
    let name = match name_of(&from.spelled) {
        name if from.extent == Extent::Exact && paths::exists(&from.path) => Word::from(name),
        // A glob that matches nothing yet says nothing of which files are hit.
        "*" | ".*" => BELOW.into(),
        name => marks::globbed(name),
    };
    let path = if into_folder { format!("{destination}/{name}") } else { destination.to_owned() };
    // A move replaces a link where a copy writes through it.
    let targets = context.places(&path, if taken == Access::Move { taken } else { access });
    let stays_secret = targets.iter().all(|to| {
        context.is_secret(to) && context.world().boundary.zone(&to.path) == Zone::Worktree
    });
    let is_backup = stays_secret && context.world().boundary.zone(&from.path) == Zone::Worktree;
    if taken == Access::Move {
        context.emit(Effect::File(Access::Move, from.clone()));
    }
    if !is_backup && (taken == Access::Read || context.is_secret(&from)) {
        context.emit(Effect::File(Access::Read, from.clone()));
    }
    for to in targets {
        let is_seed = access == Access::Overwrite
            && secrets::is_template(name_of(&from.spelled))
            && name_of(&to.spelled).starts_with(".env");
        if taken == Access::Move
            && from.extent == Extent::Exact
            && (from.path.is_symlink() || from.path.is_dir())
        {
            context.remember(Change::Link { path: to.path.clone(), target: from.path.clone() });
        } else if let Some(content) = context.written(&from.path).map(str::to_owned) {
            context.spend(0, content.len());
            context.remember(Change::Content { path: to.path.clone(), content: content.into() });
        }
        let is_new_backup = is_backup && context.is_secret(&from) && !paths::exists(&to.path);
        context
            .emit(Effect::File(if is_seed || is_new_backup { Access::Seed } else { access }, to));
    }
}

fn link(context: &mut dyn Context, target: &str, path: &str, access: Access, is_symbolic: bool) {
    let target = match target {
        _ if target.starts_with(marks::is_opaque) => Some(Path::new("/").join(UNKNOWN)),
        _ if is_symbolic => Some(target.into()),
        _ => context.exact(target),
    };
    for place in context.places(path, Access::Delete) {
        if let Some(target) = target.clone() {
            context.remember(Change::Link { path: place.path.clone(), target });
        }
        context.emit(Effect::File(access, place));
    }
}

pub fn permissions(context: &mut dyn Context, call: Call) -> Option<Word> {
    // A mode such as `-x` looks like an option.
    let is_mode = |word: &&str| {
        call.name != "setfacl"
            && word
                .strip_prefix('-')
                .is_some_and(|rest| rest.starts_with(|c| "rwxXstia".contains(c)))
    };
    let words: Vec<&str> =
        call.words.iter().map(|word| if is_mode(word) { "mode" } else { word }).collect();
    let args = Args::gnu(&words, "--recursive --reference= --help -m= -x=");
    let access =
        if args.has("-R --recursive") { Access::PermissionsTree } else { Access::Permissions };
    let has_mode = call.name != "setfacl" && !args.has("--reference");
    context.files(access, args.after(usize::from(has_mode)));
    None
}

pub fn tee(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, "--append");
    let content = call.stdin.unwrap_or(UNKNOWN);
    for path in &args.operands {
        context.print(content);
        context.write(
            if args.has("-a --append") { Access::Append } else { Access::Overwrite },
            path,
            content,
        );
    }
    Some(content.into())
}

/// Programs that change each of their operands where it lies.
pub fn rewrite(context: &mut dyn Context, call: Call) -> Option<Word> {
    let (access, spec) = match call.name {
        "touch" => (Access::Append, "-d= -r= -t= --date= --reference="),
        "shred" => (Access::Overwrite, "-n= -s= --iterations= --size="),
        "truncate" => (Access::Overwrite, "-s= -r= --size= --reference="),
        _ => (Access::Overwrite, "-c= -u= --cmd="),
    };
    let args = Args::gnu(call.words, spec);
    if !args.asks_for_help() {
        let access =
            if call.name == "shred" && args.has("-u --remove") { Access::Delete } else { access };
        context.files(access, args.operands.iter().filter(|operand| !operand.starts_with('+')));
    }
    None
}

pub fn make_folder(context: &mut dyn Context, call: Call) -> Option<Word> {
    for folder in Args::gnu(call.words, "-m= --mode=").operands {
        let made = context.exact(folder);
        if let Some(made) = made {
            context.remember(Change::Folder(made));
        }
    }
    Some(Word::default())
}

pub fn dd(context: &mut dyn Context, call: Call) -> Option<Word> {
    let home = context.variable("HOME");
    let operand = |key: &str| {
        let path = call.words.iter().find_map(|word| word.strip_prefix(key))?;
        Some(
            path.strip_prefix("~/")
                .map_or_else(|| path.to_owned(), |rest| format!("{home}/{rest}")),
        )
    };
    context.files(Access::Read, operand("if="));
    context.files(Access::Overwrite, operand("of="));
    Some(marks::derived(call.stdin.unwrap_or_default()))
}

pub fn patch(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(
        call.words,
        "-p= -i= -d= -o= -r= --strip= --input= --directory= --output= --dry-run",
    );
    if args.has("--dry-run") {
        return None;
    }
    context.in_child(|context| {
        args.values("-d --directory").for_each(|folder| context.enter(folder));
        match args.value("-o --output").or(args.operands.first().copied()) {
            Some(file) => context.file(Access::Edit, file),
            None => {
                let diff = args.value("-i --input").map(|file| context.read(file));
                let strip =
                    args.value("-p --strip").and_then(|count| count.parse().ok()).unwrap_or(0);
                apply_diff(context, diff.as_deref().or(call.stdin).unwrap_or_default(), strip);
            }
        }
    });
    None
}

pub fn apply_patch(context: &mut dyn Context, call: Call) -> Option<Word> {
    crate::effects::patch::apply_patch(context, call.words.first().copied().or(call.stdin)?);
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
    for device in args.operands.iter().filter(|_| !only_looks) {
        let is_device =
            |path: &Path| folder_of(path).starts_with("/dev") && !path.starts_with("/dev/shm");
        if device.starts_with(marks::is_opaque) || is_device(&paths::normalized(Path::new(device)))
        {
            context.act(Act::WriteDevice, format!("{} {device}", call.name));
        }
    }
    None
}
