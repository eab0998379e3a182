//! The task graph. Contracts fix an order, the plan breaks its ties, and shared files only ever point along that order,
//! so there can be no cycle.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;

use super::overlap::Overlaps;
use super::{CodeGraph, Item, Plan, Problem, sorted};

#[derive(Serialize)]
pub struct TaskGraph<'a> {
    generated_from: Source<'a>,
    tasks: Vec<Node<'a>>,
    pub edges: Vec<Edge<'a>>,
}

#[derive(Serialize)]
struct Source<'a> {
    plan_sha256: &'a str,
    graphify_version: &'a str,
    dependency_depth: u32,
}

#[derive(Serialize)]
struct Node<'a> {
    id: &'a str,
    agent: &'a str,
    footprint: Vec<&'a str>,
    expanded_footprint: Vec<&'a str>,
    produces: Vec<&'a str>,
    consumes: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct Edge<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub reason: String,
}

/// For each task, the tasks that it waits for, each with the interface that it takes from them.
type Needs<'a> = Vec<BTreeMap<usize, &'a Item>>;

impl TaskGraph<'_> {
    /// The bytes of `task-graph.json`.
    pub fn to_json(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }
}

impl Plan {
    /// `problems` are those found so far. Any problem means no graph.
    pub fn graph<'a>(
        &'a self,
        code: Option<&'a CodeGraph>,
        depth: u32,
        mut problems: Vec<Problem>,
    ) -> Result<TaskGraph<'a>, Vec<Problem>> {
        let needs = self.needs(&mut problems);
        let rank = self.ranks(&needs).map_err(|cycle| problems.push(cycle)).unwrap_or_default();
        if !problems.is_empty() {
            problems.sort_unstable();
            return Err(problems);
        }
        let declared: Vec<Vec<&str>> =
            self.tasks.iter().map(|task| sorted(&task.footprint)).collect();
        let expanded: Vec<Vec<&str>> =
            declared.iter().map(|entries| CodeGraph::expand(code, entries, depth)).collect();
        let overlaps = [
            ("overlap", Some(Overlaps::among(&declared))),
            ("shared_dependent", code.map(|_| Overlaps::among(&expanded))),
        ];

        let mut edges = Vec::new();
        // The last task that got an edge from each one: a pair has one edge, with the most direct reason.
        let mut linked_to = vec![usize::MAX; self.tasks.len()];
        for (to, task) in self.tasks.iter().enumerate() {
            let contracts = needs[to]
                .iter()
                .map(|(from, interface)| (*from, "contract", interface.text.as_str()));
            let files = overlaps.iter().flat_map(|(kind, overlaps)| {
                overlaps
                    .iter()
                    .flat_map(|overlaps| overlaps.of(to))
                    .map(|(from, key)| (from, *kind, key))
            });
            for (from, kind, key) in contracts.chain(files) {
                if rank[from] < rank[to] && std::mem::replace(&mut linked_to[from], to) != to {
                    edges.push(Edge {
                        from: &self.tasks[from].id.text,
                        to: &task.id.text,
                        reason: format!("{kind}: {key}"),
                    });
                }
            }
        }
        edges.sort_unstable_by_key(|edge| (edge.from, edge.to));

        let mut tasks: Vec<Node> = (self.tasks.iter().zip(declared).zip(expanded))
            .map(|((task, footprint), expanded_footprint)| Node {
                id: &task.id.text,
                agent: &task.agent,
                footprint,
                expanded_footprint,
                produces: sorted(&task.produces),
                consumes: sorted(&task.consumes),
            })
            .collect();
        tasks.sort_unstable_by_key(|node| node.id);
        let generated_from = Source {
            plan_sha256: &self.sha256,
            graphify_version: code.map_or("none", |code| &code.version),
            dependency_depth: depth,
        };
        Ok(TaskGraph { generated_from, tasks, edges })
    }

    fn needs(&self, problems: &mut Vec<Problem>) -> Needs<'_> {
        let mut producers: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, task) in self.tasks.iter().enumerate() {
            task.produces
                .iter()
                .for_each(|interface| producers.entry(&interface.text).or_default().push(index));
        }
        let mut needs: Needs = vec![BTreeMap::new(); self.tasks.len()];
        for (index, interface) in
            self.tasks.iter().enumerate().flat_map(|(index, task)| {
                task.consumes.iter().map(move |interface| (index, interface))
            })
        {
            let Some(producers) = producers.get(interface.text.as_str()) else {
                problems.push(Problem::at(
                    interface.line,
                    format_args!("no task produces the interface `{}`", interface.text),
                ));
                continue;
            };
            for producer in producers.iter().filter(|producer| **producer != index) {
                // Of several interfaces, the last in the alphabet names the edge.
                let named = needs[index].entry(*producer).or_insert(interface);
                *named = std::cmp::max_by_key(*named, interface, |item| &item.text);
            }
        }
        needs
    }

    /// Each task's place in an order that keeps the contracts, and otherwise the plan's own.
    fn ranks(&self, needs: &Needs) -> Result<Vec<usize>, Problem> {
        let mut waiting: Vec<usize> = needs.iter().map(BTreeMap::len).collect();
        let mut dependents = vec![Vec::new(); needs.len()];
        needs.iter().enumerate().for_each(|(task, needs)| {
            needs.keys().for_each(|producer| dependents[*producer].push(task))
        });
        let mut ready: BTreeSet<usize> =
            (0..needs.len()).filter(|task| waiting[*task] == 0).collect();
        let mut ranks = vec![0; needs.len()];
        for rank in 0..needs.len() {
            let task = ready.pop_first().ok_or_else(|| self.cycle(needs, &waiting))?;
            ranks[task] = rank;
            for &dependent in &dependents[task] {
                waiting[dependent] -= 1;
                ready.extend((waiting[dependent] == 0).then_some(dependent));
            }
        }
        Ok(ranks)
    }

    /// Every task that is still waiting waits for another such task, so following them must come back on itself.
    fn cycle(&self, needs: &Needs, waiting: &[usize]) -> Problem {
        let next = |task: usize| {
            needs[task]
                .iter()
                .find(|(producer, _)| waiting[**producer] > 0)
                .map(|(producer, interface)| (*producer, *interface))
        };
        let walk = |start: usize| std::iter::successors(next(start), |(task, _)| next(*task));
        let on_cycle = waiting
            .iter()
            .position(|count| *count > 0)
            .and_then(|start| walk(start).nth(needs.len()))
            .map_or(0, |(task, _)| task);
        let length = walk(on_cycle).position(|(task, _)| task == on_cycle).unwrap_or(0) + 1;
        let steps: Vec<String> = walk(on_cycle)
            .take(length)
            .map(|(task, interface)| {
                format!("needs `{}` from {}", interface.text, self.tasks[task].id.text)
            })
            .collect();
        let line = next(on_cycle).map_or(1, |(_, interface)| interface.line);
        Problem::at(
            line,
            format_args!(
                "contract cycle: {} {}",
                self.tasks[on_cycle].id.text,
                steps.join(", which ")
            ),
        )
    }
}
