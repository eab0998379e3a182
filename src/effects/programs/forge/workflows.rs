//! Whether a workflow of GitHub Actions deploys or publishes: by its steps where its file is here,
//! and by its name and inputs.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::base::yaml;
use crate::effects::Act;
use crate::effects::context::{Context, Frame, Invocation};
use crate::effects::marks::{self, UNKNOWN};
use crate::world::Repo;

const FOLDER: &str = ".github/workflows";
/// How many workflows may call each other in a row.
const MAX_DEPTH: usize = 4;

/// Words in the name of a workflow or of an input that say that it ships something.
const DEPLOYING: &str = "deploy deploys deployment publish promote rollout rollback ship cd";
/// Words that take that back, as in `release-notes` or `deploy-check`.
const ONLY_PREPARING: &str = "test tests check checks lint validate verify notes drafter dry plan \
    skip no";
const PRODUCTION: &str = "prod production live";

/// Actions that ship something, in lower case and without their versions.
const DEPLOYING_ACTIONS: &str = "*deploy* *publish* */actions-gh-pages cloudflare/wrangler-action \
    cloudflare/pages-action */vercel-action */actions-netlify changesets/action";
const RELEASING_ACTIONS: &str = "*/action-gh-release */create-release */release-action \
    */goreleaser-action *semantic-release* release-plz/action";

/// A trigger is what has started a run.
#[derive(Clone, Copy)]
pub enum Trigger<'a> {
    Any,
    /// An event such as `push`.
    Event(&'a str),
}

const BY_HAND: Trigger = Trigger::Event("workflow_dispatch");

/// A field is a workflow's input, or one value in a request. Both parts are in lower case.
pub struct Field {
    pub name: String,
    pub value: String,
}

impl Field {
    /// A field with this name and value.
    pub fn new(name: &str, value: &str) -> Self {
        Self { name: name.to_lowercase(), value: value.to_lowercase() }
    }

    /// The fields of a JSON object. An inner one is named as in `inputs[env]`.
    pub fn all_in(json: &str) -> Option<Vec<Self>> {
        let mut fields = Vec::new();
        let mut pending = vec![(String::new(), serde_json::from_str(json).ok()?)];
        while let Some((name, value)) = pending.pop() {
            match value {
                Value::Object(entries) => {
                    for (key, inner) in entries {
                        let name = if name.is_empty() { key } else { format!("{name}[{key}]") };
                        pending.push((name, inner));
                    }
                }
                Value::String(text) => fields.push(Self::new(&name, &text)),
                other => fields.push(Self::new(&name, &other.to_string())),
            }
        }
        Some(fields)
    }

    fn is_on(&self) -> bool {
        listed("true yes 1", &self.value)
    }
}

/// Reports a run of `workflow`, which is a file's name, a title or a number, if it ships something.
pub fn judge(context: &mut dyn Context, workflow: &str, inputs: &[Field]) {
    if inputs.iter().any(|input| has_word(&input.name, "dry dryrun") && input.is_on()) {
        return;
    }
    if !marks::is_known(workflow) || workflow.parse::<u64>().is_ok() {
        return context.unreadable("it starts a workflow that it does not name by file or title");
    }
    let what = format!("gh workflow run {workflow}");
    let mut names = workflow.to_lowercase();
    if let Some(repo) = context.exact(".").and_then(|folder| Repo::holding(&folder))
        && let Some(definition) = find(context, &repo.root, &names)
    {
        context.within(Frame::Workflow(what.clone()), |context| {
            run_in_checkout(context, &repo.root, &definition, BY_HAND);
        });
        names = format!("{names} {}", definition["name"].as_str().unwrap_or_default());
    }
    if let Some(act) = act_by_words(&names.to_lowercase(), inputs) {
        context.act(act, what);
    }
}

/// Reports what the earlier runs of `workflow` ship. If that is not known by its file or its title,
/// they may be of any workflow here.
pub fn judge_past_runs(context: &mut dyn Context, workflow: &str, trigger: Trigger) {
    let Some(repo) = context.exact(".").and_then(|folder| Repo::holding(&folder)) else { return };
    let workflow = workflow.to_lowercase();
    let mut candidates = Vec::new();
    for path in files_in(&repo.root) {
        candidates.push((name_of(&path).to_lowercase(), read(context, &path)));
    }
    let is_named = |(file_name, definition): &(String, Option<Value>)| {
        file_name == name_of(Path::new(&workflow))
            || definition.as_ref().is_some_and(|definition| has_title(definition, &workflow))
    };
    if candidates.iter().any(is_named) {
        candidates.retain(is_named);
    }
    for (file_name, definition) in candidates {
        // The forge cannot run a file that is broken, so only its name is left to go by.
        let definition = definition.unwrap_or_default();
        if !may_be_started_by(&definition, trigger) {
            continue;
        }
        run_in_checkout(context, &repo.root, &definition, trigger);
        let names = format!("{file_name} {}", definition["name"].as_str().unwrap_or_default());
        // A `ci-cd.yml` does not deploy a pull request, so for those only the steps count.
        if !matches!(trigger, Trigger::Event("pull_request"))
            && let Some(act) = act_by_words(&names.to_lowercase(), &[])
        {
            context.act(act, file_name);
        }
    }
}

/// Whether a workflow has runs of its own from a trigger.
fn may_be_started_by(definition: &Value, trigger: Trigger) -> bool {
    let events: Vec<&str> = match &definition["on"] {
        Value::String(event) => vec![event],
        Value::Array(events) => events.iter().filter_map(Value::as_str).collect(),
        Value::Object(events) => events.keys().map(String::as_str).collect(),
        _ => return true,
    };
    match trigger {
        Trigger::Any => events != ["workflow_call"],
        Trigger::Event(event) => events.contains(&event),
    }
}

