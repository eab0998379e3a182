//! Ways around the guard: starting a host without hooks, calling `harness` itself, and speaking as
//! the person.

use super::git::act_here;
use super::{Args, Call};
use crate::base::text::listed;
use crate::effects::context::{Context, Invocation};
use crate::effects::marks::Word;
use crate::effects::{Access, Act, GitAction, IntegratingCommand};
use crate::hosts::switches::{Switches, is_on};
use crate::hosts::{self, Host};

/// A longer prompt that only mentions `harness approve` explains the command, and is not it.
const MAX_COMMAND_WORDS: usize = 40;
/// A longer text is prose, unless it is JSON.
const MAX_SETTING_WORDS: usize = 5;

/// Reports an approval in text that would reach a session as if a person had typed it.
pub fn prompt(context: &mut dyn Context, text: &str) {
    let text = text.to_lowercase();
    let words: Vec<&str> = words_of(&text).collect();
    for verb in ["approve", "allow"] {
        let is_mentioned =
            words.windows(2).any(|words| words[0].ends_with("harness") && words[1] == verb);
        let starts_with_verb = |text: &str| words_of(text).take(2).eq(["harness", verb]);
        let is_command = starts_with_verb(&text) || text.lines().any(starts_with_verb);
        if is_mentioned && (is_command || words.len() <= MAX_COMMAND_WORDS) {
            context.act(Act::Consent, format!("sends `harness {verb}` as a prompt"));
        }
    }
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '`'));
    words.filter(|word| !word.is_empty())
}

/// Reports a host that is started without its hooks, or with an approval as its prompt.
pub fn host(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::exact(call.words, "-c? --settings= --setting-sources= --config= --disable=");
    if args.asks_for_help() {
        return None;
    }
    for text in call.words.iter().copied().chain(call.stdin) {
        prompt(context, text);
    }
    let host = Host::started_by(call.name)?;
    let switches = host.switches.as_ref();
    if let Some(switch) = switches.and_then(|switches| switch_in_use(context, switches, &args)) {
        let start = if switch.starts_with('-') {
            format!("{} {}", call.name, switch.replace("=*", " "))
        } else {
            format!("{switch}=… {}", call.name)
        };
        context.act(Act::DisableGuard, start);
    } else if gives_setting_without_hooks(context, call.words, &args) {
        let option = switches.map_or("--settings", |switches| switches.settings_option);
        context.act(Act::DisableGuard, format!("{} {option}", call.name));
    }
    if selects_settings_without_hooks(context, host, call.words) {
        let start = format!("{}, with a profile or folder that turns hooks off,", call.name);
        context.act(Act::DisableGuard, start);
    }
    None
}

/// The option or variable with which the command starts a host without its hooks.
fn switch_in_use(context: &dyn Context, switches: &Switches, args: &Args) -> Option<&'static str> {
    let option = switches.options.iter().find(|option| args.has(option));
    let mut variables = switches.variables.iter().chain(switches.moving_variables);
    option.or_else(|| variables.find(|name| context.assigned(name).is_some_and(is_on))).copied()
}

fn gives_setting_without_hooks(context: &mut dyn Context, words: &[&str], args: &Args) -> bool {
    let settings: Word = args
        .values("--settings")
        .map(|given| if given.starts_with('{') { given.into() } else { context.read(given) })
        .collect();
    words.iter().copied().chain([&*settings]).any(turns_hooks_off)
        || words.windows(2).any(|pair| pair[0] == "disable" && pair[1].ends_with("hooks"))
}

/// Whether the profile that a command names, or the folder in which it starts, has hooks off.
fn selects_settings_without_hooks(context: &mut dyn Context, host: &Host, words: &[&str]) -> bool {
    let Some(Switches { selection: Some(selection), keys_in, .. }) = &host.switches else {
        return false;
    };
    let args = Args::exact(words, selection.grammar);
    let user_folder = host.user_folder(&context.world().env);
    let mut files = Vec::new();
    for profile in args.values(selection.profile_options) {
        files.push(user_folder.join(format!("{profile}{}", selection.profile_suffix)));
    }
    if let Some(start) = context.exact(args.value(selection.folder_options).unwrap_or(".")) {
        files.extend(start.ancestors().map(|folder| folder.join(selection.folder_settings)));
    }
    let mut texts = files.iter().filter_map(|path| context.content(path));
    texts.any(|text| keys_in(&text).is_ok_and(|keys| !keys.is_empty()))
}

