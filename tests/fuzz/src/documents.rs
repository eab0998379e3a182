//! What people and agents write: plans, verdicts, manifests, and the files that an install edits.

use harness::config::{Pipeline, with_allowed_host};
use harness::features::contract::backlog::{self, Project, Stage};
use harness::features::discovery::Discovery;
use harness::features::plan::{CodeGraph, Plan};
use harness::features::verdict;
use harness::features::versions::{self, VersionFiles, changelog};
use harness::guard::fence::start_up;
use harness::hosts::codex;
use harness::install::{Block, Syntax, Variables};
use harness::teams::included_files;
use harness::world::Repo;

use crate::Reader;
use crate::scratch::{Home, PLAIN, REPOSITORY};

pub const READERS: &[Reader] = &[
    Reader { name: "plan", read: plan },
    Reader { name: "prose", read: prose },
    Reader { name: "manifest", read: manifest },
    Reader { name: "bump", read: bump },
    Reader { name: "block", read: block },
    Reader { name: "toml", read: toml },
    Reader { name: "include", read: include },
];

const MANIFESTS: [&str; 6] = [
    "package.json",
    "requirements.txt",
    "pyproject.toml",
    "go.mod",
    "Cargo.toml",
    "pnpm-workspace.yaml",
];

/// A plan always gives the same graph, and each of its problems has a line. A graph of the code
/// may follow it as a file.
fn plan(text: &str) {
    let mut code = None;
    let mut plan = text;
    if text.contains("\n---- ") {
        let home = Home::new("plan");
        plan = home.write_files(text);
        code = CodeGraph::load(&home.project(), &home.project()).ok().flatten();
    }
    let graph = || {
        let (plan, problems) = Plan::parse(plan);
        plan.graph(code.as_ref(), 2, problems).map(|graph| graph.to_json().unwrap())
    };
    let first = graph();
    assert!(first == graph());
    assert!(first.err().iter().flatten().all(|problem| problem.line > 0));
}

fn prose(text: &str) {
    let discovery = Discovery::parse(text);
    discovery.problems(&Pipeline::default());
    discovery.links().count();
    let _ = verdict::parse(text, "/repo", 500);
    verdict::blocker(text);
    verdict::needed_files(text);
    verdict::prose_of(text);
    let root = PLAIN.world.root();
    let project = Project { root, backlog_folder: root, changed: &[], remotes: &[] };
    let _ = backlog::check(text, "TASK-001", Stage::Verify, &project);
    let lines = &["A new thing".to_owned()];
    let release = changelog::Release { version: "9.9.9", date: "2027-01-01", lines };
    assert!(changelog::with_entry(text, &release, Some("1.0.0")).contains(release.version));
}

fn manifest(text: &str) {
    let _ = versions::next_version(text, Default::default());
    for name in MANIFESTS {
        let _ = versions::declared(name, text);
    }
}

/// Once the version is raised, the files give the new one.
fn bump(text: &str) {
    let home = Home::new("bump");
    home.write_files(text);
    let git_dir = home.project().join(".git");
    let repo = Repo { root: home.project(), common_dir: git_dir.clone(), git_dir };
    let Ok(files) = VersionFiles::find(&repo, &repo.root) else { return };
    let Some(current) = files.current() else { return };
    let Ok(edits) = files.edits(&repo, &[current], "9.9.9") else { return };
    if edits.is_empty() {
        return;
    }
    for (path, text) in edits {
        assert!(path.starts_with(&repo.root), "{path:?}");
        std::fs::write(path, text).unwrap();
    }
    assert_eq!(VersionFiles::find(&repo, &repo.root).unwrap().current(), Some("9.9.9"));
}

/// A second install changes nothing, and an uninstall leaves all of the person's words.
fn block(text: &str) {
    for syntax in [Syntax::Markdown, Syntax::Script, Syntax::List] {
        let block = Block::new(syntax, "ours\n");
        let Ok(installed) = block.apply(text) else { continue };
        assert_eq!(block.apply(&installed).unwrap(), installed);
        if !text.is_empty() && !text.to_lowercase().contains("harness:") {
            let stripped = block.strip(&installed).unwrap();
            assert!(stripped.split_whitespace().eq(text.split_whitespace()), "{stripped:?}");
        }
    }
}

/// What was TOML stays TOML, and a second install changes nothing.
fn toml(text: &str) {
    if let Ok(edited) = with_allowed_host(text, "example.com") {
        with_allowed_host(&edited, "example.org").unwrap();
    }
    let env = &PLAIN.world.env;
    let format = codex::HOST.shell_route.as_ref().and_then(|route| route.variables.as_ref());
    let files = start_up::files(&codex::HOST, env, "/usr/bin/harness".as_ref());
    let variables = Variables::new(format.unwrap(), &files, env);
    if let Ok(installed) = variables.apply(text) {
        assert_eq!(variables.apply(&installed).unwrap(), installed);
        variables.strip(&installed).unwrap();
    }
}

/// Whatever `.worktreeinclude` says, only files of the checkout that git does not track are copied.
fn include(text: &str) {
    let repo = REPOSITORY.world.repo.as_ref().unwrap();
    std::fs::write(repo.root.join(".worktreeinclude"), text).unwrap();
    for path in included_files(repo, &[]).unwrap_or_default() {
        assert!(path.ends_with(".env") || path.ends_with(".worktreeinclude"), "{path:?}");
    }
}
