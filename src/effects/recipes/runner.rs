//! What all task runners share: running a command, the environment, and undecided conditions.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::file::{Line, RecipeFile};
use crate::base::text::listed;
use crate::effects::context::{Context, Frame, Invocation, Output};
use crate::effects::interpolation::interpolated;
use crate::effects::marks::{self, SECRET, UNKNOWN, Word};
use crate::effects::places::with_home;
use crate::effects::prior_steps::Change;
use crate::effects::programs::{is_shell, program_name};
use crate::effects::secrets::parse_file;

/// How often a file is read for its undecided conditions, before all the rest are taken to hold.
const MAX_READINGS: usize = 16;
/// The longest value that an expansion may have.
const MAX_VALUE_BYTES: usize = 1 << 20;
/// What one step of an expansion costs, counted as bytes of work.
const STEP_COST: usize = 128;
/// The runtimes that can be handed a recipe on their input.
const RUNTIMES: &str = "python pypy node deno tsx perl ruby";

/// Variables are names with their values. Of two with one name, the later wins.
pub type Variables = Vec<(String, String)>;

/// A setup is all that a command is given beside its text.
#[derive(Clone, Default, Hash)]
pub struct Setup {
    /// Where it runs, if not where the runner does.
    pub folder: Option<String>,
    pub exports: Variables,
    /// `$0`, then the positional parameters.
    pub arguments: Vec<String>,
    /// The command line of what runs the text. If it is empty, `sh` does.
    pub interpreter: String,
}

impl Setup {
    /// A path that is written from the command's folder, made absolute.
    pub fn within(&self, path: &str) -> String {
        if path.starts_with(marks::is_opaque) {
            return path.to_owned();
        }
        Path::new(self.folder.as_deref().unwrap_or(".")).join(path).to_string_lossy().into_owned()
    }
}

/// A runner is one reading of a file of recipes.
///
/// A condition that cannot be decided is false in the first reading. Each such condition then gets
/// a reading of its own in which it holds, so that every branch is judged with its own values.
pub struct Runner<'c> {
    pub context: &'c mut dyn Context,
    /// The undecided conditions that hold in this reading. With `None`, they all do.
    holding: Option<Vec<String>>,
    /// The undecided conditions of all readings, in the order in which they were met.
    met: Vec<String>,
    /// The readings that are still to come.
    pending: Vec<Vec<String>>,
    /// The output of each command of an earlier reading, by its fingerprint.
    earlier: HashMap<u64, Word>,
    present: HashMap<u64, Word>,
    /// Sums up what this reading has exported to all its commands.
    exported: DefaultHasher,
    /// The names of the variables whose values hold a secret from a file.
    secret_names: HashSet<String>,
    output: Word,
}

/// Calls `read` for each reading of `file` that is needed, and gives what its recipes print.
pub fn read_each_way(
    context: &mut dyn Context,
    file: &RecipeFile,
    read: &mut dyn FnMut(&mut Runner),
) -> Word {
    if !file.check_content(context) {
        return Word::unknown();
    }
    let mut met = Vec::new();
    let mut pending = vec![Vec::new()];
    let mut earlier = HashMap::new();
    let mut output = Word::default();
    let mut readings = 0;
    while readings <= MAX_READINGS && !pending.is_empty() {
        let holding = (readings < MAX_READINGS).then_some(pending.remove(0));
        readings += 1;
        (met, pending, earlier) = context.within(Frame::Runner(file.name.clone()), |context| {
            let mut runner = Runner {
                context,
                holding,
                met,
                pending,
                earlier,
                present: HashMap::new(),
                exported: DefaultHasher::new(),
                secret_names: HashSet::new(),
                output: Word::default(),
            };
            read(&mut runner);
            output += &runner.output;
            runner.earlier.extend(runner.present);
            (runner.met, runner.pending, runner.earlier)
        });
    }
    if readings > 1 || output.is_empty() { marks::derived(&output) } else { output }
}

