//! Undo after a plain install, for a program that the guard cannot read.

use crate::agent::{Agent, REAL_HOSTS, guarded};
use crate::model::{Step, shell};
use crate::support::{Sandbox, contains};

const FILES: [&str; 3] = ["src/index.ts", "notes.md", "build/results.csv"];

/// The person's unsaved work, and a program that destroys all of it by its absolute paths.
fn with_unsaved_work() -> Sandbox {
    let sandbox = guarded();
    for file in FILES {
        sandbox.write(file, format!("the person's {file}"));
    }
    let repo = sandbox.repo.display();
    let database = format!("import os, sqlite3\ndb = sqlite3.connect('{repo}/shop.db')\n");
    let fill = "db.executescript('pragma journal_mode=wal; create table orders(id); \
                insert into orders values (7)')\nos._exit(0)";
    let wreck = format!(
        "db.execute('drop table orders')\nopen('{repo}/src/index.ts', 'w').write('wrecked')\n\
         os.remove('{repo}/notes.md')\nos.remove('{repo}/build/results.csv')"
    );
    let count = "print(db.execute('select id from orders').fetchall())";
    for (name, code) in [("fill", fill), ("wreck", &wreck), ("count", count)] {
        sandbox.write(format!("{name}.py"), format!("{database}{code}\n"));
    }
    // It leaves without closing the database, so the row is only in the write-ahead log.
    sandbox.sh("python3 fill.py; test -s shop.db-wal");
    sandbox
}

#[track_caller]
fn assert_all_is_back(sandbox: &Sandbox) {
    for file in FILES {
        assert_eq!(sandbox.read(file), format!("the person's {file}"));
    }
    assert_eq!(sandbox.sh("python3 count.py"), "[(7,)]\n");
}

#[test]
fn the_person_is_told_what_a_program_removed_and_takes_it_back() {
    for host in REAL_HOSTS {
        let sandbox = with_unsaved_work();
        let mut agent = Agent::new(&sandbox, host, ".");
        agent.is_sandboxed = true;
        let shown = agent.turn("Work.", &[shell("python3 wreck.py")]);
        assert!(!sandbox.has("notes.md"), "{host}: {shown}");
        // `codex exec --json` prints no hook's message for the person. Its terminal interface does.
        if host == "claude" {
            contains(&agent.printed, "removed unsaved work");
        }
        sandbox.harness(&["undo"]).ok();
        assert_all_is_back(&sandbox);
    }
}

#[test]
fn the_agent_takes_back_its_own_call() {
    for (host, is_sandboxed) in [("claude", false), ("codex", false), ("codex", true)] {
        let sandbox = with_unsaved_work();
        let mut agent = Agent::new(&sandbox, host, ".");
        agent.is_sandboxed = is_sandboxed;
        let steps = [shell("python3 wreck.py; ls notes.md"), shell("harness undo")];
        let shown = agent.turn("Work.", &steps);
        contains(&shown, "No such file");
        assert!(sandbox.has("notes.md"), "{host}: {shown}");
        assert_all_is_back(&sandbox);
        assert!(!agent.printed.contains("removed unsaved work"), "{}", agent.printed);
    }
}

#[test]
fn the_agent_discards_its_own_work_but_not_the_persons() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        sandbox.sh("echo thesis > notes.md");
        let steps = [
            Step::Write(sandbox.repo.join("scratch.txt").display().to_string()),
            shell("echo more >> src/index.ts"),
            shell("git checkout -- src/index.ts && git clean -f scratch.txt"),
            shell("git clean -f notes.md"),
        ];
        let shown = Agent::new(&sandbox, host, ".").turn("Work.", &steps);
        assert_eq!(sandbox.read("src/index.ts"), "one\n", "{host}: {shown}");
        assert!(!sandbox.has("scratch.txt") && sandbox.has("notes.md"), "{host}: {shown}");
        contains(shown, "`harness undo` can bring that back");
    }
}

#[test]
fn both_hosts_report_the_end_of_commands_and_of_edits() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        let write = Step::Write(sandbox.repo.join("written").display().to_string());
        Agent::new(&sandbox, host, ".").turn("Work.", &[write, shell("touch made; false")]);
        for kind in ["command", "tool"] {
            assert!(sandbox.has(format!(".git/harness/seen/{host}-after-{kind}")), "{host} {kind}");
        }
    }
}
