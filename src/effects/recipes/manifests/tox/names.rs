//! The names of tox's environments, which are made of factors such as `py312` and `lint`.

/// How many environments one call or one list may have.
pub const MAX_NAMES: usize = 10_000;
/// How long one entry of a list may be, such as `py{312,313}-django{5,6}`.
const MAX_PATTERN_BYTES: usize = 512;

/// The names in a list such as `lint, docs-{build,upload}`. `None` if it is past a limit.
pub fn names_in(list: &str) -> Option<Vec<String>> {
    let mut is_in_braces = false;
    let ends_pattern = |letter: char| {
        is_in_braces = (is_in_braces || letter == '{') && letter != '}';
        letter == ',' && !is_in_braces
    };
    let mut names = Vec::new();
    for pattern in list.replace([' ', '\t'], "").split(ends_pattern) {
        names.extend(names_of(pattern)?);
        if names.len() > MAX_NAMES {
            return None;
        }
    }
    Some(names)
}

fn names_of(pattern: &str) -> Option<Vec<String>> {
    if pattern.len() > MAX_PATTERN_BYTES {
        return None;
    }
    let mut names = vec![String::new()];
    for (position, part) in pattern.split(['{', '}']).enumerate() {
        let is_in_braces = position % 2 == 1;
        let choices: Vec<String> = if is_in_braces {
            part.split(',').flat_map(choices_in).take(MAX_NAMES + 1).collect()
        } else {
            vec![part.to_owned()]
        };
        if names.len() * choices.len() > MAX_NAMES {
            return None;
        }
        let with_each = |name: &String| Vec::from_iter(choices.iter().map(|it| name.clone() + it));
        names = names.iter().flat_map(with_each).collect();
    }
    Some(names)
}

/// The numbers of a range such as `10-13`. Any other text stands for itself.
fn choices_in(text: &str) -> Vec<String> {
    let ends = text.split_once('-').map(|(from, to)| (from.parse::<u16>(), to.parse::<u16>()));
    let Some((Ok(from), Ok(to))) = ends else { return vec![text.to_owned()] };
    (from.min(to)..=from.max(to)).map(|number| number.to_string()).collect()
}

/// Whether an environment may meet a condition such as `lint,py312-django`.
pub fn may_meet(environment: &str, condition: &str) -> bool {
    condition.split(',').any(|factors| {
        factors.contains(['!', '{', '}'])
            || factors.split('-').all(|factor| environment.contains(factor))
    })
}
