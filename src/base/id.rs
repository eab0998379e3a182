//! Names that identify something. Each kind has its own type, so that one is not taken for another.

/// Defines a kind of id. It is stored and shown as plain text.
macro_rules! id_type {
    ($(#[$comment:meta])* $name:ident) => {
        $(#[$comment])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            /// Takes `text` as an id of this kind.
            pub fn new(text: impl Into<String>) -> Self {
                Self(text.into())
            }

            /// The id as text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl std::borrow::Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<std::ffi::OsStr> for $name {
            fn as_ref(&self) -> &std::ffi::OsStr {
                self.0.as_ref()
            }
        }

        impl PartialEq<&str> for $name {
            fn eq(&self, text: &&str) -> bool {
                self.0 == *text
            }
        }

        impl std::str::FromStr for $name {
            type Err = std::convert::Infallible;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Ok(Self::new(text))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id_type! {
    /// The id that a host gives one of its sessions.
    SessionId
}

id_type! {
    /// The name of a built-in rule, or of one that the user wrote.
    RuleId
}

id_type! {
    /// The name of a feature, or of a team's run of a task list.
    FeatureName
}

id_type! {
    /// The id of one task of a plan.
    TaskId
}

id_type! {
    /// The full hash of a commit, tree or blob in git.
    ObjectId
}

/// A short id that is easy to type and to read aloud.
pub fn new_id() -> String {
    const LETTERS: &[u8] = b"abcdefghjkmnpqrstuvwxyz23456789";
    (0..6).map(|_| char::from(LETTERS[fastrand::usize(..LETTERS.len())])).collect()
}

/// A new name that sorts after those made before it.
pub fn ordered_name() -> String {
    let micros = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
    format!("{micros:013x}-{}", &new_id()[..4])
}

id_type! {
    /// The hash under which undo's store keeps some bytes.
    ContentId
}
