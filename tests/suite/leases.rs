//! Leases and change notices.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{Sandbox, Session, contains};

const FILE: &str = "src/index.ts";

fn pair(sandbox: &Sandbox) -> (Session<'_>, Session<'_>) {
    (sandbox.session("claude", "first").started(), sandbox.session("codex", "second").started())
}

fn leased(sandbox: &Sandbox) -> Vec<String> {
    let leases = sandbox.harness(&["lease", "list", "--json"]).json();
    leases
        .as_array()
        .unwrap()
        .iter()
        .map(|lease| {
            format!(
                "{} {}",
                lease["repo_relative_path"].as_str().unwrap(),
                lease["session_id"].as_str().unwrap()
            )
        })
        .collect()
}

#[test]
fn the_first_attempt_is_refused_a_retry_passes_and_the_holder_is_told_once() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../linked");
    let (first, second) = (
        sandbox.session("claude", "first").started(),
        sandbox.session("codex", "second").within("../linked").started(),
    );
    first.writes(FILE);
    let refusal = second.edit(FILE).refused().to_owned();
    contains(&refusal, "session first is editing src/index.ts in ~/work/app (last edit ");
    contains(&refusal, "merge conflict");
    contains(&refusal, "harness inbox send --to first");
    second.edit(FILE).passes();
    second.edit(FILE).passes();
    assert_eq!(first.ends_turn(false), None);
    let note = first.edit(FILE).note();
    assert_eq!(note.matches("is editing src/index.ts too, in another worktree").count(), 1);
    first.send("session-end", json!({})).passes();
    assert_eq!(leased(&sandbox), ["src/index.ts second"]);
}

#[test]
fn between_worktrees_a_pair_is_refused_once_for_a_file() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../linked");
    let first = sandbox.session("claude", "first").started();
    let second = sandbox.session("codex", "second").within("../linked").started();
    first.writes(FILE);
    second.edit(FILE).refused();
    second.writes(FILE);
    sandbox.sh("git -C ../linked commit -qam second; git commit -qam first");
    second.writes(FILE);
    first.edit(FILE).ok();
    assert_eq!(second.runs(&["inbox", "check"]).ok(), "");
    sandbox.session("codex", "third").within("../linked").started().edit(FILE).refused();
}

#[test]
fn in_one_checkout_the_holder_hears_of_an_override_before_its_next_write() {
    let sandbox = Sandbox::new();
    let (first, second) = pair(&sandbox);
    first.writes(FILE);
    second.edit(FILE).refused();
    second.writes(FILE);
    assert_eq!(first.ends_turn(false), None);
    contains(first.edit(FILE).held(), "Read the file again");
}

#[test]
fn a_commit_ends_the_lease_of_both_who_shared_a_file() {
    for next in ["first", "second"] {
        let sandbox = Sandbox::new();
        let (first, second) = pair(&sandbox);
        first.writes(FILE);
        second.edit(FILE).refused();
        second.writes(FILE);
        first.runs(&["inbox", "check"]).ok();
        sandbox.sh("git commit -qam both");
        assert!(leased(&sandbox).is_empty());

        let (editor, other) = if next == "first" { (first, second) } else { (second, first) };
        editor.edit(FILE).ok();
        sandbox.write(FILE, "after the commit");
        assert_eq!(leased(&sandbox), [format!("{FILE} {next}")]);
        editor.shell("git commit -am mine").passes();
        contains(other.edit(FILE).refused(), "harness:lease");
    }
}

#[test]
fn every_kind_of_write_and_every_spelling_meets_the_same_lease() {
    for command in [
        "sed -i s/a/b/ src/index.ts",
        "cd src && echo x >> ./index.ts",
        "echo x | tee alias/index.ts",
        "python3 -c \"open('src/index.ts', 'w')\"",
    ] {
        let sandbox = Sandbox::new();
        sandbox.sh("ln -s src alias");
        let (first, second) = pair(&sandbox);
        first.writes(FILE);
        contains(second.shell(&format!("touch other; {command}")).refused(), "harness:lease");
        assert_eq!(leased(&sandbox), ["src/index.ts first"]);
    }
}

