//! Programs that remove, move, copy and rewrite files.

use std::path::Path;

use super::{Args, Call, base_name};
use crate::base::files::{folder_of, name_of};
use crate::base::text::listed;
use crate::effects::analysis::Analysis;
use crate::effects::marks::{self, BELOW, STAR, UNKNOWN};
use crate::effects::{Access, Act, Effect, Extent, Place, secrets};
use crate::world::{Zone, paths};

pub fn remove(analysis: &mut Analysis, call: Call) -> Option<String> {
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
        analysis.file(access, &if is_plain { operand.to_owned() } else { marks::globbed(operand) });
    }
    Some(String::new())
}

/// `mv`, `cp`, `install` and `ln`.
pub fn transfer(analysis: &mut Analysis, call: Call) -> Option<String> {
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
                        && (sources.len() > 1 || last.ends_with('/') || analysis.is_folder(last)),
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
            link(analysis, source, &path, access, args.has("-s --symbolic"));
        } else {
            let contents = source
                .strip_suffix("/.")
                .map(|folder| [format!("{folder}/{STAR}"), format!("{folder}/.{STAR}")]);
            let sources = contents.as_ref().map_or_else(|| vec![*source], |both| super::strs(both));
            let taken = if call.name == "mv" { Access::Move } else { Access::Read };
            let into_folder = is_folder || contents.is_some();
            let found: Vec<Place> =
                sources.iter().flat_map(|source| analysis.places(source, taken)).collect();
            // A loop's variable stands for many files, and all the ordinary ones do the same to one destination.
            let mut has_carried_ordinary = false;
            for from in found {
                let is_ordinary = !into_folder && is_ordinary_file(analysis, &from);
                if is_ordinary && has_carried_ordinary {
                    analysis.emit(Effect::File(taken, from));
                } else {
                    carry(analysis, (taken, from), (access, destination), into_folder);
                }
                has_carried_ordinary |= is_ordinary;
            }
        }
    }
    Some(String::new())
}

/// Whether a copy or move of it tells later steps nothing, and concerns no secret.
fn is_ordinary_file(analysis: &Analysis, place: &Place) -> bool {
    place.path.symlink_metadata().is_ok_and(|found| found.is_file())
        && analysis.written(&place.path).is_none()
        && !analysis.is_secret(place)
        && !secrets::is_template(name_of(&place.spelled))
}

/// Copies or moves one file or folder.
fn carry(
    analysis: &mut Analysis,
    (taken, from): (Access, Place),
    (access, destination): (Access, &str),
    into_folder: bool,
) {
    let name = match name_of(&from.spelled) {
        name if from.extent == Extent::Exact && paths::exists(&from.path) => name.to_owned(),
        // A glob that matches nothing yet says nothing of which files are hit.
        "*" | ".*" => BELOW.to_owned(),
        name => marks::globbed(name),
    };
    let path = if into_folder { format!("{destination}/{name}") } else { destination.to_owned() };
    // A move replaces a link where a copy writes through it.
    let targets = analysis.places(&path, if taken == Access::Move { taken } else { access });
    let stays_secret = targets.iter().all(|to| {
        analysis.is_secret(to) && analysis.world.boundary.zone(&to.path) == Zone::Worktree
    });
    let is_backup = stays_secret && analysis.world.boundary.zone(&from.path) == Zone::Worktree;
    if taken == Access::Move {
        analysis.emit(Effect::File(Access::Move, from.clone()));
    }
    if !is_backup && (taken == Access::Read || analysis.is_secret(&from)) {
        analysis.emit(Effect::File(Access::Read, from.clone()));
    }
    for to in targets {
        let is_seed = access == Access::Overwrite
            && secrets::is_template(name_of(&from.spelled))
            && name_of(&to.spelled).starts_with(".env");
        if taken == Access::Move
            && from.extent == Extent::Exact
            && (from.path.is_symlink() || from.path.is_dir())
        {
            analysis.earlier.links.push((to.path.clone(), from.path.clone()));
        } else if let Some(content) = analysis.written(&from.path).map(str::to_owned) {
            analysis.spend(0, content.len());
            analysis.earlier.contents.push((to.path.clone(), content));
        }
        let is_new_backup = is_backup && analysis.is_secret(&from) && !paths::exists(&to.path);
        analysis
            .emit(Effect::File(if is_seed || is_new_backup { Access::Seed } else { access }, to));
    }
}

