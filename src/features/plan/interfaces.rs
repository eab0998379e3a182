//! The order that interfaces put tasks in: a task that consumes one waits for its producers.
//!
//! A task is known here by its position in the plan.

use std::collections::{BTreeMap, HashMap};

use super::types::{Item, Problem, Task};
use crate::features::order::in_order;

/// This tells, for each task, which tasks it waits for, and for which interface.
pub struct Interfaces<'a> {
    tasks: &'a [Task],
    needs: Vec<BTreeMap<usize, &'a Item>>,
}

impl<'a> Interfaces<'a> {
    /// Pairs consumers with producers. An interface that nothing produces is a problem.
    pub fn among(tasks: &'a [Task], problems: &mut Vec<Problem>) -> Self {
        let mut producers: HashMap<&str, Vec<usize>> = HashMap::new();
        for (position, task) in tasks.iter().enumerate() {
            for interface in &task.produces {
                producers.entry(&interface.text).or_default().push(position);
            }
        }
        let mut needs = vec![BTreeMap::new(); tasks.len()];
        for (consumer, task) in tasks.iter().enumerate() {
            for interface in &task.consumes {
                let Some(producers) = producers.get(interface.text.as_str()) else {
                    let message = format!("no task produces the interface `{}`", interface.text);
                    problems.push(Problem::at(interface.line, message));
                    continue;
                };
                for &producer in producers.iter().filter(|producer| **producer != consumer) {
                    // Of several interfaces, the last in the alphabet names the edge.
                    let named = needs[consumer].entry(producer).or_insert(interface);
                    if interface.text >= named.text {
                        *named = interface;
                    }
                }
            }
        }
        Self { tasks, needs }
    }

    /// Each task that `consumer` waits for, with the interface that it takes from that task.
    pub fn needed_by(&self, consumer: usize) -> impl Iterator<Item = (usize, &'a Item)> {
        self.needs[consumer].iter().map(|(producer, interface)| (*producer, *interface))
    }

    /// Each task's place in an order that puts producers first, and otherwise keeps the plan's own.
    pub fn ranks(&self) -> Result<Vec<usize>, Problem> {
        let producers: Vec<Vec<usize>> =
            self.needs.iter().map(|needs| needs.keys().copied().collect()).collect();
        let order = in_order(&Vec::from_iter(producers.iter().map(Vec::as_slice)));
        let mut ranks = vec![None; self.tasks.len()];
        for (rank, task) in order.into_iter().enumerate() {
            ranks[task] = Some(rank);
        }
        ranks.iter().copied().collect::<Option<_>>().ok_or_else(|| self.cycle(&ranks))
    }

    /// Describes a cycle among the tasks that have no rank. Each of them waits for another
    /// such task, so a walk that takes more steps than there are tasks ends on a cycle.
    fn cycle(&self, ranks: &[Option<usize>]) -> Problem {
        let step =
            |task: usize| self.needed_by(task).find(|(producer, _)| ranks[*producer].is_none());
        let mut start = ranks.iter().position(Option::is_none).unwrap_or_default();
        for _ in 0..=self.tasks.len() {
            start = step(start).map_or(start, |(producer, _)| producer);
        }
        let mut steps = Vec::new();
        let mut task = start;
        while let Some((producer, interface)) = step(task) {
            steps.push(format!("needs `{}` from {}", interface.text, self.tasks[producer].id));
            task = producer;
            if task == start {
                break;
            }
        }
        let line = step(start).map_or(1, |(_, interface)| interface.line);
        let id = &self.tasks[start].id;
        Problem::at(
            line,
            format_args!("tasks wait for each other: {id} {}", steps.join(", which ")),
        )
    }
}
