//! Paths in stored records, which are JSON though a file's name need not be text.

use std::ffi::OsString;
use std::fmt::{self, Formatter};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// A stored path is text where it is UTF-8, and otherwise its bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(untagged)]
pub enum StoredPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl StoredPath {
    /// The path that was stored.
    pub fn to_path(&self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            Self::Bytes(bytes) => OsString::from_vec(bytes.clone()).into(),
        }
    }
}

impl From<&Path> for StoredPath {
    fn from(path: &Path) -> Self {
        path.to_str().map_or_else(
            || Self::Bytes(path.as_os_str().as_bytes().to_vec()),
            |text| Self::Text(text.to_owned()),
        )
    }
}

/// The derived reader would copy each value before it tried the two forms.
impl<'de> Deserialize<'de> for StoredPath {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_any(EitherForm)
    }
}

struct EitherForm;

impl<'de> Visitor<'de> for EitherForm {
    type Value = StoredPath;

    fn expecting(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str("a path as text or as bytes")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<StoredPath, E> {
        Ok(StoredPath::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, bytes: A) -> Result<StoredPath, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(bytes)).map(StoredPath::Bytes)
    }
}
