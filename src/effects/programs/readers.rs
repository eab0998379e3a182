//! Programs that show what is in their files or their input.

use super::tables::{self, Output, Reader};
use super::verbs::holds_any;
use super::{Args, Call, request};
use crate::base::text::listed;
use crate::effects::code::awk;
use crate::effects::context::Context;
use crate::effects::marks::Word;
use crate::effects::marks::{self, BELOW, DECODED, DOWNLOADED, ENVIRONMENT, UNKNOWN};
use crate::effects::{Access, Effect, secrets};

/// Reads `files`, or else the input. Only what this command wrote itself is looked at.
fn input(context: &mut dyn Context, files: &[&str], stdin: Option<&str>) -> Word {
    let mut text = if files.is_empty() || files.contains(&"-") {
        Word::from(stdin.unwrap_or(UNKNOWN))
    } else {
        Word::default()
    };
    for file in files.iter().filter(|file| **file != "-") {
        for place in context.places(file, Access::Read) {
            text += &context.written(&place.path).map_or_else(Word::unknown, marks::derived);
            context.emit(Effect::File(Access::Read, place));
        }
    }
    text
}

pub fn cat(context: &mut dyn Context, call: Call) -> Option<Word> {
    let files = Args::gnu(call.words, "").operands;
    let read = |file: &&str| {
        if *file == "-" { Word::from(call.stdin.unwrap_or(UNKNOWN)) } else { context.read(file) }
    };
    Some(if files.is_empty() { &["-"][..] } else { &files }.iter().map(read).collect())
}

/// A program with a reader's row in the tables.
pub fn filter(context: &mut dyn Context, call: Call) -> Option<Word> {
    let reader = tables::program(call.name)?.reader?;
    let args = Args::gnu(&without_backup_suffix(call.words), reader.options);
    let files = args.after(operands_before_files(reader, call.name, &args));
    context.files(Access::Overwrite, args.values(reader.writes));
    if holds_any(reader.in_place, &args) || (call.name == "sd" && !args.has("-p --preview")) {
        context.files(Access::Overwrite, files);
        return Some(marks::derived(call.stdin.unwrap_or_default()));
    }
    if shows_only_names(call.name, &args) || reader.output == Output::Nothing {
        return Some(Word::unknown());
    }
    if call.name == "jq" && args.has("-n --null-input") && listed("env $ENV", args.first()) {
        return Some(ENVIRONMENT.into());
    }
    if call.name.ends_with("awk") {
        awk(context, args.first());
    }
    let input = input(context, files, call.stdin);
    Some(match reader.output {
        Output::Lines => input,
        Output::Encoded if args.has("-d -D -r --decode") && !input.contains(DOWNLOADED) => {
            DECODED.into()
        }
        _ => marks::derived(&input),
    })
}

/// BSD sed takes the suffix for backups as a word of its own.
fn without_backup_suffix<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    let mut previous = "";
    for &word in words {
        if !(previous == "-i" && matches!(word, "" | ".bak")) {
            kept.push(word);
        }
        previous = word;
    }
    kept
}

fn operands_before_files(reader: &Reader, name: &str, args: &Args) -> usize {
    if name == "yq" && listed("e eval", args.first()) {
        2
    } else if args.has("-e -f --expression --file --from-file") {
        // An option gives the script.
        0
    } else {
        reader.leading
    }
}

/// `cut -d= -f1` and its kin list which variables are set, and none of their values.
fn shows_only_names(name: &str, args: &Args) -> bool {
    match name {
        "cut" => {
            args.value("-d --delimiter") == Some("=") && args.value("-f --fields") == Some("1")
        }
        "awk" | "gawk" => {
            args.value("-F") == Some("=") && args.first().replace(' ', "") == "{print$1}"
        }
        "sed" => {
            let script = args.value("-e").unwrap_or(args.first());
            script.strip_prefix("s/=.*").is_some_and(|rest| !rest.contains(['&', '\\', ';']))
                && !args.has("-n")
        }
        _ => false,
    }
}

