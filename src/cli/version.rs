//! `harness version`.

use anyhow::Result;
use serde_json::json;

use super::context::{Context, features};
use super::feature::Which;
use super::ui::Ui;
use super::{approve, ui};
use crate::base::text::{first_few, one_line};
use crate::features::versions::{Change, Level};
use crate::features::{Answer, Feature, audit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the dependencies at the commit where the feature began
    Baseline(Which),
    /// List what the feature changes in them
    Deps(Which),
    /// Accept the major changes among those (a person, at a terminal)
    AckDeps {
        #[command(flatten)]
        which: Which,
        /// [default: $USER]
        #[arg(long, value_name = "NAME")]
        who: Option<String>,
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },
    /// Raise the project's version for the feature, and write its changelog entry
    Bump {
        #[command(flatten)]
        which: Which,
        /// major, minor or patch [default: the plan's VERSION-IMPACT]
        #[arg(long)]
        level: Option<Level>,
        /// The new version itself, where it cannot be worked out
        #[arg(long, value_name = "VERSION", conflicts_with = "level")]
        to: Option<String>,
    },
    /// Record the hashes of the feature's documents and reviews
    Snapshot {
        name: String,
        /// A commit needs `integrated`
        milestone: String,
    },
    /// Show what the version gate still wants
    Status(Which),
}

pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<()> {
    let features = features(guard)?;
    match command {
        Command::Baseline(which) => match features.baseline(&which.resolve(&features)?)? {
            baseline if ui.wants_json => ui.json(&baseline),
            baseline if baseline.is_empty() => {
                ui.line("No dependencies were declared when the feature began.")
            }
            baseline => baseline.iter().try_for_each(|(name, version)| {
                ui.line(one_line(&format!("{name} {version}"), 500))
            }),
        },
        Command::Deps(which) => {
            let feature = which.resolve(&features)?;
            list(ui, &feature, &features.dependencies(&feature)?)
        }
        Command::AckDeps { which, who, reason } => {
            approve::ensure_person(ui, &guard.world)?;
            let feature = which.resolve(&features)?;
            let major: Vec<Change> = feature
                .release
                .unacknowledged(&features.dependencies(&feature)?)
                .into_iter()
                .cloned()
                .collect();
            if major.is_empty() {
                return ui.done("No major change is waiting.");
            }
            major.iter().try_for_each(|change| ui.line(change))?;
            anyhow::ensure!(ui.confirm("Accept these?")?, "nothing was accepted");
            let by = who.unwrap_or_else(|| guard.world.env.user_name().to_owned());
            features.acknowledge(&feature, major, &Answer { by, reason, ..Answer::default() })?;
            ui.done("Accepted.")
        }
        Command::Bump { which, level, to } => {
            let feature = which.resolve(&features)?;
            let bump = features.bump(&feature, level, to.as_deref())?;
            match ui.wants_json {
                true => ui.json(&json!({"code_version": bump.version, "level": bump.level, "previous": bump.previous, "changelog": bump.changelog})),
                false => ui.line(format_args!(
                    "{} → {}, written to {}.\n{} {}",
                    bump.previous,
                    bump.version,
                    first_few(&bump.files),
                    ui::strong("Next:"),
                    features.next_move(&features.get(&feature.name)?)?
                )),
            }
        }
        Command::Snapshot { name, milestone } => {
            let feature = features.snapshot(&features.get(&name)?, &milestone)?;
            ui.done(format_args!(
                "Recorded `{milestone}`.\nNext: {}",
                features.next_move(&feature)?
            ))
        }
        Command::Status(which) => {
            let feature = which.resolve(&features)?;
            let (changes, missing) = (
                features.dependencies(&feature)?,
                features.release_objection(&feature)?.map(|objection| objection.harm),
            );
            let version = feature.release.bump.as_ref().map(|bump| &bump.version);
            if ui.wants_json {
                let dependencies = audit::dependencies(&feature, &changes);
                return ui.json(&json!({"code_version": version, "integrated": feature.release.has_final_snapshot, "dependencies": dependencies, "missing": missing}));
            }
            ui.line(format_args!("Version: {}", version.map_or("not bumped", String::as_str)))?;
            list(ui, &feature, &changes)?;
            ui.line(missing.map_or_else(
                || ui::good("The version gate is satisfied."),
                |harm| format!("The version gate holds: {harm}."),
            ))?;
            ui.line(format_args!("{} {}", ui::strong("Next:"), features.next_move(&feature)?))
        }
    }
}

fn list(ui: &mut Ui, feature: &Feature, changes: &[Change]) -> Result<()> {
    let waiting = feature.release.unacknowledged(changes);
    match changes {
        _ if ui.wants_json => ui.json(&audit::dependencies(feature, changes)),
        [] => ui.line("No dependency changes."),
        _ => changes.iter().try_for_each(|change| {
            ui.line(format_args!(
                "{change}{}",
                if waiting.contains(&change) { ui::bad("  needs a person") } else { String::new() }
            ))
        }),
    }
}
