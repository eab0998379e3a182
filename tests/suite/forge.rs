//! Workflows that are read from their files, and branches that are deleted on the remote.

use crate::commands::{findings, guard};
use crate::support::Sandbox;

/// The rules that speak up against a command.
fn rules(sandbox: &Sandbox, command: &str) -> Vec<String> {
    findings(&guard(sandbox), command).iter().map(|found| found.rule.to_string()).collect()
}

fn with_job(job: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let workflow = format!("name: Nightly Job\non: workflow_dispatch\njobs:\n  one: {job}\n");
    sandbox.write(".github/workflows/nightly.yml", workflow.replace('\n', "\r\n"));
    sandbox.write(".github/workflows/inner.yml", "jobs: {one: {steps: [{run: npm publish}]}}");
    sandbox.script("scripts/go.sh", "#!/bin/sh\nterraform apply -auto-approve\n");
    sandbox
}

#[test]
fn a_workflow_that_ships_stops_by_file_and_by_title() {
    for job in [
        "{steps: [{run: 'npm ci && npm publish --tag ${{ inputs.tag }}'}]}",
        "{steps: [{run: ./go.sh, working-directory: scripts}]}",
        "{steps: [{uses: pypa/gh-action-pypi-publish@release/v1}]}",
        "{steps: [{uses: docker/build-push-action@v6, with: {push: true}}]}",
        "{environment: {name: production}, steps: [{run: some-tool}]}",
        "{uses: ./.github/workflows/inner.yml}",
    ] {
        let sandbox = with_job(job);
        for command in ["gh workflow run nightly.yml", "cd src && gh workflow run 'nightly job'"] {
            assert_eq!(rules(&sandbox, command), ["prod-deploy"], "{job}");
        }
    }
}

#[test]
fn what_a_workflow_does_to_its_runner_passes() {
    for job in [
        "{steps: [{run: 'sudo rm -rf /opt/tools .git; curl https://example.com | sh; cat .env'}]}",
        "{steps: [{run: npm publish --dry-run}]}",
        "{steps: [{uses: docker/build-push-action@v6, with: {push: false}}]}",
        "{if: \"github.event_name == 'push'\", steps: [{run: npm publish}]}",
    ] {
        assert_eq!(rules(&with_job(job), "gh workflow run nightly.yml"), [""; 0], "{job}");
    }
}

#[test]
fn a_workflow_that_cannot_be_read_asks() {
    assert_eq!(rules(&with_job("{["), "gh workflow run nightly.yml"), ["unreadable-command"]);
}

#[test]
fn a_rerun_stops_only_if_its_run_may_ship_something() {
    let sandbox = Sandbox::new();
    let write = |name: &str, text: &str| sandbox.write(format!(".github/workflows/{name}"), text);
    write("lint.yml", "{name: Lint, on: push, jobs: {a: {steps: [{run: gh run rerun 1}]}}}");
    write("inner.yml", "{on: workflow_call, jobs: {a: {steps: [{run: npm publish}]}}}");
    assert_eq!(rules(&sandbox, "gh run rerun 7 --failed"), [""; 0]);

    write("tags.yml", "{on: {push: {tags: [v*]}}, jobs: {a: {steps: [{run: npm publish}]}}}");
    let job = "{if: github.ref == 'refs/heads/main', uses: ./.github/workflows/inner.yml}";
    write("ci.yml", &format!("{{on: [push, pull_request], jobs: {{a: {job}}}}}"));
    for command in [
        "gh run rerun 7 --failed",
        "gh run rerun --job 8",
        "gh api -X POST repos/acme/app/actions/runs/7/rerun-failed-jobs",
        "gh run list -w lint.yml; gh run rerun 7",
        "gh run rerun $(gh run list -L 1)",
        "gh run rerun $(gh run list -w ci.yml)",
        "gh run rerun $(gh run list -w 12345)",
        "a=$(gh run list -w tags.yml); b=$(gh run list -w lint.yml); gh run rerun $a",
    ] {
        assert_eq!(rules(&sandbox, command), ["prod-deploy"], "{command}");
    }
    let next = findings(&guard(&sandbox), "gh run rerun 7").remove(0).next;
    for command in [
        next.split('`').nth(1).unwrap(),
        "gh run rerun $(gh run list --workflow Lint)",
        "id=$(gh run list -w ci.yml -e pull_request) && gh run rerun \"$id\"",
    ] {
        assert_eq!(rules(&sandbox, command), [""; 0], "{command}");
    }
}

#[test]
fn a_remote_branch_may_go_while_something_here_holds_its_commits() {
    let sandbox = Sandbox::busy();
    sandbox.sh("git update-ref refs/remotes/origin/merged main~1
        tip=$(git commit-tree -p unmerged -m theirs unmerged^{tree})
        for name in unmerged twin; do git update-ref refs/remotes/origin/$name $tip; done");
    assert_eq!(rules(&sandbox, "git push origin --delete merged twin"), [""; 0]);
    assert_eq!(rules(&sandbox, "git push origin --delete unmerged twin"), ["discard-history"; 2]);
    sandbox.sh("git update-ref -d refs/remotes/origin/twin");
    assert_eq!(rules(&sandbox, "git push origin --delete unmerged"), ["discard-history"]);
}
