//! What a scan of a checkout saves, and what it reports.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use harness::config::UndoLimits;
use harness::guard::undo::change::{Content, Version};
use harness::guard::undo::checkout::Checkout;
use harness::guard::undo::scan::{Reason, Scan, Scope};
use harness::world::Environment;

use crate::support::{Sandbox, contains};

const LIMITS: UndoLimits =
    UndoLimits { max_age: 1_000, max_total_bytes: 1 << 30, max_snapshot_bytes: 256 << 20 };

fn environment(sandbox: &Sandbox) -> Environment {
    sandbox.env().into_iter().collect()
}

fn checkout(sandbox: &Sandbox) -> Checkout {
    Checkout::at(&sandbox.repo, &environment(sandbox)).unwrap()
}

fn scan_of(sandbox: &Sandbox, scope: Scope, limits: UndoLimits) -> Scan {
    let checkout = checkout(sandbox);
    let _lock = checkout.lock().unwrap();
    checkout.scan(scope, limits).unwrap()
}

fn bytes_of(sandbox: &Sandbox, version: &Version) -> Vec<u8> {
    let Content::Saved(id) = &version.content else { panic!("{version:?} is not saved") };
    let mut bytes = Vec::new();
    checkout(sandbox).objects.open(id).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

fn shown(sandbox: &Sandbox, version: Option<&Version>) -> String {
    let Some(version) = version else { return "nothing".to_owned() };
    match &version.content {
        Content::Saved(_) => format!("{:?}", String::from_utf8_lossy(&bytes_of(sandbox, version))),
        Content::Committed(_) => "committed".to_owned(),
        Content::Link(target) => format!("link to {}", target.to_path().display()),
        other => format!("{other:?}"),
    }
}

/// Runs `script`, and gives a line for each change that a scan then finds.
fn changes_in(sandbox: &Sandbox, scope: Scope, script: &str) -> String {
    sandbox.sh(script);
    let mut lines = String::new();
    for change in scan_of(sandbox, scope, LIMITS).changes {
        let before = shown(sandbox, change.before.as_ref());
        let after = shown(sandbox, change.after.as_ref());
        lines += &format!("{}: {before} -> {after}\n", change.path.to_path().display());
    }
    lines
}

fn changes(sandbox: &Sandbox, script: &str) -> String {
    changes_in(sandbox, Scope::Everything, script)
}

/// The paths that are held after `script` and a scan.
fn unsaved(sandbox: &Sandbox, script: &str) -> String {
    changes(sandbox, script);
    let unsaved = checkout(sandbox).unsaved().unwrap();
    Vec::from_iter(unsaved.iter().map(|(path, _)| path.to_string_lossy())).join(" ")
}

#[test]
fn every_kind_of_change_is_found_once() {
    let sandbox = Sandbox::new();
    assert_eq!(
        changes(&sandbox, "echo a > .env; ln -s 'a %41' link; mkdir empty; mkfifo pipe"),
        ""
    );
    let script = "echo two > src/index.ts; rm .env link; rmdir empty; echo n > $'new\\xff'";
    insta::assert_snapshot!(changes(&sandbox, script), @r#"
    .env: "a\n" -> nothing
    empty: Folder -> nothing
    link: link to a %41 -> nothing
    src/index.ts: committed -> "two\n"
    new�: nothing -> "n\n"
    "#);
    assert_eq!(changes(&sandbox, "touch src/index.ts"), "");
    let with_new_mode = changes(&sandbox, "chmod +x src/index.ts");
    insta::assert_snapshot!(with_new_mode, @r#"src/index.ts: "two\n" -> "two\n""#);
    insta::assert_snapshot!(changes(&sandbox, "rm -r src; echo f > src"), @r#"
    src: nothing -> "f\n"
    src/index.ts: "two\n" -> nothing
    "#);
}

#[test]
fn a_checkout_that_is_walked_in_shares_gives_each_change_once() {
    // Nearly all files are in one folder, so the shares divide it. Long names make a large table.
    for folder in ["many", "node_modules"] {
        let sandbox = Sandbox::new();
        let mut files = Vec::from_iter((0..1_000).map(|n| format!("{folder}/{}/{n:0230}", n % 7)));
        files.sort();
        for file in &files {
            sandbox.write(file, "");
        }
        changes(&sandbox, "git add -Af; git commit -qm many");
        let changed = |script: &str| {
            sandbox.sh(&format!("cd {folder}; {script}"));
            let scan = scan_of(&sandbox, Scope::Everything, LIMITS);
            assert_eq!(scan.not_saved, []);
            Vec::from_iter(scan.changes.iter().map(|it| it.path.to_path().display().to_string()))
        };
        assert_eq!(changed(""), [""; 0]);
        assert_eq!(changed("chmod +x */*"), files);
        assert_eq!(changed("touch ../a ../z"), ["a", "z"]);
        files.insert(0, folder.to_owned());
        assert_eq!(changed(&format!("cd ..; rm -r {folder}; touch {folder}")), files);
    }
}

#[test]
fn filling_or_emptying_a_folder_does_not_change_the_folder() {
    let sandbox = Sandbox::new();
    changes(&sandbox, "mkdir a");
    assert_eq!(changes(&sandbox, "touch a/b"), "a/b: nothing -> \"\"\n");
    assert_eq!(changes(&sandbox, "rm a/b"), "a/b: \"\" -> nothing\n");
}

#[test]
fn a_commit_or_a_reset_only_changes_what_is_held() {
    let sandbox = Sandbox::new();
    assert_eq!(unsaved(&sandbox, "echo two > src/index.ts; sleep 0.05"), "src/index.ts");
    assert_eq!(changes(&sandbox, "git commit -qam two"), "");
    assert_eq!(unsaved(&sandbox, "git pack-refs --all"), "");
    assert_eq!(changes(&sandbox, "git reset -q HEAD~"), "");
    assert_eq!(unsaved(&sandbox, ""), "src/index.ts");
    assert_eq!(changes(&sandbox, "rm -rf .git"), "");
    assert_eq!(unsaved(&sandbox, ""), ".gitignore src/index.ts");
}

#[test]
fn what_git_calls_clean_is_saved_if_its_bytes_differ() {
    let sandbox = Sandbox::new();
    let script = "git config filter.strip.clean 'head -1'
        printf '*.ipynb filter=strip\\n*.txt text=auto\\n' > .gitattributes
        printf 'code\\noutput\\n' > a.ipynb; printf 'a\\r\\n' > crlf.txt; echo a > lf.txt
        git add -A; git commit -qm more; git status
        git update-index --assume-unchanged src/index.ts; echo hidden >> src/index.ts";
    assert_eq!(unsaved(&sandbox, script), "a.ipynb crlf.txt src/index.ts");
}

#[test]
fn a_version_that_only_the_index_held_is_reported_when_it_is_lost() {
    let sandbox = Sandbox::new();
    let script = "echo staged > src/index.ts; git add -A; echo later > src/index.ts";
    changes(&sandbox, script);
    insta::assert_snapshot!(changes(&sandbox, "git reset -q --hard"), @r#"
    src/index.ts: "later\n" -> committed
    src/index.ts~staged: "staged\n" -> nothing
    "#);
    changes(&sandbox, script);
    assert_eq!(changes(&sandbox, "git commit -qm staged"), "");
}

#[test]
fn a_staged_version_is_saved_among_more_paths_than_a_command_line_takes() {
    let sandbox = Sandbox::new();
    let folder = format!("{}/", "a".repeat(200)).repeat(4);
    for number in 0..3_000 {
        sandbox.write(format!("{folder}{number}"), "");
    }
    changes(&sandbox, "echo staged > src/index.ts; git add -A; echo later > src/index.ts");
    contains(changes(&sandbox, "git reset -q"), r#"src/index.ts~staged: "staged\n" -> nothing"#);
}

#[test]
fn a_name_alone_does_not_make_a_folder_rebuildable() {
    let sandbox = Sandbox::new();
    let script = "printf 'out/\\ntarget/\\n' >> .gitignore; touch package.json
        mkdir -p node_modules/{own,dep} x.class out build dist target docs/build .claude/sessions
        touch node_modules/own/a; git add -Af; git commit -qm more; echo edit > node_modules/own/a
        touch node_modules/dep/a x.class/a out/results build/{a,.env} dist/a docs/build/a a.o
        touch target/{CACHEDIR.TAG,a} .claude/sessions/a; git worktree add -q inner";
    assert_eq!(
        unsaved(&sandbox, script),
        "build/.env dist/a docs/build/a node_modules/own/a out/results x.class/a"
    );
    // What comes into view was not made by the call, and undo must not take it away.
    assert_eq!(
        changes(&sandbox, "rm target/CACHEDIR.TAG package.json"),
        "package.json: committed -> nothing\n"
    );
}

#[test]
fn a_nested_repository_is_saved_with_its_history() {
    let sandbox = Sandbox::new();
    changes(&sandbox, "git init -q lib; echo a > lib/a");
    assert_eq!(changes(&sandbox, "cd lib; git add a; git commit -qm a"), "");
    let lost = changes(&sandbox, "rm -rf lib");
    assert!(
        lost.contains("lib/a: \"a\\n\" -> nothing") && lost.contains("lib/.git/refs/heads/main")
    );
}

#[test]
fn a_scan_of_paths_sees_only_those() {
    let sandbox = Sandbox::new();
    let paths = [sandbox.repo.join("new"), PathBuf::from("src")];
    let named = Scope::Paths(&paths);
    assert_eq!(changes_in(&sandbox, named, "echo o > other"), "");
    let script = "rm -r src; echo n > new; echo p > other";
    insta::assert_snapshot!(changes_in(&sandbox, named, script), @r#"
    new: nothing -> "n\n"
    src/index.ts: committed -> nothing
    "#);
    assert_eq!(changes(&sandbox, ""), "");
    assert_eq!(changes_in(&sandbox, named, "rm other"), "");
    assert_eq!(changes(&sandbox, ""), "other: \"p\\n\" -> nothing\n");
}

#[test]
fn past_the_limit_the_precious_and_the_small_are_saved() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", vec![b'e'; 60_000]);
    sandbox.write("large", vec![b'l'; 50_000]);
    sandbox.write("small", "s");
    let limits = UndoLimits { max_snapshot_bytes: 100_000, ..LIMITS };
    for _ in 0..2 {
        let not_saved = scan_of(&sandbox, Scope::Everything, limits).not_saved;
        let not_saved = Vec::from_iter(not_saved.iter().map(|file| (&*file.path, file.reason)));
        assert_eq!(not_saved, [(Path::new("large"), Reason::TooLarge)]);
    }
    let with_more_room = scan_of(&sandbox, Scope::Everything, LIMITS);
    assert!(with_more_room.not_saved.is_empty() && with_more_room.changes.is_empty());
}

#[test]
fn a_scan_that_was_not_recorded_or_whose_cache_is_damaged_loses_nothing() {
    let sandbox = Sandbox::new();
    changes(&sandbox, "mkdir many; for n in $(seq 300); do echo $n > many/$n; done");
    sandbox.sh("rm many/7");
    let checkout = checkout(&sandbox);
    let failed = checkout.scan_and_record::<()>(Scope::Everything, LIMITS, |_| anyhow::bail!("no"));
    assert!(failed.is_err());
    assert_eq!(changes(&sandbox, ""), "many/7: \"7\\n\" -> nothing\n");
    sandbox.write(checkout.folder.join("scan-table"), "damaged");
    assert_eq!(changes(&sandbox, ""), "");
    assert_eq!(changes(&sandbox, "rm many/8"), "many/8: \"8\\n\" -> nothing\n");
}

#[test]
fn state_follows_a_move_but_not_a_copy_and_outlasts_the_folder() {
    let sandbox = Sandbox::new();
    let env = environment(&sandbox);
    let held = |name: &str| {
        let checkout = Checkout::holding(&sandbox.repo.with_file_name(name).join("src"), &env);
        checkout.unwrap().unsaved().unwrap().len()
    };
    changes(&sandbox, "echo a > .env");
    sandbox.sh("cp -a ../app ../copy; mv ../app ../moved");
    assert_eq!([held("copy"), held("moved")], [0, 1]);
    Checkout::at(&sandbox.repo.with_file_name("moved"), &env).unwrap().lock().unwrap();
    std::fs::remove_dir_all(sandbox.repo.with_file_name("moved")).unwrap();
    assert_eq!(held("moved"), 1);
}

#[test]
fn a_database_is_whole_while_a_writer_is_busy() {
    if !Path::new("/usr/bin/sqlite3").exists() {
        return;
    }
    for mode in ["wal", "delete"] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command("sqlite3");
        command.arg("app.db").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut writer = command.spawn().unwrap();
        let mut input = writer.stdin.take().unwrap();
        let mut output = BufReader::new(writer.stdout.take().unwrap()).lines();
        let setup = "pragma synchronous=off; pragma wal_autocheckpoint=50; create table t(n, b);
            insert into t select 0, randomblob(3000) from generate_series(1, 20);";
        writeln!(input, ".timeout 9000\npragma journal_mode={mode}; {setup} select 'on';").unwrap();
        output.find(|line| line.as_ref().unwrap() == "on").unwrap().unwrap();
        for round in 0..5 {
            input.write_all("update t set n = n + 1;\n".repeat(100).as_bytes()).unwrap();
            scan_of(&sandbox, Scope::Everything, LIMITS);
            for (path, version) in checkout(&sandbox).unsaved().unwrap() {
                let copy = sandbox.home.join(round.to_string()).join(path);
                sandbox.write(copy, bytes_of(&sandbox, &version));
            }
            let check = "pragma integrity_check; select count(distinct n), count(*) from t";
            assert_eq!(sandbox.sh(&format!("sqlite3 ~/{round}/app.db '{check}'")), "ok\n1|20\n");
        }
        drop(input);
        writer.wait().unwrap();
    }
}
