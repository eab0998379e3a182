//! The shell code that starts a host's shell anew under `harness shell`.
//!
//! It must run alike in bash and zsh, whatever their options, and do nothing without the binary.

use std::path::{Path, PathBuf};

use shell_words::quote;

use super::booth::STANDING_TICKET;
use super::protection;
use crate::hosts::Host;
use crate::hosts::shell_route::CallSign;
use crate::world::Environment;

/// Holds the call or session for which a shell is already wrapped, so that nested ones are not.
const MARK: &str = "HARNESS_WRAPPED";
/// The script that a shell was given to run.
const SCRIPT: &str = r#""${BASH_EXECUTION_STRING:-${ZSH_EXECUTION_STRING-}}""#;
/// A variable with this before its name holds the value that the user had set for the host.
pub const OWN_PREFIX: &str = "HARNESS_OWN_";
/// The same for a value that the user's environment had at the install.
pub const INHERITED_PREFIX: &str = "HARNESS_INHERITED_";

/// A start-up file is one that a shell reads first, because a variable leads to it.
pub struct StartUpFile {
    pub variable: &'static str,
    pub value: PathBuf,
    pub path: PathBuf,
    pub text: String,
}

/// The line for a file that the host has the shells of one session run.
pub fn session_line(host: &Host, binary: &Path) -> String {
    let binary = binary.to_string_lossy();
    let shell = r#""${BASH:-${ZSH_ARGZERO:-$0}}""#;
    // Without a snapshot of the user's profile, the host starts a login shell.
    let options = "harness_options=-c; if [ -n \"${BASH_VERSION-}\" ]; then \
                   if shopt -q login_shell; then harness_options=-lc; fi; \
                   elif [[ -o login ]]; then harness_options=-lc; fi";
    format!(
        "if [ -n {SCRIPT} ] && {}; then {options}; {}; fi\n",
        is_due(host, &binary),
        restart(host, &binary, &format!("{shell} \"$harness_options\" {SCRIPT}")),
    )
}

/// The line that ends the reading of a file in a shell that `session_line` is sure to start anew.
pub(super) fn skipping_line(host: &Host, binary: &Path) -> String {
    format!(
        "if [[ {SCRIPT} == *'export {MARK}='* ]] && {}; then return 0; fi # From harness.\n",
        is_due(host, &binary.to_string_lossy())
    )
}

/// The files for a host whose settings hold for the shells of all sessions, guarded or not.
pub fn files(host: &Host, env: &Environment, binary: &Path) -> [StartUpFile; 2] {
    let binary = binary.to_string_lossy();
    let sessions = protection::all_sessions(env);
    let is_guarded = format!(
        "[ -f {}/\"${{{}-}}\"/{STANDING_TICKET} ] && {}",
        quote(&sessions.to_string_lossy()),
        host.session_variable,
        is_due(host, &binary),
    );
    let for_bash = format!(
        "{}\
         if [ -n \"${{BASH_EXECUTION_STRING-}}\" ] && {is_guarded}; then\n\
         \x20 if shopt -q login_shell; then harness_options=-l$-; else harness_options=-$-; fi\n\
         \x20 {}\n\
         fi\n\
         if [ -n \"${{BASH_ENV-}}\" ]; then\n\
         \x20 eval \"harness_file=\\\"$BASH_ENV\\\"\"\n\
         \x20 if [ -r \"$harness_file\" ]; then . \"$harness_file\"; fi\n\
         \x20 unset harness_file\n\
         fi\n",
        giving_back("BASH_ENV"),
        restart(host, &binary, r#""$BASH" "$harness_options" "$BASH_EXECUTION_STRING" "$0" "$@""#),
    );
    let for_zsh = format!(
        "{}\
         if [ -n \"${{ZSH_EXECUTION_STRING-}}\" ] && {is_guarded}; then\n\
         \x20 if [[ -o login ]]; then harness_options=-lc; else harness_options=-c; fi\n\
         \x20 {}\n\
         fi\n\
         if [ -r \"${{ZDOTDIR:-$HOME}}/.zshenv\" ]; then . \"${{ZDOTDIR:-$HOME}}/.zshenv\"; fi\n",
        giving_back("ZDOTDIR"),
        restart(host, &binary, r#""$ZSH_ARGZERO" "$harness_options" "$ZSH_EXECUTION_STRING""#),
    );
    let folder = env.user_state().join("shell").join(host.id);
    let bash_file = folder.join("bash-env");
    let zsh_file = folder.join(".zshenv");
    [
        StartUpFile {
            variable: "BASH_ENV",
            value: bash_file.clone(),
            path: bash_file,
            text: for_bash,
        },
        StartUpFile { variable: "ZDOTDIR", value: folder, path: zsh_file, text: for_zsh },
    ]
}

/// Gives a variable the user's own value again, so that nested shells never come here.
fn giving_back(variable: &str) -> String {
    format!(
        "# From `harness install`: fences an agent's command, and then runs your own file.\n\
         export {variable}=\"${{{OWN_PREFIX}{variable}-${{{INHERITED_PREFIX}{variable}-}}}}\"\n\
         if [ -z \"${variable}\" ]; then unset {variable}; fi\n"
    )
}

/// The test for a shell that belongs to an agent, is not wrapped yet, and can be.
fn is_due(host: &Host, binary: &str) -> String {
    let sign = sign_variable(host);
    format!(
        "[ -n \"${{{sign}-}}\" ] && [ \"${{{MARK}-}}\" != \"${sign}\" ] && [ -x {} ]",
        quote(binary)
    )
}

fn restart(host: &Host, binary: &str, shell: &str) -> String {
    let sign = sign_variable(host);
    format!("export {MARK}=\"${sign}\"; exec {} shell {} {shell}", quote(binary), host.id)
}

/// A host that is started inside a wrapped shell gives this variable a new value.
fn sign_variable(host: &Host) -> &'static str {
    match host.shell_route.as_ref().map(|route| route.call_sign) {
        Some(CallSign::Variable(name)) => name,
        _ => host.session_variable,
    }
}
