//! Questions about all hosts at once, such as which of them a name or an environment means.

use super::event::EventName;
use super::host::Host;
use super::{ALL, DEFAULT};
use crate::base::pattern::any_wildcard;
use crate::world::Environment;

/// Names the session where no host's own variable does.
const OWN_IDENTITY_VARIABLE: &str = "HARNESS_LIVEMSG_AGENT";

/// The events as the hook's command line spells them.
const OWN_EVENTS: [(&str, EventName); 11] = [
    ("pre-tool", EventName::PreTool),
    ("post-tool", EventName::PostTool),
    ("prompt", EventName::Prompt),
    ("session-start", EventName::SessionStart),
    ("stop", EventName::Stop),
    ("session-end", EventName::SessionEnd),
    ("subagent-start", EventName::SubagentStart),
    ("subagent-stop", EventName::SubagentStop),
    ("folder-added", EventName::FolderAdded),
    ("dialog", EventName::Dialog),
    ("interrupt", EventName::Interrupt),
];

impl Host {
    /// The host with this id, in any letter case.
    pub fn named(id: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|host| host.id.eq_ignore_ascii_case(id))
    }

    /// The host that a command of this name starts.
    pub fn started_by(program: &str) -> Option<&'static Self> {
        ALL.into_iter()
            .find(|host| host.program == program || host.other_programs.contains(&program))
    }
}

impl EventName {
    /// Takes the command line's spelling and each host's. Case, `-` and `_` do not count.
    pub fn parse(name: &str) -> Self {
        let of_hosts = ALL.into_iter().flat_map(|host| host.protocol.events);
        for (spelling, event) in OWN_EVENTS.iter().chain(of_hosts) {
            if letters(spelling).eq(letters(name)) {
                return *event;
            }
        }
        Self::Other
    }
}

fn letters(name: &str) -> impl Iterator<Item = u8> {
    name.bytes().filter(|byte| !b"-_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
}

/// The hosts' ids as a sentence offers them: "a, b or c".
pub fn choices() -> String {
    let [others @ .., last] = ALL.map(|host| host.id);
    format!("{} or {last}", others.join(", "))
}

/// Whether a running process of this name is a host.
pub fn is_process_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    ALL.iter().any(|host| (host.is_process)(&name))
}

/// Whether a host may set this variable for the agent's shell.
pub fn is_host_variable(name: &str) -> bool {
    ALL.iter().any(|host| any_wildcard(host.own_variables, name))
}

/// Whether this process was started from an agent's shell, and so not by a host or by a person.
pub fn is_agent_shell(env: &Environment) -> bool {
    let is_set = |name: &str| env.get(name).is_some();
    ALL.iter().any(|host| {
        let is_hook = host.hook_variable.is_some_and(is_set);
        !is_hook && host.shell_variables.iter().copied().any(is_set)
    })
}

/// A host that is started from another's shell inherits that one's variables. The default host is
/// most often the outer one, so it comes last.
fn innermost_first() -> impl Iterator<Item = &'static Host> {
    ALL.into_iter().filter(|host| *host != DEFAULT).chain([DEFAULT])
}

/// The variables that tell a command whose session it runs in. The first that is set counts.
pub fn identity_variables() -> impl Iterator<Item = &'static str> {
    innermost_first().map(|host| host.session_variable).chain([OWN_IDENTITY_VARIABLE])
}

/// The variables that a host must not inherit when it is started from an agent's shell.
pub fn agent_variables() -> Vec<&'static str> {
    let mut names = vec![OWN_IDENTITY_VARIABLE];
    for host in ALL {
        names.extend(host.shell_variables);
        names.extend(host.hook_variable);
    }
    names
}

/// The session from whose shell this process was started.
pub fn calling_session(env: &Environment) -> Option<&str> {
    identity_variables().find_map(|name| env.get(name))
}

/// The host of that session.
pub fn calling_host(env: &Environment) -> Option<&'static Host> {
    innermost_first().find(|host| env.get(host.session_variable).is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_known_by_its_name_or_by_any_version() {
        for name in ["claude", "Cursor", "codex-x86_64-un", "2.1.358", "3.0.0", "10.2.0-beta.1"] {
            assert!(is_process_name(name), "{name}");
        }
        for name in ["bash", "python3.12.1", "2.backup.sh", "7z"] {
            assert!(!is_process_name(name), "{name}");
        }
    }

    #[test]
    fn a_session_variable_marks_the_agents_shell() {
        for host in ALL {
            let env = Environment::from_iter([(host.session_variable.into(), "one".into())]);
            assert!(is_agent_shell(&env), "{host:?}");
            assert_eq!(calling_host(&env), Some(host));
        }
    }

    #[test]
    fn a_verbose_host_gives_the_same_result() {
        let result = r#"{"type": "result", "result": "Done.", "usage": {"output_tokens": 7}}"#;
        for output in [result.to_owned(), format!(r#"[{{"type": "system"}}, {result}]"#)] {
            let transcript = DEFAULT.read_output(&output);
            assert_eq!((&*transcript.last_message, transcript.tokens), ("Done.", 7));
        }
    }
}
