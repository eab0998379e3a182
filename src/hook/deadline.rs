//! A host lets a call through when its hook takes 30 seconds, so the hook answers before that.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::output;
use crate::base::diagnostics::Logged;
use crate::hosts::event::Reply;
use crate::hosts::{EventName, Host};
use crate::world::confinement;

/// Git is given up on first, which leaves time for a refusal that names the step.
const FOR_GIT: Duration = Duration::from_secs(15);
const FOR_THE_CALL: Duration = Duration::from_secs(20);

/// Who is still waiting for a reply, and to which event.
static WAITING: Mutex<Option<(&'static Host, EventName)>> = Mutex::new(None);

/// Starts the clock. If it runs out before a reply is given, it gives one and ends the process.
pub fn start(host: &'static Host, name: EventName) {
    confinement::confine(Some(Instant::now() + FOR_GIT));
    reply_is_for(host, name);
    // Where no thread can be started, the call is still judged, and git still has its deadline.
    let watchdog = std::thread::Builder::new().spawn(|| {
        std::thread::sleep(FOR_THE_CALL);
        // The lock is held to the end, so that no second reply follows.
        let waiting = waiting();
        if let Some((host, name)) = *waiting {
            std::process::exit(output::write(host, name, &too_late(name)).status.into());
        }
    });
    watchdog.logged();
}

/// The payload may name another host or event than the command line did.
pub fn reply_is_for(host: &'static Host, name: EventName) {
    *waiting() = Some((host, name));
}

/// Stops the clock, because the reply is ready.
pub fn stop() {
    *waiting() = None;
}

fn waiting() -> MutexGuard<'static, Option<(&'static Host, EventName)>> {
    WAITING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn too_late(name: EventName) -> Reply {
    if name != EventName::PreTool {
        return Reply::Pass;
    }
    Reply::Ask(format!(
        "harness: the call could not be checked within {} seconds, so it may do harm that cannot \
         be undone. Try it again in smaller steps, or leave it to the person.",
        FOR_THE_CALL.as_secs()
    ))
}
