//! `harness undo`. The commands here really run, on files that each test made in its own
//! repository.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::{BINARY, Sandbox, Session, contains, run, seeded, tree};

/// The hook sees the command, it runs as after a person's yes, and the host reports that.
fn call(sandbox: &Sandbox, session: &Session, command: &str) {
    let event = json!({
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_use_id": harness::base::id::new_id(),
    });
    session.send("pre-tool", event.clone()).ok();
    sandbox.sh(&format!("cd {:?}; {{ {command}; }} || true", session.dir));
    if session.dir.exists() {
        session.send("post-tool", event).ok();
    }
}

fn destroy(sandbox: &Sandbox, command: &str) {
    call(sandbox, &sandbox.claude(), command);
}

/// As `destroy`, through a program that the guard cannot see into.
fn destroy_unseen(sandbox: &Sandbox, script: &str) {
    let event = json!({"tool_name": "Bash", "tool_input": {"command": "codemod"}});
    sandbox.claude().send("pre-tool", event.clone()).ok();
    sandbox.sh(script);
    let mut hook = sandbox.claude().hook("post-tool");
    run(hook.current_dir(&sandbox.home), sandbox.claude().payload(event).as_bytes()).ok();
}

fn undo(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.harness(&[&["undo"], args].concat()).ok()
}

fn timeline(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.harness(&["undo", "--list", "--json"]).json().as_array().unwrap().clone()
}

/// The last command that some output offers, ready to be run again.
fn offered(output: &str) -> Vec<String> {
    let (_, rest) = output.rsplit_once("harness undo ").unwrap();
    shell_words::split(rest.lines().next().unwrap()).unwrap()
}

fn follow_offer(sandbox: &Sandbox, output: &str) -> String {
    undo(sandbox, &offered(output).iter().map(String::as_str).collect::<Vec<_>>())
}

/// Output without its ids and ages, which differ from run to run.
fn steady(output: &str) -> String {
    let ids = regex_lite::Regex::new(r"(?m)(^|undo )[a-z2-9]{6}(  \d+s ago|$| )").unwrap();
    let without_id = |found: &regex_lite::Captures| {
        format!("{}ID{}", &found[1], if &found[2] == " " { " " } else { "" })
    };
    ids.replace_all(output, without_id).into_owned()
}

#[test]
fn hook_then_command_then_undo_gives_back_identical_content() {
    let mut names: Vec<&[u8]> =
        vec![b"a.txt", b"b c", b"-dash", b"new\nline", "é*[x]".as_bytes(), b".env", b"q'\"$x"];
    // The file systems of macOS refuse names that are not UTF-8.
    names.extend(cfg!(target_os = "linux").then_some(&b"\xff\xfe"[..]));
    let file = (
        prop::sample::select(vec!["d", "d/sub", "d/nested", "e"]),
        prop::sample::select(names),
        0..6u8,
        prop::sample::select(vec![0o644, 0o600, 0o755]),
        prop::collection::vec(any::<u8>(), 0..40),
    );
    let commands = vec![
        "rm -rf d",
        "rm -rf d/* e",
        "find d -type f -delete",
        "find . -name '*.txt' -exec rm {} +",
        "mv d moved",
        "echo x > d/a.txt",
        "git clean -ffdx",
        "git reset --hard",
        "git checkout -- .",
        "cd d && rm -rf sub ../e",
        "for f in d/*; do : > \"$f\"; done",
    ];
    proptest!(seeded(60), |(
        files in prop::collection::vec(file, 1..8),
        command in prop::sample::select(commands), has_commit: bool, is_nested: bool)| {
        let sandbox = if has_commit { Sandbox::new() } else { Sandbox::empty() };
        for (folder, name, state, mode, content) in &files {
            let path = sandbox.repo.join(folder).join(OsStr::from_bytes(name));
            let _ = fs::remove_file(&path);
            sandbox.write(&path, content);
            fs::set_permissions(&path, fs::Permissions::from_mode(*mode)).unwrap();
            let git = |args: &[&str]| {
            _ = sandbox.command("git").arg("--literal-pathspecs")
                .args(args).arg(&path).output();
        };
            if *state >= 2 {
                git(&["add", "-f", "--"]);
            }
            if *state >= 3 && has_commit {
                git(&["commit", "-m", "x", "--"]);
            }
            match state {
                1 => _ = (fs::remove_file(&path), std::os::unix::fs::symlink("../nowhere", &path)),
                4 => sandbox.write(&path, "edited"),
                _ => {}
            }
        }
        // Every command destroys one of these, which git could not bring back.
        sandbox.sh("mkdir -p d/sub; rm -f d/a.txt; echo staged > d/a.txt; git add d/a.txt; echo \
                 unsaved | tee d/a.txt d/sub/new");
        if is_nested {
            sandbox.sh("git init -q --template= d/nested; git -C d/nested commit -q --allow-empty \
                     -m nested");
        }
        let content = || tree(&sandbox.repo, &|path: &Path| path == sandbox.repo.join(".git"));
        let before = content();
        destroy(&sandbox, command);
        sandbox.harness(&["undo"]).ok();
        let after = content();
        for (path, original) in &before {
            prop_assert_eq!(after.get(path), Some(original), "{:?} after `{}`", path, command);
        }
    });
}

