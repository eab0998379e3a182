//! The documents, read as one proposal: what is wrong with them (R1 to R4), and what approving them would mean.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;

use super::discovery::{Discovery, criterion_id};
use super::folder::{CONTEXT_PACK, CONTRACTS, DISCOVERY, GRAPH, PLAN, document_hash};

use super::{
    Approval, ApprovedPlan, Consent, Feature, Features, Folder, Task, staffing, tokens::tokens_over,
};
use crate::base::text::{one_line, sha256_hex};
use crate::config::Pipeline;
use crate::features::contract::{Role, WorkType};
use crate::features::plan::{self, CodeGraph, Plan, Problem, TaskGraph};
use crate::features::versions::Level;
use crate::hosts::subagents::spelled_as_name;

pub struct Proposal {
    pub problems: Vec<String>,
    /// With the text of its task graph. `None` if the plan gives none, which not even a person can override.
    pub approval: Option<(ApprovedPlan, String)>,
}

/// What the documents say about one task.
pub struct Slice<'a> {
    pub entry: &'a plan::Task,
    pub criteria: Vec<&'a (String, String)>,
    /// The names and the texts of the contracts that mention its interfaces.
    pub contracts: Vec<&'a (String, String)>,
}

impl<'a> Slice<'a> {
    pub fn of(
        entry: &'a plan::Task,
        criteria: &'a [(String, String)],
        contracts: &'a [(String, String)],
    ) -> Self {
        let cited: Vec<String> =
            entry.satisfies.iter().filter_map(|item| criterion_id(&item.text)).collect();
        let mentions = |(name, text): &&(String, String)| {
            entry
                .produces
                .iter()
                .chain(&entry.consumes)
                .any(|item| name.contains(&item.text) || text.contains(&item.text))
        };
        Self {
            entry,
            criteria: criteria.iter().filter(|(id, _)| cited.contains(id)).collect(),
            contracts: contracts.iter().filter(mentions).collect(),
        }
    }

    fn hash(&self) -> String {
        let contracts = self.contracts.iter().map(|(_, text)| text);
        let parts = [&self.entry.about, &self.entry.block]
            .into_iter()
            .chain(self.criteria.iter().map(|(_, text)| text))
            .chain(contracts);
        sha256_hex(parts.map(|part| part.replace('\r', "")).collect::<Vec<_>>().join("\0"))[..16]
            .to_owned()
    }
}

impl Folder<'_> {
    /// A contract that is not text has only its name.
    pub(super) fn contracts(&self) -> Vec<(String, String)> {
        self.files_in(CONTRACTS)
            .into_iter()
            .map(|file| (file.clone(), self.read(&file).ok().flatten().unwrap_or_default()))
            .collect()
    }

    fn located(&self, file: &str, problems: Vec<Problem>) -> impl Iterator<Item = String> {
        problems.into_iter().map(move |problem| {
            format!("{}:{}: {}", self.shown(file), problem.line, problem.message)
        })
    }

    /// A document's text, or why there is none.
    fn required(&self, file: &str, rule: &str) -> Result<String, String> {
        self.read(file)
            .map_err(|error| format!("{error:#}"))?
            .ok_or_else(|| format!("{}: {rule}: it does not exist yet", self.shown(file)))
    }
}

