//! Programs that select paths and hand them to another: `find`, `fd`, `xargs`.

use super::{Args, Call};
use crate::base::text::listed;
use crate::effects::Access;
use crate::effects::context::Context;
use crate::effects::context::Invocation;
use crate::effects::marks::Word;
use crate::effects::marks::{self, BELOW, STAR, UNKNOWN};

/// Options and tests of `find` that leave no file out.
const UNSELECTIVE: &str = "-type -mindepth -depth -xdev -mount -print -print0 -delete -follow";
/// Items beyond this many are judged together as one unknown.
const MAX_ITEMS: usize = 256;

/// What a `find` expression selects, as far as names go.
#[derive(Default)]
struct Selection<'a> {
    names: Vec<&'a str>,
    is_narrowed: bool,
    /// Leaves some paths out, so a wide name proves nothing about any one file.
    has_exclusions: bool,
    is_one_level: bool,
}

pub fn find(context: &mut dyn Context, call: Call) -> Option<Word> {
    let (roots, expression) = roots(call.words);
    let mut selection = Selection::default();
    let mut commands = Vec::new();
    let mut deletes = false;
    let mut words = expression;
    let mut negated = false;
    while let Some(&word) = words.split_off_first() {
        match word {
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let end =
                    words.iter().position(|word| matches!(*word, ";" | "+")).unwrap_or(words.len());
                commands.push(&words[..end]);
                words = &words[end..];
            }
            "-name" | "-iname" => {
                let name = words
                    .split_off_first()
                    .filter(|_| !negated && words.first() != Some(&"-prune"));
                selection.names.extend(name);
                selection.is_narrowed = true;
            }
            "-fprint" | "-fprint0" | "-fprintf" | "-fls" => {
                context.files(Access::Overwrite, words.split_off_first())
            }
            "-maxdepth" => selection.is_one_level = words.split_off_first() == Some(&"1"),
            "-delete" => deletes = true,
            "!" | "-not" | "-prune" | "-path" | "-regex" => {
                (selection.has_exclusions, selection.is_narrowed) = (true, true)
            }
            _ => selection.is_narrowed |= word.starts_with('-') && !listed(UNSELECTIVE, word),
        }
        negated = matches!(word, "!" | "-not");
    }
    let follows_links =
        call.words.iter().any(|word| matches!(*word, "-L" | "-follow" | "-files0-from"));
    let found = selection.paths(&roots, follows_links);
    if deletes && (selection.is_narrowed || selection.is_one_level || follows_links) {
        context.files(Access::Delete, &found);
    } else if deletes {
        context.files(Access::DeleteTree, &roots);
    }
    let mut output = String::new();
    for command in &commands {
        found.iter().for_each(|path| output += &run_with(context, command, "{}", path));
    }
    Some(if commands.is_empty() && !expression.contains(&"-printf") {
        lines(&found)
    } else {
        marks::derived(&output)
    })
}

/// The folders that `find` starts from, after its GNU and BSD options, and the expression that follows them.
fn roots<'a>(mut words: &'a [&'a str]) -> (Vec<&'a str>, &'a [&'a str]) {
    let mut roots = Vec::new();
    while let Some((&word, rest)) = words.split_first() {
        let option = word
            .strip_prefix('-')
            .map(|letters| letters.trim_start_matches(|c| "HLPEXdsx".contains(c)));
        words = match option {
            _ if matches!(word, "(" | "!") => break,
            None => {
                roots.push(word);
                rest
            }
            Some("" | "-" | "O1" | "O2" | "O3") => rest,
            Some("f" | "D") => {
                roots.extend(rest.first().filter(|_| word.ends_with('f')));
                rest.get(1..).unwrap_or_default()
            }
            Some(attached) if attached.starts_with("f/") || attached.starts_with("f.") => {
                roots.push(&attached[1..]);
                rest
            }
            Some(_) => break,
        };
    }
    (if roots.is_empty() { vec!["."] } else { roots }, words)
}

impl Selection<'_> {
    fn paths(&self, roots: &[&str], follows_links: bool) -> Vec<String> {
        let below = if follows_links { UNKNOWN } else { BELOW };
        let is_telling = |name: &&str| !(self.has_exclusions && name.starts_with('*'));
        let endings: Vec<String> = match self.names.as_slice() {
            [] if self.is_one_level && !self.is_narrowed => vec![STAR.into(), format!(".{STAR}")],
            names if names.is_empty() || !names.iter().all(is_telling) => vec![below.to_owned()],
            names => names
                .iter()
                .map(|name| {
                    format!("{below}/{}", marks::globbed(name).replace(marks::is_opaque, "*"))
                })
                .collect(),
        };
        // Too many pairs of a root and a name: anything below each root covers them all.
        let endings =
            if roots.len() * endings.len() > MAX_ITEMS { vec![below.to_owned()] } else { endings };
        roots
            .iter()
            .flat_map(|root| endings.iter().map(move |ending| format!("{root}/{ending}")))
            .collect()
    }
}

