//! Hiding secrets in text that is stored or shown. They are known by their shape or their label.

use std::ops::Range;

use super::secret_names::is_secret_label;

const MASK: &str = "…";

/// How well-known tokens begin, and the fewest characters that follow.
const PREFIXES: [(&str, usize); 4] = [
    ("AKIA ASIA ABIA ACCA LTAI", 16),
    (
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glcbt- gloas- glsa_ glc_ \
         sk- sk_live_ sk_test_ rk_live_ rk_test_ whsec_ xoxa- xoxb- xoxc- xoxe- xoxp- xoxr- xoxs- \
         xapp- AIza ya29. GOCSPX- SG. hvs. hvb. dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ \
         shpss_ sq0atp- sq0csp- lin_api_ sntrys_ sntryu_ ATATT PMAK- NRAK- dckr_pat_ tskey- \
         pscale_tkn_ pscale_pw_ sb_secret_ dp.pt. dp.st. xkeysib- AGE-SECRET-KEY- pypi-AgE eyJ",
        20,
    ),
    (
        "npm_ hf_ gsk_ r8_ xai- pplx- rubygems_ sbp_ nfp_ ntn_ secret_ figd_ pul- fo1_ fm2_ dapi \
         cio key- ops_ vcp_ SK",
        32,
    ),
    ("hooks.slack.com/services/ discord.com/api/webhooks/", 20),
];

/// The text with a mark in place of each secret. JSON stays valid.
pub fn masked(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut copied = 0;
    for (at, _) in text.char_indices() {
        if at < copied {
            continue;
        }
        if let Some(secret) = secret_at(text, at) {
            result.push_str(&text[copied..secret.start]);
            result.push_str(MASK);
            copied = secret.end;
        }
    }
    result.push_str(&text[copied..]);
    result
}

/// The secret that begins at a byte, or that is announced there.
fn secret_at(text: &str, at: usize) -> Option<Range<usize>> {
    let (before, rest) = text.split_at(at);
    let found = match rest.as_bytes()[0] {
        b':' if rest.starts_with("://") => url_password(rest),
        b':' | b'=' => labelled_value(before, rest),
        b'-' => private_key(rest),
        first if first.is_ascii_alphabetic() && ends_between_words(before) => {
            token(rest).or_else(|| credentials(rest))
        }
        _ => None,
    }?;
    Some(at + found.start..at + found.end)
}

fn ends_between_words(text: &str) -> bool {
    match text.as_bytes() {
        [] | [.., b'\\', b'n' | b'r' | b't'] => true,
        [.., last] => !last.is_ascii_alphanumeric(),
    }
}

fn length_while(text: &str, belongs: impl Fn(char) -> bool) -> usize {
    text.find(|c| !belongs(c)).unwrap_or(text.len())
}

fn is_in_token(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-.+/=".contains(c)
}

/// Tells a token from a name such as `sk-learn-compatible-estimators`.
fn looks_random(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| {
        let has_digit = part.contains(|c: char| c.is_ascii_digit());
        let capitals = part.chars().filter(char::is_ascii_uppercase).count();
        part.len() >= 20 || (part.len() >= 8 && (has_digit || capitals >= 3))
    })
}

fn token(text: &str) -> Option<Range<usize>> {
    const SHORTEST: usize = 20;
    // Nearly every word ends here, before the table is looked at.
    if !text.get(..SHORTEST)?.chars().all(is_in_token) {
        return None;
    }
    for (prefixes, fewest) in PREFIXES {
        for prefix in prefixes.split_ascii_whitespace() {
            let Some(rest) = text.strip_prefix(prefix) else { continue };
            let body = rest[..length_while(rest, is_in_token)].trim_end_matches('.');
            // Such a prefix also begins ordinary names, so what follows must be in one piece.
            let is_ambiguous = fewest != SHORTEST;
            let length = if is_ambiguous {
                length_while(body, |c| c.is_ascii_alphanumeric())
            } else {
                body.len()
            };
            if length >= fewest && looks_random(body) {
                return Some(0..prefix.len() + body.len());
            }
        }
    }
    None
}

/// What follows the scheme of an `Authorization` header.
fn credentials(text: &str) -> Option<Range<usize>> {
    let rest = text.strip_prefix("Bearer ").or_else(|| text.strip_prefix("Basic "))?;
    let start = text.len() - rest.len();
    let length = length_while(rest, is_in_token);
    if length < 12 || !looks_random(&rest[..length]) {
        return None;
    }
    Some(start..start + length)
}

