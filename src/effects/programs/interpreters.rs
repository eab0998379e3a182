//! Shells and language runtimes: where their code comes from.

use super::{Args, Call, base_name, program_name};
use crate::base::pattern::any_wildcard;
use crate::base::text::{listed, without_bom};
use crate::effects::analysis::Analysis;
use crate::effects::code::Language;
use crate::effects::marks::{self, UNKNOWN};
use crate::effects::shell::Invocation;
use crate::effects::{Access, Act};

/// Installed programs are judged by their name, even those that are scripts.
const INSTALLED: &str = "/bin/* /sbin/* /usr/* /opt/homebrew/* /nix/* */node_modules/* node_modules/* */.venv/* .venv/*";

/// Shells whose scripts can be read as bash's are.
const BOURNE_SHELLS: &str =
    "sh bash rbash zsh dash ash hush ksh mksh lksh oksh loksh pdksh yash posh osh brush";
/// Shells with a syntax of their own, in which a plain command still reads the same.
const OTHER_SHELLS: &str = "fish csh tcsh nu elvish xonsh ion ysh rc es murex";

pub fn is_shell(name: &str) -> bool {
    listed(BOURNE_SHELLS, name) || listed(OTHER_SHELLS, name)
}

pub fn shell(analysis: &mut Analysis, call: Call) -> Option<String> {
    let words: Vec<&str> = call
        .words
        .iter()
        .map(|word| if listed("+o +O", word) { "-o" } else { word })
        .filter(|word| !listed("+e +x +u -", word))
        .collect();
    let args = Args::leading(&words, "-o= -O= --rcfile= --init-file= --command= --commands=");
    analysis.zsh.may_run_it |= call.name == "zsh";
    if args.asks_for_help() || args.has("-n") {
        return None;
    }
    if let Some(code) = args.value("--command --commands") {
        return Some(
            analysis.shell(code, Invocation { arguments: &args.operands, stdin: call.stdin }),
        );
    }
    if args.has("-c") {
        return Some(
            analysis
                .shell(args.first(), Invocation { arguments: args.after(1), stdin: call.stdin }),
        );
    }
    if !args.operands.is_empty() && !args.has("-s") {
        return Some(
            analysis.script_file(Invocation { arguments: &args.operands, stdin: call.stdin }),
        );
    }
    match call.stdin {
        None => analysis.act(Act::InteractiveShell, call.name),
        Some(code) if code.trim_end().chars().all(|c| UNKNOWN.contains(c)) && !code.is_empty() => {
            analysis.act(Act::Unreadable, "it pipes another program's output into a shell");
        }
        Some(code) => {
            return Some(analysis.shell(
                code,
                Invocation { arguments: &[&[call.name], args.after(0)].concat(), stdin: Some("") },
            ));
        }
    }
    None
}

/// A program that is named by its path and turns out to be a script.
pub fn executable(analysis: &mut Analysis, argv: &[&str], stdin: Option<&str>) -> Option<String> {
    if !argv[0].contains('/') || any_wildcard(INSTALLED, argv[0]) {
        return None;
    }
    let (path, code) = analysis.code_at(argv[0], stdin)?;
    let shebang =
        without_bom(&code).lines().next().and_then(|line| line.strip_prefix("#!")).unwrap_or("sh");
    let runtime = program_name(
        shebang
            .split_whitespace()
            .find(|word| base_name(word) != "env" && !word.starts_with('-'))?,
    );
    analysis.zsh.may_run_it |= runtime == "zsh";
    if listed(BOURNE_SHELLS, &runtime) {
        return Some(analysis.script(
            analysis.world.show(&path),
            &code,
            Invocation { arguments: argv, stdin },
        ));
    }
    Some(code_file(analysis, Language::of(&runtime)?, argv))
        .filter(|_| analysis.written(&path).is_some())
}

pub fn language(analysis: &mut Analysis, call: Call) -> Option<String> {
    let language = Language::of(call.name)?;
    let (spec, inline) = match language {
        Language::Python => ("-c= -m= -W= -X=", "-c"),
        Language::JavaScript => (
            "-e= -p? -r= --eval= --print? --require= --import= --loader= --env-file= --input-type= --run=",
            "-e --eval",
        ),
        Language::Perl => ("-e= -E= -i? -I= -M? -m? -F? -0?", "-e -E"),
        Language::Ruby => ("-e= -i? -I= -r= -F?", "-e"),
    };
    // What follows Python's `-m` or `-c` belongs to that module or code.
    let own = call
        .words
        .iter()
        .position(|word| language == Language::Python && listed("-m -c", word))
        .map_or(call.words.len(), |at| call.words.len().min(at + 2));
    let mut args = Args::leading(&call.words[..own], spec);
    args.operands.extend(&call.words[own..]);
    args.values("--env-file").for_each(|file| _ = analysis.load_variables(file));
    if let Some(module) = args.value("-m").filter(|_| language == Language::Python) {
        return Some(analysis.run(&[&[module], args.after(0)].concat(), call.stdin));
    }
    if let Some(script) = args.value("--run") {
        return Some(analysis.run(&["npm", "run", script], None));
    }
    let mut code: Vec<&str> = args.values(inline).collect();
    let prints = language == Language::JavaScript && args.has("-p --print");
    if code.is_empty() && (prints || (call.name == "deno" && args.first() == "eval")) {
        code.extend(args.operands.last());
    }
    if args.has("-i") && !code.is_empty() && matches!(language, Language::Perl | Language::Ruby) {
        analysis.files(Access::Overwrite, &args.operands);
    } else if args.has("-n -p") && !prints {
        analysis.files(Access::Read, &args.operands);
    }
    if !code.is_empty() {
        let code =
            if prints { format!("console.log({})", code.join("\n")) } else { code.join("\n") };
        return Some(analysis.code(language, &code, &[&[call.name], args.after(0)].concat()));
    }
    let script = args.after(usize::from(listed("deno bun", call.name) && args.first() == "run"));
    match (
        script
            .iter()
            .position(|word| *word == "-" || !word.starts_with('-'))
            .map(|at| &script[at..]),
        call.stdin,
    ) {
        _ if args.asks_for_help() || args.has("-V -v -h --test") => None,
        (None | Some(["-", ..]), Some(code)) => Some(analysis.code(language, code, script)),
        (None | Some(["-", ..]), None) => {
            analysis.act(Act::InteractiveShell, call.name);
            None
        }
        (Some(argv), _) if argv[0].contains("://") => {
            analysis.act(Act::RunDownload, "");
            Some(analysis.request(argv[0], ""))
        }
        (Some(argv), _) if base_name(argv[0]) == "manage.py" => {
            Some(analysis.run(argv, call.stdin))
        }
        (Some(argv), _) => Some(code_file(analysis, language, argv)),
    }
}

/// A program in a file is read only if this same command wrote it. A project's own programs are too large to judge
/// call by call, with no regard for which of them run.
fn code_file(analysis: &mut Analysis, language: Language, argv: &[&str]) -> String {
    let written =
        analysis.exact(argv[0]).and_then(|path| Some((analysis.written(&path)?.to_owned(), path)));
    let Some((code, path)) = written else { return UNKNOWN.to_owned() };
    analysis.check_origin_of_code(&code);
    let output = analysis
        .within_script(analysis.world.show(&path), |analysis| analysis.code(language, &code, argv));
    marks::derived(&output)
}
