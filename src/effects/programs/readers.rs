//! Programs that show what is in their files or their input.

use super::tables::readers::{Output, READERS};
use super::{Args, Call};
use crate::base::files;
use crate::base::text::listed;
use crate::effects::analysis::Analysis;
use crate::effects::marks::{self, BELOW, DECODED, DOWNLOADED, ENVIRONMENT, UNKNOWN};
use crate::effects::{Access, Effect, Extent, secrets};

/// A file this small may be a list of paths or a script that a later step uses.
const MAX_FOLLOWED_BYTES: u64 = 32 << 10;

impl Analysis<'_> {
    /// Reads a file, and gives its content as far as that is known.
    pub fn read(&mut self, path: &str) -> String {
        let places = self.places(path, Access::Read);
        let content = match places.as_slice() {
            [only] if only.extent == Extent::Exact && !self.is_secret(only) => self
                .written(&only.path)
                .map(str::to_owned)
                .or_else(|| files::read_text(&only.path, MAX_FOLLOWED_BYTES).ok()),
            _ => None,
        };
        places.into_iter().for_each(|place| self.emit(Effect::File(Access::Read, place)));
        content
            .filter(|content| self.spend(0, content.len() / 8))
            .unwrap_or_else(|| UNKNOWN.to_owned())
    }

    /// Reads `files`, or else the input. Only what this command wrote itself is looked at.
    fn input(&mut self, files: &[&str], stdin: Option<&str>) -> String {
        let mut text = if files.is_empty() || files.contains(&"-") {
            stdin.unwrap_or(UNKNOWN).to_owned()
        } else {
            String::new()
        };
        for file in files.iter().filter(|file| **file != "-") {
            for place in self.places(file, Access::Read) {
                text +=
                    &self.written(&place.path).map_or_else(|| UNKNOWN.to_owned(), marks::derived);
                self.emit(Effect::File(Access::Read, place));
            }
        }
        text
    }
}

pub fn cat(analysis: &mut Analysis, call: Call) -> Option<String> {
    let files = Args::gnu(call.words, "").operands;
    let read = |file: &&str| {
        if *file == "-" { call.stdin.unwrap_or(UNKNOWN).to_owned() } else { analysis.read(file) }
    };
    Some(if files.is_empty() { &["-"][..] } else { &files }.iter().map(read).collect())
}

/// A row of `READERS`.
pub fn filter(analysis: &mut Analysis, call: Call) -> Option<String> {
    let reader = READERS.iter().find(|reader| listed(reader.names, call.name))?;
    // BSD sed takes the suffix for backups as a word of its own.
    let is_backup_suffix =
        |at: usize| at > 0 && call.words[at - 1] == "-i" && matches!(call.words[at], "" | ".bak");
    let words: Vec<&str> = (0..call.words.len())
        .filter(|at| !is_backup_suffix(*at))
        .map(|at| call.words[at])
        .collect();
    let args = Args::gnu(&words, reader.options);
    let files = args.after(if args.has("-e -f --expression --file --from-file") {
        0
    } else {
        reader.leading
    });
    let files =
        if call.name == "yq" && listed("e eval", args.first()) { args.after(2) } else { files };
    analysis.files(Access::Overwrite, args.values(reader.writes));
    if args.has(reader.in_place) || (call.name == "sd" && !args.has("-p --preview")) {
        analysis.files(Access::Overwrite, files);
        return Some(marks::derived(call.stdin.unwrap_or_default()));
    }
    if shows_only_names(call.name, &args) || reader.output == Output::Nothing {
        return Some(UNKNOWN.to_owned());
    }
    if call.name == "jq" && args.has("-n --null-input") && listed("env $ENV", args.first()) {
        return Some(ENVIRONMENT.to_owned());
    }
    if call.name.ends_with("awk") {
        analysis.awk(args.first());
    }
    let input = analysis.input(files, call.stdin);
    Some(match reader.output {
        Output::Lines => input,
        Output::Encoded if args.has("-d -D -r --decode") && !input.contains(DOWNLOADED) => {
            DECODED.to_owned()
        }
        _ => marks::derived(&input),
    })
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

pub fn grep(analysis: &mut Analysis, call: Call) -> Option<String> {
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
            if analysis.is_folder(root) { format!("{root}/{BELOW}\n") } else { format!("{root}\n") }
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
        return Some(UNKNOWN.to_owned());
    }
    for glob in args.values("--include -g --glob --iglob").filter(|glob| !glob.starts_with('!')) {
        analysis.files(Access::Read, roots.iter().map(|root| format!("{root}/{BELOW}/{glob}")));
    }
    if files.is_empty()
        && (args.has("-r -R --recursive") || (!call.name.ends_with("grep") && call.stdin.is_none()))
    {
        analysis.file(Access::Read, ".");
    }
    let input = analysis.input(files, call.stdin);
    if input.contains(ENVIRONMENT)
        && !args.has("-v --invert-match")
        && !patterns.iter().any(|pattern| finds_secret(analysis, pattern))
    {
        return Some(UNKNOWN.to_owned());
    }
    Some(if args.has("-o --only-matching -n") { marks::derived(&input) } else { input })
}

/// Whether searching the environment for `pattern` would show a secret.
fn finds_secret(analysis: &Analysis, pattern: &str) -> bool {
    let upper = pattern.to_ascii_uppercase();
    let words: Vec<&str> = upper
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let matches = |name: &str| {
        secrets::is_secret_variable(name) && words.iter().any(|word| name.contains(word))
    };
    words.is_empty()
        || analysis.earlier.secret_file.is_some()
        || secrets::mentions_secret(pattern)
        || analysis.world.env.names().any(matches)
}

pub fn openssl(analysis: &mut Analysis, call: Call) -> Option<String> {
    let args = Args::exact(
        call.words,
        "-in= -out= -keyout= -connect= -key= -subj= -days= -newkey= -servername=",
    );
    let shows_input = listed("rsa ec pkey pkcs8 pkcs12 base64 enc", args.first())
        && !args.has("-pubout -noout -pubin");
    analysis.files(
        Access::Read,
        args.values("-in")
            .filter(|_| shows_input || (args.has("-text") && listed("rsa ec pkey", args.first()))),
    );
    analysis.files(Access::Overwrite, args.values("-out -keyout"));
    args.values("-connect").for_each(|address| _ = analysis.request(address, ""));
    Some(if args.first() == "rand" {
        marks::NAME.to_owned()
    } else {
        marks::derived(call.stdin.filter(|_| shows_input).unwrap_or_default())
    })
}
