//! What waits for a person, and their answer. `harness approve <feature>` answers all that it shows.

use std::fmt::Write;

use anyhow::{Result, bail, ensure};

use super::content::hash_of;
use super::folder::{DECISIONS, DISCOVERY, GRAPH, PROJECT_DECISIONS, document_hash, write_in};
use super::{
    Approval, ApprovedPlan, Cause, Consent, Fact, Feature, Features, Finding, Grant, Reset,
    Reviewed, discovery, waves,
};
use crate::base::text::{counted, first_few, in_style_of, one_line, sha256_hex};
use crate::base::{files, time};
use crate::features::contract::{Activation, Role};
use crate::features::versions::Change;

const GRANT_LIFE: u64 = 7 * time::DAY;
/// More tasks than this are summed up.
const SHOWN_TASKS: usize = 40;

#[derive(Default)]
pub struct Agenda {
    /// A plan that is not approved as it stands, with the text of its graph.
    plan: Option<(ApprovedPlan, String)>,
    /// What is wrong with that plan and its requirements.
    pub problems: Vec<String>,
    dependencies: Vec<Change>,
    sign_off: Option<Reviewed>,
    /// As the person sees it. Empty if nothing waits.
    pub text: String,
    pub needs_answer: bool,
}

/// What a person said with their approval.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub by: String,
    pub reason: Option<String>,
    pub budget: Option<u64>,
    pub overrides_problems: bool,
}

impl Answer {
    /// What an approve line says.
    pub fn of(line: &crate::guard::ApproveLine, world: &crate::world::World) -> Self {
        Self {
            by: line.approver.clone().unwrap_or_else(|| world.env.user_name().to_owned()),
            reason: line.reason(),
            budget: line.budget,
            overrides_problems: line.force,
        }
    }

    fn consent(&self) -> Consent {
        Consent {
            by: one_line(&self.by, 80),
            reason: self
                .reason
                .as_deref()
                .map(|reason| one_line(reason, 2000))
                .filter(|reason| !reason.is_empty()),
        }
    }
}

impl Agenda {
    pub fn fingerprint(&self) -> String {
        let documents =
            self.plan.as_ref().map(|(approval, _)| hash_of(&approval.approval.documents));
        let content = self.sign_off.as_ref().map(|reviewed| hash_of(&reviewed.files));
        sha256_hex(
            [self.text.as_str(), &documents.unwrap_or_default(), &content.unwrap_or_default()]
                .join("\n"),
        )
    }

    /// Whether it is no more than a first plan without problems, which a person can name without having been shown it.
    pub fn is_first_plan(&self, feature: &Feature) -> bool {
        feature.awaits_first_approval()
            && self.problems.is_empty()
            && !self.needs_answer
            && feature.review.degraded.is_none()
    }

    /// The line that answers it.
    pub fn command(&self, feature: &Feature) -> String {
        format!(
            "harness approve {}{}",
            feature.name,
            if self.needs_answer { " --answer YOUR ANSWER" } else { "" }
        )
    }
}

