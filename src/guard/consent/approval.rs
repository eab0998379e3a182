//! What a person's approval has done, in words for them and for the agent.

use super::request::Request;
use crate::base::text::one_line;
use crate::guard::grants::Scope;
use crate::policy::Subject;

const MAX_QUOTED_BYTES: usize = 400;

/// A term says for how long a person approves.
#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    Once,
    Session,
    /// For every session of the project, until it is withdrawn.
    Always,
}

/// An approval is the answer to one request.
pub struct Approval {
    pub request: Request,
    /// The term that the person named.
    pub(super) wanted: Term,
    /// The term for which its subjects are granted. `Once` if none is.
    pub term: Term,
    /// The fingerprint of the call that now passes once, if one does.
    pub(super) once: Option<String>,
    /// Whether the call had run before, so that the approval only makes it last.
    pub(super) has_run: bool,
}

impl Approval {
    /// What is granted for longer than one call, as in "reading example.com in this session".
    pub(super) fn grant(&self) -> Option<String> {
        Some(format!("{} in {}", Subject::listed(self.request.grantable()), self.scope()?))
    }

    /// Who holds the subjects from now on.
    pub(super) fn scope(&self) -> Option<Scope<'_>> {
        match self.term {
            Term::Once => None,
            Term::Session => Some(Scope::Session(&self.request.session)),
            Term::Always => Some(Scope::Always),
        }
    }

    /// What the person is shown.
    pub fn for_person(&self) -> String {
        let call = one_line(&self.request.call, MAX_QUOTED_BYTES);
        let once = format!("passes once, within the hour: {call}");
        match (self.grant(), self.once.is_some()) {
            (Some(grant), false) => format!("You have allowed {grant}."),
            (Some(grant), true) => format!(
                "You have allowed {grant}. The rest cannot be allowed for longer, so this {once}"
            ),
            (None, _) if self.wanted == Term::Once => format!("This {once}"),
            (None, _) if self.request.subjects.is_empty() => {
                format!("This cannot be allowed for longer, so it {once}")
            }
            (None, _) => {
                format!("A worker's session does not last, and --always would. This {once}")
            }
        }
    }

    /// What the agent is told.
    pub fn for_agent(&self) -> String {
        let call = one_line(&self.request.call, MAX_QUOTED_BYTES);
        let mut sentences = Vec::new();
        if let Some(grant) = self.grant() {
            sentences.push(format!("harness: the person allowed {grant}."));
        }
        if self.once.is_some() {
            sentences.push(format!(
                "harness: the person approved this call, once: {call}\nRun it again now, unchanged."
            ));
        } else if self.request.wish.is_some() {
            sentences.push("Go on.".to_owned());
        } else if !self.has_run {
            sentences.push(format!("Run this again now, unless you have already: {call}"));
        }
        sentences.join("\n")
    }
}
