//! `harness contract`: the commands that judge one file, and their exit codes.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use super::audit;
use super::context::Context;
use super::exit::{FAILURE, SUCCESS, Status};
use super::ui::{self, Ui};
use crate::base::files;
use crate::base::text::one_line;
use crate::features::contract::backlog::{self, Project, Stage};
use crate::features::contract::{self, Fault, validate};
use crate::guard::Guard;
use crate::world::git::{EVERYTHING, Look};
use crate::world::paths;

/// The command could not do its job, which is not the same as a finding.
const ERROR: Status = 2;
const BACKLOG: &str = "docs/04_Logic_Progress/00_BACKLOG.md";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check a manifest, a message or an event log against version 1 of the contract
    Validate {
        kind: Kind,
        file: PathBuf,
        /// The manifest that it belongs to, which a message and a log need
        #[arg(long, value_name = "FILE")]
        manifest: Option<PathBuf>,
        #[command(flatten)]
        strictness: Strictness,
    },
    /// Check that a task of the backlog is ready to start
    Preflight(TaskOptions),
    /// Check that a task of the backlog is verified
    Verify(TaskOptions),
    /// Audit finished features from their files alone, as in CI
    Check(audit::CheckOptions),
    /// Follow each requirement of a feature to its design, change and verification
    Trace(audit::TraceOptions),
    /// Print the JSON Schema of the three files
    Schema,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Manifest,
    Message,
    Events,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Warning,
    Blocking,
}

#[derive(clap::Args)]
pub struct Strictness {
    /// With `warning`, findings exit with 0 [default: gates.mode, which is blocking]
    #[arg(long)]
    mode: Option<Mode>,
    /// The same as --mode blocking
    #[arg(long)]
    strict: bool,
}

#[derive(clap::Args)]
pub struct TaskOptions {
    task_id: String,
    /// [default: docs/04_Logic_Progress/00_BACKLOG.md]
    #[arg(long, value_name = "FILE")]
    backlog: Option<PathBuf>,
    #[command(flatten)]
    strictness: Strictness,
}

struct Judgement {
    title: String,
    /// Each with its label in the text and its key in JSON.
    fields: Vec<(&'static str, &'static str, Value)>,
    mode: Mode,
    is_advisory: bool,
    errors: Vec<String>,
    notes: Vec<String>,
}

pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<Status> {
    let status = match command {
        Command::Validate { kind, file, manifest, strictness } => {
            artifact(guard, kind, &file, manifest.as_deref(), strictness.mode(guard))
                .and_then(|it| it.print(ui))
        }
        Command::Preflight(options) => {
            task(guard, Stage::Preflight, &options).and_then(|it| it.print(ui))
        }
        Command::Verify(options) => {
            task(guard, Stage::Verify, &options).and_then(|it| it.print(ui))
        }
        Command::Check(options) => audit::check(guard, ui, &options),
        Command::Trace(options) => audit::trace(guard, ui, &options).map(|()| SUCCESS),
        Command::Schema => ui.line(contract::SCHEMA.trim_end()).map(|()| SUCCESS),
    };
    status.or_else(|error| {
        let message = one_line(&format!("{error:#}"), 1000);
        match ui.wants_json {
            true => {
                ui.json(&json!({"operationalError": true, "valid": false, "errors": [message]}))
            }
            false => ui.line(format_args!("Harness contract: {}\n- {message}", ui::bad("ERROR"))),
        }
        .map(|()| ERROR)
    })
}

impl Strictness {
    fn mode(&self, guard: &Guard) -> Mode {
        let configured =
            if guard.config.pipeline.gates_block { Mode::Blocking } else { Mode::Warning };
        if self.strict { Mode::Blocking } else { self.mode.unwrap_or(configured) }
    }
}

fn read(path: &Path) -> Result<String> {
    files::read_text(path, validate::MAX_BYTES)
        .with_context(|| format!("cannot read {}", path.display()))
}

pub fn texts(faults: &[Fault]) -> Vec<String> {
    faults.iter().map(ToString::to_string).collect()
}

