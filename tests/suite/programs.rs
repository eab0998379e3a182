//! The tables of programs: their examples, their checker, and options that they do not list.

#[path = "../../src/effects/programs/tables/compiler/mod.rs"]
pub mod compiler;

use std::path::Path;

use compiler::schema::{COMMAND, Effect, Output, Table};
use harness::effects::deciding_verb;

use crate::commands::{check_stops, findings, guard};
use crate::support::Sandbox;

pub fn tables() -> Vec<Table> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/effects/programs/tables");
    Table::read_all(&folder).unwrap()
}

fn verb_of(command: &str) -> Option<usize> {
    let words = shell_words::split(command).unwrap();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    deciding_verb(words[0], &words[1..])
}

#[test]
fn each_verb_decides_its_own_hit() {
    let mut wrong = Vec::new();
    for service in tables().iter().flat_map(|table| &table.services) {
        for (position, verb) in service.verbs.iter().enumerate() {
            if verb_of(&verb.hit) != Some(position) {
                wrong.push(format!("verb {} does not decide `{}`", position + 1, verb.hit));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_guard_tells_each_hit_from_its_miss() {
    let mut commands = Vec::new();
    for service in tables().iter().flat_map(|table| &table.services) {
        for verb in &service.verbs {
            let is_harmful = verb.effect != Effect::Harmless;
            commands.push((verb.hit.clone(), is_harmful));
            commands.push((verb.miss.clone(), !is_harmful));
        }
    }
    check_stops(commands);
}

#[test]
fn no_unlisted_option_hides_a_harmful_verb() {
    let mut commands = Vec::new();
    for service in tables().iter().flat_map(|table| &table.services) {
        for verb in service.verbs.iter().filter(|verb| verb.effect != Effect::Harmless) {
            let (program, rest) = verb.hit.split_once(' ').unwrap_or((&verb.hit, ""));
            for option in ["--unlisted", "--unlisted 6", "--unlisted list", "--unlisted help"] {
                commands.push((format!("{program} {option} {rest}"), true));
                commands.push((format!("{program} {rest} {option}"), true));
            }
        }
    }
    check_stops(commands);
}

#[test]
fn options_are_read_as_their_programs_read_them() {
    check_stops(labelled(include_str!("../../fixtures/commands/options.txt")));
}

/// The rows of a fixture whose lines begin with `stop` or `pass`, each with whether it must stop.
pub fn labelled(text: &str) -> Vec<(String, bool)> {
    let mut commands = Vec::new();
    for row in text.lines().filter(|row| !row.is_empty() && !row.starts_with('#')) {
        let (verdict, command) = row.split_once(' ').unwrap();
        assert!(["stop", "pass"].contains(&verdict), "{row}");
        commands.push((command.to_owned(), verdict == "stop"));
    }
    commands
}

#[test]
fn a_refusal_does_not_repeat_what_may_be_a_value() {
    let sandbox = Sandbox::busy();
    let found = findings(&guard(&sandbox), "kubectl --unlisted madeup --other delete ns shop");
    let shown = format!("{found:?}");
    assert!(shown.contains("`kubectl delete`") && !shown.contains("madeup"), "{shown}");
}

#[test]
fn each_wrapper_runs_its_command() {
    let mut commands = Vec::new();
    for wrapper in tables().iter().flat_map(|table| &table.wrappers) {
        commands.push((wrapper.example.replace(COMMAND, "rm -r /srv/data"), true));
        commands.push((wrapper.example.replace(COMMAND, "rm -r build"), wrapper.escalates));
        commands.push((format!("which {}", wrapper.names.join(" ")), false));
    }
    check_stops(commands);
}

#[test]
fn each_reader_shows_its_file() {
    let mut commands = Vec::new();
    for reader in tables().iter().flat_map(|table| &table.readers) {
        for name in &reader.names {
            let start = format!("{name} {}", "x ".repeat(reader.leading));
            commands.push((format!("{start}.env"), reader.output != Output::Nothing));
            commands.push((format!("{start}.env.example"), false));
        }
    }
    check_stops(commands);
}

#[test]
fn no_namer_runs_its_operands() {
    let mut commands = vec![("unlisted terraform destroy".to_owned(), true)];
    for namer in tables().iter().flat_map(|table| &table.namers) {
        for name in &namer.names {
            commands.push((format!("{name} terraform destroy"), false));
        }
    }
    check_stops(commands);
}

#[test]
fn examples_stay_out_of_the_binary() {
    let rust =
        compiler::generate::rust(&[Table::parse("a.toml", &service(&["words = ['rm']"])).unwrap()]);
    assert!(rust.contains("\"rm\"") && !rust.contains("tool hit") && !rust.contains("tool miss"));
}

#[test]
fn the_rows_in_the_manual_are_valid() {
    let blocks = include_str!("../../docs/programs.md").split("```toml").skip(1);
    let rows: Vec<&str> = blocks.map(|block| block.split_once("```").unwrap().0).collect();
    assert!(!rows.is_empty());
    assert_eq!(mistakes(&rows), "");
}

/// A row for `tool`, with a verb for each of these sets of keys.
fn service(verbs: &[&str]) -> String {
    let mut text = "[[service]]\nnames = ['tool']\noptions.flag = ['-f', '-g']\n".to_owned();
    for keys in verbs {
        text += "[[service.verb]]\neffect = 'deploy'\nhit = 'tool hit'\nmiss = 'tool miss'\n";
        text += &format!("{keys}\n");
    }
    text
}

/// What the build says about these files, which are called `1.toml`, `2.toml` and so on.
pub fn mistakes(files: &[&str]) -> String {
    let mut tables = Vec::new();
    for (index, text) in files.iter().enumerate() {
        match Table::parse(&format!("{}.toml", index + 1), text) {
            Ok(table) => tables.push(table),
            Err(error) => return error,
        }
    }
    compiler::check::mistakes(&tables).join("\n")
}

#[test]
fn an_unknown_key_fails_the_build() {
    let said = mistakes(&[&service(&["wrods = ['rm']"])]);
    assert!(said.starts_with("1.toml: ") && said.contains("line 8"), "{said}");
    assert!(said.contains("unknown field `wrods`"), "{said}");
}

#[test]
fn a_duplicate_program_fails_the_build() {
    let row = service(&[""]);
    assert_eq!(
        mistakes(&[&row, &row]),
        "2.toml: service `tool`: `tool` already has a row, in 1.toml: service `tool`"
    );
    let wrapper = "[[wrapper]]\nnames = ['tool']\nsubcommands = ['run']\nexample = 'COMMAND'";
    assert_eq!(mistakes(&[&row, wrapper]), "");
    assert!(mistakes(&[wrapper, wrapper]).contains("`tool run` already has a row"));
}

#[test]
fn a_duplicate_or_shadowed_verb_fails_the_build() {
    for (first, second, said) in [
        ("words = ['rm']", "words = ['rm']", "is shadowed by verb 1"),
        ("words = ['db']", "words = ['db', 'drop']", "is shadowed by verb 1"),
        ("words = ['**', 'get*']", "words = ['key', 'get-*']", "is shadowed by verb 1"),
        ("with = ['-f', '-g']", "words = ['rm']\nwith = ['-f']", "is shadowed by verb 1"),
        ("words = ['rm']", "words = [['drop', 'rm']]", "`rm` is shadowed by verb 1"),
    ] {
        let expected = format!("1.toml: service `tool`, verb 2: {said}");
        assert_eq!(mistakes(&[&service(&[first, second])]), expected);
    }
}

#[test]
fn a_narrow_verb_may_come_before_a_wide_one() {
    for (first, second) in [
        ("words = ['db', 'drop']", "words = ['db']"),
        ("words = ['get-key']", "words = ['get-*']"),
        ("words = ['*', 'rm']", "words = ['**', 'rm']"),
        ("words = ['rm']\nwith = ['-f']", "words = ['rm']"),
        ("words = ['rm']\nwithout = ['-f']", "words = ['rm']"),
        ("words = ['rm']\nexact = true", "words = ['rm']"),
    ] {
        assert_eq!(mistakes(&[&service(&[first, second])]), "");
    }
}

#[test]
fn a_verb_without_examples_fails_the_build() {
    assert_eq!(
        mistakes(&[&service(&[""]).replace("miss = 'tool miss'", "")]),
        "1.toml: service `tool`, verb 1: needs a `miss` that begins with one of `names`"
    );
}

#[test]
fn a_word_or_an_option_that_could_never_match_fails_the_build() {
    for (keys, said) in [
        ("words = ['db drop']", "`db drop` is not one operand in lower case"),
        ("words = ['Drop']", "`Drop` is not one operand in lower case"),
        ("with = ['--force']", "`--force` is not listed in `options`"),
        ("with = ['-f=yes']", "`-f` is not listed in `options` as taking a value"),
    ] {
        let expected = format!("1.toml: service `tool`, verb 1: {said}");
        assert_eq!(mistakes(&[&service(&[keys])]), expected);
    }
}
