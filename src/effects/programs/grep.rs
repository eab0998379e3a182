//! `grep`, `rg` and their kin: which files they read, and whether they show a secret.

use super::filters::{bare_count, extended, literal};
use super::readers::input;
use super::{Args, Call};
use crate::base::pattern::any_wildcard;
use crate::effects::content::{Filter, Selection, Tree, View};
use crate::effects::context::Context;
use crate::effects::marks::{self, BELOW, ENVIRONMENT, Word};
use crate::effects::secrets;

const GREP_OPTIONS: &str = "-e= -f= -m= -A= -B= -C= -d= -D= --regexp= --file= --max-count= \
    --include= --exclude= --exclude-dir= --exclude-from= --context= --after-context= \
    --before-context= --count --quiet --files-with-matches";
const RIPGREP_OPTIONS: &str = "-e= -f= -m= -A= -B= -C= -g= -t= -T= -r= -j= -M= -E= -d= --regexp= \
    --file= --glob= --iglob= --type= --type-not= --type-add= --max-count= --max-depth= \
    --context= --replace= --sort= --color= --ignore-file= --files --files-with-matches --count \
    --after-context= --before-context=";
/// Variables that say where something is.
const NAMES_OF_PLACES: &str = "*_SOCK *_DIR *_PATH *_FILE *_HOST *_PORT *_REGION";

/// A search is one call of such a program.
struct Search<'a> {
    name: &'a str,
    words: &'a [&'a str],
    args: Args<'a>,
    patterns: Vec<&'a str>,
    files: Vec<&'a str>,
}

/// Reads the files that are searched, unless none of their content is shown.
pub fn grep(context: &mut dyn Context, call: Call) -> Option<Word> {
    search(context, call, false)
}

/// As `grep`. With `skips_ignored`, it leaves out what git ignores whatever its options say.
pub fn search(context: &mut dyn Context, call: Call, skips_ignored: bool) -> Option<Word> {
    let search = Search::of(call);
    let Search { args, patterns, files, .. } = &search;
    let roots = if files.is_empty() { &["."] } else { files.as_slice() };
    if search.lists_files() {
        return Some(matching_paths(context, roots));
    }
    if search.is_quiet() {
        return Some(Word::unknown());
    }

    let recurses = args.has("-r -R --recursive --dereference-recursive -d=recurse")
        || (!search.is_classic() && (call.stdin.is_none() || !files.is_empty()));
    let has_many =
        roots.len() > 1 || roots[0].contains(marks::is_mark) || context.is_folder(roots[0]);
    let mut view = View::through(search.filters(has_many));
    let mut tree = search.tree();
    tree.skips_ignored |= skips_ignored;
    for glob in tree.globs.iter().filter(|glob| !glob.starts_with('!')) {
        for root in roots {
            context.show_all(&format!("{root}/{BELOW}/{glob}"), &view);
        }
    }
    if recurses {
        view.tree = Some(tree);
        if files.is_empty() {
            context.show_all(".", &view);
        }
    }
    let input = input(context, files, call.stdin, &view);
    if input.contains(ENVIRONMENT)
        && !args.has("-v --invert-match")
        && !patterns.iter().any(|pattern| finds_secret(context, pattern))
    {
        return Some(Word::unknown());
    }
    Some(if args.has("-o --only-matching -n") { marks::derived(&input) } else { input })
}

/// What a search does to the lines of its input.
pub fn filters_of_input(call: Call) -> Vec<Filter> {
    let search = Search::of(call);
    if search.lists_files() || search.is_quiet() {
        return vec![Filter::Nothing];
    }
    search.filters(false)
}

impl<'a> Search<'a> {
    fn of(call: Call<'a>) -> Self {
        let options = if call.name.ends_with("grep") { GREP_OPTIONS } else { RIPGREP_OPTIONS };
        let args = Args::gnu(call.words, options);
        let mut patterns: Vec<&str> = args.values("-e --regexp").collect();
        let mut files = args.after(0).to_vec();
        if !args.has("-e -f --regexp --file --files") {
            patterns.push(args.first());
            files = args.after(1).to_vec();
        }
        Self { name: call.name, words: call.words, args, patterns, files }
    }

    fn is_classic(&self) -> bool {
        self.name.ends_with("grep")
    }

    fn lists_files(&self) -> bool {
        // For `rg`, `-L` follows links.
        self.args.has("-l --files-with-matches --files-without-match --files")
            || (self.name != "rg" && self.args.has("-L"))
    }

