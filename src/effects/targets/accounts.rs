//! The workspace, stack, profile, project or subscription that a cloud's tool would change.
//!
//! Each function gives `None` where it cannot tell.

use std::path::Path;

use serde_json::Value;
use sha1::{Digest, Sha1};

use super::settings::{given, ini_value, json_at, own_path, select, selected, text_at, variable};
use crate::base::diagnostics::Logged;
use crate::base::text::hex;
use crate::base::yaml;
use crate::effects::context::Context;
use crate::effects::marks::{UNKNOWN, Word};
use crate::effects::programs::Args;
use crate::effects::{Target, TargetKind};

/// Notes a call that changes what is current.
pub fn note_selection(context: &mut dyn Context, program: &str, args: &Args) {
    let (what, name) = match (program, args.operands.as_slice()) {
        ("terraform" | "tofu" | "terragrunt", ["workspace", "select" | "new", .., name]) => {
            (current_in(context, "workspace", terraform_folder(args)), *name)
        }
        ("pulumi", ["stack", "select" | "init", rest @ ..]) => {
            let name = rest.first().copied().or(args.value("-s --stack"));
            (current_in(context, "stack", pulumi_folder(args)), name.unwrap_or(UNKNOWN))
        }
        ("gcloud", ["config", "set", "project" | "core/project", name]) => {
            ("project".to_owned(), *name)
        }
        ("gcloud", ["config", "configurations", "activate" | "create", name]) => {
            // A project that was set before belongs to the configuration that is now left.
            select(context, "project", "");
            ("configuration".to_owned(), *name)
        }
        ("az", ["account", "set"]) => {
            let name = args.value("-s -n --subscription --name");
            ("subscription".to_owned(), name.unwrap_or(UNKNOWN))
        }
        ("az", ["login", ..]) => ("subscription".to_owned(), UNKNOWN),
        _ => return,
    };
    select(context, &what, name);
}

/// The key for what each folder has a current one of.
fn current_in(context: &mut dyn Context, what: &str, folder: &str) -> String {
    format!("{what} of {}", context.exact(folder).unwrap_or_default().display())
}

fn terraform_folder<'a>(args: &Args<'a>) -> &'a str {
    args.value("-chdir --working-dir").unwrap_or(".")
}

fn pulumi_folder<'a>(args: &Args<'a>) -> &'a str {
    args.value("-C --cwd").unwrap_or(".")
}

/// Terraform's workspace. The default one says nothing, so below the top it goes by its folder.
pub fn terraform(context: &mut dyn Context, args: &Args) -> Option<Target> {
    let folder = terraform_folder(args);
    let data = variable(context, "TF_DATA_DIR").unwrap_or_else(|| ".terraform".into());
    let marker = Path::new(folder).join(&*data).join("environment");
    let key = current_in(context, "workspace", folder);
    let workspace = match args.operands[..] {
        ["workspace", "delete", .., name] => Some(name.into()),
        // These run in many folders, each with a workspace of its own.
        ["run-all" | "stack", ..] => return None,
        _ if args.has("--all -a -state") => return None,
        _ => variable(context, "TF_WORKSPACE")
            .or_else(|| selected(context, &key))
            .or_else(|| text_at(context, &marker.to_string_lossy())),
    };
    let path = context.exact(folder)?;
    let name = match workspace.as_deref().map_or("default", str::trim) {
        "default" if path != context.world().root() => context.world().show(&path),
        name => name.to_owned(),
    };
    Some(Target::named(TargetKind::Terraform, &name))
}

/// Pulumi's stack.
pub fn pulumi(context: &mut dyn Context, args: &Args) -> Option<Target> {
    let folder = pulumi_folder(args);
    let key = current_in(context, "stack", folder);
    let stack = match args.operands[..] {
        ["stack", "rm" | "remove", name, ..] => name.into(),
        _ => given(context, args, "-s --stack", "PULUMI_STACK")
            .or_else(|| selected(context, &key))
            .or_else(|| stored_stack(context, folder))?,
    };
    let short = stack.rsplit('/').next()?;
    Some(Target::named(TargetKind::Pulumi, &stack).also_called(short))
}

/// Pulumi keeps a project's stack in a file that is named by a hash of the project's path.
fn stored_stack(context: &mut dyn Context, folder: &str) -> Option<Word> {
    let path = context.exact(&format!("{folder}/Pulumi.yaml"))?;
    let project = yaml::parse(&context.content(&path)?).logged()?;
    let hash = hex(&Sha1::digest(path.to_string_lossy().as_bytes()));
    let home = own_path(context, "PULUMI_HOME", ".pulumi");
    let file = format!("{home}/workspaces/{}-{hash}-workspace.json", project["name"].as_str()?);
    Some(json_at(context, &file)?["stack"].as_str()?.into())
}

/// The AWS profile. Keys in the environment win over any but the one that an option names.
pub fn aws(context: &dyn Context, args: &Args) -> Option<Target> {
    if !args.has("--profile") && variable(context, "AWS_ACCESS_KEY_ID").is_some() {
        return None;
    }
    let profile = given(context, args, "--profile", "AWS_PROFILE AWS_DEFAULT_PROFILE");
    Some(Target::named(TargetKind::Aws, profile.as_deref().unwrap_or("default")))
}

/// The Google Cloud project, which also goes by the configuration that names it.
pub fn gcloud(context: &mut dyn Context, args: &Args) -> Option<Target> {
    // An operand may name a project of its own.
    if args.operands.iter().any(|word| *word == "projects" || word.contains("projects/")) {
        return None;
    }
    let mut project = given(context, args, "--project --project_id", "CLOUDSDK_CORE_PROJECT");
    if !args.has("--configuration") {
        project = project.or_else(|| selected(context, "project").filter(|it| !it.is_empty()));
    }
    if let Some(project) = project {
        return Some(Target::named(TargetKind::Gcloud, &project));
    }
    let home = own_path(context, "CLOUDSDK_CONFIG", ".config/gcloud");
    let configuration = given(context, args, "--configuration", "CLOUDSDK_ACTIVE_CONFIG_NAME")
        .or_else(|| selected(context, "configuration"))
        .or_else(|| text_at(context, &format!("{home}/active_config")));
    let configuration = configuration.as_deref().map_or("default", str::trim);
    let text = text_at(context, &format!("{home}/configurations/config_{configuration}"))?;
    let project = ini_value(&text, &["core"], "project")?;
    Some(Target::named(TargetKind::Gcloud, project).also_called(configuration))
}

/// The Azure subscription, by its name and its id.
pub fn azure(context: &mut dyn Context, args: &Args) -> Option<Target> {
    if args.has("--ids") {
        return None;
    }
    let chosen = args.value("--subscription").map(Word::from);
    let chosen = chosen.or_else(|| selected(context, "subscription"));
    let home = own_path(context, "AZURE_CONFIG_DIR", ".azure");
    let profile = json_at(context, &format!("{home}/azureProfile.json")).unwrap_or_default();
    let is_meant = |entry: &&Value| match chosen.as_deref() {
        Some(chosen) => entry["name"] == chosen || entry["id"] == chosen,
        None => entry["isDefault"] == true,
    };
    let Some(entry) = profile["subscriptions"].as_array().into_iter().flatten().find(is_meant)
    else {
        return Some(Target::named(TargetKind::Azure, &chosen?));
    };
    let named = Target::named(TargetKind::Azure, entry["name"].as_str()?);
    Some(named.also_called(entry["id"].as_str()?))
}
