//! The events around tool calls: a session starts, a person speaks.

use super::{Hook, notes};
use crate::consent::{self, Approvals, Speaker};
use crate::event::Reply;
use crate::{hosts, store};

impl Hook<'_> {
    pub(super) fn on_session_start(&self) -> Reply {
        notes([self.new_config_problems()])
    }

    pub(super) fn on_prompt(&self, message: &str) -> Reply {
        notes([consent::approved_id(message).map(|id| self.approve(id))])
    }

    fn approve(&self, id: &str) -> String {
        let actor = &self.event.actor;
        if actor.agent.is_some() || hosts::is_agent_shell(&self.guard.world.env) {
            return "harness: nothing was approved: that message came from an agent, and only a person can approve."
                .to_owned();
        }
        match Approvals::of(&self.guard.world).grant(id, Speaker::Chat { session: &actor.session }) {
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
        (!problems.is_empty())
            .then(|| format!("harness: tell the person that {}.", problems[..problems.len().min(3)].join("; ")))
    }

    /// Each session hears of a problem once.
    pub(super) fn new_config_problems(&self) -> Option<String> {
        let is_new = |text: &String| {
            store::is_first_time(&self.guard.world.state_dir(), &format!("{} {text}", self.event.actor.session))
        };
        self.config_problems().filter(is_new)
    }
}
