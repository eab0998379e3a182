//! Node's package managers, which run the scripts in `package.json` and packages' programs.

use super::args::Args;
use super::call::Call;
use super::package_scripts::{run_events, run_script};
use super::{interpreters, workspaces};
use crate::base::text::listed;
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::Word;

const OPTIONS: &str = "-C= -w? -F= -p= -c= --prefix= --dir= --cwd= --workspace= --filter= \
    --package= --call= --loglevel= --registry= -s --silent -y --yes --if-present --recursive \
    --workspaces --stream --bun --watch --hot";
/// Commands of the managers themselves, which win over a script of the same name.
const OWN_COMMANDS: &str = "add audit bin cache ci config create i info init install link list ls \
    outdated pack pm publish remove rm store uninstall up update upgrade version view why";

/// These run the package's own scripts of installing, unless they name another package.
const INSTALLING: &str = "install i ci clean-install install-test it install-ci-test cit";
const TESTING: &str = "test t tst install-test it install-ci-test cit";
/// Options may follow these too.
const RUNNING: &str = "run run-script exec";
const FOREACH: &str = "-j= --jobs= --include= --exclude= --from=";
const FOR_ALL_MEMBERS: &str = "-r --recursive -ws --workspaces";
const FILTERS: &str = "-w -F --workspace --filter";

/// npm, pnpm, yarn or bun.
pub fn node_manager(context: &mut dyn Context, call: Call) -> Option<Word> {
    let spec = if call.name == "npm" { &OPTIONS.replace("-w?", "-w=") } else { OPTIONS };
    if let Some(argv) = without_possible_value(call, spec) {
        context.run(&argv, call.stdin);
    }
    let leading = Args::leading(call.words, spec);
    if call.name == "bun" && (leading.has("-e --eval -p --print") || leading.first().contains('.'))
    {
        return interpreters::language(context, call);
    }
    // npm reads its options anywhere before `--`; the others leave them to the script.
    let all = Args::exact(call.words, spec);
    let options = if call.name == "npm" { &all } else { &leading };
    let (workspace, words) = match leading.operands.as_slice() {
        ["workspace", name, rest @ ..] => (Some(*name), rest.to_vec()),
        ["workspaces", "foreach", rest @ ..] => (Some("*"), Args::leading(rest, FOREACH).operands),
        ["workspaces", rest @ ..] if rest.first() == Some(&"run") => (Some("*"), rest.to_vec()),
        ["recursive" | "multi", rest @ ..] if call.name == "pnpm" => (Some("*"), rest.to_vec()),
        words => (None, words.to_vec()),
    };
    let has_late_options = call.name != "npm" && listed(RUNNING, leading.first());
    let late = Args::leading(if has_late_options { leading.after(1) } else { &[] }, spec);
    let given = [options, &late];
    let mut filters = Vec::from_iter(workspace);
    filters.extend(given.iter().flat_map(|args| args.values(FILTERS)));
    let has = |options: &str| given.iter().any(|args| args.has(options));
    if filters.is_empty() && (has(FOR_ALL_MEMBERS) || (call.name == "pnpm" && has("--parallel"))) {
        filters.push("*");
    }
    let includes_top = has("--include-workspace-root");
    context.in_child(|context| {
        for folder in given.iter().flat_map(|args| args.values("-C --prefix --dir --cwd")) {
            context.enter(folder);
        }
        if call.name == "pnpm" && (includes_top || has("-w --workspace-root")) {
            workspaces::enter_top_of_pnpm(context);
        }
        let request = Request { call, spec, words: &words, all: &all };
        let mut members = workspaces::members(context, &filters, "package.json");
        if members.is_empty() {
            return request.run(context);
        }
        if includes_top {
            members.extend(context.exact("."));
        }
        Some(workspaces::in_each(context, &members, &|context| {
            request.run(context).unwrap_or_else(Word::unknown)
        }))
    })
}

/// The other reading of a call such as `pnpm --reporter silent ship`: what looks like its verb or
/// its script is the value of an unlisted option.
fn without_possible_value<'a>(call: Call<'a>, spec: &'a str) -> Option<Vec<&'a str>> {
    let mut args = Args::leading(call.words, spec);
    if listed(RUNNING, args.first()) {
        args = Args::leading(args.after(1), spec);
    }
    let is_verb = listed(OWN_COMMANDS, args.first()) || listed(TESTING, args.first());
    if is_verb || !args.may_be_value(0) || args.after(1).is_empty() {
        return None;
    }
    let option_at = call.words.len() - args.operands.len() - 1;
    Some([&[call.name], &call.words[..option_at], args.after(1)].concat())
}

/// A request is what a manager is asked to do in one package.
struct Request<'a> {
    call: Call<'a>,
    spec: &'a str,
    /// The verb and what follows it.
    words: &'a [&'a str],
    /// The whole call, with its options wherever they stand.
    all: &'a Args<'a>,
}

impl Request<'_> {
    /// The events for which a command of the manager itself runs the package's scripts.
    fn events(&self) -> Option<&'static str> {
        if self.all.has("--ignore-scripts -g --global -h --help -v --version") {
            return None;
        }
        let rest = Args::exact(self.words.get(1..).unwrap_or_default(), self.spec);
        let names_package = rest.possible_operands().iter().any(|operand| operand.is_certain);
        match self.words.first().copied() {
            None if self.call.name == "yarn" => Some("install prepare"),
            Some(verb) if listed(INSTALLING, verb) && !names_package => Some("install prepare"),
            // Alone, it only prints.
            Some("version") if self.words.len() > 1 && !rest.has("--json") => Some("version"),
            Some("pack") => Some("pack prepare"),
            // These run in a dry run too.
            Some("publish") => Some("prepublishOnly pack prepare publish"),
            _ => None,
        }
    }

    fn run(&self, context: &mut dyn Context) -> Option<Word> {
        let call = self.call;
        if let Some(events) = self.events() {
            run_events(context, events);
        }
        let (&verb, after_verb) = self.words.split_first()?;
        let rest = Args::leading(after_verb, self.spec);
        let (script, arguments) = match verb {
            "exec" | "x" | "dlx" => {
                if let Some(code) = rest.value("-c --call") {
                    return Some(context.shell(code, Invocation::default()));
                }
                let argv: Vec<&str> =
                    rest.operands.iter().copied().filter(|word| *word != "--").collect();
                return Some(context.run(&argv, call.stdin));
            }
            "run" | "run-script" | "rum" => (rest.first(), rest.after(1)),
            // bun has a test runner and a bundler of its own.
            "test" | "build" if call.name == "bun" => return None,
            _ if listed(TESTING, verb) && call.name != "bun" => ("test", after_verb),
            _ if listed(OWN_COMMANDS, verb)
                || (call.name == "npm" && !listed("start stop restart", verb)) =>
            {
                return None;
            }
            _ => (verb, after_verb),
        };
        let arguments = match arguments.iter().position(|word| *word == "--") {
            Some(dashes) => &arguments[dashes + 1..],
            None if call.name == "npm" => self.all.after(2),
            None => arguments,
        };
        // To bun, it is more often a file.
        if call.name != "bun" {
            context.check_recipe_or_command(script);
        }
        let output = run_script(context, script, arguments);
        if output.is_none() && script == "restart" {
            run_events(context, "stop start");
        }
        if output.is_some() || call.name == "npm" {
            return output;
        }
        // Without a script of that name, all but npm run the program of that name.
        Some(context.run(&[&[script], arguments].concat(), call.stdin))
    }
}