#[test]
fn a_lease_ends_with_its_session_its_edit_or_a_release() {
    let ways: [fn(&Sandbox, &Session); 5] = [
        |_, first| first.send("session-end", json!({})).passes(),
        |sandbox, _| _ = sandbox.sh("git commit -qam done"),
        |sandbox, _| _ = sandbox.sh("git checkout -- ."),
        |_, first| contains(first.runs(&["lease", "release"]).ok(), "Released 1 lease."),
        |sandbox, _| _ = sandbox.harness(&["lease", "release", "src"]).ok(),
    ];
    for end in ways {
        let sandbox = Sandbox::new();
        let (first, second) = pair(&sandbox);
        first.writes(FILE);
        first.shell("cat src/index.ts").passes();
        contains(second.runs(&["lease", "release", FILE]).failed(), "only its holder");
        end(&sandbox, &first);
        assert!(leased(&sandbox).is_empty());
        second.edit(FILE).passes();
    }
}

#[test]
fn a_lease_lasts_while_its_file_differs_from_the_commit_as_git_sees_it() {
    let cases = [
        ("f.txt", "rm f.txt", true),
        ("f.txt", "chmod +x f.txt", true),
        ("f.txt", "echo more >> f.txt; git add f.txt", true),
        ("f.txt", "git config core.autocrlf true; printf 'one\\r\\n' > f.txt", false),
        ("dos.txt", "echo '* text=auto' > .gitattributes; touch dos.txt", false),
        (":odd*", "echo more >> ./':odd*'", true),
        (":odd*", "touch ./':odd*'; echo more >> :odder", false),
        ("build/new.txt", "mkdir build; echo ignored > build/new.txt", true),
        ("new.txt", "touch new.txt; rm new.txt", false),
    ];
    for (file, script, lasts) in cases {
        let sandbox = Sandbox::new();
        sandbox.sh("echo one | tee f.txt ':odd*' :odder; printf 'one\\r\\n' > dos.txt");
        sandbox.sh("git add -A; git commit -qm files; git config core.splitIndex true");
        sandbox.claude().started().edit(file).passes();
        sandbox.sh(&format!("sleep 0.02; {script}"));
        let indexes = sandbox.sh("ls .git | grep index");
        assert_eq!(leased(&sandbox).len(), usize::from(lasts), "{script}");
        assert_eq!(sandbox.sh("ls .git | grep index"), indexes);
    }
}

#[test]
fn a_lease_on_a_file_with_a_filter_ends_with_its_commit() {
    let sandbox = Sandbox::new();
    sandbox.sh("git config filter.hide.clean 'tr a-z A-Z'");
    sandbox.sh("echo '*.ts filter=hide' > .gitattributes");
    let (first, second) = pair(&sandbox);
    first.writes(FILE);
    contains(second.edit(FILE).refused(), "harness:lease");
    // Git reads a file again that is no older than its index.
    sandbox.sh("sleep 1.1; git add -A; git commit -qm hidden");
    sandbox.session("claude", "third").started().edit(FILE).passes();
}

#[test]
fn a_lease_in_a_nested_repository_ends_with_a_commit_there() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q inner");
    sandbox.claude().started().writes("inner/a.txt");
    assert_eq!(leased(&sandbox).len(), 1);
    sandbox.sh("cd inner; git add -A; git commit -qm a");
    assert!(leased(&sandbox).is_empty());
}

#[test]
fn a_lease_is_stale_only_when_it_is_old_and_its_holder_is_gone() {
    for (is_old, is_gone) in [(false, false), (true, false), (false, true), (true, true)] {
        let sandbox = Sandbox::new();
        let (first, second) = pair(&sandbox);
        first.writes(FILE);
        sandbox.sh(if is_old { "touch -t 202001010000 .git/harness/leases/*" } else { "" });
        sandbox.sh(if is_gone { "rm .claude/sessions/live-sessions/first" } else { "" });
        assert_eq!(second.edit(FILE).status == 0, is_old && is_gone);
    }
}

