//! The sets of hook entries that an install writes, and how each is recognised again.
//!
//! The files in `hooks/` hold each host's entries as shell commands. The other forms are made from
//! those, so a new event is added in one place.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::link;
use crate::base::diagnostics::Logged;
use crate::base::files::{folder_of, name_of};
use crate::hosts::event::Reply;
use crate::hosts::hook_file::{Handler, handlers, parse_json};
use crate::hosts::{self, EventName, Host};
use crate::world::Environment;

/// The command of every entry for a shell has this in it.
const CALL: &str = "exec harness hook ";
/// Where the links are in any home directory.
const LINKS_AT_HOME: &str = ".local/share/harness/bin";
const NOTICE: &str = "This repository uses harness, a guard for coding agents. It is not on this \
                      machine, so tool calls are not checked. To get it, unpack a release archive \
                      of harness or clone its source, run installer/install there, and then run \
                      harness install here.";

/// A set of entries that is installed and removed as one.
#[derive(Clone, PartialEq)]
pub struct Entries {
    /// The host that loads them.
    pub host: &'static Host,
    pub form: Form,
}

/// The way in which entries start the binary.
#[derive(Clone, PartialEq)]
pub enum Form {
    /// A shell finds the binary.
    Shell,
    /// The host itself starts one of the links in this folder.
    Direct(PathBuf),
    /// For a team to commit. Someone who has never installed the binary is let through.
    Shared,
    /// In the user's file, for worktrees in which the host loads no hooks of the project.
    StandIn,
}

impl Entries {
    /// One person's entries, in the fastest form that every host which loads them can run.
    pub fn personal(host: &'static Host, env: &Environment) -> Self {
        let folder = folder_of(&link::binary_link(env)).to_owned();
        // Other hosts give the same text to a shell, so it must mean the same with one and without.
        let is_direct = host.setup.starts_without_shell && is_one_plain_word(&folder);
        Self { host, form: if is_direct { Form::Direct(folder) } else { Form::Shell } }
    }

    /// What the entries are for, as the person is told.
    pub(super) fn purpose(&self) -> String {
        let name = self.host.name;
        match self.form {
            Form::Shell | Form::Direct(_) => format!("hook entries for {name}"),
            Form::Shared => format!("the team's hook entries for {name}"),
            Form::StandIn if self.host.is_guarded_from_home() => {
                format!("hook entries for {name}, which act in guarded projects only")
            }
            Form::StandIn => format!("guards the worktrees that {name} makes itself"),
        }
    }

    /// A hook file that holds these entries alone.
    pub fn settings(&self) -> Value {
        let mut settings = parse_json(self.template()).logged().unwrap_or_default();
        self.adapt(&mut settings);
        settings
    }

    fn template(&self) -> &'static str {
        match self.form {
            Form::StandIn => self.host.setup.stand_in_entries.unwrap_or_default(),
            _ => self.host.setup.entries,
        }
    }

    /// Puts every command at or below `value` into this form.
    fn adapt(&self, value: &mut Value) {
        if let Some(command) = value["command"].as_str() {
            match (&self.form, Script::parse(command)) {
                (Form::Direct(folder), Some(script)) => {
                    let Some(link) = script.link_name() else { return };
                    value["command"] = json!(folder.join(link));
                    value["args"] = json!([]);
                }
                (Form::Shared, Some(script)) => value["command"] = json!(script.shared(self.host)),
                _ => {}
            }
            return;
        }
        let children: Vec<&mut Value> = match value {
            Value::Array(items) => items.iter_mut().collect(),
            Value::Object(fields) => fields.values_mut().collect(),
            _ => Vec::new(),
        };
        for child in children {
            self.adapt(child);
        }
    }

    /// Whether this handler is one of these entries, or one in another form that they replace.
    pub fn include(&self, handler: &Value) -> bool {
        form_of(handler).is_some_and(|form| (form == Form::StandIn) == (self.form == Form::StandIn))
    }

    /// Whether a hook file has any of them. One that cannot be parsed may, if it calls us.
    pub fn are_in(&self, text: &str) -> bool {
        if !text.contains(CALL) && !text.contains(LINKS_AT_HOME) {
            return false;
        }
        let Ok(settings) = self.host.parse_settings(text) else { return true };
        handlers(&settings).iter().any(|handler| self.include(handler.value))
    }

    /// The form that they have in a hook file.
    pub(super) fn form_in(&self, settings: &Value) -> Option<Form> {
        let mut own = handlers(settings);
        own.retain(|handler| self.include(handler.value));
        // Tool calls matter most, and their entry exists in every form.
        own.sort_by_key(|handler| EventName::parse(handler.event) != EventName::PreTool);
        form_of(own.first()?.value)
    }
}

