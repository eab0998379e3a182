//! Finds a verb, or one of its words, that can never decide because earlier verbs match first.

use glob::Pattern;

use super::schema::{GAP, Verb, Word};

/// Says what part of `verb` the earlier verbs leave nothing to decide, if there is one.
pub fn find(verb: &Verb, earlier: &[Verb]) -> Option<String> {
    let mut rivals = Vec::new();
    let mut reachable = Vec::new();
    for phrase in phrases(&verb.words) {
        match earlier.iter().position(|rival| hides(rival, verb, &phrase)) {
            Some(index) => rivals.push((index + 1, phrase)),
            None => reachable.push(phrase),
        }
    }
    if reachable.is_empty() {
        let (number, _) = rivals.first()?;
        return Some(format!("is shadowed by verb {number}"));
    }
    for (number, phrase) in rivals {
        for (position, choice) in phrase.iter().enumerate() {
            if !reachable.iter().any(|other| other[position] == *choice) {
                return Some(format!("`{choice}` is shadowed by verb {number}"));
            }
        }
    }
    None
}

/// Each way to pick one choice for every word.
fn phrases(words: &[Word]) -> Vec<Vec<&str>> {
    let Some((last, before)) = words.split_last() else { return vec![Vec::new()] };
    let mut all = Vec::new();
    for start in phrases(before) {
        for choice in last.choices() {
            all.push([start.as_slice(), &[choice.as_str()]].concat());
        }
    }
    all
}

/// Whether `rival` matches every call that `verb` matches by this phrase.
fn hides(rival: &Verb, verb: &Verb, phrase: &[&str]) -> bool {
    let needs_no_more = rival.with.is_empty()
        || (!verb.with.is_empty() && verb.with.iter().all(|test| rival.with.contains(test)));
    let excepts_no_more = rival.without.iter().all(|test| verb.without.contains(test));
    let ends_no_sooner = verb.exact || !rival.exact;
    needs_no_more && excepts_no_more && ends_no_sooner && covers(&rival.words, phrase, rival.exact)
}

fn covers(words: &[Word], phrase: &[&str], exact: bool) -> bool {
    let Some((word, later_words)) = words.split_first() else {
        return phrase.is_empty() || !exact;
    };
    if word.is_gap() {
        return (0..=phrase.len()).any(|skipped| covers(later_words, &phrase[skipped..], exact));
    }
    let Some((&first, rest)) = phrase.split_first() else { return false };
    // A `*` in the phrase is read as a letter, which only a `*` in the pattern can match.
    let fits = |choice: &String| Pattern::new(choice).is_ok_and(|pattern| pattern.matches(first));
    first != GAP && word.choices().iter().any(fits) && covers(later_words, rest, exact)
}
