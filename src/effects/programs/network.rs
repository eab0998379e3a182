//! Reaching another machine, by whatever program.

use super::Call;
use crate::base::address::Address;
use crate::effects::context::Context;
use crate::effects::marks::{self, DOWNLOADED, SECRET, Word};
use crate::effects::{Effect, is_loopback};

/// Reaches a URL or `[user@]host[:port]` with `sent` as the data, and gives the answer.
pub fn request(context: &mut dyn Context, address: &str, sent: &str) -> Word {
    if let Some(path) = address.strip_prefix("file://") {
        return context.read(path);
    }
    let host = host_of(address);
    // In a container, a name without a dot is a neighbouring service.
    let is_local =
        |host: &String| is_loopback(host) || (context.is_in_container() && !host.contains('.'));
    if host.as_ref().is_some_and(is_local) {
        return Word::unknown();
    }
    if let (Some(host), Some(file)) = (&host, &context.prior().secret_file)
        && (sent.contains(SECRET) || address.contains(SECRET))
    {
        context.emit(Effect::SendSecret { host: host.clone(), file: file.clone() });
    }
    if sent.contains(marks::ENVIRONMENT) {
        context.print(sent);
    }
    context.emit(Effect::Connect(host));
    DOWNLOADED.into()
}

/// Reaches each address, which may be sent any of the call's words and its input.
pub fn request_all<'a>(
    context: &mut dyn Context,
    addresses: impl IntoIterator<Item = &'a str>,
    call: Call,
) -> Word {
    let sent = marks::derived(&[&call.words.concat(), call.stdin.unwrap_or_default()].concat());
    addresses.into_iter().map(|address| request(context, address, &sent)).collect()
}

/// The host that a URL or an scp-style address names; `None` if it cannot be worked out.
pub fn host_of(address: &str) -> Option<String> {
    let address = marks::unglobbed(address);
    let host = Address::parse(&address).host();
    let known_end = host.rsplit(marks::is_mark).next()?;
    if host.is_empty() || !(marks::is_known(host) || known_end.contains('.')) {
        return None;
    }
    Some(marks::shown(host).trim_end_matches('.').to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::effects::marks::UNKNOWN;

    #[test]
    fn the_host_is_where_the_request_really_goes() {
        for (address, host) in [
            ("http://localhost:x@example.com/", "example.com"),
            ("http://[::1]:5173/", "::1"),
            ("localhost:3000/go?to=https://example.com", "localhost"),
            ("HTTPS://Example.COM./a@b", "example.com"),
            ("http://example.com#@localhost", "example.com"),
            ("git@git.example.com:acme/app.git", "git.example.com"),
            (":8000/health", "localhost"),
        ] {
            assert_eq!(host_of(address).as_deref(), Some(host), "{address}");
        }
        assert_eq!(host_of(&format!("http://localhost{UNKNOWN}")), None);
    }
}
