//! The rules of version 1, and beside them the doubts of an audit.
//!
//! A file that version 1 accepts has no faults. What version 1 overlooks is a doubt: `contract validate` notes it, and
//! `contract check` fails on it.

mod events;
mod manifest;
mod message;

use std::fmt::Display;

use anyhow::{Context, Result};
pub use events::events;
pub use manifest::manifest;
pub use message::{attempt_of, message};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Activation, Fault, Staffing, shape};
use crate::base::text::without_bom;

pub const MAX_BYTES: u64 = 512 << 20;

#[derive(Debug, Default)]
pub struct Report {
    pub faults: Vec<Fault>,
    pub doubts: Vec<Fault>,
}

impl Report {
    /// Fails only if the text is not JSON.
    fn on_shape(text: &str, type_name: &str) -> Result<(Self, Value)> {
        let mut value = serde_json::from_str(without_bom(text)).context("malformed JSON")?;
        Ok((Self { faults: shape::check(&mut value, type_name), doubts: Vec::new() }, value))
    }

    fn fault(&mut self, at: impl Display, message: impl Display) {
        self.faults.push(Fault::new(at, message));
    }

    fn doubt(&mut self, at: impl Display, message: impl Display) {
        self.doubts.push(Fault::new(at, message));
    }

    pub fn all(self) -> impl Iterator<Item = Fault> {
        self.faults.into_iter().chain(self.doubts)
    }
}

/// One field, if it can be read. Each rule runs on the fields that it needs, whatever is wrong with the others.
fn field<T: DeserializeOwned>(value: &Value, key: &str) -> Option<T> {
    T::deserialize(&value[key]).ok()
}

fn is_active(roles: &[Staffing], id: &str) -> bool {
    roles.iter().any(|role| *role.role_id == *id && role.activation == Activation::Active)
}

/// The positions of the items that equal an earlier one.
fn repeats<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> impl Iterator<Item = usize> {
    let mut seen = std::collections::HashSet::new();
    items.enumerate().filter_map(move |(index, item)| (!seen.insert(item)).then_some(index))
}
