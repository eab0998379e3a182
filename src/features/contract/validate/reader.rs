//! Reads JSON into the contract's types, and notes every fault with its path.
//!
//! Serde stops at the first error. This deserializer never gives it one: where a value does not
//! fit, it notes the fault and hands over a placeholder, and reading goes on.

use std::cell::{Cell, RefCell};

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_json::Value;

use crate::features::contract::Fault;
use crate::features::contract::values::TextRule;

/// Gives the value, unless a part of it had to be made up, and all of its faults. An unknown key
/// or a text of the wrong form is a fault that leaves the value readable.
pub fn read<T: DeserializeOwned>(json: &Value) -> (Option<T>, Vec<Fault>) {
    let notes = Notes::default();
    let reader = Reader { found: Found::Value(json), at: "$".to_owned(), notes: &notes };
    let value = match T::deserialize(reader) {
        Ok(_) if notes.has_placeholder.get() => None,
        Ok(value) => Some(value),
        Err(error) => {
            notes.add("$", &error.to_string());
            None
        }
    };
    (value, notes.faults.into_inner())
}

/// One field of an object, if it can be read. Each rule runs on the fields that it needs, whatever
/// is wrong with the others.
pub fn field<T: DeserializeOwned>(object: &Value, key: &str) -> Option<T> {
    read(&object[key]).0
}

#[derive(Default)]
struct Notes {
    faults: RefCell<Vec<Fault>>,
    has_placeholder: Cell<bool>,
}

impl Notes {
    fn add(&self, at: &str, message: &str) {
        self.faults.borrow_mut().push(Fault::new(at, message));
    }
}

#[derive(Clone, Copy)]
enum Found<'a> {
    Value(&'a Value),
    Missing,
    /// The object that should hold it is at fault, and has been reported.
    NoParent,
}

/// A reader stands at one place of the JSON.
struct Reader<'a> {
    found: Found<'a>,
    at: String,
    notes: &'a Notes,
}

impl<'a> Reader<'a> {
    /// The value as `convert` reads it. If that fails, the caller must hand over a placeholder.
    fn take<T>(&self, expected: &str, convert: impl FnOnce(&'a Value) -> Option<T>) -> Option<T> {
        match self.found {
            Found::Value(value) => match convert(value) {
                Some(converted) => return Some(converted),
                None => self.notes.add(&self.at, &format!("must be {expected}")),
            },
            Found::Missing => self.notes.add(&self.at, "is required"),
            Found::NoParent => {}
        }
        self.notes.has_placeholder.set(true);
        None
    }

    fn child(&self, at: String, found: Found<'a>) -> Self {
        Self { found, at, notes: self.notes }
    }
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Error;

    /// Whatever has no method of its own below is a number, in the contract's types.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u64(self.take("a whole number", whole_number).unwrap_or_default())
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let number = self.take("a whole number", whole_number).unwrap_or_default();
        visitor.visit_u32(number.try_into().unwrap_or(u32::MAX))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let Some(rule) = TextRule::named(name) else {
            return visitor.visit_newtype_struct(self);
        };
        let text = self.take(rule.expected, Value::as_str);
        if text.is_some_and(|text| !(rule.test)(text)) {
            self.notes.add(&self.at, &format!("must be {}", rule.expected));
        }
        visitor.visit_newtype_struct(text.unwrap_or_default().into_deserializer())
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let expected = format!("one of {}", variants.join(", "));
        let variant =
            self.take(&expected, |value| value.as_str().filter(|text| variants.contains(text)));
        visitor.visit_enum(variant.unwrap_or(variants[0]).into_deserializer())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.found {
            Found::Value(Value::Null) => {
                self.notes.add(&self.at, "must be left out, and not be null");
                visitor.visit_none()
            }
            Found::Value(_) => visitor.visit_some(self),
            Found::Missing | Found::NoParent => visitor.visit_none(),
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = self.take("an array", Value::as_array).into_iter().flatten();
        let readers = items
            .enumerate()
            .map(|(index, item)| self.child(format!("{}[{index}]", self.at), Found::Value(item)));
        visitor.visit_seq(SeqDeserializer::new(readers))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let object = self.take("an object", Value::as_object);
        for (key, _) in object.into_iter().flatten() {
            if !keys.contains(&key.as_str()) {
                self.notes.add(&format!("{}.{key}", self.at), "is not a known key");
            }
        }
        let readers = keys.iter().map(|key| {
            let found = match object {
                Some(object) => object.get(*key).map_or(Found::Missing, Found::Value),
                None => Found::NoParent,
            };
            (*key, self.child(format!("{}.{key}", self.at), found))
        });
        visitor.visit_map(MapDeserializer::new(readers))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        tuple tuple_struct map identifier ignored_any
    }
}

impl IntoDeserializer<'_> for Reader<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// JSON does not tell 1.0 from 1.
fn whole_number(value: &Value) -> Option<u64> {
    let written_as_float = value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0);
    value.as_u64().or(written_as_float.map(|number| number as u64))
}
