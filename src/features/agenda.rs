//! What waits for a person, and how it is put to them.

use anyhow::Result;

use super::content::hash_of;
use super::contract::{Activation, Role};
use super::folder::DISCOVERY;
use super::plan_changes::difference;
use super::proposal::ProposedPlan;
use super::versions::Change;
use super::{
    ApprovedPlan, Cause, Feature, Features, Finding, INTEGRATION, NOT_RUN, Reviewed, Trip, waves,
};
use crate::base::diagnostics::Logged;
use crate::base::text::{counted, first_few, one_line, sha256_hex};

/// More tasks or files than this are summed up.
const SHOWN_ITEMS: usize = 40;
const SHOWN_EVIDENCE: usize = 8;

/// An agenda is all that waits for a person in one feature. One approval answers the whole of it.
#[derive(Default)]
pub struct Agenda {
    /// A plan that is not approved as it stands.
    pub(super) plan: Option<ProposedPlan>,
    /// What is wrong with the plan and its requirements.
    pub problems: Vec<String>,
    /// Whether the breaker has tripped.
    pub needs_answer: bool,
    /// The change that the person would pass in place of a reviewer.
    pub(super) sign_off: Option<Reviewed>,
    /// The major changes of dependencies that no person has accepted.
    pub(super) dependencies: Vec<Change>,
    /// How the documents differ from those that were last approved.
    changed_lines: Vec<String>,
    topics: Vec<Topic>,
    /// The topics as the person sees them.
    pub text: String,
}

/// A topic is one part of an agenda, in words.
struct Topic {
    title: String,
    lines: Vec<String>,
}

impl Agenda {
    /// Whether nothing waits.
    pub fn is_empty(&self) -> bool {
        self.topics.is_empty()
    }

    /// A hash of its text, and of the documents and files that it is about.
    pub fn fingerprint(&self) -> String {
        let documents = self.plan.as_ref().map(|new| hash_of(&new.plan.approval.documents));
        let content = self.sign_off.as_ref().map(|reviewed| hash_of(&reviewed.files));
        let documents = documents.unwrap_or_default();
        let content = content.unwrap_or_default();
        sha256_hex(format!("{}\n{documents}\n{content}", self.text))
    }

    /// Whether it is no more than a first plan without problems, which a person can name without
    /// having been shown it.
    pub fn is_first_plan(&self, feature: &Feature) -> bool {
        feature.awaits_first_approval()
            && self.problems.is_empty()
            && !self.needs_answer
            && feature.review.degraded.is_none()
    }

    /// The line that answers it.
    pub fn command(&self, feature: &Feature) -> String {
        let options =
            if self.needs_answer { feature.answer_options("YOUR ANSWER") } else { String::new() };
        format!("harness approve {}{options}", feature.name)
    }
}

impl Features<'_> {
    /// What waits for a person now. A plan with problems is on it only `with_flawed_plan`.
    pub fn agenda(&self, feature: &Feature, with_flawed_plan: bool) -> Result<Agenda> {
        let mut agenda =
            Agenda { needs_answer: !feature.run.trips.is_empty(), ..Agenda::default() };
        if feature.needs_approval()? {
            let proposal = self.proposal(feature)?;
            if with_flawed_plan || proposal.problems.is_empty() {
                agenda.plan = proposal.plan;
            }
            agenda.problems = proposal.problems;
            agenda.changed_lines = self.changes_to_documents(feature)?;
        } else {
            agenda.sign_off = self.change_to_sign_off(feature)?;
        }
        if self.limits.versions
            && self.limits.requires_dependency_ack
            && let Some(reviewed) = agenda.sign_off.as_ref().or(feature.review.reviewed.as_ref())
        {
            let unacknowledged = feature.release.unacknowledged(&reviewed.dependencies);
            agenda.dependencies = unacknowledged.into_iter().cloned().collect();
        }
        agenda.topics = topics(feature, &agenda);
        agenda.text = as_text(&agenda.topics);
        Ok(agenda)
    }

    fn change_to_sign_off(&self, feature: &Feature) -> Result<Option<Reviewed>> {
        if !feature.review.is_solo
            || feature.release.landed.is_some()
            || self.is_reviewed_as_it_is(feature)?
        {
            return Ok(None);
        }
        let change = self.whole_change(feature)?;
        let has_begun = change.files.keys().any(|key| feature.run.plans_to_write(key.as_ref()));
        Ok(has_begun.then_some(change))
    }

    /// The one thing to ask the person, for a feature that cannot go on without them.
    pub fn question(&self, feature: &Feature) -> Result<String> {
        let agenda = self.agenda(feature, false)?;
        let command = agenda.command(feature);
        if let Some(trip) = feature.run.trips.first() {
            return Ok(format!("{} Answer with: {command}", question_about(feature, trip)));
        }
        if let Some(problem) = agenda.problems.first() {
            return Ok(match self.discovery(feature).document.first_open_question() {
                Some(open) => {
                    format!("{open} Answer it in {}.", feature.path_for_person(DISCOVERY))
                }
                None => format!("Can you settle this? {problem}"),
            });
        }
        match agenda.topics.first() {
            Some(Topic { title, .. }) => {
                Ok(format!("Do you agree? {title} To see it and answer: {command}"))
            }
            None => self.next_move(feature),
        }
    }

    /// The line that answers each open feature which waits for a person.
    pub fn asking(&self) -> Result<Vec<String>> {
        let mut commands = Vec::new();
        for feature in self.open()? {
            if let Some(agenda) = self.agenda(&feature, false).logged()
                && !agenda.is_empty()
            {
                commands.push(agenda.command(&feature));
            }
        }
        Ok(commands)
    }
}

