//! `grep`, `rg` and their kin: which files they read, and whether they show a secret.

use super::readers::input;
use super::{Args, Call};
use crate::effects::context::Context;
use crate::effects::marks::{self, BELOW, ENVIRONMENT, Word};
use crate::effects::{Access, secrets};

const GREP_OPTIONS: &str = "-e= -f= -m= -A= -B= -C= -d= -D= --regexp= --file= --max-count= \
    --include= --exclude= --exclude-dir= --exclude-from= --context= --after-context= \
    --before-context= --count --quiet --files-with-matches";
const RIPGREP_OPTIONS: &str = "-e= -f= -m= -A= -B= -C= -g= -t= -T= -r= -j= -M= -E= -d= --regexp= \
    --file= --glob= --iglob= --type= --type-not= --type-add= --max-count= --max-depth= \
    --context= --replace= --sort= --color= --ignore-file= --files --files-with-matches --count";

/// Reads the files that are searched, unless none of their content is shown.
pub fn grep(context: &mut dyn Context, call: Call) -> Option<Word> {
    let is_classic = call.name.ends_with("grep");
    let args = Args::gnu(call.words, if is_classic { GREP_OPTIONS } else { RIPGREP_OPTIONS });
    let mut patterns: Vec<&str> = args.values("-e --regexp").collect();
    let mut files = args.after(0);
    if !args.has("-e -f --regexp --file --files") {
        patterns.push(args.first());
        files = args.after(1);
    }
    let roots = if files.is_empty() { &["."] } else { files };

    // For `rg`, `-L` follows links.
    if args.has("-l --files-with-matches --files-without-match --files")
        || (call.name != "rg" && args.has("-L"))
    {
        return Some(matching_paths(context, roots));
    }
    let shows_only_names = args.has("-o --only-matching")
        && patterns.iter().all(|pattern| matches_only_leading_name(pattern));
    if args.has("-q -c --quiet --silent --count") || shows_only_names {
        return Some(Word::unknown());
    }

    for glob in args.values("--include -g --glob --iglob").filter(|glob| !glob.starts_with('!')) {
        context.files(Access::Read, roots.iter().map(|root| format!("{root}/{BELOW}/{glob}")));
    }
    let recurses = args.has("-r -R --recursive") || (!is_classic && call.stdin.is_none());
    if files.is_empty() && recurses {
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

/// The list of paths that a search below `roots` may print.
fn matching_paths(context: &mut dyn Context, roots: &[&str]) -> Word {
    let mut paths = Word::default();
    for root in roots {
        paths += root;
        if context.is_folder(root) {
            paths = paths + "/" + BELOW;
        }
        paths += "\n";
    }
    paths
}

/// Whether a pattern is one class at the start of a line, as `^[A-Z_]*` is.
fn matches_only_leading_name(pattern: &str) -> bool {
    pattern.starts_with("^[") && !pattern.contains('.') && pattern.matches('[').count() == 1
}

/// Whether searching the environment for `pattern` would show a secret.
fn finds_secret(context: &dyn Context, pattern: &str) -> bool {
    let upper = pattern.to_ascii_uppercase();
    let words: Vec<&str> = upper
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let is_found_secret = |name: &str| {
        secrets::is_secret_variable(name) && words.iter().any(|word| name.contains(word))
    };
    words.is_empty()
        || context.prior().secret_file.is_some()
        || secrets::mentions_secret(pattern)
        || context.world().env.names().any(is_found_secret)
}