pub fn fd(context: &mut dyn Context, call: Call) -> Option<Word> {
    let split = call
        .words
        .iter()
        .position(|word| listed("-x -X --exec --exec-batch", word))
        .unwrap_or(call.words.len());
    let spec = "-e= -t= -d= -E= -j= -S= --extension= --type= --max-depth= --exclude= --search-path= --base-directory= --changed-before= --changed-within=";
    let args = Args::gnu(&call.words[..split], spec);
    let mut roots: Vec<&str> = args
        .after(1)
        .iter()
        .copied()
        .chain(args.values("--search-path --base-directory"))
        .collect();
    roots.extend(roots.is_empty().then_some("."));
    let name = match args.value("-e --extension") {
        Some(extension) => format!("*.{extension}"),
        None => args.first().trim_matches(['^', '$']).replace('\\', ""),
    };
    let names = if name.is_empty() || name == "." { Vec::new() } else { vec![name.as_str()] };
    let found = Selection {
        names,
        is_narrowed: true,
        has_exclusions: !args.has("-H -u --hidden"),
        is_one_level: false,
    }
    .paths(&roots, args.has("-L --follow"));
    let Some(command) = call.words.get(split + 1..) else { return Some(lines(&found)) };
    let mut command: Vec<&str> = command
        .iter()
        .map(|word| if listed("{.} {//}", word) { "{}" } else { word })
        .filter(|word| *word != ";")
        .collect();
    command.extend((!command.iter().any(|word| word.contains("{}"))).then_some("{}"));
    Some(marks::derived(
        &found.iter().map(|path| run_with(context, &command, "{}", path)).collect::<Word>(),
    ))
}

/// `xargs` and GNU `parallel`.
pub fn xargs(context: &mut dyn Context, call: Call) -> Option<Word> {
    let spec = "-I= -J= -i? -n= -P= -j= -L= -l? -s= -d= -a= -E= -R= -S= --replace? --max-args= --max-procs= --jobs= --delimiter= --arg-file= --null";
    let mut sections = call.words.split(|word| *word == ":::");
    let args = Args::leading(sections.next()?, spec);
    let given: Vec<&str> = sections.flatten().copied().collect();
    let input = args.value("-a --arg-file").map(|file| context.read(file));
    let input = input.as_deref().or(call.stdin).unwrap_or(UNKNOWN);
    let is_parallel = call.name == "parallel";
    let placeholder = args
        .value("-I -J -i --replace")
        .or((is_parallel || args.has("-i --replace")).then_some("{}"));
    let mut items: Vec<&str> = match () {
        () if !given.is_empty() => given,
        () if placeholder.is_some() || args.has("-0 -d --null --delimiter") => {
            input.lines().collect()
        }
        () => input.split_whitespace().map(|item| item.trim_matches(['"', '\''])).collect(),
    };
    if items.len() > MAX_ITEMS {
        items.splice(MAX_ITEMS.., [UNKNOWN]);
    }
    let command = if args.operands.is_empty() && !is_parallel { &["echo"] } else { args.after(0) };
    Some(match placeholder {
        Some(placeholder) if is_parallel => {
            let code = command.join(" ");
            let line = |item: &str| {
                if code.contains(placeholder) {
                    code.replace(placeholder, item)
                } else {
                    format!("{code} {item}")
                }
            };
            items.iter().map(|item| context.shell(&line(item), Invocation::default())).collect()
        }
        Some(placeholder) => {
            items.iter().map(|item| run_with(context, command, placeholder, item)).collect()
        }
        None => context.run(&[command, &items].concat(), Some("")),
    })
}

fn run_with(context: &mut dyn Context, command: &[&str], placeholder: &str, item: &str) -> Word {
    if !context.spend(
        1,
        command
            .iter()
            .map(|word| word.len() + word.matches(placeholder).count() * item.len())
            .sum(),
    ) {
        return Word::default();
    }
    let argv: Vec<String> = command.iter().map(|word| word.replace(placeholder, item)).collect();
    context.run(&marks::strs(&argv), Some(""))
}

fn lines(paths: &[String]) -> Word {
    Word::from(paths.join("\n")) + "\n"
}