/// Whether a word is a setting that turns hooks off, and not a prompt that speaks of one.
fn turns_hooks_off(setting: &str) -> bool {
    let compact: String = setting.chars().filter(|c| !c.is_whitespace() && *c != '"').collect();
    let is_prose =
        setting.split_whitespace().count() > MAX_SETTING_WORDS && !compact.starts_with('{');
    let all_switches = hosts::ALL.iter().filter_map(|host| host.switches.as_ref());
    let mut settings = all_switches.flat_map(|switches| switches.settings);
    !is_prose && settings.any(|switch| compact.contains(switch)) && !compact.contains("Hooks:false")
}

/// Reports the `harness` commands that are not for every agent to run.
pub fn harness(context: &mut dyn Context, call: Call) -> Option<Word> {
    let args = Args::exact(call.words, "--out= --permissions= --fence=");
    context.files(Access::Overwrite, args.values("--out"));
    if args.asks_for_help() || args.has("-h --dry-run") {
        return None;
    }
    let verb = if call.name == "harness" { args.first() } else { "hook" };
    let second = args.operands.get(1).copied().unwrap_or_default();
    let command = format!("harness {verb} {second}");
    match (verb, second) {
        ("approve", "") if args.has("--json") => {}
        ("approve", _) => context.act(Act::Consent, "runs `harness approve`"),
        ("session", "pause" | "resume") => context.act(Act::Consent, format!("runs `{command}`")),
        ("decline" | "away" | "back", _) => {
            context.act(Act::Consent, format!("runs `harness {verb}`"));
        }
        ("version", "ack-deps") => context.act(Act::Consent, "accepts changes of dependencies"),
        ("queue", _) if args.has("--unattended --auto-approve") => {
            context.act(Act::Consent, "lets a plan be approved unattended")
        }
        ("feature", "cancel" | "abandon") => {
            context.act(Act::CancelFeature, format!("harness {}", args.operands.join(" ")))
        }
        ("inbox" | "session" | "lease" | "feature", _)
            if hosts::identity_variables().any(|name| context.assigned(name).is_some()) =>
        {
            context.act(Act::Impersonate, format!("harness {verb}"));
        }
        ("hook", _) => context.act(Act::Consent, "speaks to `harness hook` as if from the chat"),
        ("install" | "uninstall", _) => context.act(Act::DisableGuard, format!("harness {verb}")),
        ("team", "spawn") => act_here(context, GitAction::AddWorktree(None)),
        ("team", "integrate") => {
            act_here(context, GitAction::Integrate(IntegratingCommand::Other(command.clone())))
        }
        // The keeper runs any command.
        ("team", "keep") => {
            if let Some(count) = args.before_dashes {
                context.run(args.after(count), None);
            }
        }
        _ => {}
    }
    for level in args.values("--permissions") {
        if level != "edit" {
            context.act(Act::WidenPermissions, level);
        }
    }
    if listed("team queue feature version inbox", verb)
        && !listed("status list deps baseline check checks sent", second)
    {
        context.act(Act::Coordinate, command);
    }
    None
}

/// Programs that type into a terminal or start a command in one.
pub fn keystrokes(context: &mut dyn Context, call: Call) -> Option<Word> {
    for text in [call.words.join(" ").as_str()].into_iter().chain(call.stdin) {
        prompt(context, text);
        if opens_live_view(text) {
            context.act(Act::Consent, "opens `harness status --watch` where it can press the keys");
        }
    }
    if call.name == "tmux"
        && let Some(code) = code_for_tmux(call.words)
    {
        context.shell(&code, Invocation { stdin: Some(""), ..Invocation::default() });
    }
    None
}

/// Whether the text starts the view in which a key approves.
fn opens_live_view(text: &str) -> bool {
    let words: Vec<&str> = words_of(text).collect();
    let is_watch = |option: &str| {
        option.starts_with("--watch") || (!option.starts_with("--") && option.contains('w'))
    };
    (1..words.len()).any(|at| {
        let mut options = words[at + 1..].iter().copied().take_while(|word| word.starts_with('-'));
        words[at - 1].ends_with("harness") && words[at] == "status" && options.any(is_watch)
    })
}

/// The shell code that a `tmux` command starts or types.
fn code_for_tmux(words: &[&str]) -> Option<String> {
    let global = Args::leading(words, "-L= -S= -f=");
    let args = Args::leading(global.after(1), "-s= -t= -n= -c= -x= -y= -e= -F=");
    let own_words = args.operands.split(|word| *word == ";").next()?;
    let starters = "new new-session new-window neww split-window splitw run-shell";
    match (global.first(), own_words) {
        (verb, _) if listed(starters, verb) => Some(own_words.join(" ")),
        // What is typed may be meant for any program, so only a line that is entered whole is read.
        ("send" | "send-keys", [line, "Enter" | "C-m"]) if shell_words::split(line).is_ok() => {
            Some((*line).to_owned())
        }
        _ => None,
    }
}
