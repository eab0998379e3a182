//! The events around tool calls: a session starts, a person speaks, a turn or the session ends.

use super::{Hook, notes};
use crate::guard::ApproveLine;
use crate::guard::consent::{Approvals, Speaker};
use crate::hosts::event::Reply;

use crate::hosts;
use crate::sessions::inbox;
use crate::world::marks;

impl Hook {
    pub(super) fn on_session_start(&self) -> Reply {
        let Some(sessions) = self.sessions() else { return notes([self.new_config_problems()]) };
        sessions.prune();
        let registered = sessions.register(self.session(), self.guard.host.id);
        let warning = registered
            .err()
            .map(|error| format!("harness: other sessions cannot see this one: {error:#}."));
        let _ = self.export_identity();
        let mail = self.mail(&sessions, || self.guard.host.shows_context);
        notes([
            self.new_config_problems(),
            warning,
            self.feature_summary(),
            self.introductions(&sessions),
            mail,
        ])
    }

    pub(super) fn on_stop(&self, is_prolonged: bool) -> Reply {
        let Some(sessions) = self.sessions() else { return Reply::Pass };
        sessions.heard_from(self.session());
        let _ = sessions.claim_expected_writes(self.session());
        let mail = self.mail(&sessions, || sessions.may_prolong(self.session(), is_prolonged));
        let agendas =
            || self.show_agendas().map(|notice| Reply::Announce { note: String::new(), notice });
        mail.map(Reply::Block).or_else(agendas).unwrap_or(Reply::Pass)
    }

    pub(super) fn on_session_end(&self) -> Reply {
        // What cannot be cleared away now expires.
        let _ = self.sessions().map(|sessions| sessions.end(self.session()));
        Reply::Pass
    }

    pub(super) fn on_prompt(&self, message: &str) -> Reply {
        Approvals::of(&self.guard.world).note_host();
        let (note, notice) =
            ApproveLine::from_message(message).map(|said| self.approve(&said)).unzip();
        match (self.with_news(message, note), notice.flatten()) {
            (Reply::Note(note), Some(notice)) => Reply::Announce { note, notice },
            (reply, _) => reply,
        }
    }

    fn with_news(&self, message: &str, approval: Option<String>) -> Reply {
        let Some(sessions) = self.sessions().filter(|_| self.event.actor.agent.is_none()) else {
            return notes([approval]);
        };
        // Codex says nothing when a session resumes.
        let _ = sessions.register(self.session(), self.guard.host.id);
        if !message.starts_with('<') && !message.contains(inbox::NOTICE) {
            sessions.reset_rounds(self.session());
        }
        if !self.guard.host.shows_context {
            return notes([approval]);
        }
        notes([
            approval,
            sessions.notice(self.session()).ok().flatten(),
            self.mail(&sessions, || true),
        ])
    }

    /// What the model is told, and what the person is.
    fn approve(&self, said: &ApproveLine) -> (String, Option<String>) {
        let env = &self.guard.world.env;
        if self.event.actor.agent.is_some() || hosts::is_agent_shell(env) || self.worker().is_some()
        {
            return (
                "harness: nothing was approved: that message came from an agent, and only a person can approve."
                    .to_owned(),
                None,
            );
        }
        self.approve_feature(said).map_or_else(
            || (self.approve_call(said.id.as_deref().unwrap_or_default()), None),
            |(note, notice)| (note, Some(notice)),
        )
    }

    fn approve_call(&self, id: &str) -> String {
        match Approvals::of(&self.guard.world).grant(id, Speaker::Chat { session: self.session() })
        {
            Ok(request) => {
                let offer = request.hosts.first().map(|host| format!(" Tell the person that `egress.allow = [\"{host}\"]` in harness.toml would allow this host for good."));
                format!(
                    "harness: the person approved this call, once: {}\nRun it again now, unchanged.{}",
                    request.call,
                    offer.unwrap_or_default()
                )
            }
            Err(error) => format!("harness: nothing was approved: {error}."),
        }
    }

    pub(super) fn config_problems(&self) -> Option<String> {
        let problems = &self.guard.config.problems;
        (!problems.is_empty()).then(|| {
            format!(
                "harness: tell the person that {}.",
                problems[..problems.len().min(3)].join("; ")
            )
        })
    }

    /// Each session hears of a problem once.
    pub(super) fn new_config_problems(&self) -> Option<String> {
        let is_new = |text: &String| {
            marks::is_first_time(
                &self.guard.world.state_dir(),
                &format!("{} {text}", self.event.actor.session),
            )
        };
        self.config_problems().filter(is_new)
    }
}
