//! Gathering the seats of all repositories, and answering their requests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::attendance::Recorded;
use super::pins::Pin;
use super::requests::open_requests;
use super::seat::{Activity, Question, Seat, Topic};
use super::{away, places};
use crate::base::id::SessionId;
use crate::base::text::one_line;
use crate::base::time;
use crate::guard::consent::{Approval, Approvals, Request, Speaker, Term};
use crate::hosts;
use crate::hosts::own_status::{OwnStatus, Screen};
use crate::sessions::names::short_id;
use crate::sessions::presence::Session;
use crate::sessions::state::Sessions;
use crate::world::{Environment, Repo, World};

const MAX_NAME_BYTES: usize = 100;

/// The desk is all that goes on on this machine, at one moment.
pub struct Desk {
    /// Those that need the person come first, and of those the one that has waited longest.
    pub seats: Vec<Seat>,
    /// When the person left, if they are away.
    pub away_since: Option<u64>,
    env: Environment,
}

impl Desk {
    /// Reads the desk. A repository that cannot be read is left out.
    pub fn load(env: &Environment) -> Self {
        let mut seats = Vec::new();
        for world in places::all(env) {
            seats.extend(seats_in(&world));
        }
        seats.sort_by_key(|seat| (seat.activity.rank(), seat.since));
        Self { seats, away_since: away::since(env), env: env.clone() }
    }

    /// The world of a person whose terminal is in the seat's worktree.
    pub fn world_of(&self, seat: &Seat) -> World {
        World::at(self.env.clone(), seat.worktree.clone())
    }

    /// Approves a listed request for the person at this terminal.
    pub fn approve(&self, id: &str, term: Term) -> Result<Approval> {
        let world = self.world_asking(id)?;
        let approvals = Approvals::of(&world).approve(&[id.to_owned()], term, Speaker::Terminal)?;
        approvals.into_iter().next().context("nothing was approved")
    }

    /// Declines a listed request for the person at this terminal. Its agent is told.
    pub fn decline(&self, id: &str) -> Result<Request> {
        Approvals::of(&self.world_asking(id)?).turn_down(id, None)
    }

    fn world_asking(&self, id: &str) -> Result<World> {
        ensure!(!hosts::is_agent_shell(&self.env), "only a person can answer a request");
        let asks = |seat: &&Seat| {
            seat.questions().iter().filter_map(Question::request).any(|request| request.id == id)
        };
        let seat = self.seats.iter().find(asks).context("that request waits no longer")?;
        Ok(World::at(self.env.clone(), seat.repository.clone()))
    }
}

/// The seats of one repository, as they are gathered.
struct Table<'w> {
    world: &'w World,
    seats: BTreeMap<SessionId, Seat>,
}

fn seats_in(world: &World) -> Vec<Seat> {
    let mut table = Table { world, seats: BTreeMap::new() };
    let sessions = Sessions::of(world);
    for session in sessions.iter().flat_map(Sessions::each_live) {
        table.add_card(session);
    }
    for recorded in Recorded::all(world) {
        table.add_recorded(recorded);
    }
    for request in open_requests(world) {
        table.add_request(request);
    }
    for pin in Pin::all(world) {
        table.add_pin(pin);
    }
    let mut branches: BTreeMap<PathBuf, Option<String>> = BTreeMap::new();
    let mut seats: Vec<Seat> = table.seats.into_values().collect();
    for seat in &mut seats {
        let branch = branches.entry(seat.worktree.clone());
        seat.branch = branch.or_insert_with_key(|worktree| branch_of(worktree)).clone();
        if let Activity::Waiting(questions) = &mut seat.activity {
            questions.sort_by_key(|question| question.time);
            seat.since = questions.first().map_or(seat.since, |oldest| oldest.time);
        } else if sessions.as_ref().is_some_and(|sessions| sessions.is_paused(&seat.session)) {
            seat.activity = Activity::Paused;
        }
    }
    seats
}

