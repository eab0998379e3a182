//! Programs that select paths and hand them to another: `find`, `fd`, `xargs`.

use super::{Args, Call};
use crate::base::text::listed;
use crate::effects::Access;
use crate::effects::content::Tree;
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::{self, BELOW, STAR, UNKNOWN, Word};
use crate::effects::prior_steps::Change;

/// Options and tests of `find` that leave no file out.
const UNSELECTIVE: &str = "-type -mindepth -depth -xdev -mount -print -print0 -delete -follow";
const FD_OPTIONS: &str = "-e= -t= -d= -E= -j= -S= --extension= --type= --max-depth= --exclude= \
    --search-path= --base-directory= --changed-before= --changed-within=";
const XARGS_OPTIONS: &str = "-I= -J= -i? -n= -P= -j= -L= -l? -s= -d= -a= -E= -R= -S= --replace? \
    --max-args= --max-procs= --jobs= --delimiter= --arg-file= --null";
/// What stands for each item in a command, unless an option names something else.
const PLACEHOLDER: &str = "{}";
/// Items beyond this many are judged together as one unknown.
const MAX_ITEMS: usize = 256;

/// A selection is what a search finds, as far as names go.
#[derive(Default)]
struct Selection<'a> {
    names: Vec<&'a str>,
    /// Some test leaves files out.
    is_narrowed: bool,
    /// It leaves some paths out, so a wide name proves nothing about any one file.
    has_exclusions: bool,
    is_one_level: bool,
    /// It may find files that are not below its roots.
    leaves_roots: bool,
}

/// An expression is the tests and actions that follow the roots of `find`.
#[derive(Default)]
struct Expression<'a> {
    selection: Selection<'a>,
    commands: Vec<&'a [&'a str]>,
    /// The files to which it writes its list.
    outputs: Vec<&'a str>,
    deletes: bool,
    /// At least the files that it finds.
    tree: Tree,
}

/// GNU and BSD `find`.
pub fn find(context: &mut dyn Context, call: Call) -> Option<Word> {
    let (roots, words) = split_roots(call.words);
    let Expression { mut selection, commands, outputs, deletes, tree } = Expression::parse(words);
    selection.leaves_roots = call.words.iter().any(|word| listed("-L -follow -files0-from", word));
    let found = selection.paths(&roots);
    for root in &roots {
        if let Some(root) = context.exact(root) {
            context.remember(Change::Listing { root, tree: tree.clone() });
        }
    }
    context.files(Access::Overwrite, outputs);
    if deletes && selection.is_whole_trees() {
        context.files(Access::DeleteTree, &roots);
    } else if deletes {
        context.files(Access::Delete, &found);
    }
    if commands.is_empty() && !words.contains(&"-printf") {
        return Some(lines(&found));
    }
    let mut output = Word::default();
    for command in commands {
        output += &run_for_each(context, command, PLACEHOLDER, &marks::strs(&found));
    }
    Some(marks::derived(&output))
}

/// The folders that `find` starts from, after its GNU and BSD options, and the words that follow.
fn split_roots<'a>(mut words: &'a [&'a str]) -> (Vec<&'a str>, &'a [&'a str]) {
    let mut roots = Vec::new();
    while let Some((&word, mut rest)) = words.split_first() {
        let after_flags = word
            .strip_prefix('-')
            .map(|letters| letters.trim_start_matches(|c| "HLPEXdsx".contains(c)));
        match after_flags {
            None if matches!(word, "(" | "!") => break,
            None => roots.push(word),
            Some("" | "-" | "O1" | "O2" | "O3") => {}
            Some("f") => roots.extend(rest.split_off_first()),
            Some("D") => rest = rest.get(1..).unwrap_or_default(),
            Some(attached) if attached.starts_with("f/") || attached.starts_with("f.") => {
                roots.push(&attached[1..]);
            }
            Some(_) => break,
        }
        words = rest;
    }
    if roots.is_empty() {
        roots.push(".");
    }
    (roots, words)
}

