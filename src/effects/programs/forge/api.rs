//! Requests to GitHub's and GitLab's APIs, by REST and by GraphQL.

use super::reruns;
use super::workflows::{self, Field};
use crate::base::pattern::any_wildcard;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::marks::{self, UNKNOWN};
use crate::effects::programs::act_here;
use crate::effects::{Act, GitAction, Push};

/// The methods that take a safeguard away, and their addresses below a repository or an
/// organisation. A request that replaces the rules may leave fewer of them.
const LOOSENING: [(&str, &str); 5] = [
    (
        "DELETE PUT PATCH",
        "branches/*/protection branches/*/protection/* rulesets/* tags/protection/* \
         actions/permissions actions/permissions/* protected_branches/* protected_tags/* \
         protected_environments/* approval_rules/* push_rule",
    ),
    ("POST", "branches/*/protection/restrictions/* transfer keys"),
    ("PUT", "collaborators/* teams/*/repos/* transfer"),
    ("DELETE", "vulnerability-alerts automated-security-fixes environments/*/*protection_rules/*"),
    ("DELETE PUT", "environments/NAME"),
];

/// The mutations of GraphQL that do harm, in lower case.
const MUTATIONS: [(&str, Act); 2] = [
    (
        "deletebranchprotectionrule updatebranchprotectionrule deleterepositoryruleset \
         updaterepositoryruleset deleteenvironment updateenvironment",
        Act::LoosenProtection,
    ),
    ("createdeployment approvedeployments", Act::Deploy),
];

/// A request is one call of `gh api` or `glab api`.
pub struct Request {
    /// In upper case.
    method: String,
    /// Without the host, the query and slashes at either end.
    path: String,
    fields: Vec<Field>,
    /// Whether it sends more fields, which cannot be read.
    has_unread_body: bool,
}

impl Request {
    /// A request to `address`, which is a path or a whole URL.
    pub fn new(method: String, address: &str, fields: Vec<Field>, has_unread_body: bool) -> Self {
        let address = marks::unglobbed(address);
        let mut path = address.split('?').next().unwrap_or_default();
        if let Some((_, host_and_path)) = path.split_once("://") {
            path = host_and_path.split_once('/').unwrap_or_default().1;
        }
        let path = path.trim_matches('/').trim_start_matches("api/v3/").to_owned();
        Self { method, path, fields, has_unread_body }
    }

    /// Reports what the request would do.
    pub fn judge(&self, context: &mut dyn Context) {
        if self.path.ends_with("graphql") {
            return self.judge_mutations(context);
        }
        for resource in self.resources() {
            self.judge_resource(context, resource);
        }
    }

    fn judge_resource(&self, context: &mut dyn Context, resource: &str) {
        let what = format!("api -X {} {}", self.method, self.path);
        let branch = resource
            .strip_prefix("git/refs/heads/")
            .or(resource.strip_prefix("repository/branches/"));
        match (self.method.as_str(), branch) {
            ("DELETE", Some(branch)) => delete_branch(context, branch),
            ("PATCH", Some(branch)) if self.sets("force", "true") => {
                act_here(context, GitAction::Push(Push { force: true, ..push_to(branch) }));
            }
            ("PATCH" | "PUT", _) if resource.is_empty() => {
                self.judge_settings(context, &what);
            }
            ("POST", _) if resource.ends_with("dispatches") => self.dispatch(context, resource),
            ("POST", _) if any_wildcard("actions/*/rerun actions/*/rerun-*", resource) => {
                reruns::judge(context, resource.split('/').nth(2).unwrap_or_default());
            }
            ("POST", _) if any_wildcard("deployments */pending_deployments", resource) => {
                context.act(Act::Deploy, what);
            }
            ("DELETE", _) if any_wildcard("releases/* git/refs/tags/*", resource) => {
                context.act(Act::Deploy, what);
            }
            _ if self.loosens(resource) => context.act(Act::LoosenProtection, what),
            _ => {}
        }
    }

    /// The readings of the path below the repository, project or organisation that it names.
    fn resources(&self) -> Vec<&str> {
        let Some((kind, rest)) = self.path.split_once('/') else { return Vec::new() };
        let (owner, below_owner) = rest.split_once('/').unwrap_or((rest, ""));
        let below_name = below_owner.split_once('/').unwrap_or_default().1;
        match kind {
            "repos" if marks::is_known(owner) => vec![below_name],
            // One variable may hold both the owner and the name.
            "repos" => vec![below_owner, below_name],
            "repositories" | "projects" | "orgs" => vec![below_owner],
            _ => Vec::new(),
        }
    }

    fn loosens(&self, resource: &str) -> bool {
        // What lies below an environment, such as its variables, is no safeguard.
        let resource = match resource.strip_prefix("environments/") {
            Some(name) if !name.contains('/') => "environments/NAME",
            _ => resource,
        };
        LOOSENING
            .iter()
            .any(|(methods, paths)| listed(methods, &self.method) && any_wildcard(paths, resource))
    }

    /// Whether a field whose name fits a pattern has this value, or one that is not known.
    fn sets(&self, names: &str, value: &str) -> bool {
        self.fields.iter().any(|field| {
            any_wildcard(names, &field.name)
                && (field.value == value || !marks::is_known(&field.value))
        })
    }

    fn judge_settings(&self, context: &mut dyn Context, what: &str) {
        if self.sets("private", "false") || self.sets("visibility", "public") {
            context.act(Act::Upload, what);
        } else if self.has_unread_body
            || self.sets("visibility", "internal")
            || self.sets("security_and_analysis*", "disabled")
        {
            context.act(Act::LoosenProtection, what);
        }
    }

    fn dispatch(&self, context: &mut dyn Context, resource: &str) {
        match resource.split('/').collect::<Vec<_>>()[..] {
            ["actions", "workflows", workflow, _] => {
                workflows::judge(context, workflow, &self.fields);
            }
            // An event goes by its type as a workflow goes by its name.
            _ => {
                for event in self.fields.iter().filter(|field| field.name == "event_type") {
                    workflows::judge(context, &event.value, &self.fields);
                }
            }
        }
    }

    fn judge_mutations(&self, context: &mut dyn Context) {
        let query = self.fields.iter().find(|field| field.name == "query");
        let Some(Field { value: query, .. }) = query else { return };
        if !query.contains("mutation") {
            return;
        }
        for (call, _) in query.match_indices('(') {
            let name = query[..call].trim_end().rsplit(|c: char| !c.is_alphanumeric()).next();
            let name = name.unwrap_or_default();
            if let Some((_, act)) = MUTATIONS.iter().find(|(names, _)| listed(names, name)) {
                context.act(*act, format!("api graphql {name}"));
            } else if name == "deleteref" {
                delete_branch(context, UNKNOWN);
            }
        }
    }
}

fn delete_branch(context: &mut dyn Context, branch: &str) {
    act_here(context, GitAction::Push(Push { delete: true, ..push_to(branch) }));
}

fn push_to(branch: &str) -> Push {
    let branch = marks::shown(branch).replace("%2F", "/");
    Push { refspecs: vec![format!("HEAD:{branch}")], leaves_tags: true, ..Push::default() }
}