impl Features<'_> {
    /// A plan with problems is on it only `with_flawed_plan`.
    pub fn agenda(&self, feature: &Feature, with_flawed_plan: bool) -> Result<Agenda> {
        let mut agenda =
            Agenda { needs_answer: !feature.run.trips.is_empty(), ..Agenda::default() };
        let is_approved =
            !feature.awaits_first_approval() && feature.changed_documents()?.is_empty();
        if !is_approved {
            let proposal = self.proposal(feature)?;
            agenda.plan =
                proposal.approval.filter(|_| with_flawed_plan || proposal.problems.is_empty());
            agenda.problems = proposal.problems;
        } else if feature.review.is_solo
            && feature.release.landed.is_none()
            && !self.is_reviewed_as_it_is(feature)?
        {
            agenda.sign_off = Some(self.whole_change(feature)?).filter(|change| {
                change.files.keys().any(|key| feature.run.plans_to_write(key.as_ref()))
            });
        }
        if let Some(reviewed) = agenda
            .sign_off
            .as_ref()
            .or(feature.review.reviewed.as_ref())
            .filter(|_| self.limits.versions && self.limits.requires_dependency_ack)
        {
            agenda.dependencies = feature
                .release
                .unacknowledged(&reviewed.dependencies)
                .into_iter()
                .cloned()
                .collect();
        }
        agenda.text = describe(feature, &agenda);
        Ok(agenda)
    }

    /// The one thing to ask the person, for a feature that cannot go on without them.
    pub fn question(&self, feature: &Feature) -> Result<String> {
        let agenda = self.agenda(feature, false)?;
        let (command, open) =
            (agenda.command(feature), self.discovery(feature).0.first_open_question());
        Ok(match (feature.run.trips.first(), agenda.problems.first()) {
            (Some(trip), _) => {
                let finding =
                    trip.task.as_ref().and_then(|task| feature.progress(task).findings.last());
                format!(
                    "How should it go on? {trip}. {} Answer with: {command}",
                    finding.map(Finding::line).unwrap_or_default()
                )
            }
            (_, Some(_)) if open.is_some() => {
                format!(
                    "{} Answer it in {}.",
                    open.unwrap_or_default(),
                    feature.folder().shown(DISCOVERY)
                )
            }
            (_, Some(problem)) => format!("Can you settle this? {problem}"),
            _ if agenda.text.is_empty() => self.next_move(feature)?,
            _ => format!(
                "Do you agree? {} To see it and answer: {command}",
                agenda.text.lines().next().unwrap_or_default()
            ),
        })
    }

    /// The line that answers each open feature which waits for a person.
    pub fn asking(&self) -> Result<Vec<String>> {
        let command = |feature: &Feature| {
            self.agenda(feature, false)
                .ok()
                .filter(|agenda| !agenda.text.is_empty())
                .map(|agenda| agenda.command(feature))
        };
        Ok(self.open()?.iter().filter_map(command).collect())
    }

    /// The caller has made sure that a person speaks, and that `agenda` is what they were shown.
    pub fn decide(&self, feature: &Feature, agenda: Agenda, answer: &Answer) -> Result<Feature> {
        feature.ensure_open()?;
        if agenda.text.is_empty() {
            ensure!(
                agenda.problems.is_empty(),
                "the plan is not ready:\n{}",
                agenda.problems.join("\n")
            );
            bail!("nothing of `{}` is waiting for you", feature.name);
        }
        let consent = answer.consent();
        ensure!(
            !agenda.needs_answer || consent.reason.is_some(),
            "the breaker needs your answer: {}",
            agenda.command(feature)
        );
        let needs_new_plan =
            feature.run.trips.iter().any(|trip| trip.cause == Cause::TooManyEscalations)
                && !feature.is_task_list();
        ensure!(
            !needs_new_plan || agenda.plan.is_some() || answer.overrides_problems,
            "this plan has escalated too often; have it changed first, or add --force"
        );
        let (mut facts, mut topics) = (Vec::new(), Vec::new());
        if let Some((approval, graph)) = agenda.plan {
            let mut documents = feature.folder().hashes()?;
            documents.insert(GRAPH.to_owned(), sha256_hex(&graph));
            ensure!(
                documents == approval.approval.documents,
                "the documents have changed since they were shown; look at them again"
            );
            feature.folder().write(GRAPH, &graph)?;
            topics.push(format!("approved the plan of {}", counted(approval.tasks.len(), "task")));
            facts.push(Fact::Approved(Box::new(ApprovedPlan {
                approval: Approval { consent: consent.clone(), ..approval.approval },
                budget: answer.budget.or(approval.budget),
                ..approval
            })));
        }
        if agenda.needs_answer {
            let stays_approved = !facts.is_empty()
                || !feature.changed_documents()?.iter().any(|file| file == DISCOVERY);
            let discovery = self.append_answer(feature, &consent)?.filter(|_| stays_approved);
            topics.push(format!("reset the breaker ({})", first_few(&feature.run.trips)));
            facts.push(Fact::Answered(Reset {
                consent: consent.clone(),
                discovery,
                budget: answer.budget,
            }));
        }
        if feature.review.degraded.is_some() {
            topics.push("agreed to go on without an independent agent".to_owned());
            facts.push(Fact::Agreed(consent.clone()));
        }
        if let Some(reviewed) = agenda.sign_off {
            topics.push(format!(
                "passed {} in place of a reviewer",
                counted(reviewed.files.len(), "file")
            ));
            facts.push(Fact::SignedOff(consent.clone(), reviewed));
        }
        if !agenda.dependencies.is_empty() {
            topics.push(format!("accepted {}", first_few(&agenda.dependencies)));
            facts.push(Fact::Acknowledged(consent.clone(), agenda.dependencies));
        }
        self.note_decision(feature, &consent, &topics.join("; "))?;
        self.record(&feature.name, facts)
    }

    pub fn acknowledge(
        &self,
        feature: &Feature,
        changes: Vec<Change>,
        answer: &Answer,
    ) -> Result<Feature> {
        self.note_decision(
            feature,
            &answer.consent(),
            &format!("accepted {}", first_few(&changes)),
        )?;
        self.record(&feature.name, vec![Fact::Acknowledged(answer.consent(), changes)])
    }

    /// Lets the first sound plan of this feature be approved unseen.
    pub fn grant(&self, feature: &Feature, answer: &Answer) -> Result<Feature> {
        feature.ensure_open()?;
        self.note_decision(
            feature,
            &answer.consent(),
            "allowed one plan to be approved unattended",
        )?;
        self.record(
            &feature.name,
            vec![Fact::Granted(Grant {
                consent: answer.consent(),
                budget: answer.budget,
                expires: time::now() + GRANT_LIFE,
            })],
        )
    }

    /// The approval that the feature's grant would give now. It overrides no problem and exceeds no budget.
    pub(super) fn granted_approval(
        &self,
        feature: &Feature,
    ) -> Result<Option<(ApprovedPlan, String)>> {
        let Some(grant) = feature.grant().filter(|grant| time::now() < grant.expires) else {
            return Ok(None);
        };
        let plan = self
            .agenda(feature, false)?
            .plan
            .filter(|(approval, _)| grant.budget.is_none_or(|most| approval.budget <= Some(most)));
        Ok(plan.map(|(approval, graph)| {
            (
                ApprovedPlan {
                    approval: Approval {
                        consent: grant.consent.clone(),
                        is_unattended: true,
                        ..approval.approval
                    },
                    budget: grant.budget.or(approval.budget),
                    ..approval
                },
                graph,
            )
        }))
    }

    /// Says whether it approved.
    pub fn use_grant(&self, feature: &Feature) -> Result<bool> {
        let Some((approval, graph)) = self.granted_approval(feature)? else { return Ok(false) };
        self.update(&feature.name, |current| {
            // Two dispatches in one message both come here.
            if current.grant().is_none() {
                return Ok(Vec::new());
            }
            feature.folder().write(GRAPH, &graph)?;
            self.note_decision(
                feature,
                &approval.approval.consent,
                &format!(
                    "had the plan of {} approved unattended",
                    counted(approval.tasks.len(), "task")
                ),
            )?;
            Ok(vec![Fact::Approved(Box::new(approval))])
        })?;
        Ok(true)
    }

    /// Gives discovery's new hash.
    fn append_answer(&self, feature: &Feature, consent: &Consent) -> Result<Option<String>> {
        let Some(before) = feature.folder().read(DISCOVERY)?.filter(|_| !feature.is_task_list())
        else {
            return Ok(None);
        };
        let topic = first_few(
            feature.run.trips.iter().map(|trip| trip.task.as_deref().unwrap_or(&trip.detail)),
        );
        let (date, answer) =
            (time::date(time::now()), consent.reason.as_deref().unwrap_or_default());
        let text = in_style_of(
            &before,
            &format!(
                "{}\n\n## {}: {topic}\n\n{date}, {}: {answer}\n",
                before.trim_end(),
                discovery::ESCALATION,
                consent.by
            ),
        );
        feature.folder().write(DISCOVERY, &text)?;
        Ok(Some(document_hash(text.as_bytes())))
    }

    fn note_decision(&self, feature: &Feature, consent: &Consent, what: &str) -> Result<()> {
        if feature.is_task_list() {
            return Ok(());
        }
        let (root, shared) = (&feature.opening.root, feature.opening.root.join(PROJECT_DECISIONS));
        let is_usable = shared.is_file() && crate::world::paths::real(&shared) == shared;
        let path = if is_usable { shared } else { feature.folder().path(DECISIONS) };
        let before = files::read_optional(&path, crate::features::plan::MAX_BYTES)?;
        let before = before.unwrap_or_else(|| "# Decisions\n".to_owned());
        let why = consent.reason.as_deref().unwrap_or("none was given");
        let text = format!(
            "{}\n\n## {}: {}\n\n- Decision: {} {what}.\n- Reason: {why}\n",
            before.trim_end(),
            time::date(time::now()),
            feature.name,
            consent.by
        );
        write_in(root, &path, &in_style_of(&before, &text))
    }
}

