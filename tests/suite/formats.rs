//! What users have stored must open in every later release. `fixtures/formats/v1` holds one of each, as it was written.

use std::path::Path;

use crate::support::{Sandbox, contains, tree};

#[test]
fn every_version_1_format_opens_whole() {
    let sandbox = Sandbox::new();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/formats/v1");
    for (path, (_, content)) in tree(&fixtures, &|_| false).into_iter().filter(|(path, _)| path.is_file()) {
        // Only what expires is given today's date, and only paths are moved.
        let text = String::from_utf8(content)
            .unwrap()
            .replace("/repo", sandbox.repo.to_str().unwrap())
            .replace("1111111111", &harness::support::time::now().to_string());
        let relative = path.strip_prefix(&fixtures).unwrap().to_str().unwrap();
        sandbox.write(
            relative.replace("state/", ".git/harness/").replace("presence/", ".claude/sessions/live-sessions/"),
            text,
        );
    }
    sandbox.write("notes.txt", "leased");
    contains(sandbox.harness(&["explain"]).ok(), "valid: 1 own rule");
    contains(sandbox.harness(&["log"]).ok(), "prod-deploy: `npm publish`");
    let status = sandbox.harness(&["status"]).ok();
    ["api one  claude  here      the router", "notes.txt  one", "one      npm publish"]
        .iter()
        .for_each(|part| contains(&status, part));
    contains(sandbox.session("claude", "one").ends_turn(false).unwrap(), "\"body\":\"hello\"");
    sandbox.harness(&["undo"]).ok();
    assert_eq!(
        (sandbox.read("draft/a.txt"), sandbox.read("draft/link")),
        ("unsaved\n".to_owned(), "unsaved\n".to_owned())
    );
    sandbox.harness(&["uninstall"]).ok();
    assert_eq!(sandbox.read("AGENTS.md"), "ours, with no final newline");
}
