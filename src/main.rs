//! The entry point is the C library's. Rust's own reads `/proc/self/maps` and sets up a second stack before `main`,
//! which takes about as long as judging a command.
#![no_main]

use std::backtrace::Backtrace;
use std::env;
use std::ffi::c_int;

use nix::sys::signal::{SigSet, Signal};

#[expect(unsafe_code, reason = "no other symbol is called `main`")]
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // A closed pipe must be an error to handle, not the end of the process and of its exit status.
    let _ = SigSet::from(Signal::SIGPIPE).thread_block();
    capture_no_backtraces();
    harness::cli::main().into()
}

/// With `RUST_BACKTRACE` set, every error would walk the stack. That aborts a release build, which has no tables for it.
///
/// The standard library reads the setting once, so it is changed only for that moment and no child inherits it.
#[expect(unsafe_code, reason = "no other thread has started")]
fn capture_no_backtraces() {
    const SETTING: &str = "RUST_LIB_BACKTRACE";
    let before = env::var_os(SETTING);
    if before.is_some() || env::var_os("RUST_BACKTRACE").is_some() {
        unsafe {
            env::set_var(SETTING, "0");
            drop(Backtrace::capture());
            before.map_or_else(|| env::remove_var(SETTING), |value| env::set_var(SETTING, value));
        }
    }
}
