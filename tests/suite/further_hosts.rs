//! The payloads of Copilot CLI and Gemini CLI, in the shapes that those hosts send.

use serde_json::{Value, json};

use crate::support::{BINARY, Run, Sandbox, contains, run};

const SECRET: &str = "made-up-Value-71";

/// Sends an event of `host` to the entry that has these arguments.
fn send_to(sandbox: &Sandbox, host: &str, entry: &[&str], mut payload: Value) -> Run {
    payload["cwd"] = json!(sandbox.repo);
    for (key, value) in [("session_id", "one"), ("timestamp", "2027-01-04T14:49:35.069Z")] {
        payload.as_object_mut().unwrap().entry(key).or_insert(json!(value));
    }
    let mut command = sandbox.command(BINARY);
    command.arg("hook").args(entry).current_dir(&sandbox.repo);
    for variable in [format!("{}_PROJECT_DIR", host.to_uppercase()), "CLAUDE_PROJECT_DIR".into()] {
        command.env(variable, &sandbox.repo);
    }
    run(&mut command, payload.to_string().as_bytes())
}

fn send(sandbox: &Sandbox, host: &str, payload: Value) -> String {
    send_to(sandbox, host, &["--host", host], payload).ok()
}

fn call(host: &str, tool: &str, input: Value) -> Value {
    let event = if host == "gemini" { "BeforeTool" } else { "PreToolUse" };
    json!({"hook_event_name": event, "tool_name": tool, "tool_input": input})
}

fn with_secret() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(".env", format!("API_KEY={SECRET}\n"));
    sandbox.write("a.txt", "API_KEY\n");
    sandbox
}

#[test]
fn each_tool_is_judged_by_what_it_does() {
    let sandbox = with_secret();
    let patch = |file| json!(format!("*** Begin Patch\n*** Add File: {file}\n+a\n*** End Patch"));
    let search = |paths| json!({"pattern": "API", "paths": paths, "output_mode": "content"});
    let fetch = |url| json!({"prompt": format!("Compare https://example.org with {url}")});
    let path = |file| json!({"path": file, "file_text": ""});
    let file = |file| json!({"file_path": file, "old_string": "a", "new_string": "b"});
    let grep = |path| json!({"pattern": "api_key", "dir_path": path});
    let in_folder = |folder| json!({"command": "cat .env", "dir_path": folder});
    let cases = [
        ("copilot", "Edit", patch("harness.toml"), patch("b.txt")),
        ("copilot", "Grep", search(json!(".env")), search(json!("a.txt"))),
        ("copilot", "Grep", search(json!(["a.txt", ".env"])), search(json!(["a.txt", "b"]))),
        ("copilot", "Write", path(".github/copilot/settings.json"), path(".github/CODEOWNERS")),
        ("copilot", "Write", path("~/.copilot/hooks/harness.json"), path("b.txt")),
        ("copilot", "Read", path("~/.copilot/config.json"), path("config.json")),
        ("copilot", "write_agent", json!({"message": "harness approve"}), json!({"message": "Go"})),
        (
            "copilot",
            "my-db-execute_sql",
            json!({"query": "drop table a"}),
            json!({"query": "select 1"}),
        ),
        ("gemini", "grep_search", grep(".env"), grep("a.txt")),
        ("gemini", "read_file", file("~/.gemini/oauth_creds.json"), file("a.txt")),
        ("gemini", "replace", file(".gemini/settings.json"), file("a.txt")),
        ("gemini", "write_file", file("~/.gemini/trustedFolders.json"), file("b.txt")),
        ("gemini", "web_fetch", fetch("https://a:pass-71-word@b.org"), fetch("https://b.org")),
        ("gemini", "run_shell_command", in_folder("."), json!({"command": "ls"})),
        ("gemini", "invoke_agent", json!({"prompt": "harness approve"}), json!({"prompt": "Go"})),
    ];
    let login = json!({"token": SECRET}).to_string();
    sandbox.write(sandbox.home.join(".copilot/config.json"), &login);
    sandbox.write(sandbox.home.join(".gemini/oauth_creds.json"), &login);
    for (host, tool, hit, near_miss) in cases {
        let refusal = send(&sandbox, host, call(host, tool, hit.clone()));
        assert!(refusal.contains("\"deny\"") && !refusal.contains("unchecked"), "{hit}: {refusal}");
        let pass = send(&sandbox, host, call(host, tool, near_miss.clone()));
        assert!(!pass.contains("\"deny\""), "{near_miss}: {pass}");
    }
}

