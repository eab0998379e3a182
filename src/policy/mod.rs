//! From effects to findings. Every policy runs, and the strictest finding wins.
//!
//! Nothing here writes, starts a process or reads the clock. Facts come from the `Case` that is handed in.

mod acts;
mod boundary;
mod custom;
mod gates;
mod git;
mod paths;
mod peers;
pub mod rules;
mod self_protection;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use custom::failed_examples;
use rules::{Rule, Strength};

use crate::base::text::one_line;
use crate::config::{Config, Level};
use crate::effects::loss::{GitFacts, Losses};
use crate::effects::{Effect, Origin, Step};
use crate::features::gates::Objection;
use crate::hosts::Host;
use crate::hosts::event::ToolCall;
use crate::sessions::Clash;
use crate::world::World;

/// More findings than this add nothing to a refusal.
const MAX_FINDINGS_PER_RULE: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Note,
    Ask,
    /// The floor: only a person's approval lets it through.
    Stop,
    /// No approval lets it through.
    Deny,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub rule: String,
    pub verdict: Verdict,
    /// What the call does, as the rest of a sentence: "deletes ~/notes". It never quotes a value that may be secret.
    pub harm: String,
    /// A way forward that itself passes.
    pub next: String,
    /// The line of `harness.toml` that would let this through.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<Remedy>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    AllowHost(String),
    AllowSecret(String),
    AllowReleases,
    TurnOff(String),
}

/// All that a policy may look at.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub call: &'a ToolCall,
    pub steps: &'a [Step],
    pub losses: &'a Losses,
    pub git: &'a GitFacts,
    pub clashes: &'a [Clash],
    pub objections: &'a [Objection],
    pub host: &'a Host,
    pub world: &'a World,
    pub config: &'a Config,
}

/// Collects the findings on one case.
struct Judge<'a> {
    case: Case<'a>,
    origin: Option<&'a Origin>,
    launcher: Option<&'a str>,
    findings: Vec<Finding>,
    guarded: std::cell::OnceCell<Vec<self_protection::Guarded>>,
}

pub fn judge(case: Case) -> Vec<Finding> {
    let mut judge = Judge {
        case,
        origin: None,
        launcher: None,
        findings: Vec::new(),
        guarded: Default::default(),
    };
    judge.custom_rules_on_call();
    for (index, step) in case.steps.iter().enumerate() {
        judge.origin = step.origin.as_ref();
        judge.launcher = step.launcher.as_deref();
        match &step.effect {
            Effect::Run(argv) => judge.custom_rules_on_run(argv),
            Effect::File(access, place) => judge.file(*access, place),
            Effect::Connect(host) => judge.connect(host.as_deref()),
            Effect::SendSecret { host, file } => {
                judge.secret(file, &format!("sends to {host} the values of"))
            }
            Effect::Git(_, action) => {
                judge.git(action, &case.git[&index], case.losses.of_step(index))
            }
            Effect::Act(act, what) => judge.act(*act, what),
        }
    }
    judge.origin = None;
    judge.launcher = None;
    case.clashes.iter().for_each(|clash| judge.peer_work(clash));
    case.objections.iter().for_each(|objection| judge.objection(objection));
    judge.findings
}

impl Judge<'_> {
    /// Gives the finding, unless its rule is off or has said enough.
    fn find(&mut self, rule: &Rule, harm: impl fmt::Display) -> Option<&mut Finding> {
        let finding = rule.finding(self.case.config, &harm.to_string())?;
        self.add(finding)
    }

    fn add(&mut self, mut finding: Finding) -> Option<&mut Finding> {
        if let Some(launcher) = self.launcher {
            if finding.verdict < Verdict::Ask {
                return None;
            }
            let harm = format!("`{launcher}` is not known, and may run this: {}", finding.harm);
            finding = rules::UNKNOWN_LAUNCHER.finding(self.case.config, &harm)?;
        }
        if let Some(origin) = self.origin {
            finding.harm = format!("{} (in {})", finding.harm, one_line(&origin.to_string(), 200));
        }
        let mut same_rule = self.findings.iter().filter(|found| found.rule == finding.rule);
        if same_rule.clone().count() >= MAX_FINDINGS_PER_RULE
            || same_rule.any(|found| found.harm == finding.harm)
        {
            return None;
        }
        self.findings.push(finding);
        self.findings.last_mut()
    }
}

impl Rule {
    /// `None` if the rule is turned off.
    pub fn finding(&self, config: &Config, harm: &str) -> Option<Finding> {
        let (verdict, remedy) = match self.strength {
            Strength::Fixed(verdict) => (verdict, None),
            Strength::Gate => {
                (if config.pipeline.gates_block { Verdict::Deny } else { Verdict::Note }, None)
            }
            Strength::Adjustable(default) => (
                Verdict::of(*config.levels.get(self.id).unwrap_or(&default))?,
                Some(Remedy::TurnOff(self.id.to_owned())),
            ),
        };
        Some(Finding {
            rule: self.id.to_owned(),
            verdict,
            harm: one_line(harm, 700),
            next: self.next.to_owned(),
            remedy,
        })
    }
}

impl Verdict {
    pub fn strictest(findings: &[Finding]) -> Self {
        findings.iter().map(|finding| finding.verdict).max().unwrap_or(Self::Pass)
    }

    pub fn needs_consent(self) -> bool {
        matches!(self, Self::Ask | Self::Stop)
    }

    pub fn of(level: Level) -> Option<Self> {
        match level {
            Level::Off => None,
            Level::Note => Some(Self::Note),
            Level::Ask => Some(Self::Ask),
            Level::Deny => Some(Self::Deny),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["pass", "note", "ask", "stop", "deny"][*self as usize])
    }
}

impl Remedy {
    /// The lines of `harness.toml` that grant them all, one for each key.
    pub fn lines<'a>(remedies: impl IntoIterator<Item = &'a Self>) -> Vec<String> {
        let (mut hosts, mut secrets, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        for remedy in remedies {
            match remedy {
                Self::AllowHost(host) => hosts.push(host),
                Self::AllowSecret(path) => secrets.push(path),
                Self::AllowReleases => lines.push("runtimefloor.releaseAuto = true".to_owned()),
                Self::TurnOff(rule) => {
                    lines.push(format!("rules.{} = \"off\"", toml_edit::Key::new(rule)))
                }
            }
        }
        let lists = [("egress.allow", hosts), ("runtimefloor.secretAllow", secrets)]
            .into_iter()
            .filter(|(_, items)| !items.is_empty());
        lines.extend(
            lists.map(|(key, items)| format!("{key} = {}", toml_edit::Array::from_iter(items))),
        );
        lines
    }
}
