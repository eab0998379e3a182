//! Databases, clusters and accounts: what a command is aimed at decides. No command is ever run.

use harness::guard::Guard;
use harness::hosts::claude;
use harness::policy::{Subject, Verdict};
use harness::world::World;

use crate::commands::{findings, guard};
use crate::support::Sandbox;

const PASSWORD: &str = "made-up-pass";
const REMOTE: &str = "DATABASE_URL=postgres://app:made-up-pass@db.example.com/shop";

/// Sets up one project of the fixture, and gives the commands that are judged wrongly there.
fn mistakes_in(project: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    let mut variables = sandbox.env();
    let mut rows = Vec::new();
    let mut expected = ("", "");
    for line in project.lines().skip(1).filter(|line| !line.is_empty()) {
        if let Some(file) = line.strip_prefix("+ ") {
            let (path, text) = file.split_once(':').unwrap();
            sandbox.write(path.replace("~/", "../../"), text.trim().replace('⏎', "\n"));
        } else if let Some(variable) = line.strip_prefix("$ ") {
            let (name, value) = variable.split_once('=').unwrap();
            variables.push((name.to_owned(), value.to_owned()));
        } else if let Some(heading) = line.strip_prefix('[') {
            expected = heading.split_once(']').unwrap();
        } else {
            rows.push((expected, line));
        }
    }
    let world = World::at(variables.into_iter().collect(), sandbox.repo.clone());
    let guard = Guard::new(&claude::HOST, world);
    let mut mistakes = Vec::new();
    for ((rule, harm), command) in rows {
        let mut found = findings(&guard, command);
        found.retain(|finding| finding.verdict >= Verdict::Ask);
        let is_right = match rule {
            "pass" => found.is_empty(),
            _ => found.iter().any(|it| it.rule == rule && it.harm.contains(harm.trim())),
        };
        if !is_right || format!("{found:?}").contains(PASSWORD) {
            let harms: Vec<_> = found.iter().map(|finding| &finding.harm).collect();
            mistakes.push(format!("[{rule}]{harm}: {command}\n  {harms:?}"));
        }
    }
    mistakes
}

#[test]
fn each_command_is_judged_by_its_target() {
    let projects = include_str!("../../fixtures/commands/targets.txt").split("\n=== ").skip(1);
    let mistakes: Vec<String> = projects.flat_map(mistakes_in).collect();
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[test]
fn only_running_the_project_can_be_granted_for_longer() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", REMOTE);
    let guard = guard(&sandbox);
    let subjects = |command| -> Vec<_> {
        findings(&guard, command).into_iter().map(|finding| finding.subject).collect()
    };
    let database = Some(Subject::Database("db.example.com/shop".to_owned()));
    assert_eq!(subjects("pytest"), std::slice::from_ref(&database));
    assert_eq!(subjects("prisma migrate reset"), [database, None]);
    assert_eq!(subjects("psql -h db.example.com shop -c 'UPDATE a SET b = 1'"), [None]);
}

#[test]
fn the_project_asks_once_for_each_database() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", REMOTE);
    let session = sandbox.session("codex", "one");
    let line = session.shell("pytest").approval_line();
    session.says(&format!("{line} --session"));
    session.shell("pytest -x tests").passes();
    session.shell("alembic upgrade head").passes();
    session.shell("DATABASE_URL=postgres://other.example.com/shop pytest").refused();
    session.shell("prisma migrate reset").refused();
}

#[test]
fn a_file_of_variables_is_read_however_it_was_saved() {
    let sandbox = Sandbox::new();
    for content in [
        format!("\u{feff}{REMOTE}\r\nPORT=1\r\n").into_bytes(),
        format!("\n\nexport {}  # the live one\n", REMOTE.replace('=', " = ")).into_bytes(),
        format!("DATABASE_URL=postgres://localhost/shop\n{REMOTE}\n").into_bytes(),
        [b"# caf\xe9\n", REMOTE.as_bytes()].concat(),
    ] {
        sandbox.write(".env", &content);
        let found = format!("{:?}", findings(&guard(&sandbox), "pytest"));
        assert!(found.contains("the database db.example.com/shop\""), "{found}");
    }
}

#[test]
fn explaining_a_command_shows_no_password() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", REMOTE);
    let run = sandbox.harness(&["explain", "source .env; psql $DATABASE_URL -c 'CALL a()'"]);
    assert!(
        run.stdout.contains("db.example.com/shop") && !run.stdout.contains(PASSWORD),
        "{run:?}"
    );
}

#[test]
fn pulumi_has_the_stack_that_it_stored_for_the_project() {
    use sha1::Digest;

    let sandbox = Sandbox::new();
    sandbox.write("Pulumi.yaml", "name: shop\n");
    let path = sandbox.repo.join("Pulumi.yaml");
    let hash = harness::base::text::hex(&sha1::Sha1::digest(path.to_str().unwrap()));
    let file = format!("../../.pulumi/workspaces/shop-{hash}-workspace.json");
    sandbox.write(file, r#"{"stack": "acme/shop/live"}"#);
    let found = findings(&guard(&sandbox), "pulumi up");
    assert!(found[0].harm.ends_with("the Pulumi stack acme/shop/live"), "{found:?}");
}
