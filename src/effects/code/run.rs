//! Running a program, from its text to its output.

use std::path::{Path, PathBuf};

use super::language::Language;
use super::nox::Choice;
use super::provenance::is_installed;
use super::reader::{Reader, Standing};
use super::syntax::{EarlyParse, MAX_BYTES};
use super::value::Value;
use crate::effects::context::{Context, Frame, Script};
use crate::effects::marks::{self, Word};

/// For a longer file, asking git costs less than reading it, so git is asked while it is parsed.
const MAX_UNASKED_BYTES: usize = 32 << 10;
/// What one unit of a reader's work costs the analysis, in bytes.
const WORK_COST: usize = 4;

/// A start says where in a file a program begins.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Top,
    /// At a function of a module in the packages under `root`.
    Function {
        root: &'a Path,
        name: &'a str,
    },
    /// At some sessions of nox. Like any recipe, they are read even if they are committed.
    Sessions(&'a Choice<'a>),
}

/// Runs code that stands in the command, and gives its output. `arguments` follow the code.
pub fn run_inline(
    context: &mut dyn Context,
    language: Language,
    code: &str,
    arguments: &[&str],
) -> Word {
    context.check_origin_of_code(code);
    context.in_child(|context| {
        read(Reader::new(context, language, Standing::Judged), None, code, Start::Top, arguments)
    })
}

/// Runs the program in a file, and gives its output. It is read only if it is fresh.
pub fn run_file(
    context: &mut dyn Context,
    language: Language,
    script: &Script,
    arguments: &[&str],
) -> Word {
    run_from(context, language, script, Start::Top, arguments)
}

/// As `run_file`, for a Python file that another program imports and starts.
pub fn run_python(
    context: &mut dyn Context,
    script: &Script,
    start: Start,
    arguments: &[&str],
) -> Word {
    run_from(context, Language::Python, script, start, arguments)
}

fn run_from(
    context: &mut dyn Context,
    language: Language,
    script: &Script,
    start: Start,
    arguments: &[&str],
) -> Word {
    let Script { path, code } = script;
    let is_written = context.written(path).is_some();
    let has_parser = matches!(language, Language::Python | Language::JavaScript);
    if !is_written && (!has_parser || is_installed(&path.to_string_lossy())) {
        return Word::unknown();
    }
    let mut output = Word::unknown();
    let frame = Frame::Program { source: context.world().show(path), code: code.clone() };
    context.run_in_frame(frame, &mut |context| {
        let standing = match start {
            Start::Sessions(_) => Standing::Judged,
            Start::Top | Start::Function { .. } => Standing::Open { path, code },
        };
        let mut reader = Reader::new(context, language, standing);
        if code.len() > MAX_UNASKED_BYTES {
            // A file that is past a limit will not be read, so nothing is gained by parsing it.
            if code.len() <= MAX_BYTES && reader.context.spend(0, 0) {
                reader.early_parse =
                    EarlyParse::begin(language, marks::unglobbed(code).to_string());
            }
            if !reader.is_judged() {
                return;
            }
        }
        output = read(reader, Some(path), code, start, arguments);
    });
    output
}

fn read(
    mut reader: Reader,
    path: Option<&Path>,
    code: &str,
    start: Start,
    arguments: &[&str],
) -> Word {
    if !reader.context.spend(1, code.len()) {
        return Word::unknown();
    }
    reader.home = match (start, path) {
        (Start::Function { root, .. }, _) => Some(root.to_owned()),
        (_, Some(path)) => path.parent().map(PathBuf::from),
        (_, None) => reader.context.exact("."),
    };
    reader.set_arguments(path, arguments);
    let module = reader.run_module(path, &marks::unglobbed(code), matches!(start, Start::Top));
    let exports = reader.exports_of(module);
    match start {
        Start::Top => reader.run_registered(),
        Start::Function { name, .. } => {
            let function =
                name.split('.').fold(exports, |it, part| reader.member(&it, &Value::text(part)));
            reader.call_back(&function, Vec::new());
            reader.run_registered();
        }
        Start::Sessions(choice) => reader.run_sessions(&exports, choice),
    }
    reader.context.spend(0, reader.counts.work * WORK_COST);
    marks::derived(&reader.output)
}
