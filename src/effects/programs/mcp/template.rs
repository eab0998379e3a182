//! The command that does the same as a tool, with the tool's arguments filled in.

use super::input::Input;

/// The words of a command such as `kubectl get {kind} --context={context}?`. `None` if the input
/// lacks an argument that it needs. A value stays one word unless `...` follows it, so that it is
/// never read as shell code.
pub fn fill(template: &str, input: &Input) -> Option<Vec<String>> {
    let mut words = Vec::new();
    for word in template.split_ascii_whitespace() {
        let Some((before, rest)) = word.split_once('{') else {
            words.push(word.to_owned());
            continue;
        };
        let (arguments, signs) = rest.split_once('}')?;
        let mut values = input.texts(arguments.split('|'));
        values.retain(|value| !value.is_empty());
        if values.is_empty() && !signs.ends_with('?') {
            return None;
        }
        if let [line] = values.as_slice()
            && signs.starts_with("...")
            && let Ok(split) = shell_words::split(line)
        {
            values = split;
        }
        words.extend(values.iter().map(|value| format!("{before}{value}")));
    }
    Some(words)
}
