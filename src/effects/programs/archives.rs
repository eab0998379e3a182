//! Archivers and compressors: they read what they pack and write what they unpack.

use super::{Args, Call};
use crate::effects::Access;
use crate::effects::analysis::Analysis;
use crate::effects::marks::{self, BELOW};

pub fn tar(analysis: &mut Analysis, call: Call) -> Option<String> {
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
        analysis.files(Access::Overwrite, args.value("-f --file").filter(|file| *file != "-"));
    }
    analysis.in_child(|analysis| {
        args.values("-C --directory").for_each(|folder| analysis.enter(folder));
        if packs {
            analysis.files(Access::Read, &args.operands);
            analysis
                .files(Access::Move, args.operands.iter().filter(|_| args.has("--remove-files")));
        } else if args.has("-x --extract") && !args.has("-O --to-stdout") {
            analysis.file(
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

pub fn zip(analysis: &mut Analysis, call: Call) -> Option<String> {
    let before_exclusions = call.words.split(|word| matches!(*word, "-x" | "--exclude")).next()?;
    let args = Args::gnu(before_exclusions, "-d= -P= -o?");
    match (call.name, args.first()) {
        ("unzip", _) if !args.has("-l -p -t -v -Z") => analysis.file(
            if args.has("-o") { Access::Overwrite } else { Access::Append },
            &format!("{}/{BELOW}", args.value("-d").unwrap_or(".")),
        ),
        ("zip", archive) => {
            analysis.file(Access::Append, archive);
            analysis.files(Access::Read, args.after(1));
            analysis.files(Access::Move, args.after(1).iter().filter(|_| args.has("-m")));
        }
        (_, "a") => analysis.files(Access::Read, args.after(2)),
        _ => {}
    }
    None
}

/// Unless told otherwise, these replace each file with a packed or unpacked one.
pub fn compress(analysis: &mut Analysis, call: Call) -> Option<String> {
    let args = Args::gnu(call.words, "-S= -T= --stdout --keep --list --test");
    analysis.files(Access::Read, &args.operands);
    if !args.has("-c -k -l -t --stdout --keep --list --test") {
        analysis.files(Access::Move, &args.operands);
    }
    Some(marks::derived(call.stdin.unwrap_or_default()))
}