#[test]
fn a_dropped_stash_and_a_deleted_branch_outlast_garbage_collection() {
    let sandbox = Sandbox::busy();
    let refs = || {
        sandbox.sh(
            "git stash list --format='%H %gs'; git rev-parse unmerged; git show unmerged stash@{0}",
        )
    };
    let before = refs();
    destroy(&sandbox, "git stash drop; git branch -D unmerged");
    sandbox.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    contains(sandbox.harness(&["undo"]).ok(), "Restored the branch unmerged");
    assert_eq!(refs(), before);
}

#[test]
fn a_large_loose_object_comes_back_with_its_branch() {
    let sandbox = Sandbox::new();
    sandbox.sh("git switch -qc data; head -c 9000000 /dev/zero > large; echo a > small
        git -c core.compression=0 add -A; git commit -qm data; git switch -q main");
    destroy(&sandbox, "git branch -D data");
    sandbox.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    contains(undo(&sandbox, &[]), "Restored the branch data");
    assert_eq!(
        sandbox.sh("git fsck; git show data:small; git cat-file -s data:large"),
        "a\n9000000\n"
    );
}

#[test]
fn a_checkpoint_that_is_killed_spoils_neither_the_next_nor_an_undo() {
    let sandbox = Sandbox::new();
    let claude = sandbox.claude();
    let event = json!({"tool_name": "Bash", "tool_input": {"command": "codemod"}});
    let folder = sandbox.repo.join("work");
    for (round, delay) in [2, 5, 10, 20, 40, 80].into_iter().enumerate() {
        for file in 0..300 {
            sandbox.write(folder.join(file.to_string()), format!("{round} {file}"));
        }
        sandbox.write("../event", claude.payload(event.clone()));
        let input = fs::File::open(sandbox.repo.join("../event")).unwrap();
        let mut hook = claude.hook("pre-tool").stdin(input).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(delay));
        hook.kill().unwrap();
        hook.wait().unwrap();
    }
    let before = tree(&folder, &|_| false);
    destroy_unseen(&sandbox, "rm -r work");
    undo(&sandbox, &[]);
    assert_eq!(tree(&folder, &|_| false), before);
}

#[test]
fn beside_what_cannot_be_read_the_rest_is_saved_and_that_is_said() {
    const NOBODY: u32 = 65_534;
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir closed; echo a > closed/a; echo b > locked; echo c > notes");
    // Root can read anything, and another user may not reach the binary where it was built.
    let is_root = nix::unistd::getuid().is_root();
    let binary = sandbox.home.join("harness");
    sandbox.sh(&format!("cp {BINARY:?} {binary:?}; chmod 0 closed locked"));
    if is_root {
        sandbox.sh(&format!("chown -hR {NOBODY} ~/.."));
    }
    let harness = |line: &str, command: &str| {
        let mut harness = sandbox.command(&binary);
        if is_root {
            harness.uid(NOBODY).gid(NOBODY);
        }
        let event = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        run(harness.args(line.split(' ')), sandbox.claude().payload(event).as_bytes())
    };
    let told = harness("hook pre-tool --host claude", "codemod").ok();
    let told: Value = serde_json::from_str(&told).unwrap();
    for part in ["closed", "locked", "unreadable"] {
        contains(told["systemMessage"].as_str().unwrap_or_else(|| panic!("{told}")), part);
    }
    sandbox.sh("rm notes");
    harness("hook post-tool --host claude", "codemod").ok();
    harness("undo", "").ok();
    assert_eq!(sandbox.read("notes"), "c\n");
    contains(harness("hook pre-tool --host claude", "rm -f locked").asks(), "unreadable");
    sandbox.sh("chmod 700 closed");
}

