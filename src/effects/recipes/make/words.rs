//! Make's functions that only work on text.

use super::syntax::stem;
use crate::effects::marks::{self, UNKNOWN};

/// How many arguments a function on text takes. `None` if there is no such function.
pub fn arity(name: &str) -> Option<usize> {
    match name {
        "subst" | "patsubst" | "wordlist" => Some(3),
        "findstring" | "filter" | "filter-out" | "word" | "addprefix" | "addsuffix" | "join" => {
            Some(2)
        }
        "strip" | "sort" | "words" | "firstword" | "lastword" | "dir" | "notdir" | "suffix"
        | "basename" => Some(1),
        _ => None,
    }
}

/// About how many bytes a function makes or compares, which is asked before it does.
pub fn work(name: &str, arguments: &[&str]) -> usize {
    let count = |text: &str| text.split_whitespace().count();
    match (name, arguments) {
        ("subst", [from, to, text]) => text.matches(from).count() * to.len(),
        ("patsubst", [_, added, text]) | ("addprefix" | "addsuffix", [added, text]) => {
            count(text) * added.len()
        }
        ("filter" | "filter-out", [patterns, text]) => count(patterns) * count(text) / 16,
        _ => 0,
    }
}

/// The result of a function on its expanded arguments.
pub fn apply(name: &str, arguments: &[&str]) -> String {
    let text = arguments.last().copied().unwrap_or_default();
    let words: Vec<&str> = text.split_whitespace().collect();
    let are_known = arguments.iter().all(|argument| marks::is_comparable(argument));
    let number = |text: &str| text.trim().parse::<usize>().unwrap_or(0);
    match (name, arguments) {
        ("subst", ["", to, _]) => format!("{text}{to}"),
        ("subst", [from, to, _]) => text.replace(from, to),
        ("patsubst", [from, to, _]) => substituted(from.trim(), to.trim(), text),
        ("findstring", [wanted, _]) if marks::is_known(wanted) && text.contains(wanted) => {
            (*wanted).to_owned()
        }
        ("findstring" | "words" | "word" | "wordlist", _) if !are_known => {
            marks::derived(text).to_string()
        }
        ("filter" | "filter-out", [patterns, _]) => filtered(patterns, text, name == "filter"),
        ("words", _) => words.len().to_string(),
        ("word", [position, _]) => slice(&words, number(position), number(position)),
        ("wordlist", [first, last, _]) => slice(&words, number(first), number(last)),
        ("firstword", _) => slice(&words, 1, 1),
        ("lastword", _) => slice(&words, words.len(), words.len()),
        ("strip", _) => words.join(" "),
        ("sort", _) => sorted(words),
        ("addprefix", [prefix, _]) => each(text, &|word| format!("{prefix}{word}")),
        ("addsuffix", [suffix, _]) => each(text, &|word| format!("{word}{suffix}")),
        ("join", [firsts, _]) => paired(firsts, &words),
        ("dir" | "notdir" | "suffix" | "basename", _) => each(text, &|word| part(name, word)),
        _ => String::new(),
    }
}

/// `$(patsubst from,to,text)`.
pub fn substituted(from: &str, to: &str, text: &str) -> String {
    each(text, &|word| match stem(from, word) {
        Some(stem) if from.contains('%') => to.replacen('%', stem, 1),
        Some(_) => to.to_owned(),
        None => word.to_owned(),
    })
}

/// The words of a text, each changed. Those that become empty are left out.
pub fn each(text: &str, change: &dyn Fn(&str) -> String) -> String {
    let changed = text.split_whitespace().map(change).filter(|word| !word.is_empty());
    changed.collect::<Vec<_>>().join(" ")
}

fn filtered(patterns: &str, text: &str, keeps_matches: bool) -> String {
    let is_sure = marks::is_comparable(patterns);
    let patterns: Vec<&str> = patterns.split_whitespace().collect();
    each(text, &|word| {
        let matches = patterns.iter().any(|pattern| stem(pattern, word).is_some());
        let is_decided = matches || (is_sure && marks::is_comparable(word));
        if !is_decided {
            // A word that may well stay is kept, so that what is done to it is judged.
            return if keeps_matches { UNKNOWN } else { word }.to_owned();
        }
        if matches == keeps_matches { word.to_owned() } else { String::new() }
    })
}

/// The words from one position to another, counted from 1.
fn slice(words: &[&str], first: usize, last: usize) -> String {
    words.get(first.saturating_sub(1)..last.min(words.len())).unwrap_or_default().join(" ")
}

fn sorted(mut words: Vec<&str>) -> String {
    words.sort();
    words.dedup();
    words.join(" ")
}

fn paired(firsts: &str, seconds: &[&str]) -> String {
    let mut pairs: Vec<String> = firsts.split_whitespace().map(str::to_owned).collect();
    pairs.resize(pairs.len().max(seconds.len()), String::new());
    for (pair, second) in pairs.iter_mut().zip(seconds) {
        *pair += second;
    }
    pairs.join(" ")
}

/// The part of a path that `dir`, `notdir`, `suffix` or `basename` gives.
fn part(function: &str, path: &str) -> String {
    let name_start = path.rfind('/').map_or(0, |slash| slash + 1);
    let name = &path[name_start..];
    let suffix_start = name_start + name.rfind('.').unwrap_or(name.len());
    match function {
        "dir" | "suffix" if name.contains(marks::is_opaque) => UNKNOWN,
        "dir" if name_start == 0 => "./",
        "dir" => &path[..name_start],
        "notdir" => name,
        "suffix" => &path[suffix_start..],
        _ => &path[..suffix_start],
    }
    .to_owned()
}
