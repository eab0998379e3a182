//! The one path from a tool call to a verdict. The hook, `explain` and `replay` share it.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::assessment::Assessment;
use super::check::Check;
use super::fence::{self, Protection};
use super::grants::{Grant, Grants, Scope, grantable_path};
use super::{scripts, undo};
use crate::base::id::SessionId;
use crate::base::masking::Masker;
use crate::base::text::one_line;
use crate::config::{Config, CustomRule};
use crate::effects::facts::Facts;
use crate::effects::secrets::Known;
use crate::effects::{self, Analysed, Effect, GitAction, Step};
use crate::hosts::event::{Action, ToolCall};
use crate::hosts::{self, Host};
use crate::policy::{self, Case, Finding, Subject, rules};
use crate::world::{Notes, World, Zone, confinement, paths};

/// A guard judges the calls of one host in one place.
pub struct Guard {
    pub host: &'static Host,
    pub world: World,
    pub config: Config,
    /// What the person has allowed for the project, and for the session if that is known.
    granted: Vec<Subject>,
    masker: OnceLock<Arc<Masker>>,
}

impl Guard {
    /// Loads the configuration that holds in `world`.
    pub fn new(host: &'static Host, mut world: World) -> Self {
        for host in hosts::ALL {
            let folder = host.user_folder(&world.env);
            world.boundary.add_notes(Notes { folder, patterns: host.notes, scratch: host.scratch });
        }
        let mut config = Config::load(&world, rules::is_adjustable);
        for entry in &config.worktree_allow {
            match grantable_path(entry, world.project(), &world) {
                Ok(path) => world.boundary.grant(&path),
                Err(error) => config.problems.push(format!("worktree.allow: {error}")),
            }
        }
        let mut guard = Self { host, config, world, granted: Vec::new(), masker: OnceLock::new() };
        for grant in &Grants::of(&guard.world).list(Scope::Always).grants {
            guard.take_in(grant);
        }
        guard
    }

    /// Honours a grant from now on. A path widens the boundary; any other subject lifts findings.
    pub fn take_in(&mut self, grant: &Grant) {
        match &grant.subject {
            Subject::Path(_) => grant.apply(&mut self.world),
            subject => self.granted.push(subject.clone()),
        }
    }

    fn is_lifted(&self, finding: &Finding) -> bool {
        let Some(subject) = &finding.subject else { return false };
        finding.verdict.needs_consent() && self.granted.iter().any(|held| held.covers(subject))
    }

    /// The masker for the secrets of this place. They are read when it is first asked for.
    pub fn masker(&self) -> &Arc<Masker> {
        self.masker.get_or_init(|| Arc::new(Known::masker(&self.world)))
    }

    /// How the fence and the mask stand for the shell commands of a session on this host.
    pub fn protection(&self, session: &SessionId) -> Protection {
        fence::protection(self.host, &self.world.env, &self.config, session)
    }

    /// Judges a call of no known session.
    pub fn assess(&self, call: &ToolCall, checks: &mut [&mut dyn Check]) -> Assessment {
        self.assess_for(None, call, checks)
    }

    /// Judges a call by policy and then by each of `checks`. Nothing is run or written.
    pub fn assess_for(
        &self,
        session: Option<&SessionId>,
        call: &ToolCall,
        checks: &mut [&mut dyn Check],
    ) -> Assessment {
        let own_work =
            |path: &Path| session.is_some_and(|it| undo::is_work_of(it, path, &self.world.env));
        let Analysed { mut steps, goals } = effects::analyse_for(call, &self.world, &own_work);
        if let Some(widened) = self.with_new_worktrees(&steps) {
            return widened.assess_for(session, call, checks);
        }
        steps.retain(|step| !scripts::is_approved(&self.world, step));
        let protection = match (session, &call.action) {
            (Some(session), Action::Shell(_)) => self.protection(session),
            _ => Protection::default(),
        };
        let mut facts = Facts::gather(call, &steps, &self.world, protection.mask.is_live());
        facts.custodies =
            undo::custodies(&steps, &facts.losses, &self.world, self.config.undo, session);
        let case = Case {
            tool: &call.tool,
            command: match &call.action {
                Action::Shell(command) => Some(command),
                _ => None,
            },
            steps: &steps,
            facts: &facts,
            host_hides_input: self.host.hides_input,
            is_fenced: protection.fence.is_live() && !fence::is_lifted(&steps),
            config: &self.config,
        };
        let mut findings = policy::judge(case);
        for check in checks {
            check.judge(call, case, &mut findings);
        }
        // Some checks make do without git's answer, but none may pass for want of time.
        if confinement::is_overdue() {
            findings.add(&rules::UNREADABLE, "could not be checked in time");
        }
        let mut findings = findings.into_list(|finding| !self.is_lifted(finding));
        for finding in &mut findings {
            finding.harm = self.masker().mask(&finding.harm).into_owned();
            // A grant is stored and shown, so it must not name a secret.
            finding
                .subject
                .take_if(|subject| self.masker().mask(&subject.name()) != subject.name());
        }
        Assessment { steps, goals, facts, findings }
    }

    /// The guard for a call that makes worktrees, in which its later steps may work.
    fn with_new_worktrees(&self, steps: &[Step]) -> Option<Self> {
        let mut widened: Option<World> = None;
        for step in steps {
            if let Effect::Git(_, GitAction::AddWorktree(Some(root))) = &step.effect
                && !paths::exists(root)
                && !self.world.home.starts_with(root)
                && self.world.boundary.zone(root) != Zone::Worktree
            {
                widened.get_or_insert_with(|| self.world.clone()).boundary.grant(root);
            }
        }
        let world = widened?;
        Some(Self {
            host: self.host,
            world,
            config: self.config.clone(),
            granted: self.granted.clone(),
            masker: self.masker.clone(),
        })
    }

    /// Each example of a user's rule that the rule does not treat as its author says.
    pub fn failed_examples(&self) -> Vec<String> {
        let mut failures = Vec::new();
        for rule in &self.config.custom_rules {
            let mut fail = |expectation: &str, example: &str| {
                let text = format!("rule `{}` {expectation} `{example}` but does not", rule.id);
                failures.push(one_line(&text, 300));
            };
            for example in rule.matches.iter().filter(|example| !self.matches(rule, example)) {
                fail("should match", example);
            }
            for example in rule.passes.iter().filter(|example| self.matches(rule, example)) {
                fail("should let pass", example);
            }
        }
        failures
    }

    fn matches(&self, rule: &CustomRule, example: &str) -> bool {
        if rule.is_about_tools() {
            return rule.matches_tool(example);
        }
        let steps = effects::analyse(&ToolCall::shell(example), &self.world);
        let is_matching_run =
            |step: &Step| matches!(&step.effect, Effect::Run(argv) if rule.matches_run(argv));
        rule.matches_text(example) || steps.iter().any(is_matching_run)
    }
}
