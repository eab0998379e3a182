//! Facts for the unit tests of the fold and the breaker.

use super::contract::{Role, WorkType};
use super::triggers::Work;
use super::{
    Agent, Approval, ApprovedPlan, Class, Consent, Ending, Fact, Feature, Files, Finding, Opening,
    Outcome, Reset, Reviewed, Severity, Task, Verdict, staffing,
};
use crate::base::id::TaskId;

pub const BUDGET: u64 = 1000;

/// The opening of a feature in `/repo`.
pub fn opening() -> Opening {
    Opening { root: "/repo".into(), ..Opening::default() }
}

/// Independent tasks, each of which writes the file of its own name.
pub fn tasks(ids: &[&str]) -> Vec<Task> {
    let task = |id: &&str| Task {
        id: TaskId::new(*id),
        role: Role::Implementer,
        footprint: vec![id.to_string()],
        needs: Vec::new(),
        satisfies: Vec::new(),
        estimate: 1,
        slice: String::new(),
        backend: None,
        is_split: false,
    };
    ids.iter().map(task).collect()
}

fn consent() -> Consent {
    Consent { by: "the person".into(), reason: None }
}

/// The approval of a plan for code with these tasks.
pub fn approval_of(tasks: Vec<Task>) -> Fact {
    let roles = staffing::roles(&Work { tasks: &tasks, ..Work::default() });
    let approval = Approval {
        consent: consent(),
        is_unattended: false,
        overridden: Vec::new(),
        documents: Files::new(),
        impact: None,
        work_type: WorkType::Code,
        checks: Vec::new(),
        criteria: Vec::new(),
        topology: staffing::topology(&Feature::default(), &tasks, &roles),
        roles,
    };
    Fact::Approved(Box::new(ApprovedPlan { approval, tasks, budget: Some(BUDGET) }))
}

/// An open feature whose plan is approved, with a task for each id.
pub fn approved(ids: &[&str]) -> Feature {
    let mut feature = Feature::default();
    feature.apply(&Fact::Opened(opening()));
    feature.apply(&approval_of(tasks(ids)));
    feature
}

/// A person's answer to the breaker, which may state a new budget.
pub fn answer(budget: Option<u64>) -> Fact {
    Fact::Answered(Reset { consent: consent(), discovery: None, budget })
}

/// A pass of one file with this digest.
pub fn pass(digest: &str) -> Outcome {
    let files = Files::from([("a".to_owned(), digest.to_owned())]);
    Outcome::Reviewed(Verdict::default(), Reviewed { files, ..Reviewed::default() })
}

/// A review that fails with one error.
pub fn fail(class: Class, file: &str, detail: &str) -> Outcome {
    let finding = Finding {
        id: "F1".into(),
        severity: Severity::Error,
        file: file.into(),
        detail: detail.into(),
    };
    let verdict = Verdict { failure: Some(class), findings: vec![finding], ..Verdict::default() };
    Outcome::Reviewed(verdict, Reviewed::default())
}

/// Starts a new agent on a task.
pub fn start(feature: &mut Feature, role: Role, task: &str) -> Agent {
    let agent = Agent {
        id: feature.run.used.len().to_string(),
        role,
        task: Some(TaskId::new(task)),
        session: None,
        worktree: None,
        time: 0,
    };
    feature.apply(&Fact::Started(agent.clone()));
    agent
}

/// Ends an agent, which has used one token.
pub fn end(feature: &mut Feature, agent: Agent, outcome: Outcome) {
    feature.apply(&Fact::Ended(Box::new(Ending { agent, tokens: 1, outcome })));
}

/// One agent, from its start to its end.
pub fn work(feature: &mut Feature, role: Role, task: &str, outcome: Outcome) {
    let agent = start(feature, role, task);
    end(feature, agent, outcome);
}

/// An implementer, and then the review of its task.
pub fn attempt(feature: &mut Feature, task: &str, review: Outcome) {
    work(feature, Role::Implementer, task, Outcome::Changed(Files::new(), String::new()));
    work(feature, Role::QaInspector, task, review);
}
