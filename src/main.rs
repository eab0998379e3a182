//! The entry point is the C library's. Rust's own reads `/proc/self/maps` and sets up a second stack before `main`,
//! which takes about as long as judging a command.
#![no_main]

use std::ffi::c_int;

use nix::sys::signal::{SigSet, Signal};

#[expect(unsafe_code, reason = "no other symbol is called `main`")]
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    // A closed pipe must be an error to handle, not the end of the process and of its exit status.
    let _ = SigSet::from(Signal::SIGPIPE).thread_block();
    harness::cli::main().into()
}
