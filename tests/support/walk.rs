//! The walk against the real shell: harmless generated commands must give a stand-in the
//! arguments that were predicted.

use harness::effects::{Effect, analyse};
use harness::hosts::event::ToolCall;
use harness::world::World;
use proptest::prelude::*;

use super::{Sandbox, run, seeded};

const SETUP: &str =
    r#"a=one; b='two  words'; e=; p=dir/file.tar.gz; list=(x 'y z'); set -- first 'sec ond'; "#;
const STEPS: [&str; 9] = [
    "",
    "cd src; ",
    "(cd src); ",
    "a+=more; ",
    "cd src && cd ..; ",
    "shift; ",
    "unset a; ",
    "e=$b; ",
    "f() { a=$1; }; f 'in f'; ",
];
/// Only the shell can tell which of these branches is taken: `yes` succeeds, and `no` fails.
const BRANCHES: [&str; 10] = [
    "",
    "yes && a=then; ",
    "no && new=then; ",
    "no || e=$b; ",
    "if no; then a=then; else new=else; fi; ",
    "if yes; then p=x/y.z; elif no; then p=; fi; ",
    "case $(yes) in ?) new=one ;; *) a=other ;; esac; ",
    "for i in 1 2; do new=$i; yes && break; done; ",
    "g() { local b=inner; yes && return; a=late; }; g; ",
    "a=$(if no; then echo then; else echo else; fi); ",
];
/// The pieces of which words are made, with `|` between them.
const PARTS: &[&str] = &[
    r#"w|é|-x|-a=b|/|\ |\$a|\\|\"|'$a'|'q "r'|''|""|"$a"|"$b"|"$e"|"a\"b"|"\$a\n"|"c\\d""#,
    r#"$'t\tu'|"$new"|$a|$b|$e|${a}|${e:-d}|${e-d}|${e:-"x y"}|${a:+set}|"${p%.*}""#,
    r#""${p%%.*}"|"${p#*/}"|"${p##*.}"|"${p/file/doc}"|"$1"|"$@"|"$*"|"$#"|"${list[@]}""#,
    r#"${list[1]}|$list|"$list"|${list[@]}|$@|{x,y}|{1..3}|{z}|$(echo s t)|"$(echo "$b")""#,
    r#"`echo u`|"$(pwd)"|"$PWD"|$(dirname $p)|$(basename $p .gz)|"$(printf '%s-' 1 2)""#,
];
/// The pieces of which the text between two double quotes is made.
const QUOTED_PARTS: &[&str] = &[
    r#"w|é| |:|{|}|'|\"|\\|\$a|\`|\n|$b/|$b\"|${a}|${e:-d}|`echo u`"#,
    r#"$(echo s t)|$(echo "$b")|$(echo "q\"r")|$(echo "\"$(echo in)\" out")|$(echo '\"')"#,
    "\\\n|\n|$(cat <<'END'\nit's \\\"so\\\" (1\nEND\n)",
];
/// The stand-ins, which only the real shell is given.
const FUNCTIONS: &str = r#"yes() { true; }; no() { false; }; record() { printf '%s\0' "$@"; }; "#;

/// Compares the walk with a real shell. `WALK_CASES` asks for more than the usual number of cases.
pub fn compare_with(shell: &str) {
    let sandbox = Sandbox::new();
    let env = [("SHELL".to_owned(), shell.to_owned())].into_iter().chain(sandbox.env());
    let world = World::at(env.collect(), sandbox.repo.clone());
    let cases = std::env::var("WALK_CASES").map_or(300, |cases| cases.parse().unwrap());
    let steps = prop::sample::select(&STEPS[..]);
    let branches = prop::sample::select(&BRANCHES[..]);
    proptest!(seeded(cases), |(step in steps, branch in branches, words in arguments())| {
        let command = format!("{SETUP}{step}{branch}record end {words}");
        let script = format!("{FUNCTIONS}{command}");
        let printed = run(sandbox.command(shell).args(["-c", &script]), b"").ok();
        let real: Vec<&str> = printed.split_terminator('\0').collect();
        let predicted = predicted_arguments(&command, &world);
        prop_assert!(!branch.is_empty() || predicted.len() <= 2, "{}: {:?}", command, predicted);
        // A variable that the command does not set may hold anything.
        if !predicted.iter().any(|words| words.concat().contains('…')) {
            // Without a branch, the last reading is that of the shell in question.
            let first = if branch.is_empty() { predicted.len() - 1 } else { 0 };
            let is_predicted = predicted[first..].iter().any(|words| *words == real);
            prop_assert!(is_predicted, "{}: {:?}, not {:?}", command, predicted, real);
        }
    });
}

/// Up to three words, as they would be typed.
fn arguments() -> impl Strategy<Value = String> {
    let one_of = |rows: &[&'static str]| {
        prop::sample::select(rows.iter().flat_map(|row| row.split('|')).collect::<Vec<_>>())
    };
    let quoted = prop::collection::vec(one_of(QUOTED_PARTS), 1..6)
        .prop_map(|parts| format!("\"{}\"", parts.concat()));
    let part = prop_oneof![3 => one_of(PARTS).prop_map(str::to_owned), 1 => quoted];
    let head = prop::sample::select(vec!["", "", "", "~/"]);
    let word = (head, prop::collection::vec(part, 1..4))
        .prop_map(|(head, parts)| format!("{head}{}", parts.concat()));
    prop::collection::vec(word, 1..4).prop_map(|mut words| {
        // The shell expands braces before variables, so `$a{x,y}` would name other variables.
        words.retain(|word| !["$a{", "$b{", "$e{", "$list{"].iter().any(|it| word.contains(it)));
        // The parser can panic on a wide character in front of a backtick, and the call is refused.
        words.retain(|word| !(word.contains('\\') && word.contains("é`")));
        words.join(" ")
    })
}

/// The arguments of each run of `record` that the walk finds.
fn predicted_arguments(command: &str, world: &World) -> Vec<Vec<String>> {
    let mut predicted = Vec::new();
    for step in analyse(&ToolCall::shell(command), world) {
        if let Effect::Run(argv) = step.effect
            && argv[0] == "record"
        {
            predicted.push(argv[1..].to_vec());
        }
    }
    predicted
}