#[test]
fn what_goes_by_a_roundabout_way_comes_back_too() {
    const SUBMODULE: &str = "git init -q ../lib; (cd ../lib; touch mine; git add -A; git commit \
             -qm one); git -c protocol.file.allow=always submodule -q add ../lib sub; git commit \
             -qm sub";
    const OTHER_BRANCH: &str = "git switch -qc other; touch mine .env; git add -f mine .env; git \
             commit -qm other; git switch -q main";
    for (setup, file, command) in [
        ("", "mine", "git add -A && git reset --hard"),
        ("", "mine", "git stash -u && git stash drop"),
        ("", "mine", "git add . && git stash && git stash drop"),
        ("", "mine", "git add -A && git commit -m x && git reset --hard HEAD~1"),
        ("", "d/mine", "find d -type f | xargs rm"),
        ("", "d/mine", "mv d e && rm -rf e"),
        ("", "build/notes.md", "rm build/notes.md"),
        ("", "build/app.db", "rm -rf build"),
        ("", "src/index.ts", "git diff | git apply -R"),
        ("", "src/index.ts", "git archive HEAD | tar x"),
        ("git update-index --assume-unchanged src/index.ts", "src/index.ts", "git reset --hard"),
        (OTHER_BRANCH, "mine", "git checkout -f other"),
        (OTHER_BRANCH, ".env", "git checkout other"),
        (OTHER_BRANCH, "mine", "git restore --source=other ."),
        ("git rm -q --cached src/index.ts", "src/index.ts", "git reset --hard"),
        ("rm src/index.ts", "src/index.ts/mine", "git reset --hard"),
        (SUBMODULE, "sub/mine", "git submodule deinit -f sub"),
        (SUBMODULE, "sub/mine", "git reset --hard --recurse-submodules"),
        (SUBMODULE, "sub/mine", "git submodule foreach git reset --hard"),
        ("git worktree add -q ../linked", "../linked/.env", "git worktree remove ../linked"),
        (
            "git worktree add -q ../linked",
            "../linked/mine",
            "git worktree remove --force ../linked",
        ),
    ] {
        let sandbox = Sandbox::new();
        sandbox.sh(setup);
        sandbox.write(file, "precious\n");
        destroy(&sandbox, command);
        assert_ne!(
            fs::read_to_string(sandbox.repo.join(file)).unwrap_or_default(),
            "precious\n",
            "{command}"
        );
        assert_eq!(sandbox.harness(&["undo"]).status, 0, "{command}");
        assert_eq!(sandbox.read(file), "precious\n", "{command}");
    }
}

#[test]
fn a_read_only_folder_is_restored_into_and_stays_read_only() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir locked; echo old > locked/a; chmod 555 locked");
    destroy(&sandbox, "echo new > locked/a");
    sandbox.harness(&["undo"]).ok();
    assert!(
        sandbox.read("locked/a") == "old\n"
            && sandbox.repo.join("locked").metadata().unwrap().permissions().readonly()
    );
    sandbox.sh("chmod 755 locked");
}

#[test]
fn an_edit_that_git_was_told_to_overlook_is_saved() {
    let sandbox = Sandbox::new();
    sandbox.sh("git update-index --skip-worktree src/index.ts; echo local > src/index.ts");
    destroy(&sandbox, "rm -r src");
    sandbox.harness(&["undo"]).ok();
    assert_eq!(sandbox.read("src/index.ts"), "local\n");
}

#[test]
fn a_folder_of_thousands_of_committed_files_comes_back_whole() {
    let sandbox = Sandbox::new();
    (0..2100).for_each(|index| sandbox.write(format!("src/{}/{index}", index % 7), "committed"));
    sandbox.sh("chmod +x src/1/1; ln -s 1/1 src/link; git add -A; git commit -qm many; echo \
             edited > src/0/0; rm src/2/2; echo new > src/3/.env");
    let before = tree(&sandbox.repo.join("src"), &|_| false);
    destroy(&sandbox, "rm -rf src");
    assert_eq!(timeline(&sandbox)[0]["files"], json!(["src/0/0", "src/3/.env", "src/link"]));
    sandbox.harness(&["undo"]).ok();
    assert!(tree(&sandbox.repo.join("src"), &|_| false) == before);
}

#[test]
fn a_question_that_the_person_declined_is_not_what_gets_undone() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo edited > src/index.ts; touch draft");
    destroy(&sandbox, "rm draft");
    sandbox.claude().shell("git reset --hard").asks();
    contains(sandbox.harness(&["undo"]).ok(), "Restored 1 file: draft");
}

#[test]
fn each_undo_goes_one_call_further_back() {
    let sandbox = Sandbox::new();
    sandbox.write("notes", "one\n");
    destroy(&sandbox, "echo two > notes");
    destroy(&sandbox, "echo three > notes; echo new > made");
    destroy(&sandbox, "echo harmless > other");
    insta::assert_snapshot!(steady(&undo(&sandbox, &[])), @r"
    ID  session-one  echo three > notes; echo new > made
    Restored 1 file: notes
    Removed 1 file: made
    What that replaced is saved: harness undo ID
    ");
    assert!(sandbox.read("notes") == "two\n" && sandbox.has("other"));
    undo(&sandbox, &[]);
    assert_eq!(sandbox.read("notes"), "one\n");
    contains(sandbox.harness(&["undo"]).failed(), "there is nothing to undo");
}

#[test]
fn an_undo_can_be_taken_back_and_then_repeated() {
    let sandbox = Sandbox::new();
    sandbox.write("notes", "one\n");
    destroy(&sandbox, "echo two > notes; mkdir d; echo new > d/made");
    let output = undo(&sandbox, &[]);
    assert!(!sandbox.has("d"));
    follow_offer(&sandbox, &output);
    assert_eq!(["notes", "d/made"].map(|path| sandbox.read(path)), ["two\n", "new\n"]);
    undo(&sandbox, &[]);
    assert_eq!(sandbox.read("notes"), "one\n");
}

#[test]
fn an_agent_takes_back_only_its_own_call() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo old | tee mine theirs");
    let peer = sandbox.session("claude", "session-two");
    destroy(&sandbox, "rm mine");
    call(&sandbox, &peer, "echo live > theirs");
    sandbox.claude().runs(&["undo"]).ok();
    contains(sandbox.claude().runs(&["undo"]).failed(), "nothing to undo of this session's");
    assert_eq!(["mine", "theirs"].map(|path| sandbox.read(path)), ["old\n", "live\n"]);
}

