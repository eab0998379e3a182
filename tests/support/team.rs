//! Stand-ins for the hosts that a team starts as its workers.

use super::feature::PASS;
use super::{BINARY, Sandbox};

/// Calls the hook as its host would, and then plays `~/work.sh`.
///
/// That finds the role, task and attempt in `$job`, and the feature's name in `$feature`.
const HOST: &str = r#"#!/bin/bash
host=${0##*/}; prompt=$(cat); export CLAUDE_PROJECT_DIR=$PWD
title='^harness: you are the ([a-z-]+) of `([^`]*)`( for task `([^`]*)`, attempt ([0-9]+))?.*'
job=$(sed -nE "1s/$title/\1 \4 \5/p" <<<"$prompt" | xargs)
feature=$(sed -nE "1s/$title/\2/p" <<<"$prompt")
echo "$host $job $*" >> ~/jobs; echo "$prompt" > ~/"prompt $job"
hook() {
    echo "{\"session_id\": \"s$$\", \"cwd\": \"$PWD\" $2}" | BINARY hook $1 --host $host >/dev/null
}
may() { hook pre-tool ", \"tool_name\": \"Bash\", \"tool_input\": {\"command\": \"$1\"}"; }
hook session-start
said=$(. ~/work.sh) || exit
hook session-end
said=$(sed 's/\\/\\\\/g; s/"/\\"/g; s/$/\\n/' <<<"$said" | tr -d '\n')
usage='"usage": {"input_tokens": 90, "output_tokens": 10}'
if [ "$host" = codex ]; then
  echo "{\"item\": {\"type\": \"agent_message\", \"text\": \"$said\"}}"
  echo "{\"type\": \"turn.completed\", $usage}"
else
  echo "{\"result\": \"$said\", $usage}"
fi
"#;

/// A guarded repository with stand-ins for the hosts, which do as `work` says.
pub fn staffed(cases: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    sandbox.trust_project();
    sandbox.sh("rm ../../../bin/{claude,codex}");
    for host in ["claude", "codex"] {
        sandbox.script(&format!("../../../bin/{host}"), &HOST.replace("BINARY", BINARY));
    }
    work(&sandbox, cases);
    sandbox
}

/// `cases` are branches of a shell `case` on the job. By default a task writes its own file, and a
/// review passes.
pub fn work(sandbox: &Sandbox, cases: &str) {
    let script = format!(
        "set -- $job
         case $job in
         {cases}
         impl*) echo $3 > $2.txt; echo Done.;;
         *) echo '{PASS}';;
         esac"
    );
    sandbox.write("../../work.sh", script);
}
