//! Which task of a run lands, starts or waits next. Nothing here reads or changes anything.

use crate::base::id::TaskId;
use crate::features::Job;

/// A run's state is all that the scheduler knows of it.
#[derive(Default)]
pub struct RunState {
    /// The tasks that have passed their review and have not landed, in the plan's order.
    pub passed: Vec<TaskId>,
    /// The jobs that the engine calls for, in the plan's order.
    pub ready: Vec<Job>,
    /// The tasks that an error has stalled. `None` stands for planning.
    pub stalled: Vec<Option<TaskId>>,
    /// The tasks whose last worker the floor has stopped.
    pub parked: Vec<Option<TaskId>>,
    /// Whether one of this run's agents is at work.
    pub is_busy: bool,
    /// How many more workers may be started, over all runs.
    pub free_slots: usize,
}

/// The next thing for the lead to do in a run.
#[derive(Debug, PartialEq)]
pub enum LeadStep {
    Land(TaskId),
    Start(Job),
    /// Nothing can be done until a worker ends.
    Wait,
    /// The run has gone as far as it can.
    Finish,
}

/// Landing comes first and reviews next, since finishing a task frees its dependents soonest.
pub fn next_step(run: &RunState) -> LeadStep {
    let mut passed = run.passed.iter().cloned();
    if let Some(task) = passed.find(|task| !run.stalled.contains(&Some(task.clone()))) {
        return LeadStep::Land(task);
    }
    let is_free = |job: &&Job| !run.stalled.contains(&job.task) && !run.parked.contains(&job.task);
    match run.ready.iter().filter(is_free).min_by_key(|job| !job.role.inspects()) {
        Some(job) if run.free_slots > 0 => LeadStep::Start(job.clone()),
        Some(_) => LeadStep::Wait,
        None if run.is_busy => LeadStep::Wait,
        None => LeadStep::Finish,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::features::contract::Role;

    fn task(id: &str) -> Option<TaskId> {
        Some(TaskId::new(id))
    }

    fn build(id: &str) -> Job {
        Job { role: Role::Implementer, task: task(id) }
    }

    fn review(id: &str) -> Job {
        Job { role: Role::QaInspector, task: task(id) }
    }

    fn with_ready(ready: Vec<Job>) -> RunState {
        RunState { ready, free_slots: 1, ..RunState::default() }
    }

    #[test]
    fn what_has_passed_lands_first_and_needs_no_slot() {
        let mut run = with_ready(vec![review("a")]);
        run.passed = vec![TaskId::new("b"), TaskId::new("c")];
        assert_eq!(next_step(&run), LeadStep::Land(TaskId::new("b")));
        run.free_slots = 0;
        assert_eq!(next_step(&run), LeadStep::Land(TaskId::new("b")));
    }

    #[test]
    fn reviews_start_before_builds_and_each_in_the_plans_order() {
        let run = with_ready(vec![build("a"), review("b"), review("c")]);
        assert_eq!(next_step(&run), LeadStep::Start(review("b")));
        let run = with_ready(vec![build("a"), build("b")]);
        assert_eq!(next_step(&run), LeadStep::Start(build("a")));
    }

    #[test]
    fn a_job_waits_for_a_slot_even_if_another_run_holds_them_all() {
        let run = RunState { free_slots: 0, ..with_ready(vec![build("a")]) };
        assert_eq!(next_step(&run), LeadStep::Wait);
    }

    #[test]
    fn a_stalled_or_parked_task_holds_up_no_other() {
        let mut run = with_ready(vec![review("a"), review("b"), build("c")]);
        run.passed = vec![TaskId::new("d")];
        run.stalled = vec![task("a"), task("d")];
        run.parked = vec![task("b")];
        assert_eq!(next_step(&run), LeadStep::Start(build("c")));
    }

    #[test]
    fn a_run_finishes_only_when_nothing_runs_and_nothing_can_start() {
        let mut run = with_ready(vec![build("a")]);
        run.parked = vec![task("a")];
        run.is_busy = true;
        assert_eq!(next_step(&run), LeadStep::Wait);
        run.is_busy = false;
        assert_eq!(next_step(&run), LeadStep::Finish);
    }
}