#[test]
fn newer_work_is_left_until_its_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir d; echo old | tee d/a 'd/b c' d/e");
    destroy(&sandbox, "rm -r d");
    sandbox.sh("mkdir -p d/e; echo new | tee 'd/b c' d/e/inner d/f");
    let output = undo(&sandbox, &[]);
    insta::assert_snapshot!(steady(&output), @r"
    ID  session-one  rm -r d
    Restored 1 file: d/a
    Left 2 files with newer work. To replace that too, name the file:
      harness undo ID 'd/b c'
      harness undo ID d/e
    ");
    let id = &offered(&output)[0];
    contains(undo(&sandbox, &[id, "d"]), "Left 2 files");
    let output = undo(&sandbox, &[id, "d/b c", "d/e"]);
    assert_eq!(["d/b c", "d/e", "d/f"].map(|path| sandbox.read(path)), ["old\n", "old\n", "new\n"]);
    follow_offer(&sandbox, &output);
    assert_eq!(["d/b c", "d/e/inner"].map(|path| sandbox.read(path)), ["new\n", "new\n"]);
}

#[test]
fn later_commits_and_switches_of_branch_are_not_reverted() {
    let sandbox = Sandbox::new();
    sandbox.write("draft.tmp", "draft");
    destroy(&sandbox, "find . -name '*.tmp' | xargs rm");
    sandbox.sh("echo later > src/index.ts; git commit -qam later");
    undo(&sandbox, &[]);
    assert_eq!(sandbox.sh("git status --short"), "?? draft.tmp\n");

    sandbox.sh("git switch -qc other; git mv src lib; git commit -qm moved; git switch -q main");
    destroy(&sandbox, "rm draft.tmp; git switch other");
    undo(&sandbox, &[]);
    assert_eq!(sandbox.sh("git status --short"), "?? draft.tmp\n");
}

#[test]
fn an_undo_never_writes_through_a_link() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir d ~/elsewhere; echo old > d/a");
    destroy(&sandbox, "rm d/a");
    sandbox.sh("rmdir d; ln -s ~/elsewhere d");
    contains(undo(&sandbox, &[]), "Left 1 file");
    assert!(!sandbox.has("../../elsewhere/a"));
}

