//! Reaching another machine, by whatever program.

use super::Call;
use crate::base::address::Address;
use crate::effects::context::Context;
use crate::effects::marks::{self, DOWNLOADED, SECRET, Word};
use crate::effects::prior_steps::Change;
use crate::effects::{Effect, Intent, is_loopback, secrets};

/// A longer address is more likely to carry data than to name a page.
const MAX_LITERAL_BYTES: usize = 1000;

/// Reaches a URL or `[user@]host[:port]` with `sent` as the data, and gives the answer.
///
/// `intent` is what the program's own options say. The address and the data may make it stronger.
pub fn request(context: &mut dyn Context, address: &str, sent: &str, intent: Intent) -> Word {
    if let Some(path) = address.strip_prefix("file://") {
        return context.read(path);
    }
    let host = host_of(address);
    // In a container, a name without a dot is a neighbouring service.
    let is_local =
        |host: &String| is_loopback(host) || (context.is_in_container() && !host.contains('.'));
    if host.as_ref().is_some_and(is_local) {
        if intent == Intent::Change && context.machine().is_some() {
            context.remember(Change::OtherMachine);
        }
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
    let is_anonymous = !sent.contains(SECRET) && is_literal(context, address);
    let least = if is_anonymous { Intent::Browse } else { Intent::Read };
    context.emit(Effect::Connect(host, intent.max(least)));
    DOWNLOADED.into()
}

/// Whether an address is written out, with no credentials and nothing taken from a file.
pub fn is_literal(context: &dyn Context, address: &str) -> bool {
    let address = marks::unglobbed(address);
    marks::is_known(&address)
        && address.len() <= MAX_LITERAL_BYTES
        && !secrets::carries_credentials(&address)
        && !context.prior().quotes.iter().any(|line| address.contains(line))
}

/// Reaches each address, which may be sent any of the call's words and its input.
pub fn request_all<'a>(
    context: &mut dyn Context,
    addresses: impl IntoIterator<Item = &'a str>,
    call: Call,
    intent: Intent,
) -> Word {
    let sent = marks::derived(&[&call.words.concat(), call.stdin.unwrap_or_default()].concat());
    addresses.into_iter().map(|address| request(context, address, &sent, intent)).collect()
}

/// The intent of a bare socket that is given this input: with nothing to send, it only listens.
pub fn intent_of_socket(stdin: Option<&str>) -> Intent {
    if stdin.unwrap_or_default().trim().is_empty() { Intent::Read } else { Intent::Change }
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