/// An entry's shell command, cut around its call of the binary.
struct Script<'a> {
    before: &'a str,
    /// The arguments after `harness hook`.
    arguments: &'a str,
    /// What happens if there is no binary.
    after: &'a str,
}

impl<'a> Script<'a> {
    fn parse(command: &'a str) -> Option<Self> {
        let (before, rest) = command.split_once(CALL)?;
        let (arguments, after) = rest.split_once("; ")?;
        Some(Self { before, arguments, after })
    }

    /// The link that means the same as these arguments, which some hosts would not pass on.
    fn link_name(&self) -> Option<String> {
        let (event, host) = self.arguments.split_once(" --host ")?;
        (host == hosts::DEFAULT.id).then(|| link::name_for(event))
    }

    /// The same command, which fails only for someone who has installed the binary and lost it.
    fn shared(&self, host: &Host) -> String {
        let Self { before, arguments, after } = self;
        let option = if host.setup.shared_settings.is_some() { " --shared" } else { "" };
        let event = EventName::parse(arguments.split(' ').next().unwrap_or_default());
        // Some hosts take silence for a failure.
        let mut answer = "echo '{}'".to_owned();
        if event == EventName::SessionStart {
            let reply = Reply::Announce { note: NOTICE.to_owned(), notice: NOTICE.to_owned() };
            let notice = hosts::encode(host, event, &reply).stdout;
            answer = format!(
                "told=$(git rev-parse --git-common-dir 2>/dev/null) && \
                 mkdir \"$told/harness-told-{}\" 2>/dev/null && echo {} || {answer}",
                host.id,
                shell_words::quote(notice.trim_end())
            );
        }
        format!(
            "{before}{CALL}{arguments}{option}; \
             [ -L \"$HOME/{LINKS_AT_HOME}/harness\" ] || {{ {answer}; exit 0; }}; {after}"
        )
    }
}

/// The form in which we wrote this handler. One that a person wrote or changed is theirs.
fn form_of(handler: &Value) -> Option<Form> {
    let command = handler["command"].as_str()?;
    if !command.contains(CALL) {
        let link = Path::new(command);
        let is_link = is_one_plain_word(link)
            && folder_of(link).ends_with(LINKS_AT_HOME)
            && link::is_name_for_event(name_of(link));
        return is_link.then(|| Form::Direct(folder_of(link).to_owned()));
    }
    let spellings = [command.to_owned(), grouped(command)];
    let spellings = spellings.map(|text| Value::from(text).to_string());
    // Hosts import each other's hook files.
    for form in [Form::Shell, Form::StandIn, Form::Shared] {
        for host in hosts::ALL {
            let entries = Entries { host, form: form.clone() };
            let text = match form {
                Form::Shared => entries.settings().to_string(),
                _ => entries.template().to_owned(),
            };
            if spellings.iter().any(|spelling| text.contains(spelling)) {
                return Some(form);
            }
        }
    }
    None
}

/// Whether a shell takes this absolute path as it stands.
fn is_one_plain_word(path: &Path) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "/._-+@".contains(c);
    path.is_absolute() && path.to_str().is_some_and(|text| text.chars().all(is_plain))
}

/// The names of the links that direct entries start.
pub(super) fn link_names() -> Vec<String> {
    let settings = Entries { host: hosts::DEFAULT, form: Form::Shell }.settings();
    let all = handlers(&settings);
    all.iter().filter_map(|handler| Script::parse(handler.command())?.link_name()).collect()
}

/// Whether a handler belongs to any of our sets of entries.
pub(super) fn is_ours(handler: &Handler) -> bool {
    form_of(handler.value).is_some()
}

/// A command in the braces that let it take a here-document. Release 0.2.0 wrote none.
pub(super) fn grouped(command: &str) -> String {
    format!("{{ {command}; }}")
}

/// Whether a command of ours has those braces, or is a single word that needs none.
pub(super) fn takes_here_document(command: &str) -> bool {
    command.starts_with(['{', '/'])
}
