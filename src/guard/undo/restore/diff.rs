//! What a step would change, line by line.

use std::io::Read;
use std::time::Duration;

use similar::TextDiff;

use super::plan::Step;
use super::sources::Sources;
use crate::base::diagnostics::Logged;
use crate::base::text::{is_deceptive, one_line};
use crate::effects::secrets::is_secret_in;
use crate::guard::undo::change::{Content, Version};
use crate::world::World;

const MAX_BYTES: u64 = 1 << 20;
const MAX_LINE_BYTES: usize = 4096;

/// A unified diff from the file as it is to the file as it would be. `name` is how it is shown.
pub fn diff_of(step: &Step, name: &str, sources: &Sources, world: &World) -> String {
    let name = one_line(name, MAX_LINE_BYTES);
    if is_secret_in(world, &sources.checkout.root.join(&step.path)) {
        return format!("{name} contains secrets, so its content is not shown.\n");
    }
    let text = |version: &Option<Version>| text_of(version.as_ref(), sources);
    let (Some(current), Some(wanted)) = (text(&step.current), text(&step.wanted)) else {
        return format!("{name} is binary or large, so its content is not shown.\n");
    };
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&current, &wanted);
    let shown = diff.unified_diff().header(&format!("a/{name}"), &format!("b/{name}")).to_string();
    shown.replace(|c| is_deceptive(c) && !matches!(c, '\n' | '\t'), " ")
}

fn text_of(version: Option<&Version>, sources: &Sources) -> Option<String> {
    let Some(version) = version else { return Some(String::new()) };
    match &version.content {
        Content::Folder => Some(String::new()),
        Content::Link(target) => Some(format!("a link to {}\n", target.to_path().display())),
        _ => {
            let mut text = String::new();
            let file = sources.open(version).logged()?;
            file.take(MAX_BYTES).read_to_string(&mut text).logged()?;
            (!text.contains('\0') && (text.len() as u64) < MAX_BYTES).then_some(text)
        }
    }
}
