//! Which kind of target each program has.

use super::clients::connection_of;
use super::database::Database;
use super::settings::{is_here, variable};
use super::{accounts, docker, kubernetes, project};
use crate::base::address::Address;
use crate::base::text::listed;
use crate::effects::context::Context;
use crate::effects::programs::{Args, Call};
use crate::effects::{Act, Effect, Target, TargetKind, is_loopback};

/// Programs that can change the current Kubernetes context.
const CONTEXT_SETTERS: &str = "kubectl oc kubectx kind k3d minikube aws gcloud az doctl tsh";
/// Programs that can change their own current account.
const ACCOUNT_SETTERS: &str = "terraform tofu terragrunt pulumi gcloud az";

/// Follows what a call selects for later steps, and reports what it does to a target that no verb
/// of a table speaks of. `options` is the spec of its row, if it has one.
pub fn follow(context: &mut dyn Context, call: Call, options: &str) {
    project::judge(context, call);
    if listed(CONTEXT_SETTERS, call.name) {
        kubernetes::note_selection(context, call);
    }
    if listed(ACCOUNT_SETTERS, call.name) {
        accounts::note_selection(context, call.name, &Args::exact(call.words, options));
    }
    if listed("docker docker-compose", call.name) {
        docker::follow(context, call, &Args::exact(call.words, options));
    }
}

/// Reports the act of a table's verb, with its target where the program has one.
pub fn report(context: &mut dyn Context, call: Call, args: &Args, act: Act, what: &str) {
    if matches!(act, Act::DestroyData | Act::WriteData) {
        let database = match connection_of(context, call.name, args) {
            Some(connection) => Some(Database::of(context, connection)),
            None => project::emptied_by(context, call),
        };
        if let Some(database) = database {
            return database.report(context, act, what);
        }
    }
    let (Act::Deploy | Act::DestroyData | Act::Spend, Some(kind)) = (act, kind_of(call.name, args))
    else {
        return context.act(act, what);
    };
    let target = match kind {
        TargetKind::Kubernetes => match kubernetes::cluster_of(context, call) {
            None => return,
            cluster => cluster,
        },
        // A swarm reaches beyond the engine through which it is managed.
        TargetKind::Docker => match docker::engine_of(context, call) {
            None => return context.act(act, what),
            engine => engine,
        },
        TargetKind::Aws if uses_local_endpoint(context, args) => return,
        _ if !is_here(context) => None,
        TargetKind::Terraform => accounts::terraform(context, args),
        TargetKind::Pulumi => accounts::pulumi(context, args),
        TargetKind::Aws => accounts::aws(context, args),
        TargetKind::Gcloud => accounts::gcloud(context, args),
        TargetKind::Azure => accounts::azure(context, args),
        TargetKind::Database => None,
    };
    context.emit(Effect::aimed(act, what, target.unwrap_or(Target::unknown(kind))));
}

/// What a call changes. `None` if that is a registry, a repository or anything else.
fn kind_of(program: &str, args: &Args) -> Option<TargetKind> {
    Some(match (program, args.first()) {
        ("helm", "push") | ("flux", "bootstrap") | ("pulumi", "env" | "policy") => return None,
        ("kubectl" | "oc" | "helm" | "helmfile", _) => TargetKind::Kubernetes,
        ("flux" | "skaffold" | "kapp" | "istioctl", _) => TargetKind::Kubernetes,
        ("terraform" | "tofu" | "terragrunt", _) => TargetKind::Terraform,
        ("pulumi", _) => TargetKind::Pulumi,
        ("aws" | "cdk" | "aws-cdk" | "eksctl", _) => TargetKind::Aws,
        // Without the option, their own files may name a profile.
        ("sam" | "serverless" | "sls", _) if args.has("--profile") => TargetKind::Aws,
        ("gcloud", _) => TargetKind::Gcloud,
        ("az", _) => TargetKind::Azure,
        ("docker", "stack" | "service" | "node" | "secret" | "volume") => TargetKind::Docker,
        _ => return None,
    })
}

/// Whether a variable sends AWS's calls to a stand-in on this machine.
fn uses_local_endpoint(context: &dyn Context, args: &Args) -> bool {
    let endpoint = variable(context, "AWS_ENDPOINT_URL");
    !args.has("--endpoint-url")
        && endpoint.is_some_and(|address| is_loopback(Address::parse(&address).host()))
}