impl<'a> Expression<'a> {
    fn parse(mut words: &'a [&'a str]) -> Self {
        let mut expression = Self { tree: tree_of(words), ..Self::default() };
        let selection = &mut expression.selection;
        let mut is_negated = false;
        while let Some(&word) = words.split_off_first() {
            match word {
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let end = words.iter().position(|word| matches!(*word, ";" | "+"));
                    let (command, rest) = words.split_at(end.unwrap_or(words.len()));
                    expression.commands.push(command);
                    words = rest;
                }
                "-name" | "-iname" => {
                    let name = words.split_off_first();
                    if !is_negated && words.first() != Some(&"-prune") {
                        selection.names.extend(name);
                    }
                    selection.is_narrowed = true;
                }
                "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                    expression.outputs.extend(words.split_off_first());
                }
                "-maxdepth" => selection.is_one_level = words.split_off_first() == Some(&"1"),
                "-delete" => expression.deletes = true,
                "!" | "-not" | "-prune" | "-path" | "-regex" => {
                    selection.has_exclusions = true;
                    selection.is_narrowed = true;
                }
                _ => selection.is_narrowed |= word.starts_with('-') && !listed(UNSELECTIVE, word),
            }
            is_negated = matches!(word, "!" | "-not");
        }
        expression
    }
}

/// The files that the tests on names and paths leave in. Other tests are taken to leave none out.
fn tree_of(words: &[&str]) -> Tree {
    let mut tree = Tree::default();
    let mut left_out = Vec::new();
    for (at, pair) in words.windows(2).enumerate() {
        if pair[0] == "-maxdepth" {
            tree.max_depth = pair[1].parse().ok();
        } else if listed("-name -iname -path -ipath -wholename", pair[0]) {
            let glob = marks::as_pattern(pair[1]);
            let is_negated = at > 0 && listed("! -not", words[at - 1]);
            if is_negated || words.get(at + 2) == Some(&"-prune") {
                left_out.push(format!("!{glob}"));
            } else {
                tree.globs.push(glob.into_owned());
            }
        }
    }
    tree.globs.append(&mut left_out);
    tree
}

impl Selection<'_> {
    /// Whether it is all that lies below its roots, and nothing else.
    fn is_whole_trees(&self) -> bool {
        !(self.is_narrowed || self.is_one_level || self.leaves_roots)
    }

    /// Patterns that cover what it finds.
    fn paths(&self, roots: &[&str]) -> Vec<String> {
        let below = if self.leaves_roots { UNKNOWN } else { BELOW };
        let mut endings = self.endings(below);
        // Too many pairs of a root and a name: anything below each root covers them all.
        if roots.len() * endings.len() > MAX_ITEMS {
            endings = vec![below.to_owned()];
        }
        let mut paths = Vec::new();
        for root in roots {
            paths.extend(endings.iter().map(|ending| format!("{root}/{ending}")));
        }
        paths
    }

    /// What follows a root in the paths that it finds.
    fn endings(&self, below: &str) -> Vec<String> {
        if self.is_one_level && !self.is_narrowed {
            return vec![STAR.into(), format!(".{STAR}")];
        }
        let has_wide_name = self.names.iter().any(|name| name.starts_with('*'));
        if self.names.is_empty() || (self.has_exclusions && has_wide_name) {
            return vec![below.to_owned()];
        }
        let patterns = self.names.iter().map(|name| marks::globbed(name));
        patterns.map(|name| format!("{below}/{}", name.replace(marks::is_opaque, "*"))).collect()
    }
}

