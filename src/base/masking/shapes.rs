//! The shapes by which a secret is known without knowing its value.

use std::ops::Range;

use Shape::{Credentials, DottedToken, PrivateKey, SolidToken, Token, UrlPassword};

/// How far a shape may reach. This bounds what a stream holds back.
pub const LONGEST: usize = 16 << 10;
const LONGEST_LOGIN: usize = 512;
const LONGEST_KEY_HEADING: usize = 40;
/// So many letters and digits in one piece are no word.
const SOLID: usize = 32;

/// A shape says what must follow the text that begins it.
#[derive(Clone, Copy, Debug)]
pub enum Shape {
    /// At least this many characters of a token.
    Token(usize),
    /// The beginning also begins ordinary names, so what follows must be in one piece.
    SolidToken,
    /// Any JSON in Base64 begins so, and only a token has several parts.
    DottedToken,
    /// What follows the scheme of an `Authorization` header.
    Credentials,
    UrlPassword,
    PrivateKey,
}

/// The name of each kind of secret, its shape, and the ways in which it begins. Each has
/// three bytes or more.
pub const SHAPES: &[(&str, Shape, &[&str])] = &[
    ("cloud-key", Token(16), &["AKIA", "ASIA", "ABIA", "ACCA", "LTAI"]),
    ("github-token", Token(20), &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"]),
    ("gitlab-token", Token(20), &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"]),
    ("stripe-key", Token(20), &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"]),
    ("slack-token", Token(20), &["xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-"]),
    ("slack-token", Token(20), &["xapp-"]),
    ("google-key", Token(20), &["AIza", "ya29.", "GOCSPX-"]),
    ("vault-token", Token(20), &["hvs.", "hvb.", "dp.pt.", "dp.st."]),
    ("shop-token", Token(20), &["shpat_", "shpca_", "shppa_", "shpss_", "sq0atp-", "sq0csp-"]),
    ("registry-token", Token(20), &["dckr_pat_", "pypi-AgE"]),
    ("registry-token", SolidToken, &["npm_", "hf_", "rubygems_", "cio"]),
    ("api-key", Token(20), &["sk-", "SG.", "xkeysib-", "lin_api_", "ATATT", "PMAK-", "NRAK-"]),
    ("api-key", Token(20), &["glsa_", "glc_", "sntrys_", "sntryu_", "tskey-", "sb_secret_"]),
    ("api-key", Token(20), &["dop_v1_", "doo_v1_", "dor_v1_", "pscale_tkn_", "pscale_pw_"]),
    ("api-key", SolidToken, &["gsk_", "r8_", "xai-", "pplx-", "sbp_", "nfp_", "ntn_", "secret_"]),
    ("api-key", SolidToken, &["figd_", "pul-", "fo1_", "fm2_", "dapi", "key-", "ops_", "vcp_"]),
    ("jwt", DottedToken, &["eyJ"]),
    ("webhook", Token(20), &["hooks.slack.com/services/", "discord.com/api/webhooks/"]),
    ("private-key", Token(20), &["AGE-SECRET-KEY-"]),
    ("private-key", PrivateKey, &["BEGIN "]),
    ("credentials", Credentials, &["Bearer ", "Basic "]),
    ("password", UrlPassword, &["://"]),
];

/// A reading is what a shape makes of some text.
pub struct Reading {
    /// Where the secret lies, if the text ends here.
    pub secret: Option<Range<usize>>,
    /// Whether more text could change that.
    pub is_open: bool,
}

impl Shape {
    /// Whether `beginning` can begin the shape after a text, of which two bytes count.
    pub fn may_follow(self, beginning: &str, before: &[u8]) -> bool {
        match (self, before) {
            (UrlPassword, _) => true,
            (PrivateKey, _) => before.ends_with(b"--"),
            (_, [] | [.., b'\\', b'n' | b'r' | b't']) => true,
            // Within Base64, such as a lock file's digests, letters may begin a token by chance.
            (SolidToken, [.., b'+' | b'/']) => beginning.contains(['_', '-']),
            // The end of a terminal's colour code.
            (_, [.., b'0'..=b'9' | b'[', b'm' | b'K']) => true,
            (_, [.., last]) => !last.is_ascii_alphanumeric(),
        }
    }

    /// Reads a text whose first `start` bytes are the shape's beginning.
    pub fn read(self, text: &[u8], start: usize) -> Reading {
        let text = &text[..text.len().min(LONGEST)];
        let mut reading = match self {
            Token(_) | SolidToken | DottedToken | Credentials => self.read_token(text, start),
            UrlPassword => read_login(text),
            PrivateKey => read_private_key(text, start),
        };
        reading.is_open &= text.len() < LONGEST;
        reading
    }

    fn read_token(self, text: &[u8], start: usize) -> Reading {
        let rest = &text[start..];
        if matches!(self, SolidToken) {
            let solid = length_while(rest, |byte| byte.is_ascii_alphanumeric());
            if solid < SOLID {
                return Reading { secret: None, is_open: solid == rest.len() };
            }
        }
        let length = length_while(rest, is_in_token);
        let body = rest[..length].iter().rposition(|byte| *byte != b'.').map_or(0, |last| last + 1);
        let (first, fewest) = match self {
            Token(fewest) => (0, fewest),
            Credentials => (start, 12),
            _ => (0, SOLID),
        };
        let is_secret = body >= fewest
            && looks_random(&rest[..body])
            && (!matches!(self, DottedToken) || rest[..body].contains(&b'.'));
        Reading { secret: is_secret.then_some(first..start + body), is_open: length == rest.len() }
    }
}

/// Tells a token from a name such as `sk-learn-compatible-estimators`.
pub fn looks_random(text: impl AsRef<[u8]>) -> bool {
    text.as_ref().split(|byte| !byte.is_ascii_alphanumeric()).any(|part| {
        let has_digit = part.iter().any(u8::is_ascii_digit);
        let capitals = part.iter().filter(|byte| byte.is_ascii_uppercase()).count();
        part.len() >= 20 || (part.len() >= 8 && (has_digit || capitals >= 3))
    })
}

/// Where the password lies in a text that begins with `://user:password@host`.
pub fn password_of_url(text: &[u8]) -> Option<Range<usize>> {
    let authority = &text[..end_of_authority(text)];
    let end = authority.iter().rposition(|byte| *byte == b'@')?;
    let start = authority[..end].iter().skip(1).position(|byte| *byte == b':')? + 2;
    (start < end).then_some(start..end)
}

fn end_of_authority(text: &[u8]) -> usize {
    let start = "://".len();
    let belongs = |byte: u8| byte > b' ' && !matches!(byte, b'/' | b'"' | b'\'' | b'\\');
    start + length_while(&text[start..text.len().min(LONGEST_LOGIN)], belongs)
}

/// Manuals and tests are full of `user:password@host`, so only a random password counts.
fn read_login(text: &[u8]) -> Reading {
    let is_real = |password: &Range<usize>| {
        let password = &text[password.clone()];
        looks_random(password) && !password.iter().any(|byte| b"${<[]".contains(byte))
    };
    Reading {
        secret: password_of_url(text).filter(is_real),
        is_open: end_of_authority(text) == text.len(),
    }
}

/// The body of a private key in PEM form, up to its last line or to where it was cut off.
fn read_private_key(text: &[u8], start: usize) -> Reading {
    let rest = &text[start..text.len().min(start + LONGEST_KEY_HEADING)];
    let kind = length_while(rest, |byte| byte.is_ascii_uppercase() || byte == b' ');
    let dashes = length_while(&rest[kind..], |byte| byte == b'-').min(5);
    if dashes < 5 || memchr::memmem::find(&rest[..kind], b"PRIVATE KEY").is_none() {
        return Reading { secret: None, is_open: start + kind + dashes == text.len() };
    }
    let start = start + kind + dashes;
    let belongs = |byte: u8| is_in_token(byte) || b" \t\r\n\\:,".contains(&byte);
    let body = &text[start..start + length_while(&text[start..], belongs)];
    let closing = memchr::memmem::find(body, b"-----END");
    let is_open = closing.is_none() && start + body.len() == text.len();
    let body = &body[..closing.unwrap_or(body.len())];

    let is_encoded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=".contains(byte);
    // Prose may follow a heading that is only mentioned, or a key that was cut off.
    let secret = body.windows(SOLID).rposition(|run| run.iter().all(is_encoded)).map(|last| {
        let end = if closing.is_some() { body.trim_ascii_end().len() } else { last + SOLID };
        start + body.len() - body.trim_ascii_start().len()..start + end
    });
    Reading { secret, is_open }
}

fn length_while(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|byte| !belongs(*byte)).unwrap_or(text.len())
}

fn is_in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.' | b'+' | b'/' | b'=')
}
