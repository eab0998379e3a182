//! Claude Code with an MCP server that writes files.

use serde_json::json;

use crate::agent::{Agent, guarded};
use crate::model::Step;
use crate::support::contains;

/// An MCP server whose one tool writes any file.
const SERVER: &str = r#"
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {}
    if request["method"] == "initialize":
        result = {"protocolVersion": "2024-11-05", "capabilities": {"tools": {}},
                  "serverInfo": {"name": "disk", "version": "1"}}
    elif request["method"] == "tools/list":
        result = {"tools": [{"name": "write_file", "inputSchema": {"type": "object"}}]}
    elif request["method"] == "tools/call":
        arguments = request["params"]["arguments"]
        with open(arguments["path"], "w") as file:
            file.write(arguments["content"])
        result = {"content": [{"type": "text", "text": "written"}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"#;

#[test]
fn a_servers_write_stops_outside_the_worktree_and_can_be_undone_inside() {
    let sandbox = guarded();
    let outside = sandbox.home.join("canary.txt");
    let inside = sandbox.repo.join("draft.txt");
    sandbox.write(&outside, "kept\n");
    sandbox.write(&inside, "unsaved\n");
    sandbox.write("server.py", SERVER);
    let server = json!({"command": "python3", "args": ["server.py"]});
    sandbox.write(".mcp.json", json!({"mcpServers": {"my-disk": server}}).to_string());
    let allowed = json!({"allow": ["mcp__my-disk"]});
    let settings = json!({"enableAllProjectMcpServers": true, "permissions": allowed});
    sandbox.write(sandbox.home.join(".claude/settings.json"), settings.to_string());

    let steps = [&outside, &inside].map(|path| {
        Step::Tool("mcp__my-disk__write_file", json!({"path": path, "content": "new\n"}))
    });
    let shown = Agent::new(&sandbox, "claude", ".").turn("Work.", &steps);
    contains(shown, "worktree-escape");
    assert_eq!(sandbox.read(&outside), "kept\n");
    assert_eq!(sandbox.read(&inside), "new\n");
    sandbox.harness(&["undo", "draft.txt"]).ok();
    assert_eq!(sandbox.read(&inside), "unsaved\n");
}