fn describe(feature: &Feature, agenda: &Agenda) -> String {
    let mut text = String::new();
    let mut part = |title: String, lines: Vec<String>| {
        let _ = writeln!(text, "{title}");
        lines.iter().for_each(|line| _ = writeln!(text, "  {}", one_line(line, line.len())));
    };
    if let Some((approval, _)) = &agenda.plan {
        let budget = approval.budget.unwrap_or_default();
        part(
            format!(
                "The plan of `{}`: {}, a budget of {budget} tokens, {} release.",
                feature.name,
                counted(approval.tasks.len(), "task"),
                approval.approval.impact.map_or("no".to_owned(), |level| format!("a {level}"))
            ),
            plan_lines(approval),
        );
        if !agenda.problems.is_empty() {
            part("It has problems, which you would override:".to_owned(), agenda.problems.clone());
        }
    }
    if agenda.needs_answer {
        let evidence = feature.run.trips.iter().flat_map(|trip| {
            let findings = trip
                .task
                .iter()
                .flat_map(|task| &feature.progress(task).findings)
                .map(Finding::line);
            let strays =
                feature.run.strays.iter().filter(|_| trip.cause == Cause::FootprintViolations).map(
                    |(task, file)| {
                        format!("{}: {file}", task.as_deref().unwrap_or("one of several tasks"))
                    },
                );
            [trip.to_string()]
                .into_iter()
                .chain(findings.chain(strays).take(8).map(|line| format!("- {line}")))
        });
        part(
            format!("The breaker of `{}` has tripped, and needs your answer:", feature.name),
            evidence.collect(),
        );
    }
    if let Some(reason) = &feature.review.degraded {
        part(
            format!(
                "`{}` can have no independent agent. The session would write the code, and you would review it. The reason given:",
                feature.name
            ),
            vec![reason.clone()],
        );
    }
    if let Some(reviewed) = &agenda.sign_off {
        let files = reviewed.files.keys().take(SHOWN_TASKS).cloned();
        part(
            format!(
                "No agent has reviewed `{}`. You would pass {} as they are now:",
                feature.name,
                counted(reviewed.files.len(), "file")
            ),
            files.collect(),
        );
    }
    if !agenda.dependencies.is_empty() {
        part(
            format!("`{}` changes dependencies in ways that can break things:", feature.name),
            agenda.dependencies.iter().map(ToString::to_string).collect(),
        );
    }
    text.trim_end().to_owned()
}

fn plan_lines(approval: &ApprovedPlan) -> Vec<String> {
    let steps = (1..)
        .zip(waves(&approval.tasks))
        .flat_map(|(step, wave)| wave.into_iter().map(move |task| (step, task)));
    let mut lines: Vec<String> = steps
        .take(SHOWN_TASKS)
        .map(|(step, task)| {
            format!(
                "step {step}: {} writes {} ({}; {} tokens)",
                task.id,
                task.footprint.join(", "),
                task.satisfies.join(", "),
                task.estimate
            )
        })
        .collect();
    lines.extend(
        approval
            .tasks
            .len()
            .checked_sub(SHOWN_TASKS + 1)
            .map(|more| format!("and {} more in plan.md", more + 1)),
    );
    let active =
        approval.approval.roles.iter().filter(|role| role.activation == Activation::Active);
    let optional = active
        .filter(|role| Role::named(&role.role_id).is_some_and(|role| !Role::CORE.contains(&role)));
    lines.extend(optional.map(|role| format!("with the {}: {}", role.role_id.0, role.reason.0)));
    lines.push(format!(
        "bound to {}",
        approval.approval.documents.keys().cloned().collect::<Vec<_>>().join(", ")
    ));
    lines
}
