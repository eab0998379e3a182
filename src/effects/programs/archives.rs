//! Archivers and compressors: they read what they pack and write what they unpack.

use super::{Args, Call};
use crate::effects::Access;
use crate::effects::context::Context;
use crate::effects::marks::{self, BELOW, Word};

const TAR_OPTIONS: &str = "-f= -C= -T= -X= -I= --file= --directory= --exclude= --files-from= \
    --exclude-from= --transform= --strip-components= --create --extract --append --remove-files \
    --to-stdout";

/// GNU and BSD `tar`.
pub fn tar(context: &mut dyn Context, call: Call) -> Option<Word> {
    let (first, rest) = call.words.split_first()?;
    let first = as_cluster(first);
    let args = Args::gnu(&[&[first.as_str()], rest].concat(), TAR_OPTIONS);
    let packs = args.has("-c -r -u --create --append");
    if packs {
        context.files(Access::Overwrite, args.value("-f --file").filter(|file| *file != "-"));
    }
    context.in_child(|context| {
        for folder in args.values("-C --directory") {
            context.enter(folder);
        }
        if packs {
            pack(context, &args.operands, args.has("--remove-files"));
        } else if args.has("-x --extract") && !args.has("-O --to-stdout") {
            let keeps_existing = args.has("-k --keep-old-files --skip-old-files");
            context.file(if keeps_existing { Access::Append } else { Access::Overwrite }, BELOW);
        }
    });
    Some(marks::derived(call.stdin.unwrap_or_default()))
}

/// The first word of `tar` is a cluster of options even without a dash. There, `f` takes the next
/// word wherever it stands.
fn as_cluster(word: &str) -> String {
    if word.starts_with('-') {
        word.to_owned()
    } else if word.contains('f') {
        format!("-{}f", word.replace('f', ""))
    } else {
        format!("-{word}")
    }
}

/// `zip`, `unzip` and 7-Zip.
pub fn zip(context: &mut dyn Context, call: Call) -> Option<Word> {
    let before_exclusions = call.words.split(|word| matches!(*word, "-x" | "--exclude")).next()?;
    let args = Args::gnu(before_exclusions, "-d= -P= -o?");
    match (call.name, args.first()) {
        ("unzip", _) if !args.has("-l -p -t -v -Z") => {
            let access = if args.has("-o") { Access::Overwrite } else { Access::Append };
            let folder = args.value("-d").unwrap_or(".");
            context.file(access, &format!("{folder}/{BELOW}"));
        }
        ("zip", archive) => {
            context.file(Access::Append, archive);
            pack(context, args.after(1), args.has("-m"));
        }
        (_, "a") => context.files(Access::Read, args.after(2)),
        _ => {}
    }
    None
}

/// Unless told otherwise, `gzip` and its kin replace each file with a packed or unpacked one.
pub fn compress(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, "-S= -T= --stdout --keep --list --test");
    let keeps_files = args.has("-c -k -l -t --stdout --keep --list --test");
    pack(context, &args.operands, !keeps_files);
    Some(marks::derived(call.stdin.unwrap_or_default()))
}

fn pack(context: &mut dyn Context, files: &[&str], removes_them: bool) {
    context.files(Access::Read, files);
    if removes_them {
        context.files(Access::Move, files);
    }
}
