//! The task graph.
//!
//! Interfaces fix an order and the plan breaks its ties. Shared files only ever point along that
//! order, so there can be no cycle.

use serde::Serialize;

use super::code_graph::CodeGraph;
use super::interfaces::Interfaces;
use super::overlap::Overlaps;
use super::types::{Item, Plan, Problem, Task};
use crate::base::id::TaskId;

/// The graph says which tasks must wait for which. It is written as `task-graph.json`.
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
    id: &'a TaskId,
    agent: &'a str,
    footprint: Vec<&'a str>,
    expanded_footprint: Vec<&'a str>,
    produces: Vec<&'a str>,
    consumes: Vec<&'a str>,
}

/// An edge says that the task `to` must wait for the task `from`.
#[derive(Serialize)]
pub struct Edge<'a> {
    pub from: &'a TaskId,
    pub to: &'a TaskId,
    pub reason: String,
}

impl TaskGraph<'_> {
    /// The bytes of `task-graph.json`.
    pub fn to_json(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }
}

impl Plan {
    /// Builds the graph. `problems` are those found so far, and any problem means no graph.
    pub fn graph<'a>(
        &'a self,
        code: Option<&'a CodeGraph>,
        depth: u32,
        mut problems: Vec<Problem>,
    ) -> Result<TaskGraph<'a>, Vec<Problem>> {
        let interfaces = Interfaces::among(&self.tasks, &mut problems);
        let ranks = match interfaces.ranks() {
            Ok(ranks) if problems.is_empty() => ranks,
            ranks => {
                problems.extend(ranks.err());
                problems.sort_unstable();
                return Err(problems);
            }
        };
        let mut nodes: Vec<Node> =
            self.tasks.iter().map(|task| Node::of(task, code, depth)).collect();
        let mut edges = Edges::new(&self.tasks, ranks);
        let declared = Overlaps::among(nodes.iter().map(|node| &node.footprint[..]));
        let expanded =
            code.map(|_| Overlaps::among(nodes.iter().map(|node| &node.expanded_footprint[..])));
        for to in 0..nodes.len() {
            // The most direct reason comes first, since a pair of tasks gets only one edge.
            for (from, interface) in interfaces.needed_by(to) {
                edges.add(from, to, "contract", &interface.text);
            }
            for (from, path) in declared.of(to) {
                edges.add(from, to, "overlap", path);
            }
            for (from, path) in expanded.iter().flat_map(|expanded| expanded.of(to)) {
                edges.add(from, to, "shared_dependent", path);
            }
        }
        nodes.sort_unstable_by_key(|node| node.id);
        let generated_from = Source {
            plan_sha256: &self.sha256,
            graphify_version: code.map_or("none", |code| &code.version),
            dependency_depth: depth,
        };
        Ok(TaskGraph { generated_from, tasks: nodes, edges: edges.into_sorted() })
    }
}

impl<'a> Node<'a> {
    fn of(task: &'a Task, code: Option<&'a CodeGraph>, depth: u32) -> Self {
        let footprint = sorted(&task.footprint);
        Self {
            id: &task.id,
            agent: &task.agent,
            expanded_footprint: CodeGraph::expand(code, &footprint, depth),
            footprint,
            produces: sorted(&task.produces),
            consumes: sorted(&task.consumes),
        }
    }
}

/// The edges so far. All those into one task are added before any into the next.
struct Edges<'a> {
    tasks: &'a [Task],
    ranks: Vec<usize>,
    /// For each task, where its latest edge leads.
    latest_target: Vec<Option<usize>>,
    edges: Vec<Edge<'a>>,
}

impl<'a> Edges<'a> {
    fn new(tasks: &'a [Task], ranks: Vec<usize>) -> Self {
        Self { tasks, ranks, latest_target: vec![None; tasks.len()], edges: Vec::new() }
    }

    /// Adds an edge, unless it goes against the order or the pair has one already.
    fn add(&mut self, from: usize, to: usize, kind: &str, subject: &str) {
        if self.ranks[from] >= self.ranks[to] || self.latest_target[from] == Some(to) {
            return;
        }
        self.latest_target[from] = Some(to);
        self.edges.push(Edge {
            from: &self.tasks[from].id,
            to: &self.tasks[to].id,
            reason: format!("{kind}: {subject}"),
        });
    }

    fn into_sorted(mut self) -> Vec<Edge<'a>> {
        self.edges.sort_unstable_by_key(|edge| (edge.from, edge.to));
        self.edges
    }
}

/// The texts, sorted and without repeats.
fn sorted(items: &[Item]) -> Vec<&str> {
    let mut texts: Vec<&str> = items.iter().map(|item| item.text.as_str()).collect();
    texts.sort_unstable();
    texts.dedup();
    texts
}