/// The password of `://user:password@host`.
fn url_password(text: &str) -> Option<Range<usize>> {
    let start = "://".len();
    let length = length_while(&text[start..], |c| !c.is_whitespace() && !"/\"'\\".contains(c));
    let (login, _) = text[start..start + length].rsplit_once('@')?;
    let (user, _) = login.split_once(':')?;
    Some(start + user.len() + 1..start + login.len())
}

/// The value of `DB_PASSWORD=value` or `"apiKey": "value"`. `rest` begins with the sign.
fn labelled_value(before: &str, rest: &str) -> Option<Range<usize>> {
    let is_padding = |c: char| " \"'\\".contains(c);
    let before = before.trim_end_matches(is_padding);
    let before_name =
        before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
    let name = &before[before_name.len()..];
    if !is_secret_label(name) {
        return None;
    }
    let mut value = rest[1..].trim_start_matches(' ');
    for quote in ["\\\"", "\"", "'"] {
        value = value.strip_prefix(quote).unwrap_or(value);
    }
    let start = rest.len() - value.len();
    let value =
        &value[..length_while(value, |c| !c.is_whitespace() && !"\"'`\\,;()[]{}<>".contains(c))];
    // In prose and in code, a label is mostly followed by another word.
    let is_variable = rest.starts_with('=') && !name.contains(|c: char| c.is_ascii_lowercase());
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let is_number = value.chars().all(|c| c.is_ascii_digit());
    let is_value = is_variable || (!is_number && (has_digit || looks_random(value)));
    if value.len() < 6 || !is_value || value.starts_with(['$', ':', '=']) {
        return None;
    }
    Some(start..start + value.len())
}

/// The body of a private key in PEM form, up to its last line or to where it was cut off.
fn private_key(text: &str) -> Option<Range<usize>> {
    let (kind, body) = text.strip_prefix("-----BEGIN ")?.split_once("-----")?;
    if !kind.contains("PRIVATE KEY") {
        return None;
    }
    let start = text.len() - body.len();
    let body =
        &body[..length_while(body, |c| is_in_token(c) || c.is_whitespace() || "\\:,".contains(c))];
    let body = body.split("-----END").next()?.trim_end_matches('\\');
    (!body.is_empty()).then_some(start..start + body.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANDOM: &str = "Zq7Lm2Xw9Rt4Vb6Nc8Kd3Hs5Jf1Gp0Ya2Ue4";

    #[test]
    fn each_known_token_is_masked_wherever_it_stands() {
        for prefix in PREFIXES.iter().flat_map(|(prefixes, _)| prefixes.split_ascii_whitespace()) {
            for around in ["{}", "Used {}.", "é`{}`", "\"a\\n{}\"", "https://{}@host", "x={}"] {
                let text = around.replace("{}", &format!("{prefix}{RANDOM}"));
                assert_eq!(masked(&text), around.replace("{}", MASK));
            }
        }
    }

    #[test]
    fn a_label_gives_a_secret_away() {
        let cases = [
            ("set DB_PASSWORD=swordfish here", "set DB_PASSWORD=… here"),
            ("//host/:_authToken=0a1b-2c3d", "//host/:_authToken=…"),
            (r#"{\"apiKey\": \"hunter2\"}"#, r#"{\"apiKey\": \"…\"}"#),
            ("postgres://app:p@ss@db/shop", "postgres://app:…@db/shop"),
            ("Authorization: Bearer 0a1b2c3d4e5f", "Authorization: Bearer …"),
            ("-----BEGIN PRIVATE KEY-----\nAb\n-----END", "-----BEGIN PRIVATE KEY-----…-----END"),
        ];
        for (text, expected) in cases {
            assert_eq!(masked(text), expected);
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        let texts = [
            "sk-learn-compatible-estimators and npm_config_registry_of_the_whole_workspace",
            "landed 364865f0a1b2c3d4e5f60718293a4b5c6d7e8f90 at http://localhost:3000/a@b",
            "the token: expired, TOKEN=$GITHUB_TOKEN, let token = next_token();",
            r#"{"max_token": 1234567, "a": "TOKEN=", "b": 1}"#,
        ];
        for text in texts {
            assert_eq!(masked(text), text);
        }
    }
}
