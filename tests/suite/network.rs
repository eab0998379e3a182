//! Reading a host, changing it, and destroying things on it. No command here is ever run.

use harness::policy::{Finding, Subject};

use crate::commands::{findings, guard};
use crate::support::Sandbox;

/// The heading of `network.txt` under which a command with these findings belongs.
fn kind_of(found: &[Finding]) -> &'static str {
    let has_subject = |is_wanted: fn(&Subject) -> bool| {
        found.iter().any(|finding| finding.subject.as_ref().is_some_and(is_wanted))
    };
    if found.iter().any(|finding| finding.rule == "destroy-data" && finding.subject.is_none()) {
        "destroy"
    } else if has_subject(|subject| matches!(subject, Subject::ChangeHost(_))) {
        "change"
    } else if has_subject(|subject| matches!(subject, Subject::ReadHost(_))) {
        "read"
    } else if found.is_empty() {
        "pass"
    } else {
        "other"
    }
}

#[test]
fn a_connection_is_judged_by_what_it_does_to_the_host() {
    let sandbox = Sandbox::busy();
    sandbox.write("harness.toml", "[egress]\nallow = [\"allowed.example.com\"]\n");
    sandbox.write("word.txt", "a-private-word\n");
    let guard = guard(&sandbox);
    let mut expected = "";
    let mut wrong = Vec::new();
    let lines = include_str!("../../fixtures/commands/network.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[') {
            expected = heading.trim_end_matches(']');
            continue;
        }
        let found = findings(&guard, &line.replace('⏎', "\n"));
        if kind_of(&found) != expected {
            let harms: Vec<&String> = found.iter().map(|finding| &finding.harm).collect();
            wrong.push(format!("[{expected}] {line}\n  {harms:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_loss_elsewhere_names_the_path_and_the_machine() {
    let sandbox = Sandbox::busy();
    let found = findings(&guard(&sandbox), "ssh ops@web.example.com 'cd src && rm -rf tool'");
    let harm = "deletes ~/src/tool on web.example.com, where nothing can bring it back";
    assert!(found.iter().any(|finding| finding.harm == harm), "{found:?}");
}