impl Feature {
    /// The content on which inspectors disagree, if a person may settle that by passing it.
    pub(super) fn disputed_change(&self) -> Option<&Reviewed> {
        let has_tripped_on = |cause| self.run.trips.iter().any(|trip| trip.cause == cause);
        // After too many escalations, `--force` means to go on with the same plan.
        if has_tripped_on(Cause::Disagreement) && !has_tripped_on(Cause::TooManyEscalations) {
            self.review.reviewed.as_ref()
        } else {
            None
        }
    }
}

fn as_text(topics: &[Topic]) -> String {
    let mut text = String::new();
    for topic in topics {
        text += &format!("{}\n", topic.title);
        for line in &topic.lines {
            text += &format!("  {}\n", one_line(line, line.len()));
        }
    }
    text.trim_end().to_owned()
}

fn topics(feature: &Feature, agenda: &Agenda) -> Vec<Topic> {
    let name = &feature.name;
    let mut topics = Vec::new();
    if let Some(proposed) = &agenda.plan {
        topics.push(new_plan_topic(feature, &proposed.plan, &agenda.changed_lines));
        if !proposed.code_gaps.is_empty() {
            let title = "Its order of tasks may miss a link in the code:".to_owned();
            topics.push(Topic { title, lines: proposed.code_gaps.clone() });
        }
        if !agenda.problems.is_empty() {
            let title = "It has problems, which you would override:".to_owned();
            topics.push(Topic { title, lines: agenda.problems.clone() });
        }
    }
    if agenda.needs_answer {
        topics.push(breaker_topic(feature));
    }
    if let Some(reason) = &feature.review.degraded {
        let title = format!(
            "`{name}` can have no independent agent. The session would write the code, and you \
             would review it. The reason given:"
        );
        topics.push(Topic { title, lines: vec![reason.clone()] });
    }
    if let Some(Reviewed { files, .. }) = &agenda.sign_off {
        let count = counted(files.len(), "file");
        topics.push(Topic {
            title: format!(
                "No agent has reviewed `{name}`. You would pass {count} as they are now:"
            ),
            lines: files.keys().take(SHOWN_ITEMS).cloned().collect(),
        });
    }
    if !agenda.dependencies.is_empty() {
        topics.push(Topic {
            title: format!("`{name}` changes dependencies in ways that can break things:"),
            lines: agenda.dependencies.iter().map(ToString::to_string).collect(),
        });
    }
    topics
}

/// A first plan is shown whole, and a later one as it differs from what was approved.
fn new_plan_topic(feature: &Feature, new: &ApprovedPlan, changed_lines: &[String]) -> Topic {
    let Some(approval) = feature.approval() else {
        return plan_topic(feature, new);
    };
    let run = &feature.run;
    let old = ApprovedPlan {
        approval: approval.clone(),
        tasks: feature.tasks().to_vec(),
        budget: run.stated_budget,
    };
    let new = ApprovedPlan { tasks: run.widened(&new.tasks), ..new.clone() };
    let in_words = |plan| as_text(&[plan_topic(feature, plan)]).replace("\n  ", "\n");
    let mut lines = difference(&in_words(&old), &in_words(&new));
    lines.extend_from_slice(changed_lines);
    for task in &new.tasks {
        if run.task(&task.id).is_some_and(|old| run.is_done(old) && old.slice != task.slice) {
            lines.push(format!("{} was done, and would start again", task.id));
        }
    }
    Topic {
        title: format!("The plan of `{}` has changed since it was approved:", feature.name),
        lines,
    }
}