#[test]
fn ids_and_paths_pick_what_comes_back() {
    let sandbox = Sandbox::new();
    sandbox.sh("touch src/a src/b later");
    destroy(&sandbox, "rm src/a src/b");
    destroy(&sandbox, "rm later");
    destroy(&sandbox, "touch made");
    insta::assert_snapshot!(steady(&undo(&sandbox, &["--list"])), @r"
    ID  session-one  rm later
            later
    ID  session-one  rm src/a src/b
            src/a, src/b
    ");
    let older = timeline(&sandbox)[1]["id"].as_str().unwrap().to_owned();
    contains(undo(&sandbox, &["--list", &older]), "removed  src/a\n        removed  src/b\n");
    contains(sandbox.harness(&["undo", &older, "later"]).failed(), "did not change later");
    contains(sandbox.harness(&["undo", "typo"]).failed(), "neither an id nor a saved path");
    undo(&sandbox, &[&older, "src/b"]);
    assert_eq!(["src/a", "src/b", "later"].map(|path| sandbox.has(path)), [false, true, false]);
    undo(&sandbox, &["src"]);
    assert_eq!(["src/a", "later"].map(|path| sandbox.has(path)), [true, false]);
}

#[test]
fn a_path_gives_the_last_saved_state_whoever_ended_it() {
    let sandbox = Sandbox::new();
    destroy(&sandbox, "echo saved > notes");
    sandbox.write("notes", "clobbered");
    undo(&sandbox, &["notes"]);
    contains(undo(&sandbox, &["notes"]), "already in place");
    assert_eq!(sandbox.read("notes"), "saved\n");
}

#[test]
fn a_dry_run_and_a_diff_change_nothing_and_show_no_secret() {
    let sandbox = Sandbox::new();
    sandbox.sh(r"printf 'one\n\033[2J\n' > notes; echo KEY=made-up > .env; printf '\0' > data");
    destroy_unseen(&sandbox, "echo two > notes; rm .env data");
    contains(undo(&sandbox, &["--dry-run"]), "Would restore 3 files: .env, data, notes");
    insta::assert_snapshot!(steady(&undo(&sandbox, &["--diff"])), @r"
    ID  session-one  codemod
    Would restore 3 files: .env, data, notes
    .env contains secrets, so its content is not shown.
    data is binary or large, so its content is not shown.
    --- a/notes
    +++ b/notes
    @@ -1 +1,2 @@
    -two
    +one
    + [2J
    ");
    assert!(!undo(&sandbox, &["--diff", "--json"]).contains("made-up"));
    assert!(sandbox.read("notes") == "two\n" && !sandbox.has(".env"));
}

#[test]
fn a_turn_or_a_span_of_time_goes_back_at_once() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo 0 | tee a b shared");
    destroy(&sandbox, "echo 1 > a");
    sandbox.claude().says("Go on.").ok();
    destroy(&sandbox, "echo 2 | tee a shared");
    sandbox.write("shared", "by hand\n");
    destroy(&sandbox, "echo 3 > a; rm b; echo 3 >> shared; echo x >> src/index.ts");
    contains(undo(&sandbox, &["--turn"]), "Left 1 file");
    let read = || ["a", "b", "src/index.ts"].map(|path| sandbox.read(path));
    assert_eq!(read(), ["1\n", "0\n", "one\n"]);
    contains(sandbox.read("shared"), "by hand");
    undo(&sandbox, &["--since", "10m"]);
    assert_eq!(read(), ["0\n", "0\n", "one\n"]);
    contains(sandbox.harness(&["undo", "--since", "lunch"]).failed(), "write it as 10m");
}

#[test]
fn bytes_come_back_exactly_under_filters_and_line_end_rules() {
    let sandbox = Sandbox::new();
    sandbox.sh(r"git config filter.strip.clean 'grep -v output'
        printf '*.ipynb filter=strip\n*.txt text=auto\n*.bat eol=crlf\n' > .gitattributes
        mkdir d; printf 'code\noutput\n' > d/n.ipynb; printf 'a\r\n' > d/a.txt; echo lf > d/b.bat
        git add -A; git commit -qm filtered");
    let before = tree(&sandbox.repo.join("d"), &|_| false);
    destroy(&sandbox, "rm -r d");
    undo(&sandbox, &[]);
    assert_eq!(tree(&sandbox.repo.join("d"), &|_| false), before);
}

/// What undo takes for a database, with `content` after its header.
fn database(content: &str) -> String {
    format!("SQLite format 3\0{content}")
}

#[test]
fn a_database_comes_back_with_its_own_log_and_no_other() {
    let sandbox = Sandbox::new();
    let files = || sandbox.sh("for f in app.db*; do echo $f $(tail -c 3 $f); done");
    sandbox.write("app.db", database("old"));
    sandbox.write("app.db-wal", "old");
    destroy_unseen(&sandbox, "printf new | tee app.db-wal app.db-shm app.db-journal");
    undo(&sandbox, &[]);
    assert_eq!(files(), "app.db old\napp.db-wal old\n");

    // The call changed only the log, which has since been moved into the main file.
    destroy_unseen(&sandbox, "printf new > app.db-wal");
    sandbox.sh("printf new >> app.db; rm app.db-wal");
    let output = undo(&sandbox, &[]);
    assert_eq!(files(), "app.db new\n");
    follow_offer(&sandbox, &output);
    assert_eq!(files(), "app.db old\napp.db-wal old\n");

    sandbox.sh("rm app.db-wal");
    destroy_unseen(&sandbox, "printf new >> app.db");
    sandbox.sh("printf new | tee app.db-wal app.db-shm");
    follow_offer(&sandbox, &undo(&sandbox, &[]));
    assert_eq!(files(), "app.db old\n");
}

#[test]
fn unsaved_work_outlasts_the_repository_and_the_checkout() {
    let sandbox = Sandbox::new();
    sandbox.write("thesis", "words");
    destroy_unseen(&sandbox, "rm -rf .git thesis");
    undo(&sandbox, &[]);
    assert_eq!(sandbox.read("thesis"), "words");

    let remove = format!("rm -rf {:?}", sandbox.repo);
    destroy_unseen(&sandbox, &remove);
    let path = sandbox.repo.to_str().unwrap();
    run(sandbox.command(BINARY).current_dir(&sandbox.home).args(["undo", path]), b"").ok();
    assert_eq!(sandbox.read("thesis"), "words");

    // The person's shell still stands in the folder that is gone.
    sandbox.claude().shell("codemod").ok();
    sandbox.sh(&format!("{remove}; {BINARY} undo thesis"));
    assert_eq!(sandbox.read("thesis"), "words");
}

/// All that a repository has, and what differs from it in the checkout.
fn whole_state(sandbox: &Sandbox) -> String {
    sandbox
        .sh("git fsck --no-dangling; git log --all --format='%H %d'; git stash list; git status -s")
}

#[test]
fn commits_that_were_never_pushed_outlast_a_program_that_removes_everything() {
    for wipe in ["rm -rf .git", "find . -type f -delete", "rm -rf ./* ./.[!.]*"] {
        let sandbox = Sandbox::busy();
        destroy_unseen(&sandbox, "git branch topic; git branch old");
        destroy_unseen(&sandbox, "git gc -q; git branch -d topic old; git branch topic/a");
        destroy_unseen(&sandbox, "git commit -qam 'never pushed'");
        let before = whole_state(&sandbox);
        destroy_unseen(&sandbox, wipe);

        let planned = undo(&sandbox, &["--dry-run"]);
        assert!(planned.contains("Would restore git's history") && !sandbox.has(".git/HEAD"));
        contains(undo(&sandbox, &[]), "Restored git's history, in .git\n");
        assert_eq!(whole_state(&sandbox), before, "{wipe}");
    }
}

#[test]
fn the_copy_does_not_follow_a_repository_that_has_lost_its_objects() {
    let sandbox = Sandbox::busy();
    let before = whole_state(&sandbox);
    destroy_unseen(&sandbox, "rm -rf .git/objects; touch .git/refs/heads/new");
    destroy_unseen(&sandbox, "true");
    undo(&sandbox, &[".git"]);
    assert_eq!(whole_state(&sandbox), before);
}

#[test]
fn a_branch_that_moves_below_an_unchanged_folder_is_copied_too() {
    let sandbox = Sandbox::new();
    // The copy passes over folders that have not changed for a few seconds before it was made.
    sandbox.sh("git tag old; git switch -qc team/topic/one; sleep 5");
    destroy_unseen(&sandbox, "git commit -q --allow-empty -m 'never pushed'");
    let before = whole_state(&sandbox);
    destroy_unseen(&sandbox, "rm -rf .git");
    undo(&sandbox, &[]);
    assert_eq!(whole_state(&sandbox), before);
}

#[test]
fn a_history_comes_back_beside_a_repository_that_took_its_place() {
    let sandbox = Sandbox::new();
    let commit = sandbox.sh("git rev-parse HEAD");
    destroy_unseen(&sandbox, "rm -rf .git; git init -q; git commit -q --allow-empty -m fresh");
    destroy_unseen(&sandbox, "git commit -q --allow-empty -m later");
    contains(undo(&sandbox, &[".git"]), "Restored git's history, in .git~");
    assert_eq!(sandbox.sh("git --git-dir .git~* rev-parse HEAD"), commit);
    assert_eq!(sandbox.sh("git log --format=%s"), "later\nfresh\n");
}

#[test]
fn one_missing_git_object_blocks_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo kept > src/kept; git add -A; git commit -qm two; echo draft > src/draft");
    destroy(&sandbox, "rm -r src");
    sandbox.sh("rm -f .git/objects/$(git rev-parse HEAD:src/index.ts | sed 's,..,&/,')");
    let output = sandbox.harness(&["undo"]).failed();
    contains(&output, "Restored 2 files: src/draft, src/kept");
    contains(&output, "Cannot restore src/index.ts: git no longer has its content");
}

#[test]
fn each_worktree_of_a_bare_repository_gets_its_own_files() {
    let sandbox = Sandbox::new();
    sandbox.sh("git clone -q --bare . ../bare.git; cd ../bare.git
        git worktree add -q ../one; git worktree add -q ../two; echo one > ../one/draft");
    let undo_in = |folder: &str| {
        run(sandbox.command(BINARY).current_dir(sandbox.repo.join(folder)).arg("undo"), b"")
    };
    call(&sandbox, &sandbox.claude().within("../one"), "rm draft");
    contains(undo_in("../two").failed(), "nothing to undo");
    undo_in("../one").ok();
    assert!(sandbox.has("../one/draft") && !sandbox.has("../two/draft"));
}

#[test]
fn a_worktree_that_was_moved_is_restored_where_it_is_now() {
    let sandbox = Sandbox::new();
    sandbox.sh("git worktree add -q ../old; echo draft | tee ../old/draft ../old/kept");
    call(&sandbox, &sandbox.claude().within("../old"), "rm draft");
    sandbox.sh("git worktree move ../old ../new");
    contains(sandbox.harness(&["undo"]).failed(), "nothing to undo");
    sandbox.sh(&format!("cd ../new; {BINARY} undo"));
    assert!(sandbox.has("../new/draft") && !sandbox.has("../old"));
}

#[test]
fn an_undo_that_is_killed_leaves_no_secret_where_git_sees_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".env", "KEY=made-up\n".repeat(100_000));
    destroy_unseen(&sandbox, "rm .env");
    // The system ends it halfway through the file, with no chance to clean up.
    sandbox.sh(&format!("! (ulimit -c 0 -f 256; exec {BINARY} undo)"));
    contains(sandbox.sh("grep -rl made-up . --exclude-dir=.git"), ".harness-restoring");
    assert_eq!(sandbox.sh("git status --short"), "");
    undo(&sandbox, &[]);
    assert_eq!(sandbox.sh("grep -rl made-up . --exclude-dir=.git"), "./.env\n");
}

/// Runs a script with mounts of its own. `None` where the system does not allow that.
fn with_own_mounts(sandbox: &Sandbox, script: &str) -> Option<String> {
    let probe = sandbox.command("unshare").args(["-rm", "true"]).output();
    if !probe.is_ok_and(|probe| probe.status.success()) {
        return None;
    }
    Some(run(sandbox.command("unshare").args(["-rm", "bash", "-ec", script]), b"").ok())
}

#[test]
fn a_mounted_volume_and_a_mounted_file_are_restored_into() {
    let sandbox = Sandbox::new();
    let event = json!({"tool_name": "Bash", "tool_input": {"command": "codemod"}});
    sandbox.write("../event.json", sandbox.claude().payload(event));
    let script = format!(
        "mkdir volume; mount -t tmpfs none volume; touch single ../outer; mount --bind ../outer \
         single
        echo old | tee volume/data > single
        {BINARY} hook pre-tool --host claude < ../event.json
        echo new | tee volume/data > single
        {BINARY} hook post-tool --host claude < ../event.json > /dev/null
        {BINARY} undo > /dev/null; cat volume/data ../outer"
    );
    if let Some(output) = with_own_mounts(&sandbox, &script) {
        assert_eq!(output, "old\nold\n");
    }
}

#[test]
fn the_hook_restores_for_a_shell_that_cannot_write_the_store() {
    let sandbox = Sandbox::new();
    let codex = sandbox.session("codex", "boxed");
    sandbox.write("notes", "old\n");
    call(&sandbox, &codex, "echo new > notes");
    let event = json!({"tool_name": "Bash", "tool_input": {"command": "harness undo"}});
    codex.send("pre-tool", event.clone()).passes();
    let variable = harness::hosts::Host::named("codex").unwrap().session_variable;
    let script = format!("mount -o bind,ro ~/.local ~/.local; {variable}=boxed {BINARY} undo");
    // The script runs as root, whose spool no other user's hook reads.
    if !nix::unistd::getuid().is_root() {
        return;
    }
    let Some(output) = with_own_mounts(&sandbox, &script) else { return };
    contains(output, "the hook does this when the call ends");
    sandbox.session("codex", "peer").shell("ls").ok();
    assert_eq!(sandbox.read("notes"), "new\n");
    contains(codex.send("post-tool", event).note(), "Restored 1 file: notes");
    assert_eq!(sandbox.read("notes"), "old\n");
}

#[test]
fn an_agent_restores_neither_the_guards_files_nor_another_checkout() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo '# loose' > harness.toml; git worktree add -q ../other; touch ../other/draft");
    call(&sandbox, &sandbox.session("claude", "peer").within("../other"), "rm draft");
    destroy_unseen(&sandbox, "true");
    sandbox.write("harness.toml", "# strict\n");
    contains(sandbox.claude().runs(&["undo", "harness.toml"]).failed(), "only the person");
    contains(sandbox.claude().runs(&["undo", "../other/draft"]).failed(), "not this session's");
    assert!(sandbox.read("harness.toml") == "# strict\n" && !sandbox.has("../other/draft"));
}