    fn is_quiet(&self) -> bool {
        self.args.has("-q -c --quiet --silent --count")
    }

    /// The files that it goes through below a folder.
    fn tree(&self) -> Tree {
        let args = &self.args;
        let written = |glob| marks::as_pattern(glob).into_owned();
        let mut globs: Vec<String> =
            args.values("--include -g --glob --iglob").map(written).collect();
        globs.extend(
            args.values("--exclude --exclude-dir").map(|glob| format!("!{}", written(glob))),
        );
        if self.is_classic() {
            return Tree { globs, ..Tree::default() };
        }
        let clusters =
            self.words.iter().filter(|word| word.starts_with('-') && !word.starts_with("--"));
        let unrestricted: usize = clusters.map(|word| word.matches('u').count()).sum();
        Tree {
            globs,
            skips_hidden: unrestricted < 2 && !args.has("--hidden -."),
            skips_ignored: !args.has("-u --unrestricted --no-ignore --no-ignore-vcs"),
            max_depth: args.value("-d --max-depth").and_then(|depth| depth.parse().ok()),
        }
    }

    /// `has_many` says whether it searches more than one file, and so labels its lines.
    fn filters(&self, has_many: bool) -> Vec<Filter> {
        let args = &self.args;
        let rewrites = !self.is_classic() && args.has("-r --replace");
        if rewrites || args.has("-z --null-data -U --multiline --passthru --passthrough") {
            return vec![Filter::Opaque];
        }
        let count = |options| args.value(options).map(|count| count.parse().unwrap_or(usize::MAX));
        let around = count("-C --context").or(bare_count(self.words)).unwrap_or(0);
        let pattern = self.pattern();
        // Of two alternatives, `grep` prints the longer match and our engine finds the first.
        let has_alternatives = pattern.as_ref().is_some_and(|pattern| pattern.contains('|'));
        let prints_matches = args.has("-o --only-matching");
        let mut filters = vec![Filter::Select(Selection {
            pattern,
            is_inverted: args.has("-v --invert-match"),
            is_only_matching: prints_matches && !has_alternatives,
            before: count("-B --before-context").unwrap_or(around),
            after: count("-A --after-context").unwrap_or(around),
            shows_path: (has_many || args.has("-H --with-filename"))
                && !args.has("-h --no-filename"),
            shows_number: args.has("-n --line-number"),
        })];
        if (prints_matches && has_alternatives) || args.has("-b --json --column --vimgrep") {
            filters.push(Filter::Opaque);
        } else if args.has("-m --max-count") {
            filters.push(Filter::SomeLines);
        }
        filters
    }

    /// All of its patterns as one regular expression, if they are known.
    fn pattern(&self) -> Option<String> {
        let args = &self.args;
        if args.has("-f --file") {
            return None;
        }
        let is_fixed = self.name == "fgrep" || args.has("-F --fixed-strings");
        let is_basic = matches!(self.name, "grep" | "zgrep")
            && !args.has("-E -P --extended-regexp --perl-regexp");
        let mut alternatives = Vec::new();
        for line in literal(&self.patterns.join("\n"))?.split('\n') {
            alternatives.push(match line {
                _ if is_fixed => regex_lite::escape(line),
                _ if is_basic => extended(line),
                _ => line.to_owned(),
            });
        }
        let mut pattern = alternatives.join("|");
        let is_smart = self.name == "ag" || args.has("-S --smart-case");
        let ignores_case =
            args.has("-i --ignore-case") || (is_smart && !pattern.contains(char::is_uppercase));
        if args.has("-x --line-regexp") {
            pattern = format!("^(?:{pattern})$");
        } else if args.has("-w --word-regexp") {
            pattern = format!(r"\b{{start-half}}(?:{pattern})\b{{end-half}}");
        }
        Some(if ignores_case { format!("(?i){pattern}") } else { pattern })
    }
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
    // A whole name such as `SSH_AUTH_SOCK` is no hint of a secret, whatever words it holds.
    let mut hints = upper.clone();
    for word in &words {
        if any_wildcard(NAMES_OF_PLACES, word) && !secrets::is_secret_variable(word) {
            hints = hints.replace(word, "");
        }
    }
    words.is_empty()
        || context.prior().secret_file.is_some()
        || secrets::mentions_secret(&hints)
        || context.world().env.names().any(is_found_secret)
}
