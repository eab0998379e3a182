//! The cluster that `kubectl`, `helm` and their kin would change.

use std::net::Ipv4Addr;

use serde_json::Value;

use super::database::is_production_name;
use super::settings::{given, own_path, select, selected, text_at};
use crate::base::address::Address;
use crate::base::pattern::any_wildcard;
use crate::base::yaml;
use crate::effects::context::Context;
use crate::effects::marks::{self, UNKNOWN, Word};
use crate::effects::programs::{Args, Call};
use crate::effects::{Target, TargetKind, is_loopback};

const OPTIONS: &str = "-n= -f= -l= -o= -s= -p= --context= --kube-context= --kubeconfig= \
    --kubeconfig-context= --cluster= --server= --kube-apiserver= --name= --profile=";
/// The names that tools for local clusters give their contexts.
const LOCAL_CONTEXTS: &str = "kind-* k3d-* minikube docker-desktop docker-for-desktop orbstack \
    rancher-desktop colima colima-* microk8s";
/// Names for this machine beside loopback.
const LOCAL_SERVERS: &str = "kubernetes.docker.internal host.docker.internal *.orb.local";
/// What is selected once an earlier step has made a local cluster.
const NEW_CLUSTER: &str = "new cluster";

/// The cluster that a call reaches. `None` if it is on this machine.
pub fn cluster_of(context: &mut dyn Context, call: Call) -> Option<Target> {
    let args = Args::exact(call.words, OPTIONS);
    let unknown = Some(Target::unknown(TargetKind::Kubernetes));
    let is_helm = call.name.starts_with("helm");
    let for_helm = |variable| if is_helm { variable } else { "" };
    let server_options = "-s --server --kube-apiserver";
    if let Some(server) = given(context, &args, server_options, for_helm("HELM_KUBEAPISERVER")) {
        let host = Address::parse(&server).host();
        return (!is_local_server(host)).then(|| Target::named(TargetKind::Kubernetes, host));
    }
    let files = files_of(context, &args);
    let Some(config) = Kubeconfig::read(context, &files) else { return unknown };
    let context_options = "--context --kube-context --kubeconfig-context";
    let name = match given(context, &args, context_options, for_helm("HELM_KUBECONTEXT")) {
        Some(name) => name,
        None if may_choose_its_own(context, call.name) => return unknown,
        None => current_context(context, &config, &files),
    };
    let Some(entry) = config.entry("contexts", &name) else {
        // The call fails, unless an earlier step makes this context.
        let is_local = any_wildcard(LOCAL_CONTEXTS, &name) && !args.has("--cluster");
        return (!is_local).then(|| Target::named(TargetKind::Kubernetes, &name));
    };
    let cluster_name = args.value("--cluster").or(entry["context"]["cluster"].as_str());
    let cluster = config.entry("clusters", cluster_name.unwrap_or_default());
    let cluster = &cluster.unwrap_or(&Value::Null)["cluster"];
    let host = Address::parse(cluster["server"].as_str().unwrap_or_default()).host();
    let user = config.entry("users", entry["context"]["user"].as_str().unwrap_or_default());
    // A tunnel to another machine also begins on this one.
    let is_tunnel = is_production_name(&name)
        || !cluster["proxy-url"].is_null()
        || user.is_some_and(|user| !user["user"]["exec"].is_null());
    let is_local = if any_wildcard(LOCAL_CONTEXTS, &name) {
        is_local_server(host) || host.parse::<Ipv4Addr>().is_ok_and(|address| address.is_private())
    } else {
        is_local_server(host) && !is_tunnel
    };
    let name = args.value("--cluster").unwrap_or(&name);
    (!is_local).then(|| Target::named(TargetKind::Kubernetes, name).also_called(host))
}

