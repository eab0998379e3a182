//! What a connection is for.

use crate::base::text::listed;

/// An intent is what a connection does to the host that it reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Intent {
    /// Reads from an address that is written out, and sends no body and no credentials.
    Browse,
    /// Reads in any other way.
    Read,
    /// Sends data, or does something that is not known to be only a read.
    Change,
}

impl Intent {
    /// The intent of an HTTP request with this method, if nothing else is sent.
    pub fn of_method(method: &str) -> Self {
        if listed("GET HEAD OPTIONS", &method.to_ascii_uppercase()) {
            Self::Browse
        } else {
            Self::Change
        }
    }

    /// The rest of a sentence about the call.
    pub fn describe(self, host: &str) -> String {
        match self {
            Self::Browse | Self::Read => format!("reaches {host} to read from it"),
            Self::Change => format!("reaches {host} to send to it or change it"),
        }
    }
}