/// Writes a snapshot as 0.2.0 did.
fn old_snapshot(sandbox: &Sandbox, id: &str, fields: Value, bytes: &[u8]) {
    let mut manifest = json!({
        "version": 1, "id": id, "time": harness::base::time::now(), "command": "rm -r old",
        "was_asked": false, "worktree": null, "entries": [
        ], "trees": [], "refs": [], "pack_bytes": 0,
    });
    manifest.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let content = [format!("{manifest}\n").as_bytes(), bytes].concat();
    sandbox.write(format!(".git/harness/undo/001-{id}.snapshot"), content);
}

#[test]
fn every_part_of_a_snapshot_of_0_2_0_is_migrated_and_restored() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo '*.bat eol=crlf' > .gitattributes; echo lf > a.bat; ln -s index.ts src/link
        git add -A; git commit -qm two; git switch -qc aside; git commit -q --allow-empty -m aside
        git switch -q main
        printf 'aside\\n^main\\n' | git pack-objects -q --revs --stdout > ../pack");
    let object = |name: &str| sandbox.sh(&format!("git rev-parse {name}")).trim().to_owned();
    let aside = object("aside");
    let pack = fs::read(sandbox.repo.join("../pack")).unwrap();
    let fields = json!({
        "entries": [
            {"path": "a.bat", "mode": 0o644, "content": {"committed": object("HEAD:a.bat")}},
            {"path": "d", "mode": 0o700, "content": "folder"},
            {"path": "d/run", "mode": 0o755, "content": {"bytes": 3}},
            {"path": "overwritten", "mode": 0o644, "content": {"bytes": 3}},
        ],
        "trees": [{"path": "src", "commit": object("HEAD"), "except": []}],
        "refs": [{"kind": "deleted_branch", "name": "aside", "commit": aside, "unique_commits": 1}],
        "pack_bytes": pack.len(),
    });
    old_snapshot(&sandbox, "aaaaaa", fields, &[b"runold", &pack[..]].concat());
    old_snapshot(&sandbox, "bbbbbb", json!({"was_asked": true}), b"");
    old_snapshot(&sandbox, "cccccc", json!({"pack_bytes": 9}), b"");
    sandbox.sh("rm -r src a.bat; echo new > overwritten; git branch -qD aside
        git reflog expire --expire=now --all; git gc -q --prune=now");

    let listed = undo(&sandbox, &["--list"]);
    contains(&listed, "aaaaaa");
    contains(&listed, "cccccc.snapshot: it is cut off");
    assert_eq!(sandbox.sh("ls .git/harness/undo"), "001-cccccc.snapshot\n");
    undo(&sandbox, &[]);
    let read = ["a.bat", "d/run", "overwritten", "src/link"].map(|path| sandbox.read(path));
    assert_eq!(read, ["lf\r\n", "run", "old", "one\n"]);
    let mode = |path| sandbox.repo.join(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["d", "d/run"].map(mode), [0o700, 0o755]);
    assert_eq!(object("aside^{commit}"), aside);
}

