//! `harness plan`.

use std::path::PathBuf;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use serde_json::json;

use super::context::Context;

use crate::base::files;
use crate::base::text::{counted, one_line};
use crate::features::plan::{self, CodeGraph, Plan, normalized_entry};
use crate::guard::Guard;
use crate::install;
use crate::world::paths;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Work out which tasks of a plan must wait for which
    Graph {
        /// A Markdown file with one fenced `task` block for each task
        #[arg(long, value_name = "FILE")]
        plan: PathBuf,
        /// Where to write the graph, as JSON
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        #[command(flatten)]
        reach: Reach,
    },
    /// List the files that lie near these in the code graph
    Touches {
        /// Files, folders or globs, from the repository's top
        #[arg(required = true)]
        paths: Vec<String>,
        #[command(flatten)]
        reach: Reach,
    },
}

#[derive(clap::Args)]
pub struct Reach {
    /// The folder that holds graphify's graph.json [default: graphify-out]
    #[arg(long, value_name = "DIR")]
    graphify_out: Option<PathBuf>,
    /// How many links of the code graph to follow [default: 1]
    #[arg(long, value_name = "N")]
    depth: Option<u32>,
}

impl Reach {
    fn resolve(&self, Guard { world, config, .. }: &Guard) -> Result<(Option<CodeGraph>, u32)> {
        let folder =
            self.graphify_out.clone().unwrap_or_else(|| config.pipeline.code_graph_folder(world));
        Ok((
            CodeGraph::load(&folder, world.root())?,
            self.depth.unwrap_or(config.pipeline.dependency_depth),
        ))
    }
}

pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<()> {
    let (Command::Graph { reach, .. } | Command::Touches { reach, .. }) = &command;
    let (code, depth) = reach.resolve(guard)?;
    let presence = if code.is_some() { "present" } else { "absent" };
    match &command {
        Command::Touches { paths, .. } => {
            let entries: Vec<String> = paths
                .iter()
                .map(|path| normalized_entry(path).map_err(|reason| anyhow!(reason)))
                .collect::<Result<_>>()?;
            let touched = CodeGraph::expand(
                code.as_ref(),
                &entries.iter().map(String::as_str).collect::<Vec<_>>(),
                depth,
            );
            match ui.wants_json {
                true => ui.json(&json!({"input": entries, "depth": depth, "graph": presence, "touched": touched})),
                false => touched.iter().try_for_each(|path| ui.line(one_line(path, 4096))),
            }
        }
        Command::Graph { plan: file, out, .. } => {
            let out = paths::real(&guard.world.cwd.join(out));
            ensure!(
                out != paths::real(&guard.world.cwd.join(file)),
                "--out would overwrite the plan"
            );
            let (plan, problems) = Plan::parse(
                &files::read_text(file, plan::MAX_BYTES)
                    .with_context(|| format!("cannot read {}", file.display()))?,
            );
            let graph = match plan.graph(code.as_ref(), depth, problems) {
                Ok(graph) => graph,
                Err(problems) => {
                    ui.wants_json.then(|| ui.json(&json!({"problems": problems}))).transpose()?;
                    let lines: String = problems
                        .iter()
                        .map(|problem| {
                            format!("\n{}:{}: {}", file.display(), problem.line, problem.message)
                        })
                        .collect();
                    bail!(
                        "the plan has {}, so no graph was written{lines}",
                        counted(problems.len(), "problem")
                    );
                }
            };
            let text = graph.to_json()?;
            ensure!(!out.exists() || out.is_file(), "--out must name a file");
            install::write(&out, &text, 0o644)?;
            match ui.wants_json {
                true => ui.json(&json!({"tasks": plan.tasks.len(), "edges": graph.edges.len(), "graph": presence})),
                false => ui.line(format_args!(
                    "Wrote {}: {}, {}; code graph {presence}.",
                    guard.world.show(&out),
                    counted(plan.tasks.len(), "task"),
                    counted(graph.edges.len(), "edge")
                )),
            }
        }
    }
}
