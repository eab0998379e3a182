//! The walk against bash, and what only zsh would do. `tests/real_hosts` has the real zsh.

use crate::support::{Sandbox, contains, run, walk};

#[test]
fn predicted_arguments_are_the_ones_that_bash_passes() {
    walk::compare_with("bash");
}

#[test]
fn what_only_zsh_would_destroy_is_stopped_where_zsh_may_run_it() {
    let sandbox = Sandbox::new();
    let session = sandbox.session("codex", "s");
    for command in
        ["dirs=(~/notes build); rm -r ${dirs[1]}", "dirs=(build ~/notes); rm -r $dirs", "d=$PWD/x; rm -r $d:h:h"]
    {
        session.shell(command).passes();
        session.shell(&format!("zsh -c '{command}'")).refused();
        let payload = session.payload(serde_json::json!({"tool_name": "Bash", "tool_input": {"command": command}}));
        contains(run(session.hook("pre-tool").env("SHELL", "/bin/zsh"), payload.as_bytes()).refused(), "deletes");
    }
}
