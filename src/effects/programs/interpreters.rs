//! Shells and language runtimes: where their code comes from.

use super::args::Args;
use super::call::{Call, base_name, program_name};
use super::network::request;
use crate::base::text::{listed, without_bom};
use crate::effects::code::{self, Language};
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::{NOT_EMPTY, UNKNOWN, Word};
use crate::effects::{Access, Act, Intent, recipes};

/// Shells whose scripts can be read as bash's are.
const BOURNE_SHELLS: &str =
    "sh bash rbash zsh dash ash hush ksh mksh lksh oksh loksh pdksh yash posh osh brush";
/// Shells with a syntax of their own, in which a plain command still reads the same.
const OTHER_SHELLS: &str = "fish csh tcsh nu elvish xonsh ion ysh rc es murex";
const SHELL_OPTIONS: &str = "-o= -O= --rcfile= --init-file= --command= --commands=";

/// Whether a program is a shell of any kind.
pub fn is_shell(name: &str) -> bool {
    listed(BOURNE_SHELLS, name) || listed(OTHER_SHELLS, name)
}

/// A shell, whose code is in an option, in a file or on its input.
pub fn shell(context: &mut dyn Context, call: Call) -> Option<Word> {
    let words = without_plus_options(call.words);
    let args = Args::leading(&words, SHELL_OPTIONS);
    if args.asks_for_help() || args.has("-n") {
        return None;
    }
    let invocation =
        Invocation { shell: Some(call.name), arguments: &args.operands, stdin: call.stdin };
    if let Some(code) = args.value("--command --commands") {
        return Some(context.shell(code, invocation));
    }
    if args.has("-c") {
        let invocation = Invocation { arguments: args.after(1), ..invocation };
        return Some(context.shell(args.first(), invocation));
    }
    if !args.operands.is_empty() && !args.has("-s") {
        return Some(shell_script(context, args.first(), invocation));
    }
    let Some(code) = call.stdin else {
        context.act(Act::InteractiveShell, call.name);
        return None;
    };
    if !code.is_empty() && code.trim_end().replace(NOT_EMPTY, "").replace(UNKNOWN, "").is_empty() {
        context.unreadable("it pipes another program's output into a shell");
        return None;
    }
    let arguments = &[&[call.name], args.after(0)].concat();
    Some(context.shell(code, Invocation { arguments, stdin: Some(""), ..invocation }))
}

/// A shell also takes options that begin with `+`, which would be read as operands.
fn without_plus_options<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let mut kept = Vec::new();
    for &word in words {
        match word {
            "+o" | "+O" => kept.push("-o"),
            "+e" | "+x" | "+u" | "-" => {}
            _ => kept.push(word),
        }
    }
    kept
}

/// Runs the shell script at `path`, which is also the first of the invocation's arguments.
fn shell_script(context: &mut dyn Context, path: &str, invocation: Invocation) -> Word {
    let mut output = Word::default();
    for path in context.each_match(path) {
        let found = context.source_of_commands(&path);
        let Some(script) = found.and_then(|_| context.script_at(&path, invocation.stdin)) else {
            output += UNKNOWN;
            continue;
        };
        if context.written(&script.path).unwrap_or(&script.code).starts_with(UNKNOWN) {
            context.unreadable("it runs a script that another program writes first");
        }
        let arguments = &[&[path.as_str()], &invocation.arguments[1..]].concat();
        let source = context.world().show(&script.path);
        output += &context.script(source, &script.code, Invocation { arguments, ..invocation });
    }
    output
}

/// A program that is named by its path and turns out to be a script.
pub fn executable(context: &mut dyn Context, argv: &[&str], stdin: Option<&str>) -> Option<Word> {
    if !argv[0].contains('/') || code::is_installed(argv[0]) {
        return None;
    }
    if argv[0].ends_with(".sh") {
        context.source_of_commands(argv[0])?;
    }
    let script = context.script_at(argv[0], stdin)?;
    let runtime = runtime_of(&script.code)?;
    if listed(BOURNE_SHELLS, &runtime) {
        let invocation = Invocation { shell: Some(&runtime), arguments: argv, stdin };
        return Some(context.script(context.world().show(&script.path), &script.code, invocation));
    }
    let language = Language::of(&runtime)?;
    let output = code::run_file(context, language, &script, &argv[1..]);
    // A program such as `./manage.py` is also judged by its name.
    (!output.is_unknown()).then_some(output)
}

/// The program that a script's `#!` line names. Without that line, a shell runs it.
fn runtime_of(code: &str) -> Option<String> {
    let first_line = without_bom(code).lines().next().unwrap_or_default();
    let mut words = first_line.strip_prefix("#!").unwrap_or("sh").split_whitespace();
    let program = words.find(|word| base_name(word) != "env" && !word.starts_with('-'))?;
    Some(program_name(program))
}

