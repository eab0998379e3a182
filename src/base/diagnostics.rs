//! The diagnostic log: errors that harness carries on after, in the file that `HARNESS_LOG` names.

use std::fmt::Display;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::panic::Location;

use super::text::one_line;
use super::time;

const VARIABLE: &str = "HARNESS_LOG";
const MAX_LINE_BYTES: usize = 2_000;

/// Whether there is a log, for callers whose message is costly to make.
pub fn is_on() -> bool {
    std::env::var_os(VARIABLE).is_some()
}

/// Writes one line to the diagnostic log, with the caller's place in the source.
#[track_caller]
pub fn log(message: impl Display) {
    let Some(path) = std::env::var_os(VARIABLE) else {
        return;
    };
    let line = format!(
        "{} [{}] {}: {}\n",
        time::now(),
        std::process::id(),
        Location::caller(),
        one_line(&format!("{message:#}"), MAX_LINE_BYTES),
    );
    let file = std::fs::File::options()
        .create(true)
        .append(true)
        .mode(0o600)
        .custom_flags(nix::libc::O_NONBLOCK)
        .open(path);
    // A log that cannot be written has nowhere left to say so.
    let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
}

/// For a result whose error must not stop the work.
pub trait Logged<T> {
    /// The value, if there is one. An error goes to the diagnostic log.
    fn logged(self) -> Option<T>;
}

impl<T, E: Display> Logged<T> for Result<T, E> {
    #[track_caller]
    fn logged(self) -> Option<T> {
        match self {
            Ok(value) => Some(value),
            Err(error) => {
                log(error);
                None
            }
        }
    }
}
