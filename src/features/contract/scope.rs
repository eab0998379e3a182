//! Which files a scope holds.

use std::path::Path;

use crate::base::case;

use super::values::{Scope, is_project_path};

impl Scope {
    /// The narrowest scope that holds a footprint's entry. Version 1 cannot name a glob, or a path
    /// with brackets.
    pub fn around(entry: &str) -> Self {
        if is_project_path(entry) && Path::new(entry).extension().is_some() {
            return entry.into();
        }
        let mut folder = entry.trim_end_matches('/');
        while !is_project_path(folder) {
            match folder.rsplit_once('/') {
                Some((parent, _)) => folder = parent,
                None => return "**".into(),
            }
        }
        Self(format!("{folder}/**"))
    }

    /// Whether the two overlap, as version 1 defines it.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.holds(other) || other.holds(self)
    }

    /// Whether they overlap on a disk: a folder holds what is below it, and case may not count.
    pub fn may_share_a_file(&self, other: &Self) -> bool {
        self.widened().overlaps(&other.widened())
    }

    fn holds(&self, inner: &Self) -> bool {
        if self.base() == "**" {
            return true;
        }
        match inner.base().strip_prefix(self.base()) {
            Some("") => true,
            Some(below) => self.ends_with("/**") && below.starts_with('/'),
            None => false,
        }
    }

    fn widened(&self) -> Self {
        Self(format!("{}/**", case::folded(self.base())))
    }

    /// The path without its `/**`.
    fn base(&self) -> &str {
        self.strip_suffix("/**").unwrap_or(self)
    }
}