/// Python, Node and the like, whose code is in an option, in a file or on their input.
pub fn language(context: &mut dyn Context, call: Call) -> Option<Word> {
    if call.name == "deno"
        && let Some(output) = recipes::deno_task(context, call.words)
    {
        return Some(output);
    }
    let language = Language::of(call.name)?;
    let args = runtime_arguments(language, call.words);
    for file in args.values("--env-file") {
        context.load_variables(file);
    }
    if language == Language::Python
        && let Some(module) = args.value("-m")
    {
        own_module(context, module, args.after(0));
        return Some(context.run(&[&[module], args.after(0)].concat(), call.stdin));
    }
    if let Some(script) = args.value("--run") {
        return Some(context.run(&["npm", "run", script], None));
    }
    let prints_result = language == Language::JavaScript && args.has("-p --print");
    let inline = inline_code(language, call, &args, prints_result);
    if args.has("-i") && inline.is_some() && matches!(language, Language::Perl | Language::Ruby) {
        context.files(Access::Overwrite, &args.operands);
    } else if args.has("-n -p") && !prints_result {
        context.files(Access::Read, &args.operands);
    }
    if let Some(code) = inline {
        return Some(code::run_inline(context, language, &code, args.after(0)));
    }
    if args.asks_for_help() || args.has("-V -v -h --test -c --check") {
        return None;
    }
    let has_verb = listed("deno bun", call.name) && args.first() == "run";
    program_in_operands(context, language, call, args.after(usize::from(has_verb)))
}

/// Django's `shell`, which runs the Python of an option or of its input.
pub fn django(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::gnu(call.words, "-c= --command= --settings= -i= --interface= -v=");
    if !listed("shell shell_plus", args.first()) {
        return None;
    }
    let code = args.value("-c --command").or(call.stdin)?;
    Some(code::run_inline(context, Language::Python, code, &[]))
}

fn runtime_arguments<'a>(language: Language, words: &[&'a str]) -> Args<'a> {
    let spec = match language {
        Language::Python => "-c= -m= -W= -X=",
        Language::JavaScript => {
            "-e= -p? -r= --eval= --print? --require= --import= --loader= --env-file= \
             --input-type= --run="
        }
        Language::Perl => "-e= -E= -i? -I= -M? -m? -F? -0?",
        Language::Ruby => "-e= -i? -I= -r= -F?",
    };
    // What follows Python's `-m` or `-c` belongs to that module or code.
    let own_count = match words.iter().position(|word| listed("-m -c", word)) {
        Some(at) if language == Language::Python => words.len().min(at + 2),
        _ => words.len(),
    };
    let (own, rest) = words.split_at(own_count);
    let mut args = Args::leading(own, spec);
    args.operands.extend(rest);
    args
}

/// The code that stands on the command line itself.
fn inline_code(language: Language, call: Call, args: &Args, prints_result: bool) -> Option<String> {
    let options = match language {
        Language::Python => "-c",
        Language::JavaScript => "-e --eval",
        Language::Perl => "-e -E",
        Language::Ruby => "-e",
    };
    let mut lines: Vec<&str> = args.values(options).collect();
    let is_in_operand = prints_result || (call.name == "deno" && args.first() == "eval");
    if lines.is_empty() && is_in_operand {
        lines.extend(args.operands.last());
    }
    if lines.is_empty() {
        return None;
    }
    let code = lines.join("\n");
    Some(if prints_result { format!("console.log({code})") } else { code })
}

/// Runs the program that the operands name, or else the one on the input.
fn program_in_operands(
    context: &mut dyn Context,
    language: Language,
    call: Call,
    operands: &[&str],
) -> Option<Word> {
    let start = operands.iter().position(|word| *word == "-" || !word.starts_with('-'));
    let argv = &operands[start.unwrap_or(operands.len())..];
    match argv {
        [] | ["-", ..] => {
            let Some(code) = call.stdin else {
                context.act(Act::InteractiveShell, call.name);
                return None;
            };
            Some(code::run_inline(context, language, code, argv.get(1..).unwrap_or_default()))
        }
        [url, ..] if url.contains("://") => {
            context.act(Act::RunDownload, "");
            Some(request(context, url, "", Intent::Read))
        }
        [path, ..] if base_name(path) == "manage.py" => Some(context.run(argv, call.stdin)),
        _ => Some(program_file(context, language, argv)),
    }
}

/// Runs the program in the file that the first of `argv` names.
fn program_file(context: &mut dyn Context, language: Language, argv: &[&str]) -> Word {
    let main = if language == Language::Python { main_module_in(context, argv[0]) } else { None };
    match context.script_at(main.as_deref().unwrap_or(argv[0]), None) {
        Some(script) => code::run_file(context, language, &script, &argv[1..]),
        None => Word::unknown(),
    }
}

/// The file that Python runs when it is given a folder.
pub fn main_module_in(context: &mut dyn Context, folder: &str) -> Option<String> {
    let file = format!("{folder}/__main__.py");
    let path = context.exact(&file)?;
    context.prior().is_file(&path).then_some(file)
}

/// Runs the module that `python -m` names, if it lies in the present folder or in its `src`.
fn own_module(context: &mut dyn Context, module: &str, arguments: &[&str]) {
    let stem = module.replace('.', "/");
    let files = [format!("{stem}.py"), format!("{stem}/__main__.py")];
    for file in files.iter().cloned().chain(files.iter().map(|file| format!("src/{file}"))) {
        let path = context.exact(&file);
        if path.is_some_and(|path| context.prior().is_file(&path)) {
            program_file(context, Language::Python, &[&[file.as_str()], arguments].concat());
            return;
        }
    }
}
