//! What validating a file finds, and the rules that the three files share.

use std::collections::HashSet;
use std::fmt::Display;
use std::hash::Hash;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::reader::field;
use crate::base::text::without_bom;
use crate::features::contract::{Activation, ArtifactType, Fault, SCHEMA_VERSION, Staffing};

/// A report holds all that is wrong with one file.
#[derive(Debug, Default)]
pub struct Report {
    /// What version 1 rejects.
    pub faults: Vec<Fault>,
    /// What version 1 accepts and an audit does not.
    pub doubts: Vec<Fault>,
}

impl Report {
    /// The faults, and then the doubts.
    pub fn all(self) -> impl Iterator<Item = Fault> {
        self.faults.into_iter().chain(self.doubts)
    }

    /// A report of these faults, and no doubts.
    pub(super) fn with_faults(faults: Vec<Fault>) -> Self {
        Self { faults, doubts: Vec::new() }
    }

    /// Adds something that is wrong at the place `at`.
    pub(super) fn fault(&mut self, at: impl Display, message: impl Display) {
        self.faults.push(Fault::new(at, message));
    }

    /// Adds something that may be wrong at the place `at`.
    pub(super) fn doubt(&mut self, at: impl Display, message: impl Display) {
        self.doubts.push(Fault::new(at, message));
    }

    /// Checks the two keys with which each file says what it is.
    pub(super) fn require_header(&mut self, file: &Value, kind: ArtifactType) {
        if field::<u32>(file, "schema_version").is_some_and(|version| version != SCHEMA_VERSION) {
            self.fault("$.schema_version", format_args!("must be {SCHEMA_VERSION}"));
        }
        if field::<ArtifactType>(file, "artifact_type").is_some_and(|stated| stated != kind) {
            self.fault("$.artifact_type", format_args!("must be {}", json!(kind)));
        }
    }

    /// Adds a fault if the number is zero.
    pub(super) fn require_positive(&mut self, at: &str, number: &Value) {
        if number.as_f64() == Some(0.0) {
            self.fault(at, "must be a whole number of at least 1");
        }
    }

    /// Adds a fault if the list is empty.
    pub(super) fn require_items(&mut self, at: &str, list: &Value) {
        if is_empty_list(list) {
            self.fault(at, "must be a list that is not empty");
        }
    }

    /// Adds a fault for each item that repeats an earlier one.
    pub(super) fn require_distinct(&mut self, at: &str, list: &Value) {
        for index in repeats(items(list)) {
            self.fault(format_args!("{at}[{index}]"), "repeats an earlier item");
        }
    }
}

/// Text that is not JSON is an error, and not a finding.
pub fn parse_json(text: &str) -> Result<Value> {
    serde_json::from_str(without_bom(text)).context("malformed JSON")
}

/// The items of a list. Any other value has none.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// False for a value that is no list at all.
pub fn is_empty_list(list: &Value) -> bool {
    list.as_array().is_some_and(Vec::is_empty)
}

/// Whether the role of this id takes part.
pub fn is_active(roles: &[Staffing], id: &str) -> bool {
    roles.iter().any(|role| *role.role_id == *id && role.activation == Activation::Active)
}

/// The positions of the items that equal an earlier one.
pub fn repeats<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> Vec<usize> {
    let mut seen = HashSet::new();
    let mut positions = Vec::new();
    for (index, item) in items.into_iter().enumerate() {
        if !seen.insert(item) {
            positions.push(index);
        }
    }
    positions
}
