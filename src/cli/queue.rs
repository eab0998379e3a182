//! `harness queue`.

use anyhow::Result;

use super::approve;
use super::context::{Context, features};
use super::exit::{SUCCESS, Status};
use super::team::{Choices, progress, status_of};
use super::ui::Ui;
use crate::base::text::one_line;
use crate::features::{Answer, name_for};
use crate::teams::queue::{Queue, Standing};
use crate::teams::{Ending, Team};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Queue a new feature by its description, or an open one by its name
    Add {
        #[arg(required = true)]
        text: Vec<String>,
        /// [default: made from the description]
        #[arg(long)]
        name: Option<String>,
        /// Let its first sound plan be approved unseen (a person, at a terminal)
        #[arg(long, visible_alias = "auto-approve")]
        unattended: bool,
        /// The most tokens that such a plan may ask for
        #[arg(long, value_name = "N", requires = "unattended")]
        budget: Option<u64>,
    },
    /// Show each feature's status and tokens, and the question of each that is parked
    List,
    /// Plan, build and land each pending feature, and park those that need you
    Run {
        /// Stop after one feature
        #[arg(long)]
        once: bool,
        #[command(flatten)]
        choices: Choices,
    },
    /// Make a parked feature pending again
    Requeue { name: String },
}

pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<Status> {
    let (queue, features, mut status) = (Queue::of(&guard.world), features(guard)?, SUCCESS);
    match command {
        Command::Add { text, name, unattended, budget } => {
            unattended.then(|| approve::ensure_person(ui, &guard.world)).transpose()?;
            let name = name.unwrap_or_else(|| name_for(&text.join(" ")).to_string());
            queue.add(&features, &name, &text.join(" "))?;
            if unattended {
                features.grant(
                    &features.get(&name)?,
                    &Answer {
                        by: guard.world.env.user_name().to_owned(),
                        budget,
                        ..Answer::default()
                    },
                )?;
            }
        }
        Command::List => {}
        Command::Requeue { name } => queue.requeue(&name)?,
        Command::Run { once, choices } => {
            let (orders, team) = (choices.resolve(guard), Team::of(guard, progress())?);
            while let Some(ending) = queue.run_next(&team, &orders)? {
                status = status.max(status_of(&ending));
                if once || matches!(ending, Ending::Escaped(_)) {
                    break;
                }
            }
        }
    }
    show(ui, &queue.list(&features)?).map(|()| status)
}

fn show(ui: &mut Ui, all: &[Standing]) -> Result<()> {
    let row = |it: &Standing| {
        let budget = it.budget.map(|budget| format!(" of {budget}")).unwrap_or_default();
        [
            it.id.clone(),
            format!("{:?}", it.status).to_lowercase(),
            format!("{}/{}", it.tasks_passing, it.tasks_total),
            format!("{}{budget}", it.tokens_spent),
        ]
    };
    match all {
        _ if ui.wants_json => return ui.json(&all),
        [] => return ui.line("The queue is empty. `harness queue add 'TEXT'` adds a feature."),
        _ => ui.table(
            ["FEATURE", "STATUS", "TASKS", "TOKENS"],
            &all.iter().map(row).collect::<Vec<_>>(),
        )?,
    }
    let parked = all.iter().filter_map(|it| Some((&it.id, it.question.as_ref()?)));
    parked.into_iter().try_for_each(|(id, question)| {
        ui.line(format_args!(
            "\n{id}: {}\nThen: harness queue requeue {id}",
            one_line(question, 2000)
        ))
    })
}