fn link(analysis: &mut Analysis, target: &str, path: &str, access: Access, is_symbolic: bool) {
    let target = match target {
        _ if target.starts_with(marks::is_opaque) => Some(Path::new("/").join(UNKNOWN)),
        _ if is_symbolic => Some(target.into()),
        _ => analysis.exact(target),
    };
    for place in analysis.places(path, Access::Delete) {
        analysis.earlier.links.extend(target.clone().map(|target| (place.path.clone(), target)));
        analysis.emit(Effect::File(access, place));
    }
}

pub fn permissions(analysis: &mut Analysis, call: Call) -> Option<String> {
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
    analysis.files(access, args.after(usize::from(has_mode)));
    None
}

pub fn tee(analysis: &mut Analysis, call: Call) -> Option<String> {
    let args = Args::gnu(call.words, "--append");
    let content = call.stdin.unwrap_or(UNKNOWN);
    for path in &args.operands {
        analysis.print(content);
        analysis.write(
            if args.has("-a --append") { Access::Append } else { Access::Overwrite },
            path,
            content,
        );
    }
    Some(content.to_owned())
}

/// Programs that change each of their operands where it lies.
pub fn rewrite(analysis: &mut Analysis, call: Call) -> Option<String> {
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
        analysis.files(access, args.operands.iter().filter(|operand| !operand.starts_with('+')));
    }
    None
}

pub fn make_folder(analysis: &mut Analysis, call: Call) -> Option<String> {
    for folder in Args::gnu(call.words, "-m= --mode=").operands {
        let made = analysis.exact(folder);
        analysis.earlier.folders.extend(made);
    }
    Some(String::new())
}

pub fn dd(analysis: &mut Analysis, call: Call) -> Option<String> {
    let home = analysis.variable("HOME");
    let operand = |key: &str| {
        let path = call.words.iter().find_map(|word| word.strip_prefix(key))?;
        Some(
            path.strip_prefix("~/")
                .map_or_else(|| path.to_owned(), |rest| format!("{home}/{rest}")),
        )
    };
    analysis.files(Access::Read, operand("if="));
    analysis.files(Access::Overwrite, operand("of="));
    Some(marks::derived(call.stdin.unwrap_or_default()))
}

pub fn patch(analysis: &mut Analysis, call: Call) -> Option<String> {
    let args = Args::gnu(
        call.words,
        "-p= -i= -d= -o= -r= --strip= --input= --directory= --output= --dry-run",
    );
    if args.has("--dry-run") {
        return None;
    }
    analysis.in_child(|analysis| {
        args.values("-d --directory").for_each(|folder| analysis.enter(folder));
        match args.value("-o --output").or(args.operands.first().copied()) {
            Some(file) => analysis.file(Access::Edit, file),
            None => {
                let diff = args.value("-i --input").map(|file| analysis.read(file));
                let strip =
                    args.value("-p --strip").and_then(|count| count.parse().ok()).unwrap_or(0);
                analysis.apply_diff(diff.as_deref().or(call.stdin).unwrap_or_default(), strip);
            }
        }
    });
    None
}

pub fn apply_patch(analysis: &mut Analysis, call: Call) -> Option<String> {
    analysis.apply_patch(call.words.first().copied().or(call.stdin)?);
    None
}

/// Programs that format or partition a device. On an image file they are harmless.
pub fn format(analysis: &mut Analysis, call: Call) -> Option<String> {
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
            analysis.act(Act::WriteDevice, format!("{} {device}", call.name));
        }
    }
    None
}
