//! Links the binary statically on glibc Linux, where loading shared libraries costs more than judging a command.
//!
//! `-C target-feature=+crt-static` would do the same, but a package cannot set it for `cargo install`. So the shared
//! libraries that the standard library asks for are shadowed by linker scripts that name their archives.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const SHARED_LIBRARIES: [&str; 7] = ["c", "m", "dl", "rt", "util", "pthread", "gcc_s"];
const ARCHIVES: [&str; 4] = ["libc.a", "libm.a", "libgcc.a", "libgcc_eh.a"];

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| env::var(name).unwrap_or_default();
    let native_glibc =
        setting("TARGET").ends_with("-linux-gnu") && setting("TARGET") == setting("HOST");
    // Sanitizers and profilers come with flags of their own and need the shared C library.
    let plain_release =
        setting("PROFILE") == "release" && setting("CARGO_ENCODED_RUSTFLAGS").is_empty();
    if !(native_glibc && plain_release && ARCHIVES.into_iter().all(is_installed)) {
        return Ok(());
    }
    let shadows = PathBuf::from(setting("OUT_DIR"));
    let script = format!("GROUP({})\n", ARCHIVES.map(|archive| format!("-l:{archive}")).join(" "));
    for library in SHARED_LIBRARIES {
        fs::write(shadows.join(format!("lib{library}.so")), &script)?;
    }
    for argument in [&format!("-L{}", shadows.display()), "-static", "-no-pie"] {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

/// Some distributions ship the static C library as a separate package.
fn is_installed(archive: &str) -> bool {
    Command::new("cc")
        .arg(format!("-print-file-name={archive}"))
        .output()
        .is_ok_and(|found| Path::new(String::from_utf8_lossy(&found.stdout).trim()).is_absolute())
}
