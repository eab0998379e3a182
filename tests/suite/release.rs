//! What is shipped beside the binary.

use std::path::Path;

use harness::policy::rules;

use crate::project::assert_generated;
use crate::support::{BINARY, Sandbox, contains, run};

fn project(path: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[test]
fn an_archive_is_installed_only_if_it_matches_its_checksum() {
    let sandbox = Sandbox::new();
    // Packing the test binary itself would take seconds.
    sandbox.script("../harness", &format!("#!/bin/sh\nexec {BINARY} \"$@\"\n"));
    let archive =
        run(sandbox.command(project("installer/package")).args(["../my dist", "../harness"]), b"")
            .ok();
    let install = || run(sandbox.command(project("installer/install")).arg(archive.trim()), b"");
    let whole = std::fs::read(sandbox.repo.join(archive.trim())).unwrap();
    sandbox.write(archive.trim(), [&whole[..], b"x"].concat());
    contains(install().failed(), "does not match its checksum");
    assert_eq!(sandbox.sh("ls -A ~/.local/bin"), "");
    sandbox.write(archive.trim(), whole);
    contains(install().ok(), env!("CARGO_PKG_VERSION"));
    contains(sandbox.sh("~/.local/bin/harness explain 'npm publish' || true"), "prod-deploy");
    contains(sandbox.sh(&format!("tar -tzf '{}'", archive.trim())), "completions/harness.zsh");
}

#[test]
fn the_plugin_and_the_changelog_have_the_crates_version() {
    let version = env!("CARGO_PKG_VERSION");
    contains(
        std::fs::read_to_string(project(".claude-plugin/plugin.json")).unwrap(),
        &format!("\"version\": \"{version}\""),
    );
    contains(std::fs::read_to_string(project("CHANGELOG.md")).unwrap(), &format!("## {version}\n"));
}

#[test]
fn the_configurations_schema_is_generated_and_each_of_its_keys_is_documented() {
    let adjustable = rules::ALL
        .iter()
        .filter(|rule| rules::is_adjustable(rule.id))
        .map(|rule| (rule.id, rule.covers));
    let schema = harness::config::schema(adjustable);
    assert_generated(
        "docs/schemas/harness.toml.json",
        &(serde_json::to_string_pretty(&schema).unwrap() + "\n"),
    );
    let page = std::fs::read_to_string(project("docs/configuration.md")).unwrap();
    let mut tables = vec![&schema];
    while let Some(table) = tables.pop() {
        for (key, field) in
            table["properties"].as_object().into_iter().flatten().filter(|(key, _)| *key != "rules")
        {
            contains(&page, key);
            tables.push(field);
        }
    }
}
