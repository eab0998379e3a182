//! Archivers and compressors: they read what they pack and write what they unpack.

use super::{Args, Call};
use crate::effects::Access;
use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::marks::{self, BELOW};

pub fn tar(context: &mut dyn Context, call: Call) -> Option<Word> {
    // The first word is a cluster of options even without a dash.
    let (first, rest) = call.words.split_first()?;
    let first = if first.starts_with('-') {
        first.to_string()
    } else {
        format!("-{}{}", first.replace('f', ""), if first.contains('f') { "f" } else { "" })
    };
    let words = [&[first.as_str()], rest].concat();
    let spec = "-f= -C= -T= -X= -I= --file= --directory= --exclude= --files-from= --exclude-from= --transform= \
                --strip-components= --create --extract --append --remove-files --to-stdout";
    let args = Args::gnu(&words, spec);
    let packs = args.has("-c -r -u --create --append");
    if packs {
        context.files(Access::Overwrite, args.value("-f --file").filter(|file| *file != "-"));
    }
    context.in_child(|context| {
        args.values("-C --directory").for_each(|folder| context.enter(folder));
        if packs {
            context.files(Access::Read, &args.operands);
            context
                .files(Access::Move, args.operands.iter().filter(|_| args.has("--remove-files")));
        } else if args.has("-x --extract") && !args.has("-O --to-stdout") {
            context.file(
                if args.has("-k --keep-old-files --skip-old-files") {
                    Access::Append
                } else {
                    Access::Overwrite
                },
                BELOW,
            );
        }
    });
    Some(marks::derived(call.stdin.unwrap_or_default()))
}

pub fn zip(context: &mut dyn Context, call: Call) -> Option<Word> {
    let before_exclusions = call.words.split(|word| matches!(*word, "-x" | "--exclude")).next()?;
    let args = Args::gnu(before_exclusions, "-d= -P= -o?");
    match (call.name, args.first()) {
        ("unzip", _) if !args.has("-l -p -t -v -Z") => context.file(
            if args.has("-o") { Access::Overwrite } else { Access::Append },
            &format!("{}/{BELOW}", args.value("-d").unwrap_or(".")),
        ),
        ("zip", archive) => {
            context.file(Access::Append, archive);
            context.files(Access::Read, args.after(1));
            context.files(Access::Move, args.after(1).iter().filter(|_| args.has("-m")));
        }
        (_, "a") => context.files(Access::Read, args.after(2)),
        _ => {}
    }
    None
}

/// Unless told otherwise, these replace each file with a packed or unpacked one.
pub fn compress(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, "-S= -T= --stdout --keep --list --test");
    context.files(Access::Read, &args.operands);
    if !args.has("-c -k -l -t --stdout --keep --list --test") {
        context.files(Access::Move, &args.operands);
    }
    Some(marks::derived(call.stdin.unwrap_or_default()))
}
