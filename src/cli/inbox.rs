//! `harness inbox`.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use serde_json::json;

use super::context::{Context, acting_session, sessions};
use super::ui::Ui;
use crate::base::text::{first_few, one_line};
use crate::base::time;
use crate::guard::Guard;
use crate::sessions::inbox::{self, Delivery, Draft, NOTICE, TERMINAL};
use crate::sessions::{Request, Sessions, short_id};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Send a message, which arrives when that session's turn ends
    Send {
        /// A session's id, the start of one, or a label
        #[arg(long, value_name = "ID")]
        to: String,
        #[arg(long, default_value = "")]
        subject: String,
        /// The text, quoted as one argument
        #[arg(allow_hyphen_values = true)]
        body: String,
        #[command(flatten)]
        who: Who,
    },
    /// Show unread messages, and mark them read
    Check {
        /// Show the whole of this message instead
        id: Option<String>,
        #[command(flatten)]
        who: Who,
    },
    /// Show messages as they arrive
    Monitor(Who),
    /// List the messages sent, and whether each was read
    Sent(Who),
}

#[derive(clap::Args)]
pub struct Who {
    /// The session to act as [default: the one whose shell this is, or else `terminal`]
    #[arg(long, visible_alias = "agent", value_name = "ID")]
    from: Option<String>,
    /// The team to send under, or the only one to show
    #[arg(long)]
    team: Option<String>,
}

pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<()> {
    let sessions = sessions(&guard.world)?;
    let (Command::Send { who, .. }
    | Command::Check { who, .. }
    | Command::Monitor(who)
    | Command::Sent(who)) = &command;
    let me = &acting_session(&guard.world, &sessions, who.from.as_deref())?
        .unwrap_or_else(|| TERMINAL.to_owned());
    let team = who.team.as_deref();
    match &command {
        Command::Send { to, subject, body, .. } => send(
            guard,
            ui,
            &sessions,
            &Draft { team: team.unwrap_or(guard.world.env.team()), from: me, to, subject, body },
        ),
        Command::Check { id: Some(id), .. } => {
            let mut message = sessions
                .message(me, id)
                .with_context(|| format!("this inbox has no message `{}`", one_line(id, 40)))?;
            message.body = inbox::cleaned(&message.body);
            let text = format!("{NOTICE}\n{}", serde_json::to_string(&message)?);
            show(ui, &sessions, me, Delivery { text, messages: vec![message], left_unread: 0 })
        }
        Command::Check { .. } => match sessions.delivery(me, team) {
            Some(delivery) => show(ui, &sessions, me, delivery),
            None if ui.wants_json => ui.json(&json!({"agent": me, "unread": 0, "messages": []})),
            None => Ok(()),
        },
        Command::Monitor(_) => {
            // In a sandbox, a message stays unread until the next hook runs.
            let mut shown = HashSet::new();
            loop {
                sessions.record_waiting();
                match sessions.delivery(me, team).filter(|delivery| {
                    delivery.messages.iter().any(|message| !shown.contains(&message.id))
                }) {
                    Some(delivery) => {
                        shown.extend(delivery.messages.iter().map(|message| message.id.clone()));
                        show(ui, &sessions, me, delivery)?;
                    }
                    None => std::thread::sleep(Duration::from_secs(1)),
                }
            }
        }
        Command::Sent(_) => sent(ui, &sessions, me, team),
    }
}

fn send(guard: &Guard, ui: &mut Ui, sessions: &Sessions, draft: &Draft) -> Result<()> {
    let message = sessions.compose(draft)?;
    if let Some(repo) = guard.world.repo.as_ref().filter(|_| guard.config.verifies_messages) {
        let checks = inbox::verify(&format!("{}\n{}", message.subject, message.body), repo);
        let failed: Vec<String> =
            checks.iter().filter(|check| !check.holds).map(inbox::Check::failure).collect();
        if !failed.is_empty() {
            if ui.wants_json {
                ui.json(&json!({"verdict": "HOLD", "checked": checks}))?;
            }
            bail!(
                "the message is held and was not sent: {}. Correct it and send it again",
                first_few(failed)
            );
        }
    }
    let receipt = json!({"id": message.id, "team": message.team, "from_agent": message.from_agent, "to_agent": message.to_agent});
    let when = if sessions.is_live(&message.to_agent) {
        "It arrives when that session's turn ends."
    } else {
        "That session is not live, so the message waits for it."
    };
    let line = format!("Sent {} to {}. {when}", message.id, short_id(&message.to_agent));
    sessions.submit(&Request::Send(message))?;
    if ui.wants_json { ui.json(&receipt) } else { ui.line(line) }
}

/// Messages count as read only once they have been written out.
fn show(ui: &mut Ui, sessions: &Sessions, me: &str, delivery: Delivery) -> Result<()> {
    match ui.wants_json {
        true => ui.json(&json!({"agent": me, "unread": delivery.messages.len() + delivery.left_unread, "messages": delivery.messages, "inject_context": delivery.text}))?,
        false => ui.line(&delivery.text)?,
    }
    sessions.submit(&Request::MarkRead { messages: delivery.messages })
}

fn sent(ui: &mut Ui, sessions: &Sessions, me: &str, team: Option<&str>) -> Result<()> {
    let mut sent = sessions.sent(me);
    sent.retain(|(message, _)| team.is_none_or(|team| message.team == team));
    if ui.wants_json {
        let with_state = |(message, read_at): &(inbox::Message, Option<u64>)| {
            let mut fields = json!(message);
            (fields["read"], fields["read_at"]) = (read_at.is_some().into(), json!(read_at));
            fields
        };
        return ui.json(
            &json!({"from_agent": me, "messages": sent.iter().map(with_state).collect::<Vec<_>>()}),
        );
    }
    let row = |(message, read_at): &(inbox::Message, Option<u64>)| {
        let state = if read_at.is_some() { "read" } else { "unread" };
        [
            short_id(&message.to_agent),
            time::brief(time::age(message.created_at)),
            state.to_owned(),
            one_line(&message.body, 100),
        ]
    };
    if sent.is_empty() {
        ui.line("Nothing has been sent.")
    } else {
        ui.table(["TO", "AGE", "STATE", "MESSAGE"], &sent.iter().map(row).collect::<Vec<_>>())
    }
}
