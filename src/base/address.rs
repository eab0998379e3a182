//! The parts of a network address, as a command spells it.
//!
//! The `url` crate reads only whole, valid URLs. Commands also give `host:3000/path` and
//! `git@host:repo`, and parts of them may not be known yet, so the parts are only cut apart here.

use std::net::IpAddr;

/// An address is a URL, `[user@]host[:port][/path]`, or `[user@]host:path`.
#[derive(Debug, PartialEq, Eq)]
pub struct Address<'a> {
    /// What comes before `://`.
    pub scheme: Option<&'a str>,
    /// What comes before `@`: a user, and perhaps a password.
    pub login: Option<&'a str>,
    pub host_and_port: &'a str,
    /// The path, the query and the fragment.
    pub rest: &'a str,
}

impl<'a> Address<'a> {
    /// Cuts any text into the parts that it would have as an address.
    pub fn parse(text: &'a str) -> Self {
        let (scheme, text) = match text.split_once("://") {
            // In `host/go?to=https://other`, that is no scheme.
            Some((scheme, rest)) if !scheme.contains(['/', '?', '.']) => (Some(scheme), rest),
            _ => (None, text),
        };
        let (authority, rest) = text.split_at(text.find(['/', '?', '#']).unwrap_or(text.len()));
        let (login, host_and_port) = match authority.rsplit_once('@') {
            Some((login, host_and_port)) => (Some(login), host_and_port),
            None => (None, authority),
        };
        Self { scheme, login, host_and_port, rest }
    }

    /// The host as it is written, without brackets.
    pub fn host(&self) -> &'a str {
        let text = self.host_and_port;
        if let Some(bracketed) = text.strip_prefix('[') {
            return bracketed.split_once(']').map_or(bracketed, |(host, _)| host);
        }
        match text.split_once(':') {
            _ if text.parse::<IpAddr>().is_ok() => text,
            // `:3000/path` is short for this machine.
            Some(("", _)) => "localhost",
            Some((host, _)) => host,
            None => text,
        }
    }

    /// The names of the query's parameters that have a value.
    pub fn parameter_names(&self) -> impl Iterator<Item = &'a str> {
        let query = self.rest.split_once('?').map_or("", |(_, query)| query);
        query.split('&').filter_map(|pair| pair.split_once('=')).map(|(name, _)| name)
    }
}

/// Whether `scp`, `rsync` or git would take this for a place on another machine.
pub fn is_remote(location: &str) -> bool {
    let first_part = location.split_once('/').map_or(location, |(first, _)| first);
    first_part.contains(':') && !location.starts_with("file://")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_has_all_the_parts() {
        let address = Address::parse("postgres://app:p@ss@db:5432/shop?user=a&sslmode=off");
        assert_eq!(address.scheme, Some("postgres"));
        assert_eq!(address.login, Some("app:p@ss"));
        assert_eq!(address.host(), "db");
        assert_eq!(Vec::from_iter(address.parameter_names()), ["user", "sslmode"]);
    }

    #[test]
    fn a_colon_after_a_slash_belongs_to_a_path() {
        assert!(is_remote("host:a/b") && is_remote("https://host/a"));
        assert!(!is_remote("./a:b") && !is_remote("file:///a"));
    }
}
