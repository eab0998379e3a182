//! Which verb of a service decides a call.
//!
//! No table lists every option, so some words may be either an operand or an option's value. A
//! harmful verb matches if it does under some reading of those words, and a harmless verb only if
//! it does under every reading.

use super::args::{Args, Operand};
use super::tables::{self, OptionTest, Service, Verb, VerbWord};
use crate::base::pattern::wildcard;

/// A decision is the verb that a call matches first.
pub struct Decision<'a> {
    /// The verb's position in its row.
    pub position: usize,
    pub verb: &'static Verb,
    /// The operands that spell the verb.
    pub words: Vec<&'a str>,
    /// The operands after them.
    pub rest: Vec<&'a str>,
}

/// The position in its row of the verb that decides a command. The tests of the tables use it.
pub fn deciding_verb(name: &str, words: &[&str]) -> Option<usize> {
    let service = tables::program(name)?.service?;
    Some(decide(service, &Args::exact(words, service.options))?.position)
}

/// Finds the first verb of the service that matches.
pub fn decide<'a>(service: &'static Service, args: &Args<'a>) -> Option<Decision<'a>> {
    let mut operands = args.possible_operands();
    // `+stable` picks a toolchain.
    operands.retain(|operand| !operand.text.starts_with('+'));
    let lower_case: Vec<String> =
        operands.iter().map(|operand| operand.text.to_ascii_lowercase()).collect();
    let end_of = |verb: &Verb| {
        if has_options(verb, args) { end_of_words(verb, &operands, &lower_case) } else { None }
    };
    for (position, verb) in service.verbs.iter().enumerate() {
        let Some(end) = end_of(verb) else { continue };
        // In `gcloud functions deploy get-user`, the word that looks harmless is only a name.
        if verb.act.is_none() && is_anywhere(verb) {
            let later = &service.verbs[position + 1..];
            let harmful = later.iter().filter(|other| other.act.is_some() && is_anywhere(other));
            if harmful.filter_map(end_of).any(|other_end| other_end < end) {
                continue;
            }
        }
        let mut words = Vec::new();
        for (operand, text) in operands[..end].iter().zip(&lower_case) {
            if operand.is_certain || spells_out(verb, text) {
                words.push(operand.text);
            }
        }
        let rest = operands[end..].iter().map(|operand| operand.text).collect();
        return Some(Decision { position, verb, words, rest });
    }
    None
}

/// Whether the verb's words may stand anywhere among the operands.
fn is_anywhere(verb: &Verb) -> bool {
    matches!(verb.words.first(), Some(VerbWord::Gap))
}

fn has_options(verb: &Verb, args: &Args) -> bool {
    (verb.with.is_empty() || holds_any(verb.with, args)) && !holds_any(verb.without, args)
}

/// Whether the call has one of these options.
pub fn holds_any(tests: &[OptionTest], args: &Args) -> bool {
    tests.iter().any(|test| match test.value {
        Some(pattern) => args.values(test.name).any(|value| wildcard(pattern, value)),
        None => args.is_on(test.name),
    })
}

/// Where among the operands the verb ends, if it matches.
///
/// This goes backwards through the verb's words, so that it takes linear time however many
/// readings there are. `ends[start]` is where the words seen so far end if they begin at `start`.
fn end_of_words(verb: &Verb, operands: &[Operand], lower_case: &[String]) -> Option<usize> {
    let count = operands.len();
    let either_reading = |as_operand: Option<usize>, as_value: Option<usize>| match verb.act {
        Some(_) => as_operand.or(as_value),
        None => as_value.and(as_operand),
    };
    let mut ends: Vec<Option<usize>> = (0..=count).map(Some).collect();
    if verb.exact {
        for start in (0..count).rev() {
            let is_certain = operands[start].is_certain;
            ends[start] = if is_certain { None } else { either_reading(None, ends[start + 1]) };
        }
    }
    for word in verb.words.iter().rev() {
        let later = ends.clone();
        let VerbWord::OneOf(choices) = word else {
            for start in (0..count).rev() {
                ends[start] = later[start].or(ends[start + 1]);
            }
            continue;
        };
        ends[count] = None;
        for start in (0..count).rev() {
            let fits = choices.iter().any(|choice| wildcard(choice, &lower_case[start]));
            ends[start] = if fits { later[start + 1] } else { None };
            if !operands[start].is_certain {
                ends[start] = either_reading(ends[start], ends[start + 1]);
            }
        }
    }
    ends[0]
}

/// Whether `text` is one of the verb's own words, and so cannot be a secret.
fn spells_out(verb: &Verb, text: &str) -> bool {
    verb.words
        .iter()
        .any(|word| matches!(word, VerbWord::OneOf(choices) if choices.contains(&text)))
}
