//! Compiles the tables of programs, and links a release build statically where that is possible.

#[path = "src/effects/programs/tables/compiler/mod.rs"]
mod compiler;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use compiler::schema::Table;

const TABLES: &str = "src/effects/programs/tables";

const SHARED_LIBRARIES: [&str; 7] = ["c", "m", "dl", "rt", "util", "pthread", "gcc_s"];
const ARCHIVES: [&str; 4] = ["libc.a", "libm.a", "libgcc.a", "libgcc_eh.a"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={TABLES}");
    if let Err(error) = compile_tables().and_then(|()| link_statically()) {
        for line in error.to_string().lines() {
            println!("cargo::error={line}");
        }
    }
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

fn compile_tables() -> io::Result<()> {
    let tables = Table::read_all(Path::new(TABLES))?;
    let mistakes = compiler::check::mistakes(&tables);
    if !mistakes.is_empty() {
        return Err(io::Error::other(mistakes.join("\n")));
    }
    fs::write(Path::new(&setting("OUT_DIR")).join("programs.rs"), compiler::generate::rust(&tables))
}

/// On glibc Linux, loading shared libraries costs more than judging a command.
///
/// `-C target-feature=+crt-static` would do the same as this, but a package cannot set it for
/// `cargo install`. So the shared libraries that the standard library asks for are shadowed by
/// linker scripts that name their archives.
fn link_statically() -> io::Result<()> {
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