impl Table<'_> {
    /// The seat of `session`. A new one is in `folder`.
    fn seat(&mut self, session: &SessionId, folder: &Path) -> &mut Seat {
        let repository = self.world.repo.as_ref().map_or(folder, Repo::main_checkout);
        self.seats.entry(session.clone()).or_insert_with(|| Seat {
            session: session.clone(),
            label: short_id(session),
            is_session: true,
            host: None,
            repository: repository.to_owned(),
            worktree: folder.to_owned(),
            branch: None,
            task: None,
            activity: Activity::Working,
            since: time::now(),
        })
    }

    fn add_card(&mut self, session: Session) {
        let worktree = session.card.worktree.as_ref().map_or(self.world.root(), Path::new);
        let seat = self.seat(&session.id, worktree);
        seat.label = session.label();
        seat.since = session.last_seen;
        seat.host = session.card.host;
        seat.task = session.card.task;
        // Of a session that reports no turns, only its calls are known.
        if time::age(session.last_seen) > 5 * time::MINUTE {
            seat.activity = Activity::Idle;
        }
    }

    fn add_recorded(&mut self, recorded: Recorded) {
        let Recorded { visit, idle_since, mut dialogs, missed } = recorded;
        let since = idle_since.unwrap_or(visit.time);
        let has_card = self.seats.contains_key(&visit.session);
        if !has_card && (visit.was_killed() || time::age(since) > time::DAY) {
            return;
        }
        let own_status = visit.own_status();
        let seat = self.seat(&visit.session, &visit.folder.to_path());
        seat.host = Some(one_line(&visit.host, MAX_NAME_BYTES));
        if seat.task.is_none() {
            seat.task = visit.task.map(|task| one_line(&task, task.len()));
        }
        seat.activity = if idle_since.is_some() { Activity::Idle } else { Activity::Working };
        seat.since = since;
        if let Some(OwnStatus { screen, since }) = own_status {
            seat.activity = if screen == Screen::Idle { Activity::Idle } else { Activity::Working };
            seat.since = since;
            if screen != Screen::Dialog {
                dialogs.clear();
            } else if dialogs.is_empty() {
                ask(seat, Question::new("The host shows a dialog.", since, Topic::Dialog));
            }
        }
        for dialog in dialogs.iter().filter(|dialog| !dialog.is_request) {
            ask(seat, Question::new(&dialog.text, dialog.time, Topic::Dialog));
        }
        for dialog in missed {
            ask(seat, Question::new(&dialog.text, dialog.time, Topic::Missed));
        }
    }

    fn add_request(&mut self, request: Request) {
        let folder = Repo::holding(request.cwd.as_ref()).map(|repo| repo.root);
        let folder = folder.unwrap_or_else(|| request.cwd.clone().into());
        let seat = self.seat(&SessionId::new(&request.session), &folder);
        seat.host.get_or_insert_with(|| one_line(&request.host, MAX_NAME_BYTES));
        if request.is_of_worker {
            seat.label = one_line(&request.session, MAX_NAME_BYTES);
            seat.is_session = false;
        }
        let call = request.call.clone();
        ask(seat, Question::new(&call, request.time, Topic::Request(Box::new(request))));
    }

    fn add_pin(&mut self, pin: Pin) {
        let question = Question::new(&pin.text, pin.time, Topic::Feature(pin.feature.to_string()));
        if let Some(session) = &pin.session {
            if let Some(seat) = self.seats.get_mut(session) {
                ask(seat, question);
            }
            return;
        }
        let name = format!("team@{}", one_line(&pin.feature, MAX_NAME_BYTES));
        let seat = self.seat(&SessionId::new(&name), &pin.folder.to_path());
        seat.label = name;
        seat.is_session = false;
        ask(seat, question);
    }
}

fn ask(seat: &mut Seat, question: Question) {
    match &mut seat.activity {
        Activity::Waiting(questions) => questions.push(question),
        activity => *activity = Activity::Waiting(vec![question]),
    }
}

fn branch_of(worktree: &Path) -> Option<String> {
    Some(one_line(&Repo::at(worktree)?.branch()?, MAX_NAME_BYTES))
}