pub fn grep(context: &mut dyn Context, call: Call) -> Option<Word> {
    const GREP: &str = "-e= -f= -m= -A= -B= -C= -d= -D= --regexp= --file= --max-count= --include= --exclude= \
        --exclude-dir= --exclude-from= --context= --after-context= --before-context= --count --quiet --files-with-matches";
    const RIPGREP: &str = "-e= -f= -m= -A= -B= -C= -g= -t= -T= -r= -j= -M= -E= -d= --regexp= --file= --glob= --iglob= \
        --type= --type-not= --type-add= --max-count= --max-depth= --context= --replace= --sort= --color= --ignore-file= \
        --files --files-with-matches --count";
    let args = Args::gnu(call.words, if call.name.ends_with("grep") { GREP } else { RIPGREP });
    let has_pattern_operand = !args.has("-e -f --regexp --file --files");
    let files = args.after(usize::from(has_pattern_operand));
    let roots = if files.is_empty() { &["."] } else { files };
    if args.has("-l --files-with-matches --files-without-match --files")
        || (call.name != "rg" && args.has("-L"))
    {
        let below = |root: &&str| {
            if context.is_folder(root) { format!("{root}/{BELOW}\n") } else { format!("{root}\n") }
        };
        return Some(roots.iter().map(below).collect());
    }
    let patterns: Vec<&str> =
        args.values("-e --regexp").chain(has_pattern_operand.then(|| args.first())).collect();
    let shows_names = args.has("-o --only-matching")
        && patterns.iter().all(|pattern| {
            pattern.starts_with("^[") && !pattern.contains('.') && pattern.matches('[').count() == 1
        });
    if args.has("-q -c --quiet --silent --count") || shows_names {
        return Some(Word::unknown());
    }
    for glob in args.values("--include -g --glob --iglob").filter(|glob| !glob.starts_with('!')) {
        context.files(Access::Read, roots.iter().map(|root| format!("{root}/{BELOW}/{glob}")));
    }
    if files.is_empty()
        && (args.has("-r -R --recursive") || (!call.name.ends_with("grep") && call.stdin.is_none()))
    {
        context.file(Access::Read, ".");
    }
    let input = input(context, files, call.stdin);
    if input.contains(ENVIRONMENT)
        && !args.has("-v --invert-match")
        && !patterns.iter().any(|pattern| finds_secret(context, pattern))
    {
        return Some(Word::unknown());
    }
    Some(if args.has("-o --only-matching -n") { marks::derived(&input) } else { input })
}

/// Whether searching the environment for `pattern` would show a secret.
fn finds_secret(context: &dyn Context, pattern: &str) -> bool {
    let upper = pattern.to_ascii_uppercase();
    let words: Vec<&str> = upper
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let matches = |name: &str| {
        secrets::is_secret_variable(name) && words.iter().any(|word| name.contains(word))
    };
    words.is_empty()
        || context.prior().secret_file.is_some()
        || secrets::mentions_secret(pattern)
        || context.world().env.names().any(matches)
}

pub fn openssl(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::exact(
        call.words,
        "-in= -out= -keyout= -connect= -key= -subj= -days= -newkey= -servername=",
    );
    let shows_input = listed("rsa ec pkey pkcs8 pkcs12 base64 enc", args.first())
        && !args.has("-pubout -noout -pubin");
    context.files(
        Access::Read,
        args.values("-in")
            .filter(|_| shows_input || (args.has("-text") && listed("rsa ec pkey", args.first()))),
    );
    context.files(Access::Overwrite, args.values("-out -keyout"));
    args.values("-connect").for_each(|address| _ = request(context, address, ""));
    Some(if args.first() == "rand" {
        marks::NAME.into()
    } else {
        marks::derived(call.stdin.filter(|_| shows_input).unwrap_or_default())
    })
}