impl Runner<'_> {
    /// Whether a condition holds in this reading. `known` is the answer if there is one, and
    /// `condition` is the text by which it is recognised elsewhere.
    pub fn decide(&mut self, known: Option<bool>, condition: &str) -> bool {
        if let Some(answer) = known {
            return answer;
        }
        let Some(holding) = &self.holding else { return true };
        let condition = condition.to_owned();
        if self.met.len() <= MAX_READINGS && !self.met.contains(&condition) {
            self.met.push(condition.clone());
            self.pending.push([holding.as_slice(), &[condition]].concat());
            return false;
        }
        holding.contains(&condition)
    }

    /// Judges a command of a recipe.
    pub fn run(&mut self, line: &Line, code: &str, setup: &Setup) {
        let output = self.judge(line, code, setup, Output::Shown);
        self.print(&output);
    }

    /// Judges a command whose output becomes a value, and gives that as far as it is known.
    pub fn capture(&mut self, line: &Line, code: &str, setup: &Setup) -> String {
        // Files choose their branches by this more often than by anything else.
        if matches!(code.trim(), "uname" | "uname -s") && !self.context.is_in_container() {
            return if cfg!(target_os = "macos") { "Darwin" } else { "Linux" }.to_owned();
        }
        self.judge(line, code, setup, Output::Captured).trim_end_matches('\n').to_owned()
    }

    fn judge(&mut self, line: &Line, code: &str, setup: &Setup, output: Output) -> Word {
        let mut hasher = self.exported.clone();
        (&line.file.name, line.number, code, setup).hash(&mut hasher);
        let fingerprint = hasher.finish();
        if let Some(known) = self.earlier.get(&fingerprint) {
            return if output == Output::Captured { known.clone() } else { Word::default() };
        }
        if output == Output::Captured
            && let Some(known) = self.present.get(&fingerprint)
        {
            return known.clone();
        }
        self.note_secrets_named_in(code);
        let printed = run_command(self.context, line, code, setup, output);
        self.present.insert(fingerprint, printed.clone());
        printed
    }

    /// Notes that a text uses a secret from a file, so that a finding can name its variable.
    pub fn note_secrets_named_in(&mut self, text: &str) {
        if let Some(name) = self.secret_names.iter().filter(|name| text.contains(*name)).min() {
            self.context.remember(Change::SecretVariable(name.clone()));
        }
    }

    /// Adds to what the runner prints.
    pub fn print(&mut self, text: &str) {
        if self.context.spend(0, text.len()) {
            self.output += text;
        }
    }

    /// Sets a variable for all the commands that follow.
    pub fn export(&mut self, name: &str, value: &str) {
        (name, value).hash(&mut self.exported);
        self.context.export(name, value);
    }

    /// Whether a variable is surely in the environment.
    pub fn is_in_environment(&self, name: &str) -> bool {
        self.context.assigned(name).is_some() || self.context.world().env.get(name).is_some()
    }

    /// A variable of the environment. It is empty if it is surely not set.
    pub fn environment(&mut self, name: &str) -> String {
        let value = self.context.variable(name);
        // After a secret file was loaded, the shell takes every name that it lacks for a secret.
        if value.as_str() == SECRET && !self.is_in_environment(name) {
            return UNKNOWN.to_owned();
        }
        value.to_string()
    }

    /// The value of `NAME:default`, as Hatch and tox write a variable of the environment.
    pub fn environment_or_default(&mut self, field: &str) -> String {
        match field.split_once(':') {
            Some((name, default)) => self.environment_or(name, Some(default)),
            None => self.environment(field),
        }
    }

    fn environment_or(&mut self, name: &str, default: Option<&str>) -> String {
        match default {
            Some(default) if !self.is_in_environment(name) => default.to_owned(),
            _ => self.environment(name),
        }
    }

    /// A text with the value of each `$NAME`, `${NAME}` or `${NAME:-default}`. `own` wins over the
    /// environment.
    pub fn with_variables(&mut self, text: &str, own: &Variables) -> String {
        let filled = interpolated(text, MAX_VALUE_BYTES, |name, default| {
            let value = match value_of(own, name) {
                Some(value) => value.to_owned(),
                None => self.environment_or(name, default),
            };
            if self.charge(value.len()) { value.into() } else { Word::unknown() }
        });
        match filled {
            Some(filled) => filled.to_string(),
            None => {
                self.allows(usize::MAX);
                UNKNOWN.to_owned()
            }
        }
    }

    /// A path with the home folder in place of a leading `~`.
    pub fn with_home(&self, path: &str) -> String {
        with_home(self.context.world(), path)
    }

    /// The variables of a file such as `.env`, with a mark in place of each secret.
    pub fn load_variables(&mut self, path: &str) -> Variables {
        let Some(path) = self.context.exact(path) else { return Vec::new() };
        let text = self.context.content(&path).unwrap_or_default();
        let mut variables = Vec::new();
        if !self.charge(text.len()) {
            return variables;
        }
        for entry in parse_file(&path, &text) {
            let mut value = entry.value;
            for secret in &entry.secrets {
                value = value.replace(secret, SECRET);
                self.secret_names.insert(entry.name.clone());
            }
            variables.push((entry.name, value));
        }
        variables
    }

    /// Whether something will be at an absolute path by now.
    pub fn exists(&self, path: &Path) -> bool {
        self.context.prior().exists(path)
    }

    /// Charges one step that makes a value of this length, and says whether the reading may go on.
    pub fn charge(&mut self, bytes: usize) -> bool {
        self.allows(bytes) && self.context.spend(0, STEP_COST + bytes)
    }

    /// Whether a value may be this long. If not, the reading is given up.
    pub fn allows(&mut self, bytes: usize) -> bool {
        bytes <= MAX_VALUE_BYTES || self.context.spend(0, usize::MAX)
    }

    /// Goes one level deeper if the limits allow it, and says whether it did.
    pub fn descend(&mut self) -> bool {
        self.charge(0) && self.context.descend_in_recipe()
    }

    /// Comes back from the level that `descend` entered.
    pub fn ascend(&mut self) {
        self.context.ascend_in_recipe();
    }
}