fn act_by_words(names: &str, inputs: &[Field]) -> Option<Act> {
    let says = |text: &str, words: &str| has_word(text, words) && !has_word(text, ONLY_PREPARING);
    let asks_to = |words| inputs.iter().any(|input| says(&input.name, words) && input.is_on());
    let aims_at_production = inputs.iter().any(|input| listed(PRODUCTION, &input.value));
    if says(names, DEPLOYING) || asks_to(DEPLOYING) || aims_at_production {
        Some(Act::Deploy)
    } else if says(names, "release") || asks_to("release") {
        Some(Act::Release)
    } else {
        None
    }
}

fn has_word(text: &str, words: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).any(|word| listed(words, word))
}

/// The workflow whose file or title has this name, which is in lower case.
fn find(context: &mut dyn Context, root: &Path, name: &str) -> Option<Value> {
    let paths = files_in(root);
    let file_name = name_of(Path::new(name));
    if let Some(path) = paths.iter().find(|path| name_of(path).to_lowercase() == file_name) {
        let definition = read(context, path);
        if definition.is_none() {
            context.unreadable(&format!("the workflow {file_name} cannot be read"));
        }
        return definition;
    }
    paths.iter().filter_map(|path| read(context, path)).find(|it| has_title(it, name))
}

fn files_in(root: &Path) -> Vec<PathBuf> {
    let paths = files::entries(&root.join(FOLDER));
    paths.filter(|path| any_wildcard("*.yml *.yaml", name_of(path))).collect()
}

fn has_title(definition: &Value, name: &str) -> bool {
    definition["name"].as_str().is_some_and(|title| title.to_lowercase() == name)
}

fn read(context: &dyn Context, path: &Path) -> Option<Value> {
    yaml::parse(&context.content(path)?).logged()
}

/// A forge's runner has the project's files, and nothing else of this machine.
fn run_in_checkout(context: &mut dyn Context, root: &Path, definition: &Value, trigger: Trigger) {
    context.within(Frame::Container(vec![(root.into(), root.into())]), |context| {
        context.enter(&root.to_string_lossy());
        run_jobs(context, root, definition, trigger, 0);
    });
}

fn run_jobs(
    context: &mut dyn Context,
    root: &Path,
    definition: &Value,
    trigger: Trigger,
    depth: usize,
) {
    let jobs = definition["jobs"].as_object().into_iter().flat_map(|jobs| jobs.values());
    for job in jobs.filter(|job| may_run(job, trigger)) {
        let environment = job["environment"].as_str().or(job["environment"]["name"].as_str());
        if environment.is_some_and(|name| has_word(&name.to_lowercase(), PRODUCTION)) {
            context.act(Act::Deploy, "environment");
        }
        let called = job["uses"].as_str().and_then(|path| path.strip_prefix("./"));
        match called.and_then(|path| read(context, &root.join(path))) {
            Some(called) if depth < MAX_DEPTH && context.spend(1, 0) => {
                run_jobs(context, root, &called, trigger, depth + 1);
            }
            _ => use_action(context, job),
        }
        let steps = job["steps"].as_array().into_iter().flatten();
        for step in steps.filter(|step| may_run(step, trigger)) {
            use_action(context, step);
            run_script(context, step);
        }
    }
}

/// False if the condition of a job or a step asks for another event, such as a push.
fn may_run(job: &Value, trigger: Trigger) -> bool {
    let Trigger::Event(event) = trigger else { return true };
    let condition = job["if"].as_str().unwrap_or_default().replace(' ', "");
    if condition.contains("||") || condition.contains("!(") {
        return true;
    }
    let wants_another =
        condition.contains("github.event_name==") && !condition.contains(&format!("=='{event}'"));
    // The ref of a pull request is neither a branch nor a tag.
    let wants_ref = ["'refs/heads/", "'refs/tags"].iter().any(|start| {
        condition.contains(&format!("github.ref=={start}"))
            || (condition.contains(&format!("startsWith(github.ref,{start}"))
                && !condition.contains("!startsWith"))
    });
    let is_ruled_out = wants_another
        || condition.contains(&format!("github.event_name!='{event}'"))
        || (event == "pull_request" && wants_ref);
    !is_ruled_out
}

fn use_action(context: &mut dyn Context, step: &Value) {
    let Some(action) = step["uses"].as_str() else { return };
    let action = action.split('@').next().unwrap_or_default().to_lowercase();
    let push = &step["with"]["push"];
    let pushes_image = action == "docker/build-push-action" && !push.is_null() && push != false;
    let only_reports = any_wildcard("*test* *report* *coverage*", &action);
    if pushes_image || (any_wildcard(DEPLOYING_ACTIONS, &action) && !only_reports) {
        context.act(Act::Deploy, action);
    } else if any_wildcard(RELEASING_ACTIONS, &action) {
        context.act(Act::Release, action);
    }
}

fn run_script(context: &mut dyn Context, step: &Value) {
    let Some(script) = step["run"].as_str() else { return };
    context.in_child(|context| {
        if let Some(folder) = step["working-directory"].as_str() {
            context.enter(&without_expressions(folder));
        }
        context.shell(&without_expressions(script), Invocation::default());
    });
}

/// The text with an unknown value for each `${{ … }}`.
fn without_expressions(text: &str) -> String {
    let mut pieces = text.split("${{");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        plain += UNKNOWN;
        plain += piece.split_once("}}").unwrap_or_default().1;
    }
    plain
}
