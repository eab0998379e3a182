//! The walk against the real shell: harmless generated commands must give a stand-in the arguments that were predicted.

use harness::effects::{Effect, analyse};
use harness::hosts::event::Action;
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
const PARTS: &str = r#"w|é|-x|-a=b|/|\ |\$a|\\|\"|'$a'|'q "r'|''|""|"$a"|"$b"|"$e"|"a\"b"|"\$a\n"|"c\\d"|$'t\tu'|"$new"|$a|$b|$e|${a}|${e:-d}|${e-d}|${e:-"x y"}|${a:+set}|"${p%.*}"|"${p%%.*}"|"${p#*/}"|"${p##*.}"|"${p/file/doc}"|"$1"|"$@"|"$*"|"$#"|"${list[@]}"|${list[1]}|$list|"$list"|${list[@]}|$@|{x,y}|{1..3}|{z}|$(echo s t)|"$(echo "$b")"|`echo u`|"$(pwd)"|"$PWD"|$(dirname $p)|$(basename $p .gz)|"$(printf '%s-' 1 2)""#;

/// `WALK_CASES` asks for more than the usual number.
pub fn compare_with(shell: &str) {
    let sandbox = Sandbox::new();
    let world = World::at(
        [("SHELL".to_owned(), shell.to_owned())].into_iter().chain(sandbox.env()).collect(),
        sandbox.repo.clone(),
    );
    let cases = std::env::var("WALK_CASES").map_or(300, |cases| cases.parse().unwrap());
    let word = (
        prop::sample::select(vec!["", "", "", "~/"]),
        prop::collection::vec(prop::sample::select(PARTS.split('|').collect::<Vec<_>>()), 1..4),
    );
    proptest!(seeded(cases), |(step in prop::sample::select(&STEPS[..]), branch in prop::sample::select(&BRANCHES[..]), words in prop::collection::vec(word, 1..4))| {
        // The shell expands braces before variables, so `$a{x,y}` would name other variables.
        let words: Vec<String> = words.iter().map(|(head, parts)| format!("{head}{}", parts.concat())).filter(|word| !["$a{", "$b{", "$e{", "$list{"].iter().any(|glued| word.contains(glued))).collect();
        let command = format!("{SETUP}{step}{branch}record end {}", words.join(" "));
        let printed = run(sandbox.command(shell).args(["-c", &format!("yes() {{ true; }}; no() {{ false; }}; record() {{ printf '%s\\0' \"$@\"; }}; {command}")]), b"").ok();
        let real: Vec<&str> = printed.split_terminator('\0').collect();
        let steps = analyse(&Action::Shell(command.clone()), &world);
        let calls = steps.iter().filter_map(|step| if let Effect::Run(argv) = &step.effect { argv.split_first() } else { None });
        let predicted: Vec<&[String]> = calls.filter(|(program, _)| *program == "record").map(|(_, words)| words).collect();
        prop_assert!(!branch.is_empty() || predicted.len() <= 2, "{}: {:?}", command, predicted);
        // A variable that the command does not set may hold anything.
        if !predicted.iter().any(|words| words.concat().contains('…')) {
            // Without a branch, the last reading is that of the shell in question.
            let candidates = if branch.is_empty() { &predicted[predicted.len() - 1..] } else { &predicted };
            prop_assert!(candidates.iter().any(|words| *words == real), "{}: {:?}, not {:?}", command, predicted, real);
        }
    });
}