/// Notes a call that changes the current context.
pub fn note_selection(context: &mut dyn Context, call: Call) {
    let args = Args::exact(call.words, OPTIONS);
    let name = match (call.name, args.operands.as_slice()) {
        ("kubectl" | "oc", ["config", "use-context" | "use", name, ..])
        | ("kubectl", ["ctx", name])
        | ("kubectx", [name]) => (*name).to_owned(),
        ("kind", ["create", "cluster", ..]) => {
            format!("kind-{}", args.value("-n --name").unwrap_or("kind"))
        }
        ("k3d", ["cluster", "create", rest @ ..]) => {
            format!("k3d-{}", rest.first().unwrap_or(&"k3s-default"))
        }
        ("minikube", ["start", ..]) => args.value("-p --profile").unwrap_or("minikube").to_owned(),
        ("kubectl" | "oc", ["config", "set" | "set-cluster" | "rename-context", ..])
        | ("oc", ["login", ..])
        | ("aws", ["eks", "update-kubeconfig", ..])
        | ("gcloud", [.., "get-credentials", _] | [.., "get-credentials"])
        | ("az", ["aks", "get-credentials", ..])
        | ("doctl", [.., "kubeconfig", "save", _])
        | ("tsh", ["kube", "login", ..]) => UNKNOWN.to_owned(),
        _ => return,
    };
    if matches!(call.name, "kind" | "k3d" | "minikube") {
        select(context, NEW_CLUSTER, &name);
    }
    let files = files_of(context, &args);
    select(context, &format!("context of {files}"), &name);
}

/// The kubeconfig files, joined by colons.
fn files_of(context: &dyn Context, args: &Args) -> Word {
    let named = args.value("--kubeconfig").map(Word::from);
    named.unwrap_or_else(|| own_path(context, "KUBECONFIG", ".kube/config"))
}

fn current_context(context: &mut dyn Context, config: &Kubeconfig, files: &str) -> Word {
    let stored = config.current_context();
    let Some(name) = selected(context, &format!("context of {files}")) else {
        return stored.unwrap_or_default().into();
    };
    let exists = config.entry("contexts", &name).is_some()
        || selected(context, NEW_CLUSTER).is_some_and(|made| made == name);
    // A switch to a context that is missing fails, and leaves the current one.
    if exists || stored.is_none() { name } else { Word::unknown() }
}

/// Whether the program's own file may name another context than the current one.
fn may_choose_its_own(context: &mut dyn Context, program: &str) -> bool {
    if program != "helmfile" && program != "skaffold" {
        return false;
    }
    let text = text_at(context, &format!("{program}.yaml"));
    text.is_none_or(|text| text.is_unknown() || text.contains("kubeContext"))
}

fn is_local_server(host: &str) -> bool {
    is_loopback(host) || any_wildcard(LOCAL_SERVERS, host)
}

/// A kubeconfig is the documents of its files. The first to give a value wins.
struct Kubeconfig(Vec<Value>);

impl Kubeconfig {
    /// `None` if a file cannot be read. One that is missing is left out.
    fn read(context: &mut dyn Context, files: &str) -> Option<Self> {
        let mut documents = Vec::new();
        for file in files.split(':').filter(|file| !file.is_empty()) {
            let Some(text) = text_at(context, file) else { continue };
            if !marks::is_known(&text) {
                return None;
            }
            // The parser's own words may quote a credential.
            let Ok(document @ (Value::Object(_) | Value::Null)) = yaml::parse(&text) else {
                context.unreadable(&format!("the kubeconfig {file} is not valid YAML"));
                return None;
            };
            documents.push(document);
        }
        Some(Self(documents))
    }

    fn current_context(&self) -> Option<&str> {
        let mut names = self.0.iter().filter_map(|document| document["current-context"].as_str());
        names.find(|name| !name.is_empty())
    }

    fn entry(&self, list: &str, name: &str) -> Option<&Value> {
        let mut entries = self.0.iter().filter_map(|document| document[list].as_array()).flatten();
        entries.find(|entry| entry["name"] == name)
    }
}