#[test]
fn a_moved_file_stays_if_its_original_cannot_be_restored() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo draft > src/draft");
    destroy(&sandbox, "mv src lib");
    sandbox.sh("rm -f .git/objects/$(git rev-parse HEAD:src/index.ts | sed 's,..,&/,')");
    contains(sandbox.harness(&["undo"]).failed(), "Cannot restore src/index.ts");
    assert_eq!(["src/draft", "lib/index.ts"].map(|path| sandbox.read(path)), ["draft\n", "one\n"]);
}

#[test]
fn a_folder_above_several_repositories_undoes_in_each() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q ../other; touch draft ../other/draft");
    let above = sandbox.claude().within("..");
    call(&sandbox, &above, "rm app/draft");
    call(&sandbox, &above, "rm other/draft");
    above.runs(&["undo", "--turn"]).ok();
    assert!(sandbox.has("draft") && sandbox.has("../other/draft"));
}

fn modes<const N: usize>(sandbox: &Sandbox, paths: [&str; N]) -> [u32; N] {
    paths.map(|path| sandbox.repo.join(path).metadata().unwrap().permissions().mode() & 0o777)
}

#[test]
fn a_private_folder_comes_back_private() {
    for (damage, named) in [
        ("rm -r keys", &[][..]),
        ("rm -r keys", &["keys/team/a"]),
        ("rm -r keys; mkdir -p keys/team; echo new > keys/team/b", &[]),
        ("chmod 755 keys keys/team; rm keys/team/a", &[]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("keys/team/a", "mine");
        destroy(&sandbox, "touch first");
        sandbox.sh("chmod 700 keys; chmod 750 keys/team");
        destroy_unseen(&sandbox, damage);
        undo(&sandbox, named);
        assert_eq!(sandbox.read("keys/team/a"), "mine");
        assert_eq!(modes(&sandbox, ["keys", "keys/team"]), [0o700, 0o750], "{damage}");
    }
}

#[test]
fn a_private_checkout_and_its_history_come_back_private() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo mine > draft; chmod 750 .; chmod 700 .git");
    destroy_unseen(&sandbox, &format!("rm -rf {:?}", sandbox.repo));
    run(sandbox.command(BINARY).current_dir(&sandbox.home).arg("undo").arg(&sandbox.repo), b"")
        .ok();
    assert_eq!(modes(&sandbox, [".", ".git"]), [0o750, 0o700]);
}