/// `fd` takes a pattern and then its roots.
pub fn fd(context: &mut dyn Context, call: Call) -> Option<Word> {
    let mut parts = call.words.splitn(2, |word| listed("-x -X --exec --exec-batch", word));
    let args = Args::gnu(parts.next()?, FD_OPTIONS);
    let mut roots = args.after(1).to_vec();
    roots.extend(args.values("--search-path --base-directory"));
    if roots.is_empty() {
        roots.push(".");
    }
    let name = match args.value("-e --extension") {
        Some(extension) => format!("*.{extension}"),
        None => args.first().trim_matches(['^', '$']).replace('\\', ""),
    };
    let selection = Selection {
        names: if matches!(name.as_str(), "" | ".") { Vec::new() } else { vec![&name] },
        is_narrowed: true,
        has_exclusions: !args.has("-H -u --hidden"),
        is_one_level: false,
        leaves_roots: args.has("-L --follow"),
    };
    let found = selection.paths(&roots);
    let Some(words) = parts.next() else { return Some(lines(&found)) };
    let output = run_for_each(context, &fd_command(words), PLACEHOLDER, &marks::strs(&found));
    Some(marks::derived(&output))
}

/// The command that `fd` runs, with the plain placeholder wherever a path goes.
fn fd_command<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut command = Vec::new();
    for &word in words {
        match word {
            ";" => {}
            "{.}" | "{//}" => command.push(PLACEHOLDER),
            _ => command.push(word),
        }
    }
    if !command.iter().any(|word| word.contains(PLACEHOLDER)) {
        command.push(PLACEHOLDER);
    }
    command
}

/// `xargs` and GNU `parallel`.
pub fn xargs(context: &mut dyn Context, call: Call) -> Option<Word> {
    let is_parallel = call.name == "parallel";
    let mut sections = call.words.split(|word| *word == ":::");
    let args = Args::leading(sections.next()?, XARGS_OPTIONS);
    let placeholder = match args.value("-I -J -i --replace") {
        None if is_parallel || args.has("-i --replace") => Some(PLACEHOLDER),
        named => named,
    };

    let from_file = args.value("-a --arg-file").map(|file| context.read(file));
    let input = from_file.as_deref().or(call.stdin).unwrap_or(UNKNOWN);
    let mut items: Vec<&str> = sections.flatten().copied().collect();
    if items.is_empty() {
        let takes_lines = placeholder.is_some() || args.has("-0 -d --null --delimiter");
        items = split_items(input, takes_lines);
    }
    if items.len() > MAX_ITEMS {
        items.truncate(MAX_ITEMS);
        items.push(UNKNOWN);
    }

    let command = if args.operands.is_empty() && !is_parallel { &["echo"] } else { args.after(0) };
    Some(match placeholder {
        Some(placeholder) if is_parallel => shell_for_each(context, command, placeholder, &items),
        Some(placeholder) => run_for_each(context, command, placeholder, &items),
        None => context.run(&[command, &items].concat(), Some("")),
    })
}

fn split_items(input: &str, takes_lines: bool) -> Vec<&str> {
    if takes_lines {
        return input.lines().collect();
    }
    input.split_whitespace().map(|item| item.trim_matches(['"', '\''])).collect()
}

/// Runs a command once for each item, and gives all the output.
fn run_for_each(
    context: &mut dyn Context,
    command: &[&str],
    placeholder: &str,
    items: &[&str],
) -> Word {
    let own_bytes: usize = command.iter().map(|word| word.len()).sum();
    let uses: usize = command.iter().map(|word| word.matches(placeholder).count()).sum();
    let mut output = Word::default();
    for item in items {
        if !context.spend(1, own_bytes + uses * item.len()) {
            break;
        }
        let argv: Vec<String> =
            command.iter().map(|word| word.replace(placeholder, item)).collect();
        output += &context.run(&marks::strs(&argv), Some(""));
    }
    output
}

/// As `run_for_each`, for `parallel`, which hands each command to a shell.
fn shell_for_each(
    context: &mut dyn Context,
    command: &[&str],
    placeholder: &str,
    items: &[&str],
) -> Word {
    let mut code = command.join(" ");
    if !code.contains(placeholder) {
        code = format!("{code} {placeholder}");
    }
    let mut output = Word::default();
    for item in items {
        output += &context.shell(&code.replace(placeholder, item), Invocation::default());
    }
    output
}

fn lines(paths: &[String]) -> Word {
    Word::from(paths.join("\n")) + "\n"
}
