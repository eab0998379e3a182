//! Hands each step of a call to the policy for its kind of effect.

use super::case::Case;
use super::files::FileStep;
use super::findings::Findings;
use super::git::GitStep;
use super::{acts, custom, files, git, network, secrets, targets};
use crate::effects::facts::Custody;
use crate::effects::{Access, Act, Effect};

/// What the built-in rules and the user's own have against a call.
pub fn judge(case: Case) -> Findings {
    let mut findings = Findings::new(case.config);
    custom::judge_call(case, &mut findings);
    for (index, step) in case.steps.iter().enumerate() {
        findings.set_step(Some(step));
        let of_secrets = case.facts.secrets.get(&index);
        if let Some(facts) = of_secrets {
            secrets::judge(case, &step.effect, facts, &mut findings);
        }
        let file_step = |access, place| FileStep {
            access,
            place,
            facts: &case.facts.files[&index],
            is_in_script: step.origin.is_some(),
            has_harmless_text: of_secrets.is_some_and(|facts| facts.is_harmless),
        };
        match &step.effect {
            Effect::Run(argv) => custom::judge_run(case, argv, &mut findings),
            Effect::RunFile
            | Effect::MakeFolder(_)
            | Effect::MakeCheckout(_)
            | Effect::Format(_) => {}
            Effect::File(access, place) => {
                files::judge(case, file_step(*access, place), &mut findings);
            }
            Effect::SendSecret { host, file } => {
                let verb = format!("sends to {host} the values of");
                files::judge_secret(case, file_step(Access::Read, file), &verb, &mut findings);
            }
            Effect::Connect(host, intent) => {
                network::judge(case, host.as_deref(), *intent, &mut findings)
            }
            Effect::Git(_, action) => {
                let facts = &case.facts.git[&index];
                let loss = case.facts.losses.of_step(index);
                git::judge(case, GitStep { action, facts, loss }, &mut findings);
            }
            Effect::UnreadScript { reason, digest } => {
                acts::judge_unread_script(reason, digest, &mut findings);
            }
            Effect::DestroyRows { file, what } => {
                if case.facts.custodies.of(file) == Custody::Unknown {
                    acts::judge(case, Act::DestroyData, what, &mut findings);
                }
            }
            Effect::Aimed { act, what, target } => {
                targets::judge(case, *act, what, target, &mut findings);
            }
            Effect::Act(act, what) => acts::judge(case, *act, what, &mut findings),
        }
    }
    findings.set_step(None);
    findings
}
