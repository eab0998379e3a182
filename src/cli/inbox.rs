//! `harness inbox`.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::{Value, json};

use super::context::{Context, acting_session, sessions};
use super::ui::Ui;
use crate::base::id::SessionId;
use crate::base::text::{first_few, one_line};
use crate::base::time;
use crate::guard::Guard;
use crate::sessions::inbox::{self, Delivery, Draft, Message, NOTICE, TERMINAL};
use crate::sessions::{Request, Sessions, short_id};

/// The subcommands of `harness inbox`.
#[derive(clap::Subcommand)]
pub enum Command {
    /// Send a message, which that session reads before it changes anything more
    Send {
        /// A session's id, the start of one, or a label
        #[arg(long, value_name = "ID", required_unless_present = "all")]
        to: Option<String>,
        /// Send it to every other live session of this repository
        #[arg(long, conflicts_with = "to")]
        all: bool,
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

/// These options say whose inbox is meant.
#[derive(clap::Args)]
pub struct Who {
    /// The session to act as [default: the one whose shell this is, or else `terminal`]
    #[arg(long, visible_alias = "agent", value_name = "ID")]
    from: Option<String>,
    /// The team to send under, or the only one to show
    #[arg(long)]
    team: Option<String>,
}

/// A mailbox is one session's inbox, as the options narrow it.
struct Mailbox<'a> {
    sessions: &'a Sessions<'a>,
    owner: &'a SessionId,
    team: Option<&'a str>,
}

/// Sends or shows messages.
pub fn run(Context { guard, ui }: &mut Context, command: Command) -> Result<()> {
    let sessions = sessions(&guard.world)?;
    let (Command::Send { who, .. }
    | Command::Check { who, .. }
    | Command::Monitor(who)
    | Command::Sent(who)) = &command;
    let session = acting_session(&guard.world, &sessions, who.from.as_deref())?;
    let owner = &session.unwrap_or_else(|| SessionId::new(TERMINAL));
    let mailbox = Mailbox { sessions: &sessions, owner, team: who.team.as_deref() };
    match &command {
        Command::Send { to, subject, body, .. } => {
            let team = mailbox.team.unwrap_or(guard.world.env.team());
            let draft = Draft { team, from: owner, to: "", subject, body };
            match to {
                Some(to) => send_to_one(guard, ui, &sessions, &Draft { to, ..draft }),
                None => send_to_all(guard, ui, &sessions, &draft),
            }
        }
        Command::Check { id: Some(id), .. } => mailbox.show_whole(ui, id),
        Command::Check { id: None, .. } => mailbox.show_unread(ui),
        Command::Monitor(_) => mailbox.monitor(ui),
        Command::Sent(_) => mailbox.list_sent(ui),
    }
}

/// Sends a draft, and says when it arrives.
pub fn send_to_one(guard: &Guard, ui: &mut Ui, sessions: &Sessions, draft: &Draft) -> Result<()> {
    let message = sessions.compose(draft)?;
    verify(guard, ui, &message)?;
    let receipt = send(ui, sessions, message)?;
    if ui.wants_json { ui.json(&receipt) } else { Ok(()) }
}

/// Sends nothing unless every copy can be sent.
fn send_to_all(guard: &Guard, ui: &mut Ui, sessions: &Sessions, draft: &Draft) -> Result<()> {
    let mut messages = Vec::new();
    for peer in sessions.live().iter().filter(|peer| peer.id != *draft.from) {
        let message = sessions.compose(&Draft { to: &peer.id, ..*draft });
        messages.push(message.with_context(|| format!("cannot write to {}", peer.label()))?);
    }
    ensure!(!messages.is_empty(), "no other session is live in this repository");
    verify(guard, ui, &messages[0])?;
    let mut receipts = Vec::new();
    for message in messages {
        receipts.push(send(ui, sessions, message)?);
    }
    if ui.wants_json { ui.json(&receipts) } else { Ok(()) }
}

/// Sends one message and says so. Gives the receipt for `--json`.
fn send(ui: &mut Ui, sessions: &Sessions, message: Message) -> Result<Value> {
    let receipt = json!({
        "id": message.id,
        "team": message.team,
        "from_agent": message.from_agent,
        "to_agent": message.to_agent,
    });
    let recipient = &message.to_agent;
    let when = if !sessions.is_live(recipient) {
        "That session is not live, so the message waits for it."
    } else if sessions.is_paused(recipient) {
        "That session is paused, so the message waits for it."
    } else if sessions.can_wake(recipient) {
        "It arrives at that session's next call, or wakes it."
    } else {
        "It arrives at that session's next call or prompt."
    };
    let line = format!("Sent {} to {}. {when}", message.id, short_id(recipient));
    sessions.submit(&Request::Send(message))?;
    if !ui.wants_json {
        ui.line(line)?;
    }
    Ok(receipt)
}

/// Where the project asks for it, fails if the message claims something that is not so.
fn verify(guard: &Guard, ui: &mut Ui, message: &Message) -> Result<()> {
    let (true, Some(repo)) = (guard.config.verifies_messages, &guard.world.repo) else {
        return Ok(());
    };
    let checks = inbox::verify(&format!("{}\n{}", message.subject, message.body), repo);
    let failures: Vec<String> =
        checks.iter().filter(|check| !check.holds).map(|check| check.failure()).collect();
    if failures.is_empty() {
        return Ok(());
    }
    if ui.wants_json {
        ui.json(&json!({"verdict": "HOLD", "checked": checks}))?;
    }
    let failures = first_few(failures);
    bail!("the message is held and was not sent: {failures}. Correct it and send it again");
}

impl Mailbox<'_> {
    fn show_whole(&self, ui: &mut Ui, id: &str) -> Result<()> {
        let mut message = self
            .sessions
            .message(self.owner, id)
            .with_context(|| format!("this inbox has no message `{}`", one_line(id, 40)))?;
        message.body = inbox::cleaned(&message.body);
        let text = format!("{NOTICE}\n{}", serde_json::to_string(&message)?);
        self.deliver(ui, Delivery { text, messages: vec![message], left_unread: 0 })
    }