/// Judges one command of a recipe file, and gives its output.
pub fn run_command(
    context: &mut dyn Context,
    line: &Line,
    code: &str,
    setup: &Setup,
    output: Output,
) -> Word {
    line.file.note_use(context);
    context.in_child(|context| {
        if let Some(folder) = &setup.folder {
            context.enter(folder);
        }
        for (name, value) in &setup.exports {
            context.spend(0, STEP_COST + value.len());
            context.export(name, value);
        }
        let arguments = marks::strs(&setup.arguments);
        let invocation = Invocation { arguments: &arguments, ..Invocation::default() };
        match program_of(&setup.interpreter) {
            Some(shell) if is_shell(&shell) => {
                let invocation = Invocation { shell: Some(&shell), ..invocation };
                context.recipe(line.origin(), code, invocation, output)
            }
            Some(runtime) => {
                let invocation = Invocation { stdin: Some(code), ..invocation };
                context.recipe(line.origin(), &format!("{runtime} - \"$@\""), invocation, output)
            }
            None => Word::unknown(),
        }
    })
}

/// The shell or runtime that an interpreter's command line starts. `None` for another language.
fn program_of(interpreter: &str) -> Option<String> {
    let mut names = interpreter.split_whitespace().map(program_name);
    let known = names.find_map(|name| match name.as_str() {
        "uv" => Some("python".to_owned()),
        "bun" => Some("node".to_owned()),
        "pwsh" | "powershell" => Some("sh".to_owned()),
        _ if is_shell(&name) || listed(RUNTIMES, &name) => Some(name),
        _ => None,
    });
    let may_be_shell = interpreter.trim().is_empty() || !marks::is_known(interpreter);
    known.or_else(|| may_be_shell.then(|| "sh".to_owned()))
}

/// Whether two values are the same, if that can be told.
pub fn are_equal(left: &str, right: &str) -> Option<bool> {
    if marks::is_comparable(left) && marks::is_comparable(right) {
        return Some(left == right);
    }
    let differs = |known: &str, other: &str| known.is_empty() && is_filled(other) == Some(true);
    (differs(left, right) || differs(right, left)).then_some(false)
}

/// Whether a value holds anything but spaces, if that can be told.
pub fn is_filled(value: &str) -> Option<bool> {
    if value.chars().any(|c| !c.is_whitespace() && !marks::is_opaque(c)) {
        return Some(true);
    }
    marks::is_known(value).then_some(false)
}

/// The latest value of a name.
pub fn value_of<'v>(variables: &'v Variables, name: &str) -> Option<&'v str> {
    variables.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str())
}