#[test]
fn a_checkout_that_is_seldom_walked_is_walked_before_a_pull() {
    let sandbox = Sandbox::new();
    let other = sandbox.home.join("other");
    sandbox.sh(&format!(
        "git clone -q . {other:?}; git remote add other {other:?}; cd {other:?}
         echo theirs > local.cfg; git add local.cfg; git commit -qm config"
    ));
    destroy(&sandbox, "git status; sh -c 'codemod || true'");
    let checkouts = sandbox.home.join(".local/share/harness/undo/checkouts");
    let scan = fs::read_dir(checkouts).unwrap().next().unwrap().unwrap().path().join("scan-recent");
    let time = |secs: u64| json!({"secs": secs, "nanos": 0});
    let walk = json!({"ended": time(harness::base::time::now()), "took": time(60)});
    let text = fs::read_to_string(&scan).unwrap();
    contains(&text, "\"slow_walk\":null");
    fs::write(&scan, text.replace("\"slow_walk\":null", &format!("\"slow_walk\":{walk}"))).unwrap();

    sandbox.sh("echo local.cfg >> .git/info/exclude; echo mine > local.cfg");
    destroy(&sandbox, "git pull -q other HEAD");
    assert_eq!(sandbox.read("local.cfg"), "theirs\n");
    undo(&sandbox, &[]);
    assert_eq!(sandbox.read("local.cfg"), "mine\n");
}
