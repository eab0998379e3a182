//! The check that git is new enough.

use std::path::Path;

use super::exam::Exam;
use crate::world::git::Git;

/// This release brought `--config-env`, with which the guard turns off a repository's filters, and
/// `--diff-merges=combined`, with which teams and features read a merge.
const MINIMUM: [u32; 2] = [2, 31];

/// Whether the git on `PATH` has every option that harness uses.
pub fn check(exam: &mut Exam) {
    let [major, minor] = MINIMUM;
    let fix = format!("install git {major}.{minor} or later");
    let printed = match Git::new(Path::new("/"), ["version"]).line() {
        Ok(printed) => printed,
        Err(error) => return exam.problem(format!("cannot run git: {error:#}"), fix),
    };
    let version = printed.split_whitespace().nth(2).unwrap_or_default();
    let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
    if numbers.is_empty() {
        exam.problem(format!("cannot tell git's version from `{printed}`"), fix);
    } else if numbers.as_slice() < MINIMUM.as_slice() {
        exam.problem(format!("git {version} is too old for the guard and for teams"), fix);
    } else {
        exam.ok(format!("git {version} is new enough; {major}.{minor} is the minimum"));
    }
}