fn artifact(
    guard: &Guard,
    kind: Kind,
    file: &Path,
    manifest_file: Option<&Path>,
    mode: Mode,
) -> Result<Judgement> {
    ensure!(
        kind == Kind::Manifest || manifest_file.is_some(),
        "a message or a log is checked against its manifest; add --manifest FILE"
    );
    let of_manifest =
        |path: &Path| validate::manifest(&read(path)?).with_context(|| path.display().to_string());
    let (text, against) = (read(file)?, manifest_file.filter(|_| kind != Kind::Manifest));
    let report = match against.map(of_manifest).transpose()? {
        None => validate::manifest(&text).map(|(report, _)| report),
        Some((report, None)) => Ok(validate::Report {
            faults: report.faults.into_iter().map(|fault| fault.within("Manifest")).collect(),
            doubts: Vec::new(),
        }),
        Some((_, manifest)) if kind == Kind::Message => validate::message(
            &text,
            manifest.as_ref(),
            validate::attempt_of(&paths::real(&guard.world.cwd.join(file))),
        ),
        Some((_, manifest)) => {
            validate::events(&text, manifest.as_ref(), guard.config.pipeline.retries.reworks())
        }
    }
    .with_context(|| file.display().to_string())?;
    let mut fields = vec![
        ("", "artifactType", json!(kind)),
        ("Mode", "mode", json!(mode)),
        ("File", "filePath", json!(file.to_string_lossy())),
    ];
    fields.extend(against.map(|path| ("Manifest", "manifestPath", json!(path.to_string_lossy()))));
    let title = format!("artifact {}", fields[0].2.as_str().unwrap_or_default());
    Ok(Judgement {
        title,
        fields,
        mode,
        is_advisory: false,
        errors: texts(&report.faults),
        notes: texts(&report.doubts),
    })
}

fn task(guard: &Guard, stage: Stage, options: &TaskOptions) -> Result<Judgement> {
    let (world, mode) = (&guard.world, options.strictness.mode(guard));
    let file = paths::real(
        &options
            .backlog
            .as_ref()
            .map_or_else(|| world.root().join(BACKLOG), |given| world.cwd.join(given)),
    );
    // Before work starts, what is uncommitted is not this task's.
    let changes = world
        .repo
        .as_ref()
        .filter(|_| stage == Stage::Verify)
        .map(|repo| repo.changes(&repo.root, Look::EachUntracked, EVERYTHING))
        .transpose()?;
    let changed: Vec<PathBuf> = changes.into_iter().flatten().map(|change| change.path).collect();
    let remotes: Vec<String> = world
        .repo
        .iter()
        .flat_map(|repo| repo.settings(r"^remote\..*\.url$"))
        .map(|(_, url)| url)
        .collect();
    let project = Project {
        root: world.root(),
        backlog_folder: files::folder_of(&file),
        changed: &changed,
        remotes: &remotes,
    };
    let outcome = backlog::check(&read(&file)?, &options.task_id, stage, &project)?;
    let fields = vec![
        ("", "stage", json!(stage)),
        ("Task", "taskId", json!(options.task_id)),
        ("Work Type", "workType", json!(outcome.work_type)),
        ("Mode", "mode", json!(mode)),
        ("Backlog", "backlogPath", json!(world.show(&file))),
        ("", "applicable", json!(outcome.is_applicable)),
        ("", "checked", json!(outcome.checked)),
    ];
    let notes = (!outcome.is_applicable)
        .then(|| "This type of work needs no receipts.".to_owned())
        .into_iter()
        .collect();
    Ok(Judgement {
        title: fields[0].2.as_str().unwrap_or_default().to_owned(),
        fields,
        mode,
        is_advisory: !outcome.is_applicable,
        errors: texts(&outcome.faults),
        notes,
    })
}

impl Judgement {
    fn print(self, ui: &mut Ui) -> Result<Status> {
        let (label, status) = match (self.errors.is_empty(), self.mode) {
            (true, _) => (ui::good(if self.is_advisory { "ADVISORY" } else { "PASS" }), SUCCESS),
            (false, Mode::Warning) => (ui::strong("WARN"), SUCCESS),
            (false, Mode::Blocking) => (ui::bad("BLOCK"), FAILURE),
        };
        if ui.wants_json {
            let mut answer = json!({"valid": self.errors.is_empty(), "errors": self.errors, "notes": self.notes});
            self.fields.into_iter().for_each(|(_, key, value)| answer[key] = value);
            return ui.json(&answer).map(|()| status);
        }
        let fields = self.fields.iter().filter(|(label, ..)| !label.is_empty());
        let fields = fields.map(|(label, _, value)| {
            format!("{label}: {}", one_line(value.as_str().unwrap_or("unknown"), 1000))
        });
        let findings = self
            .errors
            .iter()
            .map(|error| format!("- {error}"))
            .chain(self.notes.iter().map(|note| format!("Note: {note}")));
        let lines: Vec<String> = [format!("Harness {}: {label}", self.title)]
            .into_iter()
            .chain(fields)
            .chain(findings)
            .collect();
        ui.line(lines.join("\n")).map(|()| status)
    }
}
