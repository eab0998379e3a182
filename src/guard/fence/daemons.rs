//! Daemons that a command starts and that outlive it. One that starts inside the fence stays there.

use std::process::Command;

use crate::base::text::sha256_hex;
use crate::world::Environment;

const GRADLE_OPTIONS: &str = "GRADLE_OPTS";

/// Gives each project Gradle daemons of its own. A shared one would keep the fence of the project
/// that started it, and fail every build elsewhere, the person's own included.
pub(super) fn keep_gradle_apart(project: &str, env: &Environment, shell: &mut Command) {
    let daemons = env.folder("GRADLE_USER_HOME", ".gradle").join("daemon");
    if !daemons.is_dir() {
        return;
    }
    let registry = daemons.join(format!("fenced-{}", &sha256_hex(project)[..16]));
    let option = format!("-Dorg.gradle.daemon.registry.base={}", registry.display());
    let own = env.get(GRADLE_OPTIONS).unwrap_or_default();
    shell.env(GRADLE_OPTIONS, format!("{own} {}", shell_words::quote(&option)).trim_start());
}