fn plan_topic(feature: &Feature, ApprovedPlan { approval, tasks, budget }: &ApprovedPlan) -> Topic {
    let title = format!(
        "The plan of `{}`: {}, a budget of {} tokens, {} release.",
        feature.name,
        counted(tasks.len(), "task"),
        budget.unwrap_or_default(),
        approval.impact.map_or("no".to_owned(), |level| format!("a {level}"))
    );
    let mut lines = Vec::new();
    for (step, wave) in (1..).zip(waves(tasks)) {
        for task in wave {
            lines.push(format!(
                "step {step}: {} writes {} ({}; {} tokens)",
                task.id,
                task.footprint.join(", "),
                task.satisfies.join(", "),
                task.estimate
            ));
        }
    }
    if tasks.len() > SHOWN_ITEMS {
        lines.truncate(SHOWN_ITEMS);
        lines.push(format!("and {} more in plan.md", tasks.len() - SHOWN_ITEMS));
    }
    for staffed in &approval.roles {
        let is_specialist =
            Role::named(&staffed.role_id).is_some_and(|role| !Role::CORE.contains(&role));
        if is_specialist && staffed.activation == Activation::Active {
            lines.push(format!("with the {}: {}", &*staffed.role_id, &*staffed.reason));
        }
    }
    if approval.checks.is_empty() {
        lines.push(format!("{NOT_RUN}: there is no test command; `team.checks` can name one"));
    }
    for command in &approval.checks {
        lines.push(format!("checked by `{command}`"));
    }
    let documents: Vec<&str> = approval.documents.keys().map(String::as_str).collect();
    lines.push(format!("bound to {}", documents.join(", ")));
    if feature.working_branch().is_some() {
        lines.push(format!("which are in {}", feature.path_for_person("")));
    }
    Topic { title, lines }
}

fn breaker_topic(feature: &Feature) -> Topic {
    let mut lines = Vec::new();
    for trip in &feature.run.trips {
        let mut evidence: Vec<String> =
            findings_behind(feature, trip).iter().map(Finding::line).collect();
        if trip.cause == Cause::FootprintViolations {
            for (task, file) in &feature.run.strays {
                let task = task.as_deref().unwrap_or("one of several tasks");
                evidence.push(format!("{task}: {file}"));
            }
        }
        lines.push(trip.to_string());
        lines.extend(evidence.iter().take(SHOWN_EVIDENCE).map(|line| format!("- {line}")));
        if trip.cause == Cause::FootprintViolations && feature.run.merged.is_none() {
            lines.push(format!("If those are yours: harness approve {} --mine", feature.name));
        }
    }
    if feature.run.trips.iter().any(|trip| !feature.wanted_for(trip).is_empty()) {
        lines.push("To refuse a file, answer in words instead: --answer YOUR ANSWER".to_owned());
    }
    if feature.disputed_change().is_some() {
        lines.push(format!(
            "Your answer sends the change back. With --force, you pass it in place of: {}",
            first_few(feature.missing_inspectors())
        ));
    }
    let title = format!("The breaker of `{}` has tripped, and needs your answer:", feature.name);
    Topic { title, lines }
}

/// A trip as a question, with the finding that led to it.
fn question_about(feature: &Feature, trip: &Trip) -> String {
    let subject = match trip.task.as_deref() {
        None => "The run".to_owned(),
        Some(INTEGRATION) => "The review of the whole change".to_owned(),
        Some(task) => format!("The task `{task}`"),
    };
    let mut question = match feature.wanted_for(trip) {
        [] => format!("How should it go on? {subject} has stopped: {}.", trip.detail),
        files => format!("{subject} needs {}. May it write there?", first_few(files)),
    };
    if let Some(finding) = findings_behind(feature, trip).last() {
        question += &format!(" {}", finding.without_id());
        if !question.ends_with(['.', '?', '!']) {
            question.push('.');
        }
    }
    question
}

fn findings_behind<'f>(feature: &'f Feature, trip: &Trip) -> &'f [Finding] {
    match &trip.task {
        Some(task) => &feature.progress(task).findings,
        None if trip.cause == Cause::Disagreement => &feature.progress(INTEGRATION).findings,
        None => &[],
    }
}