impl Features<'_> {
    pub(super) fn discovery(&self, feature: &Feature) -> (Discovery, Vec<String>) {
        let folder = feature.folder();
        let text = folder.required(DISCOVERY, "R1");
        let discovery = Discovery::parse(text.as_deref().unwrap_or_default());
        let problems = text.map_or_else(
            |problem| vec![problem],
            |_| folder.located(DISCOVERY, discovery.problems(self.limits)).collect(),
        );
        (discovery, if self.limits.checks_requirements { problems } else { Vec::new() })
    }

    pub(super) fn proposal(&self, feature: &Feature) -> Result<Proposal> {
        let (folder, (discovery, mut problems)) = (feature.folder(), self.discovery(feature));
        if self.limits.checks_requirements {
            problems.extend(folder.required(CONTEXT_PACK, "R3").err());
            problems.extend(
                feature
                    .context_blockers()
                    .iter()
                    .map(|blocker| format!("{}: R3: {blocker}", folder.shown(CONTEXT_PACK))),
            );
        }
        let text = match folder.required(PLAN, "R3") {
            Ok(text) => text,
            Err(problem) => {
                return Ok(Proposal {
                    problems: [problems, vec![problem]].concat(),
                    approval: None,
                });
            }
        };
        let (plan, mut faults) = Plan::parse(&text);
        let criteria: Vec<_> = discovery
            .criteria
            .iter()
            .map(|criterion| (criterion.id.clone(), one_line(&criterion.text, 600)))
            .collect();
        let mut flaws = self.flaws(&plan, &criteria);
        if self.limits.checks_requirements && self.limits.requires_coverage {
            let cited: BTreeSet<String> = plan
                .tasks
                .iter()
                .flat_map(|task| &task.satisfies)
                .filter_map(|item| criterion_id(&item.text))
                .collect();
            let uncovered =
                discovery.criteria.iter().filter(|criterion| !cited.contains(&criterion.id));
            problems.extend(
                folder.located(
                    DISCOVERY,
                    uncovered
                        .map(|it| {
                            Problem::at(it.line, format_args!("R4: no task satisfies {}", it.id))
                        })
                        .collect(),
                ),
            );
        }
        let level = |word: &str| {
            if word.eq_ignore_ascii_case("none") { Some(None) } else { word.parse().ok().map(Some) }
        };
        let impact =
            setting(&plan, plan::VERSION_IMPACT, &mut faults, level, "major, minor, patch or none")
                .unwrap_or(Some(Level::Minor));
        let work_type = setting(
            &plan,
            plan::WORK_TYPE,
            &mut faults,
            WorkType::parse,
            "code, deploy, docs or prototype",
        )
        .unwrap_or_default();
        let asked = staffing::asked_for(&plan, &mut faults);
        faults.extend(unusable(&plan));
        let code = CodeGraph::load(&self.limits.code_graph_folder(self.world), folder.root)?;
        let graph = plan
            .graph(code.as_ref(), self.limits.dependency_depth, faults)
            .map_err(|faults| flaws.extend(faults))
            .ok();
        flaws.sort_unstable();
        problems.extend(folder.located(PLAN, flaws));
        let Some(graph) = graph else { return Ok(Proposal { problems, approval: None }) };

        let tasks = planned_tasks(&plan, &graph, &criteria, &folder.contracts(), self.limits);
        let roles = staffing::roles(&tasks, &asked, &discovery.purpose(), work_type);
        let (graph, mut documents) = (graph.to_json()?, folder.hashes()?);
        // The hash must be of the very text that was read.
        documents.extend([
            (PLAN.to_owned(), document_hash(text.as_bytes())),
            (GRAPH.to_owned(), sha256_hex(&graph)),
        ]);
        let approval = Approval {
            consent: Consent { by: String::new(), reason: None },
            is_unattended: false,
            overridden: problems.clone(),
            documents,

            topology: staffing::topology(feature, &tasks, &roles),
            impact,
            work_type,
            criteria,
            roles,
        };
        let budget = Some(tasks.iter().map(|task| task.estimate).fold(0, u64::saturating_add));
        let approval = ApprovedPlan { approval, tasks, budget };
        Ok(Proposal { problems, approval: Some((approval, graph)) })
    }

    /// What a person may choose to live with.
    fn flaws(&self, plan: &Plan, criteria: &[(String, String)]) -> Vec<Problem> {
        let (mut flaws, known) =
            (Vec::new(), criteria.iter().map(|(id, _)| id).collect::<BTreeSet<_>>());
        for task in plan.tasks.iter().filter(|_| self.limits.checks_requirements) {
            let plan::Task { id, line, .. } = task;
            let unknown = task
                .satisfies
                .iter()
                .filter(|item| criterion_id(&item.text).is_none_or(|id| !known.contains(&id)));
            flaws.extend(unknown.map(|item| {
                Problem::at(
                    item.line,
                    format_args!("R4: discovery has no criterion `{}`", item.text),
                )
            }));
            if task.satisfies.is_empty() && self.limits.requires_coverage {
                flaws.push(Problem::at(*line, format_args!("R4: `{id}` satisfies no criterion")));
            }
            if let Some(tokens) = tokens_over(&task.block, self.limits.max_task_entry) {
                flaws.push(Problem::at(
                    *line,
                    format_args!(
                        "`{id}` takes {tokens} tokens and budgets.task_entry is {}; split it",
                        self.limits.max_task_entry
                    ),
                ));
            }
        }
        flaws
    }
}