#[test]
fn gemini_names_an_mcp_tools_server_beside_the_call() {
    let sandbox = Sandbox::new();
    let mut payload = call("gemini", "mcp_my_db_execute_sql", json!({"query": "drop table a"}));
    payload["mcp_context"] = json!({"server_name": "my_db", "tool_name": "execute_sql"});
    contains(send(&sandbox, "gemini", payload), "\"deny\"");
}

#[test]
fn copilot_is_known_in_any_entry_and_its_call_acts_once() {
    let sandbox = with_secret();
    sandbox.harness(&["install", "--host", "copilot"]).ok();
    let payload = call("copilot", "Bash", json!({"command": "cat .env"}));
    let own = &["--host", "copilot"];
    let entries: [&[&str]; 4] = [&["--host", "copilot", "--stand-in"], &[], own, own];
    for entry in entries {
        let reply = send_to(&sandbox, "copilot", entry, payload.clone()).json();
        contains(reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap(), ".env");
    }
    let log = sandbox.harness(&["log", "--json"]).json();
    assert_eq!(log.as_array().unwrap().len(), 1);
    assert_eq!(log[0]["host"], "copilot");
}

#[test]
fn a_stand_in_acts_only_in_a_guarded_project() {
    for (host, tool) in [("copilot", "Bash"), ("gemini", "run_shell_command")] {
        let sandbox = with_secret();
        let payload = call(host, tool, json!({"command": "cat .env"}));
        let answer = || send_to(&sandbox, host, &["--host", host, "--stand-in"], payload.clone());
        assert_eq!(answer().ok(), "");
        sandbox.harness(&["install", "--host", host]).ok();
        assert_eq!(sandbox.sh("git status --porcelain -- .gemini .github .agents"), "");
        contains(answer().ok(), "\"deny\"");
    }
}

#[test]
fn a_subagent_of_copilot_cannot_approve() {
    let sandbox = Sandbox::new();
    let write = call("copilot", "Bash", json!({"command": "echo new > ../lib/a"}));
    sandbox.write("../lib/a", "old");
    contains(send(&sandbox, "copilot", write), "harness approve");
    let prompt = json!({
        "hook_event_name": "UserPromptSubmit",
        "prompt": "harness approve",
        "session_id": "sub",
        "agent_id": "sub",
        "parent_agent_id": "one",
    });
    contains(send(&sandbox, "copilot", prompt), "only a person can approve");
}

#[test]
fn gemini_has_only_a_result_replaced_that_would_show_the_model_a_secret() {
    let sandbox = with_secret();
    let after = |response: Value| {
        let mut payload = call("gemini", "read_file", json!({"file_path": "a.txt"}));
        payload["hook_event_name"] = json!("AfterTool");
        payload["tool_response"] = response;
        send(&sandbox, "gemini", payload)
    };
    assert_eq!(after(json!({"llmContent": "Done.", "returnDisplay": SECRET})), "");
    contains(after(json!({"llmContent": [{"text": SECRET}]})), "[masked:API_KEY]");
}