    fn show_unread(&self, ui: &mut Ui) -> Result<()> {
        match self.sessions.delivery(self.owner, self.team) {
            Some(delivery) => self.deliver(ui, delivery),
            None if ui.wants_json => {
                ui.json(&json!({"agent": self.owner, "unread": 0, "messages": []}))
            }
            None => Ok(()),
        }
    }

    fn monitor(&self, ui: &mut Ui) -> Result<()> {
        // In a sandbox, a message stays unread until the next hook runs.
        let mut shown = HashSet::new();
        loop {
            self.sessions.record_waiting();
            if let Some(delivery) = self.sessions.delivery(self.owner, self.team)
                && delivery.messages.iter().any(|message| !shown.contains(&message.id))
            {
                shown.extend(delivery.messages.iter().map(|message| message.id.clone()));
                self.deliver(ui, delivery)?;
            } else {
                std::thread::sleep(Duration::from_secs(1));
            }
        }
    }

    /// Messages count as read only once they have been written out.
    fn deliver(&self, ui: &mut Ui, delivery: Delivery) -> Result<()> {
        if ui.wants_json {
            ui.json(&json!({
                "agent": self.owner,
                "unread": delivery.messages.len() + delivery.left_unread,
                "messages": delivery.messages,
                "inject_context": delivery.text,
            }))?;
        } else {
            ui.line(&delivery.text)?;
        }
        self.sessions.submit(&Request::MarkRead { messages: delivery.messages })
    }

    fn list_sent(&self, ui: &mut Ui) -> Result<()> {
        let mut sent = self.sessions.sent(self.owner);
        if let Some(team) = self.team {
            sent.retain(|(message, _)| message.team == team);
        }
        if ui.wants_json {
            let mut messages = Vec::new();
            for (message, read_at) in &sent {
                let mut fields = json!(message);
                fields["read"] = json!(read_at.is_some());
                fields["read_at"] = json!(read_at);
                messages.push(fields);
            }
            return ui.json(&json!({"from_agent": self.owner, "messages": messages}));
        }
        if sent.is_empty() {
            return ui.line("Nothing has been sent.");
        }
        let mut rows = Vec::new();
        for (message, read_at) in &sent {
            let state = if read_at.is_some() { "read" } else { "unread" };
            rows.push([
                short_id(&message.to_agent),
                time::brief(time::age(message.created_at)),
                state.to_owned(),
                one_line(&message.body, 100),
            ]);
        }
        ui.table(["TO", "AGE", "STATE", "MESSAGE"], &rows)
    }
}
