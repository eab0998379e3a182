//! The scripts in `package.json`, and the programs that run several of them by a pattern.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use regex_lite::Regex;
use serde_json::Value;

use super::args::Args;
use super::call::Call;
use crate::base::diagnostics::Logged;
use crate::base::pattern::wildcard;
use crate::base::text::listed;
use crate::effects::context::{Context, Output};
use crate::effects::marks::{self, Word};
use crate::effects::recipes::{RecipeFile, Setup, entries_of, parse_json, run_command};

/// A package is a folder with a manifest.
struct Package {
    file: Rc<RecipeFile>,
    manifest: Value,
}

impl Package {
    /// The package in a folder, if it has a manifest that a manager could read.
    fn at(context: &dyn Context, folder: &Path) -> Option<Self> {
        let path = folder.join("package.json");
        let text = context.content(&path)?;
        let manifest = parse_manifest(&text)?;
        Some(Self { file: RecipeFile::new(context, path, &text), manifest })
    }

    /// The package that the working directory lies in.
    fn here(context: &mut dyn Context) -> Option<Self> {
        context.source_of_commands(".")?.ancestors().find_map(|folder| Self::at(context, folder))
    }

    /// As `here`, for a call that names its scripts. If those are not known, that is reported.
    fn with_scripts(context: &mut dyn Context) -> Option<Self> {
        let package = Self::here(context)?;
        package.file.check_content(context).then_some(package)
    }

    /// Moves to the package's folder, as a manager does before it runs a script.
    fn enter(&self, context: &mut dyn Context) {
        let started_in = context.variable("PWD");
        context.export("INIT_CWD", &started_in);
        context.enter(&self.file.folder().to_string_lossy());
    }

    /// Runs one script, if there is one of that name.
    fn run(&self, context: &mut dyn Context, name: &str, arguments: &[&str]) -> Word {
        let Some(code) = self.manifest["scripts"][name].as_str() else {
            return Word::default();
        };
        let line = self.file.line_of_key(name);
        let code = format!("{code} {}", shell_words::join(arguments));
        run_command(context, &line, &code, &Setup::default(), Output::Shown)
    }
}

/// A package's manifest. It is null if another program writes the file first.
pub fn parse_manifest(text: &str) -> Option<Value> {
    if text.starts_with(marks::is_opaque) { Some(Value::Null) } else { parse_json(text) }
}

/// The folder of the package that the working directory lies in, if it has this script.
pub fn folder_with(context: &mut dyn Context, script: &str) -> Option<PathBuf> {
    let package = Package::here(context)?;
    package.manifest["scripts"].get(script).is_some().then(|| package.file.folder().to_owned())
}

/// Runs a script with its `pre` and `post` scripts. `None` if the package has no such script.
pub fn run_script(context: &mut dyn Context, script: &str, arguments: &[&str]) -> Option<Word> {
    let package = Package::with_scripts(context)?;
    if package.manifest["scripts"].get(script).is_none() {
        // pnpm takes a regular expression between slashes.
        let expression = Regex::new(script.strip_prefix('/')?.strip_suffix('/')?).logged()?;
        return run_each(context, &|name| expression.is_match(name));
    }
    package.enter(context);
    let mut output = package.run(context, &format!("pre{script}"), &[]);
    output += &package.run(context, script, arguments);
    output += &package.run(context, &format!("post{script}"), &[]);
    Some(output)
}

/// Runs the scripts of the space-separated events, such as `postinstall` for `install`.
pub fn run_events(context: &mut dyn Context, events: &str) {
    // Few packages have such scripts, so a folder that is not known is no reason to ask.
    let Some(package) = context.exact(".").and_then(|_| Package::here(context)) else { return };
    context.in_child(|context| {
        package.enter(context);
        for event in events.split(' ') {
            for stage in ["pre", "", "post"] {
                package.run(context, &format!("{stage}{event}"), &[]);
            }
        }
    });
}

/// `run-s` and its kin, whose operands are scripts or patterns of them.
pub fn script_runner(context: &mut dyn Context, call: Call) -> Option<Word> {
    let operands = Args::gnu(call.words, "").operands;
    operands.iter().map(|operand| run_matching(context, operand)).collect()
}

/// A command of `concurrently` such as `npm:watch-*`. `None` for any other.
pub fn run_shorthand(context: &mut dyn Context, command: &str) -> Option<Word> {
    let (manager, pattern) = command.split(' ').next()?.split_once(':')?;
    listed("npm pnpm yarn bun", manager).then(|| run_matching(context, pattern))?
}

fn run_matching(context: &mut dyn Context, pattern: &str) -> Option<Word> {
    let pattern = marks::as_pattern(pattern);
    run_each(context, &|script| wildcard(&pattern, script))
}

fn run_each(context: &mut dyn Context, is_wanted: &dyn Fn(&str) -> bool) -> Option<Word> {
    let package = Package::with_scripts(context)?;
    let scripts = entries_of(&package.manifest["scripts"]).filter(|(script, _)| is_wanted(script));
    Some(scripts.map(|(script, _)| context.run(&["npm", "run", script], None)).collect())
}
