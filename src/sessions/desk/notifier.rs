//! Telling the person, wherever they are looking, that they are needed.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::base::diagnostics::Logged;
use crate::base::files::name_of;
use crate::base::subprocess::Subprocess;
use crate::base::text::one_line;
use crate::guard::Guard;
use crate::world::World;

const MAX_TEXT_BYTES: usize = 300;
const APPLE_SCRIPT: &str =
    "on run argv\ndisplay notification (item 1 of argv) with title \"harness\"\nend run";

/// Starts `notify.command` or the desktop's notifier with `question`, and does not wait for it.
pub fn notify(guard: &Guard, question: &str) {
    let world = &guard.world;
    // It begins with a word of our own, so no program takes it for an option or a file's name.
    let text = format!("Waiting in {}: {question}", name_of(world.root()));
    let text = one_line(&guard.masker().mask(&text), MAX_TEXT_BYTES);
    let command = match &guard.config.notify_command {
        Some(words) => own_command(words, &text, world),
        None => desktop_command(&text, world),
    };
    let Some(mut command) = command else { return };
    // A host waits until its pipes close, and may end the hook's whole group. A relative path must
    // not lead into the project, whose files agents write.
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    command.process_group(0).current_dir(&world.home);
    Subprocess::new(command).named("notify.command").spawn().logged();
}

fn own_command(words: &[String], text: &str, world: &World) -> Option<Command> {
    let (program, arguments) = words.split_first()?;
    let mut command = match program.strip_prefix("~/") {
        Some(inside) => Command::new(world.home.join(inside)),
        None => Command::new(program),
    };
    command.args(arguments).arg(text);
    Some(command)
}

/// `None` unless the environment shows that there is a desktop.
fn desktop_command(text: &str, world: &World) -> Option<Command> {
    let has_any = |names: &[&str]| names.iter().any(|name| world.env.get(name).is_some());
    if cfg!(target_os = "macos") && has_any(&["__CFBundleIdentifier", "TERM_PROGRAM"]) {
        let mut command = Command::new("/usr/bin/osascript");
        command.args(["-e", APPLE_SCRIPT, text]);
        return Some(command);
    }
    if !has_any(&["DISPLAY", "WAYLAND_DISPLAY"]) {
        return None;
    }
    let program = world.env.find_program("notify-send")?;
    if program.is_relative() || (world.repo.is_some() && program.starts_with(world.root())) {
        return None;
    }
    // It reads escapes in the body, and the desktop reads markup there.
    let body =
        text.replace('\\', "\\\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut command = Command::new(program);
    command.args(["--app-name=harness", "harness", &body]);
    Some(command)
}
