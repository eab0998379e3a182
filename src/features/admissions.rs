//! Words in which a reviewer says that something fails, whatever its verdict says.

use crate::base::text::{listed, one_line};

const FAILURE: &str = "failed fail fails failing failure failures";
/// What is run, and can fail.
const SUBJECTS: &str = "test tests check checks case cases spec specs suite suites build lint";
/// These may stand between a count and its failure.
const FILLERS: &str = "are is were was have has still now unit the currently";
/// After a failure, any other word makes it an adjective, as in "2 failed logins".
const SEQUELS: &str = "and but with because due in on out of for";
/// A clause with one of these is about another time or other code, or denies the failure.
const EXCUSES: &str = "no not none never nothing zero without before previously previous earlier \
    expected fixed if when unless would could should";

/// The first clause of a reviewer's message that reports a failure.
///
/// `checks` are its lines on what it ran, where the bare word is enough.
pub fn reported_failure(prose: &str, checks: &[String]) -> Option<String> {
    let of_checks = checks.iter().flat_map(|check| clauses(check)).map(|clause| (clause, true));
    let mut all = of_checks.chain(clauses(prose).map(|clause| (clause, false)));
    let (clause, _) = all.find(|(clause, is_result)| reports_failure(clause, *is_result))?;
    Some(one_line(clause, 200))
}

fn clauses(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', ';', '\n']).flat_map(|part| part.split(". "))
}

fn reports_failure(clause: &str, is_result: bool) -> bool {
    let clause = clause.to_lowercase().replace('/', " of ");
    let words: Vec<&str> = clause
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|w| !w.is_empty())
        .collect();
    // What follows a failure, as in "3 failed but not by this change", does not excuse it.
    let mut stated = words.iter().take_while(|word| **word != "but");
    if stated.any(|word| listed(EXCUSES, word)) {
        return false;
    }
    words.iter().enumerate().any(|(at, word)| {
        let is_failure = listed(FAILURE, word) || (is_result && *word == "errors");
        let is_outcome = is_result && *word == "failed";
        is_failure && is_reported(&words[..at], &words[at + 1..], is_outcome)
    })
}

/// Whether a word of failure between these words says that something has failed.
fn is_reported(before: &[&str], after: &[&str], needs_no_subject: bool) -> bool {
    let number = |word: &&str| word.parse::<u64>().ok();
    let next = after.first();
    if let [count] = after
        && let Some(count) = number(count)
    {
        return count > 0;
    }
    if next.is_some_and(|word| !listed(SEQUELS, word) && !listed(SUBJECTS, word)) {
        return next.and_then(number).is_some() && count_ending(before).is_some_and(|it| it > 0);
    }
    match count_ending(before) {
        Some(count) => count > 0,
        None => {
            let subject = before.iter().rfind(|word| !listed(FILLERS, word));
            needs_no_subject || subject.is_some_and(|word| listed(SUBJECTS, word))
        }
    }
}

/// The 3 of "3", "3 tests are" and "3 out of 41".
fn count_ending(words: &[&str]) -> Option<u64> {
    let mut words = words.to_vec();
    words.retain(|word| !listed(FILLERS, word) && !listed(SUBJECTS, word) && *word != "out");
    match words[..] {
        [.., part, "of", whole] if whole.parse::<u64>().is_ok() => part.parse().ok(),
        [.., count] => count.parse().ok(),
        [] => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_heard_however_it_is_counted() {
        for text in [
            "npm test: 3 of 41 failed",
            "38 passed, 3 failed",
            "3/41 tests failing",
            "Tests: 2 failed 39 passed",
            "FAILED (failures=2)",
            "cargo test: FAILED",
            "The tests are still failing but that is not this change",
        ] {
            assert!(reported_failure(text, &[]).is_some(), "{text}");
        }
        assert!(reported_failure("", &["tsc: 2 errors".to_owned()]).is_some());
        assert!(reported_failure("", &["pytest -q: failed".to_owned()]).is_some());
    }

    #[test]
    fn talk_of_failure_is_no_report_of_one() {
        for text in [
            "test result: ok. 41 passed; 0 failed",
            "0 of 41 failed",
            "Tests run: 41, Failures: 0, Errors: 0",
            "# pass 41 # fail 0",
            "no tests failed",
            "the new test fails without the fix",
            "3 failed logins lock the account",
            "returns 401 on failure",
            "read the error handling, 1 xfailed",
        ] {
            assert_eq!(reported_failure(text, &[text.to_owned()]), None, "{text}");
        }
    }
}