fn setting<T>(
    plan: &Plan,
    name: &str,
    faults: &mut Vec<Problem>,
    parse: fn(&str) -> Option<T>,
    choices: &str,
) -> Option<T> {
    let item = plan.setting(name)?;
    let parsed = item
        .text
        .split(|c: char| !c.is_alphanumeric())
        .find(|word| !word.is_empty())
        .and_then(parse);
    faults.extend(
        parsed.is_none().then(|| Problem::at(item.line, format_args!("{name} must be {choices}"))),
    );
    parsed
}

/// Tasks that no agent could be dispatched for.
fn unusable(plan: &Plan) -> Vec<Problem> {
    let (mut faults, mut names) = (Vec::new(), HashMap::new());
    for task in &plan.tasks {
        let plan::Task { id, line, .. } = task;
        if task.footprint.is_empty() {
            faults.push(Problem::at(
                *line,
                format_args!("`{id}` has no footprint, so it could write nothing"),
            ));
        }
        if let Some(item) = task.est_tokens.as_ref().filter(|item| estimate(&item.text).is_none()) {
            faults.push(Problem::at(item.line, "`est_tokens` must be a whole number"));
        }
        if let Some(other) =
            names.insert(spelled_as_name(id), id).filter(|other| !other.eq_ignore_ascii_case(id))
        {
            faults.push(Problem::at(
                *line,
                format_args!(
                    "`{id}` and `{other}` differ only in punctuation, which a subagent's name cannot show"
                ),
            ));
        }
    }
    faults
}

/// `40000`, `40,000`, `40_000` or `40k`.
fn estimate(text: &str) -> Option<u64> {
    let digits = text.to_lowercase().replace([',', '_', ' '], "");
    digits.strip_suffix('k').map_or_else(
        || digits.parse().ok(),
        |thousands| thousands.parse::<u64>().ok()?.checked_mul(1000),
    )
}

pub fn planned_tasks(
    plan: &Plan,
    graph: &TaskGraph,
    criteria: &[(String, String)],
    contracts: &[(String, String)],
    limits: &Pipeline,
) -> Vec<Task> {
    let positions: HashMap<&str, usize> =
        plan.tasks.iter().enumerate().map(|(index, task)| (task.id.as_str(), index)).collect();
    let mut needs = vec![Vec::new(); plan.tasks.len()];
    graph
        .edges
        .iter()
        .for_each(|edge| needs[positions[edge.to.as_str()]].push(positions[edge.from.as_str()]));
    let task = |(entry, needs): (&plan::Task, Vec<usize>)| {
        let slice = Slice::of(entry, criteria, contracts);
        let named = Role::of_agent_type(&entry.agent).or(Role::named(&entry.agent));
        Task {
            id: entry.id.clone(),
            role: named.filter(|role| role.implements()).unwrap_or(Role::Implementer),
            footprint: entry.footprint.iter().map(|item| item.text.clone()).collect(),
            needs,
            satisfies: slice.criteria.iter().map(|(id, _)| id.clone()).collect(),
            estimate: entry
                .est_tokens
                .as_ref()
                .and_then(|item| estimate(&item.text))
                .unwrap_or(limits.default_estimate.into()),
            slice: slice.hash(),
            backend: entry.backend.clone(),
            is_split: entry.is_split,
        }
    };
    plan.tasks.iter().zip(needs).map(task).collect()
}

/// The tasks in groups, each of which can run side by side once those before it are done.
pub fn waves(tasks: &[Task]) -> Vec<Vec<&Task>> {
    let mut depths = vec![0; tasks.len()];
    let mut has_moved = true;
    while std::mem::take(&mut has_moved) {
        for (index, task) in tasks.iter().enumerate() {
            let depth = task.needs.iter().map(|need| depths[*need] + 1).max().unwrap_or(0);
            has_moved |= std::mem::replace(&mut depths[index], depth) != depth;
        }
    }
    let mut waves: BTreeMap<usize, Vec<&Task>> = BTreeMap::new();
    depths
        .into_iter()
        .zip(tasks)
        .for_each(|(depth, task)| waves.entry(depth).or_default().push(task));
    waves.into_values().collect()
}
