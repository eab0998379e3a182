//! One request as the view puts it to the person, and the answers that it can be given.

use super::line::{FAINT, Line, PLAIN, quoted, wrapped};
use crate::base::masking::masked;
use crate::guard::consent::{Request, Term};
use crate::policy::Subject;
use crate::sessions::short_id;
use crate::world::World;

/// A choice is one way to approve, with the key for it.
pub struct Choice {
    pub key: &'static str,
    pub meaning: &'static str,
    pub term: Term,
}

/// The ways in which a request can be approved. Each grants what it says, and no more or less.
pub fn choices(request: &Request) -> Vec<Choice> {
    let can_last = !request.grantable().is_empty();
    let mut choices = Vec::new();
    if request.wish.is_none() {
        choices.push(Choice { key: "y", meaning: "once", term: Term::Once });
    }
    if can_last && !request.is_of_worker {
        choices.push(Choice { key: "s", meaning: "for the session", term: Term::Session });
    }
    if can_last {
        choices.push(Choice { key: "a", meaning: "always", term: Term::Always });
    }
    choices
}

/// All that an approval would cover, with nothing cut off.
pub fn text(request: &Request, world: &World, width: usize) -> Vec<Line> {
    let Request { id, host, session, cwd, .. } = request;
    let paragraph = |style, text: &str| wrapped(style, &masked(text).replace('\n', " "), width);
    let folder = world.show_from_home(cwd.as_ref());
    let origin = format!("{id}, from {host} {} in {folder}", short_id(session));
    let mut lines = paragraph(FAINT, &origin);
    lines.extend(quoted(&request.call, width));
    for reason in &request.reasons {
        lines.extend(paragraph(PLAIN, reason));
    }
    if !request.grantable().is_empty() {
        let subjects = Subject::listed(request.grantable());
        let lasting = format!("For the session or always, it allows {subjects}.");
        lines.extend(paragraph(PLAIN, &lasting));
    }
    if request.is_in_dialog {
        let note = "If the session's own dialog is still open, it needs its answer there too.";
        lines.extend(paragraph(FAINT, note));
    }
    lines
}
