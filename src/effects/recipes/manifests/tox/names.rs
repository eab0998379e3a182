//! The names of tox's environments, which are made of factors such as `py312` and `lint`.

use crate::effects::shell::glob_alternatives;

/// The names in a list such as `lint, docs-{build,upload}`. `None` if there are too many.
pub fn names_in(list: &str) -> Option<Vec<String>> {
    let mut names = glob_alternatives(&format!("{{{}}}", list.replace([' ', '\t'], "")))?;
    names.retain(|name| !name.is_empty());
    Some(names)
}

/// Whether an environment may meet a condition such as `lint,py312-django`.
pub fn may_meet(environment: &str, condition: &str) -> bool {
    condition.split(',').any(|factors| {
        factors.contains(['!', '{', '}'])
            || factors.split('-').all(|factor| environment.contains(factor))
    })
}
