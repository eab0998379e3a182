//! Secrets among the words of a command.

use crate::base::address::Address;
use crate::base::secret_names::is_secret_variable;

/// Whether a URL holds a login, or a parameter that is named like a secret.
pub fn carries_credentials(url: &str) -> bool {
    let address = Address::parse(url);
    let is_secret = |name: &str| is_secret_variable(&name.to_ascii_uppercase().replace('-', "_"));
    address.login.is_some() || address.parameter_names().any(is_secret)
}