#[test]
fn a_lease_whose_write_never_came_ends_soon_after_its_holder_has_moved_on() {
    let cases =
        [("nothing", true), ("moves on", false), ("writes", true), ("shows a dialog", true)];
    for (next, is_kept) in cases {
        let sandbox = Sandbox::new();
        let (first, second) = pair(&sandbox);
        first.edit(FILE).passes();
        // A file's times advance in ticks.
        std::thread::sleep(Duration::from_millis(20));
        if next == "writes" {
            sandbox.write(FILE, "changed");
        }
        if next != "nothing" {
            first.shell("ls").passes();
        }
        if next == "shows a dialog" {
            first
                .send("dialog", json!({"tool_name": "Edit", "tool_input": {"file_path": FILE}}))
                .ok();
        }
        assert_eq!(leased(&sandbox).len(), 1);
        for lease in sandbox.repo.join(".git/harness/leases").read_dir().unwrap() {
            let lease = File::open(lease.unwrap().path()).unwrap();
            lease.set_modified(SystemTime::now() - Duration::from_secs(30)).unwrap();
        }
        assert_eq!(second.edit(FILE).status != 0, is_kept, "{next}");
    }
}

#[test]
fn of_32_racers_exactly_one_wins() {
    let sandbox = Sandbox::new();
    for round in 0..10 {
        let path = format!("src/{round}.rs");
        if round % 2 == 1 {
            sandbox.stale_lease(&path);
        }
        assert_eq!(sandbox.race_for(&path, round), 1);
    }
}

#[test]
fn a_refused_call_and_a_file_outside_the_project_take_no_lease() {
    let sandbox = Sandbox::new();
    sandbox.claude().shell("touch a; npm publish").refused();
    sandbox.claude().shell("touch a; sudo ls").asks();
    sandbox.claude().shell("touch /tmp/a node_modules/a; cat src/index.ts").passes();
    assert!(leased(&sandbox).is_empty());
}

#[test]
fn edits_pass_when_the_store_is_unreachable_or_corrupted_and_say_so() {
    let sandbox = Sandbox::new();
    let (first, second) = pair(&sandbox);
    first.writes(FILE);
    sandbox.sh("for lease in .git/harness/leases/*; do echo garbage > $lease; done");
    contains(second.edit(FILE).note(), "was corrupted");
    sandbox.sh("rm -r .git/harness/leases; touch .git/harness/leases");
    contains(second.edit(FILE).note(), "the lease store is unreachable");
    second.edit(FILE).passes();
    contains(sandbox.harness(&["lease", "list"]).failed(), "unreachable");

    sandbox.sh("mkdir ~/plain");
    sandbox.claude().within("../../plain").started().edit("a").passes();
}

#[test]
fn an_ordinary_edit_in_any_language_is_announced_to_who_read_the_file() {
    for file in ["a.py", "b.rs", "c.tsx", "Makefile", "d.unheard-of"] {
        let sandbox = Sandbox::new();
        sandbox.write(file, "");
        let (reader, writer) = pair(&sandbox);
        reader.tool("Read", json!({"file_path": sandbox.repo.join(file)})).passes();
        writer.writes("unread.txt");
        writer.writes(file);
        let notice = reader.shell("ls").note();
        contains(
            &notice,
            &format!(r#""path":"{file}","session":"second","worktree":"this checkout""#),
        );
        assert!(!notice.contains("unread.txt"));
        // The next one waits, and is not lost.
        writer.writes(file);
        reader.shell("ls").passes();
        writer.shell("ls").passes();
        sandbox.sh("touch -t 202001010000 .git/harness/sessions/first/told");
        contains(reader.shell("ls").note(), file);
    }
}

#[test]
fn a_bulk_edit_takes_leases_before_if_its_files_can_be_told_and_otherwise_after() {
    let sandbox = Sandbox::new();
    let (first, second) = pair(&sandbox);
    let by_search = "grep -rl one src | xargs sed -i.bak s/one/two/";
    first.shell(by_search).passes();
    sandbox.sh(&format!("{by_search}; rm src/*.bak"));
    first.ends_turn(false);
    assert_eq!(leased(&sandbox), ["src/index.ts first"]);
    contains(
        second.shell("find . -name '*.ts' -exec sed -i s/a/b/ {} +").refused(),
        "harness:lease",
    );
}
