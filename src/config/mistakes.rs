//! Taking out of a file just those values that the schema does not accept.
//!
//! Serde stops at the first error. So each value of a faulty file is tried by itself, as the only
//! one in an otherwise empty file.

use toml::{Table, Value};

use super::file::File;

/// A mistake is a value that was left out.
pub(super) struct Mistake {
    /// The key with its tables, as in `gates.mode`.
    pub key: String,
    /// What to tell the user.
    pub message: String,
}

/// One step from a table or a list to a value in it.
#[derive(Clone)]
enum KeyPart {
    Key(String),
    /// With the item's `id`, if it is a table that has one.
    Item(Option<String>),
}

/// Why the schema does not accept a value.
enum Fault {
    UnknownKey,
    WrongValue(toml::de::Error),
}

/// Leaves in `table` all that the schema accepts, and gives the rest.
pub(super) fn remove_from(table: &mut Table) -> Vec<Mistake> {
    let mut sieve = Sieve::default();
    if sieve.fault(Value::Table(table.clone())).is_some() {
        sieve.sift_table(table);
    }
    sieve.mistakes
}

/// Walks through a file and tries each value at its place.
#[derive(Default)]
struct Sieve {
    place: Vec<KeyPart>,
    mistakes: Vec<Mistake>,
}

impl Sieve {
    fn sift_table(&mut self, table: &mut Table) {
        table.retain(|key, value| self.keeps_at(KeyPart::Key(key.to_owned()), value));
    }

    fn keeps_at(&mut self, step: KeyPart, value: &mut Value) -> bool {
        self.place.push(step);
        let is_kept = self.keeps(value);
        self.place.pop();
        is_kept
    }

    /// Removes the mistakes inside `value`, and says whether it is to stay itself.
    fn keeps(&mut self, value: &mut Value) -> bool {
        let Some(fault) = self.fault(value.clone()) else { return true };
        match value {
            Value::Table(table) if self.fault(Table::new().into()).is_none() => {
                self.sift_table(table);
                true
            }
            Value::Array(items) if self.fault(Value::Array(Vec::new())).is_none() => {
                items.retain_mut(|item| {
                    let id = item.get("id").and_then(Value::as_str).map(str::to_owned);
                    self.keeps_at(KeyPart::Item(id), item)
                });
                // An empty list would replace the default, which the user never asked for.
                !items.is_empty()
            }
            _ => {
                self.report(fault);
                false
            }
        }
    }

    /// What is wrong with a file that holds only `value`, at the present place.
    fn fault(&self, mut value: Value) -> Option<Fault> {
        for step in self.place.iter().rev() {
            value = match step {
                KeyPart::Key(key) => Value::Table(Table::from_iter([(key.clone(), value)])),
                KeyPart::Item(_) => Value::Array(vec![value]),
            };
        }
        let mut unknown = None;
        let read: Result<File, _> =
            serde_ignored::deserialize(value, |_| unknown = Some(Fault::UnknownKey));
        read.err().map(Fault::WrongValue).or(unknown)
    }

    fn report(&mut self, fault: Fault) {
        let names: Vec<&str> = self.place.iter().filter_map(KeyPart::name).collect();
        let key = names.join(".");
        let message = match fault {
            Fault::UnknownKey => format!("unknown key `{key}`"),
            Fault::WrongValue(error) => format!("{key}: {}", in_plain_words(error.message())),
        };
        self.mistakes.push(Mistake { key, message });
    }
}

impl KeyPart {
    fn name(&self) -> Option<&str> {
        match self {
            Self::Key(key) => Some(key),
            Self::Item(id) => id.as_deref(),
        }
    }
}

/// Serde calls the types by their names in Rust.
fn in_plain_words(message: &str) -> String {
    if let Some((found, _)) = message.split_once("expected struct ") {
        return format!("{found}expected a table");
    }
    message
        .replace("expected u32", "expected a whole number, 0 or more")
        .replace("expected a boolean", "expected true or false")
        .replace("expected a sequence", "expected a list")
        .replace("expected a map", "expected a table")
}
