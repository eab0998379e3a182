//! The one question to git with which an agent starts or ends.

use std::path::Path;

use anyhow::{Result, anyhow};

use super::content::Tree;
use super::{Class, Outcome};
use crate::base::text::one_line;
use crate::world::{Repo, confinement};

/// A glance is what git has said of an agent's checkout. All that follows shares it.
pub struct Glance {
    answer: Result<Tree>,
    has_checkout: bool,
}

impl Glance {
    /// Asks git what is uncommitted in the checkout at `root`.
    pub fn at(root: &Path) -> Self {
        Self { answer: Tree::at(root), has_checkout: Repo::at(root).is_some() }
    }

    /// The checkout as git saw it, or why git could not tell.
    pub fn tree(&self) -> Result<&Tree> {
        self.answer.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    /// Whether git has failed or run out of time, which says nothing of the agent's work.
    pub fn is_git_at_fault(&self) -> bool {
        confinement::is_overdue() || (self.has_checkout && self.answer.is_err())
    }

    /// The outcome of work that could not be checked. It is never a pass.
    pub fn unchecked(&self, detail: &str) -> Outcome {
        if self.is_git_at_fault() {
            Outcome::Unchecked(one_line(detail, 600))
        } else {
            Outcome::failed(Class::Transient, detail)
        }
    }
}
