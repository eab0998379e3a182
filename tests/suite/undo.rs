//! Snapshots. The commands here really run, on files that each test made in its own repository.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use proptest::prelude::*;
use serde_json::json;

use crate::support::seeded;
use crate::support::{Sandbox, contains, tree};

/// The hook sees the command, and then it runs, as after a person's yes.
fn destroy(sandbox: &Sandbox, command: &str) {
    sandbox.claude().shell(command).ok();
    sandbox.sh(&format!("{{ {command}; }} || true"));
}

fn snapshots(sandbox: &Sandbox) -> Vec<serde_json::Value> {
    sandbox.harness(&["undo", "--list", "--json"]).json().as_array().unwrap().clone()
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
        for (path, original) in before.iter(){
            prop_assert_eq!(after.get(path), Some(original), "{:?} after `{}`", path, command);
        }
    });
}

#[test]
fn a_snapshot_leaves_git_alone_and_is_private() {
    let sandbox = Sandbox::busy();
    let git = || tree(&sandbox.repo.join(".git"), &|path: &Path| path.ends_with("harness"));
    let before = git();
    sandbox.claude().shell("rm -r src .env; git stash drop; git branch -D unmerged").asks();
    assert_eq!(git(), before);
    assert_eq!(
        snapshots(&sandbox)[0]["files"],
        json!([".env", "src/index.ts", "src/untracked.ts"])
    );
    assert!(
        tree(&sandbox.repo.join(".git/harness"), &|_| false)
            .values()
            .all(|(mode, _)| mode & 0o077 == 0)
    );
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
fn an_undo_saves_what_it_replaces_and_deletes_nothing_else() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir d; echo old > d/a; echo old > d/b");
    destroy(&sandbox, "rm -r d");
    sandbox.sh("mkdir -p d/b; echo new > d/a; echo new > d/b/inner; echo new > d/c");
    contains(sandbox.harness(&["undo"]).ok(), "What that replaced is saved");
    assert_eq!(["d/a", "d/b", "d/c"].map(|path| sandbox.read(path)), ["old\n", "old\n", "new\n"]);
    sandbox.harness(&["undo"]).ok();
    assert_eq!(["d/a", "d/b/inner"].map(|path| sandbox.read(path)), ["new\n", "new\n"]);
}

#[test]
fn an_undo_never_writes_through_a_link() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir d ~/elsewhere; echo old > d/a");
    destroy(&sandbox, "rm d/a");
    sandbox.sh("rmdir d; ln -s ~/elsewhere d");
    sandbox.harness(&["undo"]).ok();
    assert!(sandbox.read("d/a") == "old\n" && !sandbox.has("../../elsewhere/a"));
}

#[test]
fn an_id_and_paths_pick_what_comes_back() {
    let sandbox = Sandbox::new();
    sandbox.sh("touch src/a src/b later");
    destroy(&sandbox, "rm src/a src/b");
    destroy(&sandbox, "rm later");
    let older = snapshots(&sandbox)[1]["id"].as_str().unwrap().to_owned();
    contains(sandbox.harness(&["undo", "--list"]).ok(), "rm src/a src/b\n        src/a, src/b");
    contains(sandbox.harness(&["undo", &older, "later"]).failed(), "does not hold later");
    sandbox.harness(&["undo", &older, "src/b"]).ok();
    assert_eq!(["src/a", "src/b", "later"].map(|path| sandbox.has(path)), [false, true, false]);
}

#[test]
fn patches_and_the_write_tool_are_covered_too() {
    let sandbox = Sandbox::new();
    sandbox.sh("touch a b");
    sandbox
        .session("codex", "s")
        .tool(
            "apply_patch",
            json!({"command": "*** Begin Patch\n*** Delete File: a\n*** End Patch"}),
        )
        .passes();
    sandbox.claude().tool("Write", json!({"file_path": sandbox.repo.join("b")})).passes();
    assert_eq!(
        snapshots(&sandbox).iter().map(|snapshot| snapshot["files"].clone()).collect::<Vec<_>>(),
        [json!(["b"]), json!(["a"])]
    );
}