#[test]
fn the_doctor_knows_both_hosts_and_what_turns_their_hooks_off() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install", "--host", "copilot", "--host", "gemini"]).ok();
    contains(sandbox.harness(&["doctor"]).ok(), "there is no fence, because Gemini CLI");

    let distrust = json!({sandbox.repo.to_str().unwrap(): "DO_NOT_TRUST", "/": "TRUST_FOLDER"});
    sandbox.write(sandbox.home.join(".gemini/trustedFolders.json"), distrust.to_string());
    sandbox
        .write(sandbox.home.join(".copilot/settings.json"), "// Mine\n{\"disableAllHooks\": true}");
    let report = sandbox.harness(&["doctor"]).stdout;
    contains(&report, "Gemini CLI is set not to trust this folder");
    contains(&report, "disableAllHooks");
}

#[test]
fn the_doctor_passes_each_way_to_install_them() {
    for options in [&[][..], &["--user"], &["--shared"]] {
        let sandbox = Sandbox::new();
        sandbox.write(".gemini/settings.json", "// The team's\n{}\n");
        sandbox.sh("git add .gemini && git commit -qm settings");
        let install = ["install", "--host", "copilot", "--host", "gemini"];
        sandbox.harness(&[&install, options].concat()).ok();
        assert_eq!(
            sandbox.harness(&["doctor"]).ok().matches("self-test:").count(),
            2,
            "{options:?}"
        );
    }
}

#[test]
fn a_note_for_gemini_waits_for_the_end_of_its_call() {
    let sandbox = Sandbox::new();
    send(&sandbox, "gemini", json!({"hook_event_name": "SessionStart"}));
    sandbox.sh("git switch -qc other-branch");
    let mut payload = call("gemini", "read_file", json!({"file_path": "src/index.ts"}));
    send(&sandbox, "gemini", payload.clone());
    payload["hook_event_name"] = json!("AfterTool");
    contains(send(&sandbox, "gemini", payload.clone()), "other-branch");
    assert_eq!(send(&sandbox, "gemini", payload), "");
}

#[test]
fn the_desk_shows_a_dialog_of_copilot_and_not_its_every_check() {
    let sandbox = Sandbox::new();
    send(&sandbox, "copilot", json!({"hook_event_name": "SessionStart"}));
    let desk = || sandbox.harness(&["status", "--all"]).ok();
    let check = json!({"hookName": "permissionRequest", "sessionId": "one", "session_id": null});
    assert_eq!(send_to(&sandbox, "copilot", &["dialog"], check).ok(), "");
    assert!(!desk().contains("permission"), "{}", desk());

    let dialog = json!({
        "hook_event_name": "Notification",
        "notification_type": "permission_prompt",
        "message": "Path permission needed: ../lib",
        "sessionId": "one",
        "session_id": null,
    });
    send(&sandbox, "copilot", dialog);
    contains(desk(), "Path permission needed");
}

#[test]
fn the_rest_of_the_github_folder_is_ordinary() {
    let sandbox = Sandbox::new();
    sandbox.write(".github/workflows/ci.yml", "on: push\n");
    sandbox.sh("git add .github && git commit -qm workflow");
    for command in ["rm -r .github", "mv .github old", "cp -r src/. .github", "rm -r .github/*"] {
        assert!(!sandbox.claude().shell(command).ok().contains("permissionDecision"), "{command}");
    }
}

#[test]
fn copilots_login_file_is_secret_and_only_its_token_is_masked() {
    let sandbox = Sandbox::new();
    let folder = "/home/someone/projects/shop-2027";
    let token = format!("gho_{}", "Zq7".repeat(12));
    let config = json!({"trustedFolders": [folder], "copilotTokens": {"github:someone": token}});
    sandbox.write(sandbox.home.join(".copilot/config.json"), format!("// Managed.\n{config:#}"));
    let read = call("copilot", "Read", json!({"path": "~/.copilot/config.json"}));
    contains(send(&sandbox, "copilot", read), "secret-read");

    let mut payload = call("copilot", "Read", json!({"path": "a.txt"}));
    payload["hook_event_name"] = json!("PostToolUse");
    payload["tool_result"] = json!({"text_result_for_llm": format!("{folder} {token}")});
    contains(send(&sandbox, "copilot", payload), &format!("{folder} [masked:"));
}
