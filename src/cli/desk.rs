//! `harness status --all`.

use anyhow::Result;
use serde_json::{Value, json};

use super::ui::{self, Ui};
use crate::base::diagnostics::Logged;
use crate::base::time;
use crate::sessions::desk::{Activity, Desk, Question, Seat, Topic, places};
use crate::world::World;

/// The repository of `world` first, and then every other in which sessions have run lately.
pub fn everywhere(world: &World) -> Vec<World> {
    let mut worlds = places::all(&world.env);
    worlds.retain(|other| other.state_dir() != world.state_dir());
    worlds.insert(0, world.clone());
    worlds
}

/// Shows every live session on the machine, and then what each waits for.
pub fn show(ui: &mut Ui, world: &World) -> Result<()> {
    // Sessions that began before there was a list are found where the person stands.
    if world.presence_dir().exists() {
        places::enlist(world).logged();
    }
    let desk = Desk::load(&world.env);
    if ui.wants_json {
        let sessions: Vec<Value> = desk.seats.iter().map(as_json).collect();
        return ui.json(&json!({"away_since": desk.away_since, "sessions": sessions}));
    }
    if let Some(since) = desk.away_since {
        ui.line(format_args!("{}\n", super::away::reminder(since)))?;
    }
    if desk.seats.is_empty() {
        return ui.line("No session is live on this machine.");
    }
    let rows: Vec<_> = desk.seats.iter().map(|seat| row(seat, world)).collect();
    ui.table(["STATE", "FOR", "SESSION", "HOST", "REPOSITORY", "BRANCH", "TASK"], &rows)?;
    for seat in &desk.seats {
        if let Activity::Waiting(questions) = &seat.activity {
            let place = world.show_from_home(&seat.repository);
            let title = format!("{} in {place} waits for you:", seat.label);
            ui.line(format_args!("\n{}", ui::strong(title)))?;
            for question in questions {
                ui.line(format_args!("  {}", question.text))?;
                ui.line(format_args!("    {}", ui::faint(question.how_to_answer())))?;
            }
        }
    }
    Ok(())
}

fn row(seat: &Seat, world: &World) -> [String; 7] {
    let or_dash = |text: &Option<String>| text.as_deref().unwrap_or("-").to_owned();
    [
        seat.activity.name().to_owned(),
        time::brief(time::age(seat.since)),
        seat.label.clone(),
        or_dash(&seat.host),
        world.show_from_home(&seat.repository),
        or_dash(&seat.branch),
        or_dash(&seat.task),
    ]
}

fn as_json(seat: &Seat) -> Value {
    json!({
        "session_id": seat.session,
        "label": seat.label,
        "host": seat.host,
        "repository": seat.repository.to_string_lossy(),
        "worktree": seat.worktree.to_string_lossy(),
        "branch": seat.branch,
        "task": seat.task,
        "state": seat.activity.name(),
        "since": seat.since,
        "questions": seat.questions().iter().map(question_as_json).collect::<Vec<_>>(),
    })
}

fn question_as_json(question: &Question) -> Value {
    let (kind, id) = match &question.topic {
        Topic::Request(request) => ("request", Some(&request.id)),
        Topic::Dialog => ("dialog", None),
        Topic::Missed => ("missed", None),
        Topic::Feature(name) => ("feature", Some(name)),
    };
    json!({"kind": kind, "id": id, "text": question.text, "time": question.time})
}