#[test]
fn what_git_or_a_build_can_bring_back_is_not_saved() {
    let sandbox = Sandbox::new();
    sandbox.sh("mkdir -p node_modules/a build web/node_modules target; touch node_modules/a/b \
             build/c web/node_modules/d target/notes");
    sandbox.claude().shell("rm -rf node_modules build src web").passes();
    assert!(snapshots(&sandbox).is_empty());
    // Git does not ignore this one, so it may be anything.
    sandbox.claude().shell("rm -rf target").passes();
    assert_eq!(snapshots(&sandbox)[0]["files"], json!(["target/notes"]));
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
fn what_cannot_be_saved_is_asked_about() {
    let sandbox = Sandbox::new();
    sandbox.write("harness.toml", "undo.maxSnapshotMb = 1");
    sandbox.write("data.db", vec![0; 2 << 20]);
    contains(
        sandbox.claude().shell("rm data.db").asks(),
        "destroys data.db, which could not be saved for `harness undo`: it is larger than 1 MiB",
    );
    sandbox.claude().shell("mv data.db old.db").passes();
    for command in ["mv data.db /tmp/x && rm /tmp/x", "find . -size +1M | xargs rm"] {
        contains(sandbox.claude().shell(command).asks(), "cannot-undo");
    }
    let codex = sandbox.session("codex", "s");
    codex.says(&codex.shell("rm data.db").approval_line());
    contains(codex.shell("rm data.db").note(), "tell the person that this call destroys data.db");
    sandbox.sh("echo x > fits");
    sandbox.claude().shell("rm data.db fits").asks();
    assert_eq!(snapshots(&sandbox)[0]["files"], json!(["fits"]));

    sandbox.sh("touch small; rm -rf .git/harness/undo; touch .git/harness/undo");
    contains(sandbox.claude().shell("rm small").asks(), "cannot-undo");
}

#[test]
fn snapshots_are_pruned_by_age_and_by_size() {
    let sandbox = Sandbox::new();
    sandbox.write("harness.toml", "undo.maxTotalMb = 1");
    sandbox.write("data", vec![0; 400 << 10]);
    (0..4).for_each(|_| sandbox.claude().shell("rm data").passes());
    assert_eq!(snapshots(&sandbox).len(), 2);
    sandbox.sh("touch -t 202001010000 .git/harness/undo/*");
    sandbox.claude().shell("rm data").passes();
    assert_eq!(snapshots(&sandbox).len(), 1);
}

#[test]
fn a_damaged_snapshot_changes_nothing_and_hides_no_other() {
    let sandbox = Sandbox::new();
    sandbox.sh("echo a > a; echo b > b");
    destroy(&sandbox, "rm a");
    destroy(&sandbox, "echo new > b");
    sandbox.sh("echo extra >> $(ls .git/harness/undo/* | tail -1)");
    contains(sandbox.harness(&["undo"]).failed(), "cannot read the snapshot");
    assert_eq!(sandbox.read("b"), "new\n");
    contains(sandbox.harness(&["undo", "--list"]).ok(), "rm a");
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
fn a_folder_of_thousands_of_committed_files_comes_back_whole() {
    let sandbox = Sandbox::new();
    (0..2100).for_each(|index| sandbox.write(format!("src/{}/{index}", index % 7), "committed"));
    sandbox.sh("chmod +x src/1/1; ln -s 1/1 src/link; git add -A; git commit -qm many; echo \
             edited > src/0/0; rm src/2/2; echo new > src/3/.env");
    let before = tree(&sandbox.repo.join("src"), &|_| false);
    destroy(&sandbox, "rm -rf src");
    assert_eq!(snapshots(&sandbox)[0]["files"], json!(["src/0/0", "src/3/.env"]));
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
fn a_session_above_several_repositories_saves_in_each_and_takes_exceptions_from_none() {
    let sandbox = Sandbox::new();
    sandbox.sh("git init -q ../other; touch draft; echo \"egress.allow = ['a.example']\" > \
             ../other/harness.toml");
    let from_other = |command: &str| {
        sandbox.claude().within("..").send(
            "pre-tool",
            json!({
                "cwd": sandbox.repo.with_file_name("other"),
                "tool_name": "Bash",
                "tool_input": {"command": command},
            }),
        )
    };
    from_other("curl a.example").refused();
    from_other("rm ../app/draft").passes();
    assert_eq!(snapshots(&sandbox)[0]["files"], json!(["draft"]));
}
