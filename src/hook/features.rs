//! The hook's part in features: it records what the gates let through, and what subagents and the person say.

use anyhow::{Context, Result, bail};

use super::{Hook, notes};
use crate::base::id::FeatureName;
use crate::base::text::shortened;
use crate::features::gates::{Prerequisite, Ruling};
use crate::features::{Answer, Class, Coordinator, Fact, Feature, Features, Report};
use crate::guard::ApproveLine;
use crate::guard::consent::{Approvals, Speaker};
use crate::hosts::event::Reply;
use crate::hosts::subagents;
use crate::world::marks;

/// An agent is sent back for a malformed result only once.
const RETURNED: &str = "returned";

impl Hook {
    pub(super) fn features(&self) -> Option<Features<'_>> {
        Features::of(&self.guard.world, &self.guard.config)
    }

    fn own_features(&self, features: &Features) -> Vec<Feature> {
        let open = features.open().unwrap_or_default();
        open.into_iter().filter(|feature| feature.is_run_by(self.session())).collect()
    }

    fn enlist(
        &self,
        features: &Features,
        transcript: Option<&std::path::Path>,
        can_wait: bool,
    ) -> Result<Option<String>> {
        let actor = &self.event.actor;
        let key = transcript.zip(actor.agent.as_ref()).and_then(|(transcript, agent)| {
            subagents::dispatch_key(self.guard.host, transcript, agent)
        });
        features.enlist(actor, key.as_deref(), can_wait)
    }

    /// Gives what the agent should be told of it.
    pub(super) fn run_errand(&self, errand: &Prerequisite) -> Result<Option<String>> {
        let features = self.features().context("there is no repository")?;
        match errand {
            Prerequisite::Enlist => {
                self.enlist(&features, self.event.whereabouts.transcript.as_deref(), false)
            }
            Prerequisite::UseGrant(name) => Ok(features.use_grant(&features.get(name)?)?.then(|| {
                format!(
                    "harness: the plan of `{name}` is approved, as the person allowed beforehand."
                )
            })),
            Prerequisite::GiveUp(name, agents) => {
                let feature = features.get(name)?;
                agents
                    .iter()
                    .try_for_each(|agent| {
                        features
                            .give_up(&feature, agent, 0, Class::Timeout, "its session ended")
                            .map(drop)
                    })
                    .map(|()| None)
            }
        }
    }

    pub(super) fn record_ruling(&self, ruling: &Ruling, does_run: bool) -> Result<()> {
        let Some(features) = self.features() else { return Ok(()) };
        let facts: Vec<&(FeatureName, Fact)> =
            ruling.regardless.iter().chain(ruling.if_it_runs.iter().filter(|_| does_run)).collect();
        for group in facts.chunk_by(|(a, _), (b, _)| a == b) {
            features.note(&group[0].0, group.iter().map(|(_, fact)| fact.clone()).collect())?;
        }
        ruling
            .reads
            .iter()
            .filter(|_| does_run)
            .try_for_each(|(feature, agent, paths)| features.note_reads(feature, agent, paths))
    }

    pub(super) fn on_subagent_start(&self) -> Reply {
        let enlisted = self.features().map(|features| {
            self.enlist(&features, self.event.whereabouts.transcript.as_deref(), true)
        });
        notes(enlisted.map(|brief| {
            brief.unwrap_or_else(|error| {
                Some(format!(
                    "harness: your task could not be recorded ({error:#}). End now and say so."
                ))
            })
        }))
    }

    pub(super) fn on_subagent_stop(
        &self,
        message: &str,
        transcript: Option<&std::path::Path>,
    ) -> Reply {
        let finish = |features: Features| {
            // One that called no tool is still without its job.
            let own = subagents::link_at_stop(
                self.guard.host,
                self.event.whereabouts.transcript.as_deref(),
                transcript,
            );
            self.enlist(&features, own, false)?;
            let open = features.open()?;
            let Some((feature, agent)) = features
                .assignment(&open, &self.event.actor)
                .filter(|(_, agent)| agent.session.is_some())
            else {
                return Ok(None);
            };
            let may_return = marks::is_first_time(
                &self.guard.world.state_dir(),
                &format!("{RETURNED} {}", agent.id),
            );
            features.finish(
                feature,
                agent,
                &Report {
                    message,
                    tokens: transcript.map_or(0, subagents::tokens_spent),
                    may_return,
                },
            )
        };
        // A result that cannot be recorded leaves its task running, and status says how to go on from there.
        self.features()
            .and_then(|features| finish(features).ok()?)
            .map_or(Reply::Pass, Reply::Block)
    }

    /// For a session that comes back with little or none of its history.
    pub(super) fn feature_summary(&self) -> Option<String> {
        let features = self.features()?;
        let summary = |feature: &Feature| {
            let done = feature.run.tasks_done();
            let next = features.next_move(feature).unwrap_or_else(|error| format!("{error:#}"));
            format!(
                "`{}` ({}) is {}, with {done} of {} tasks done. Next: {}",
                feature.name,
                feature.folder().shown(""),
                feature.state(),
                feature.tasks().len(),
                shortened(&next, 700)
            )
        };
        let lines: Vec<String> = self.own_features(&features).iter().take(4).map(summary).collect();
        let advice = "harness: you coordinate these features. Trust `harness feature status` over your memory, and leave source and diffs to the subagents.";
        (!lines.is_empty()).then(|| format!("{advice}\n{}", lines.join("\n")))
    }

    /// At the end of a turn the person sees what waits for them in the hook's own words, and a grant is bound to that.
    pub(super) fn show_agendas(&self) -> Option<String> {
        let features = self.features()?;
        let show = |feature: Feature| {
            let feature = features.note_landing(feature).ok()?;
            let agenda = features
                .agenda(&feature, false)
                .ok()
                .filter(|agenda| !agenda.text.is_empty() && feature.run.drafter().is_none())?;
            let fingerprint =
                Some(agenda.fingerprint()).filter(|new| feature.shown.as_ref() != Some(new))?;
            features.record(&feature.name, vec![Fact::Shown(fingerprint)]).ok()?;
            Some(format!("{}\nTo agree, enter: {}", agenda.text, agenda.command(&feature)))
        };
        Some(
            self.own_features(&features)
                .into_iter()
                .filter_map(show)
                .collect::<Vec<_>>()
                .join("\n\n"),
        )
        .filter(|text| !text.is_empty())
    }

    /// `None` if the words name no feature. Otherwise what the model is told, and what the person is.
    pub(super) fn approve_feature(&self, said: &ApproveLine) -> Option<(String, String)> {
        let features = self.features()?;
        let feature = features.find(&said.id.as_ref()?.to_lowercase()).transpose()?;
        let decide = || {
            let (feature, world) = (feature?, &self.guard.world);
            Approvals::of(world).ensure_person(Speaker::Chat { session: self.session() })?;
            let answer = Answer::of(said, world);
            let coordinator = Coordinator {
                session: self.event.actor.session.clone(),
                host: self.guard.host.id.to_owned(),
            };
            let agenda = features.agenda(&feature, said.force)?;
            let (text, fingerprint) = (agenda.text.clone(), agenda.fingerprint());
            if said.unattended {
                features.grant(&feature, &answer)?;
                let granted = format!(
                    "the first sound plan of `{}` will be approved unattended.",
                    feature.name
                );
                return Ok((granted.clone(), granted));
            }
            let was_shown = feature
                .shown
                .as_ref()
                .map_or(agenda.is_first_plan(&feature), |shown| *shown == fingerprint);
            feature.ensure_drafted()?;
            if !text.is_empty() && !was_shown {
                features.record(&feature.name, vec![Fact::Shown(fingerprint)])?;
                bail!(
                    "this is not what was last shown. Enter the line again to agree to it:\n{text}"
                );
            }
            features.decide(&feature, agenda, &answer)?;
            let feature = features.record(&feature.name, vec![Fact::Joined(coordinator)])?;
            Ok((
                format!(
                    "the person has approved `{}`. Next: {}",
                    feature.name,
                    features.next_move(&feature)?
                ),
                format!("you have agreed to this:\n{text}"),
            ))
        };
        let refusal = |error: anyhow::Error| format!("nothing was approved: {error:#}");
        let (note, notice) =
            decide().map_err(refusal).unwrap_or_else(|text| (shortened(&text, 6000), text));
        Some((format!("harness: {note}"), format!("harness: {notice}")))
    }
}
