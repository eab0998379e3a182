//! The sessions with their questions, and which of them the person has chosen.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::base::diagnostics::Logged;
use crate::base::id::SessionId;
use crate::guard::Guard;
use crate::guard::consent::Request;
use crate::hosts;
use crate::sessions::desk::{Desk, Question, Seat, places};
use crate::world::World;

/// A board is the desk as a list, in which one row is chosen.
pub struct Board<'w> {
    /// Where the person's terminal is.
    pub world: &'w World,
    pub is_for_all: bool,
    pub desk: Desk,
    /// It stays when its row goes, so that no other row ever slides under the person's key.
    chosen: Option<RowName>,
}

/// A row is a session, or one of the questions that stand below it.
#[derive(Clone, Copy)]
pub struct Row<'d> {
    pub seat: &'d Seat,
    pub question: Option<&'d Question>,
}

/// A row's name finds it again once the list has changed.
#[derive(PartialEq)]
struct RowName {
    repository: PathBuf,
    session: SessionId,
    question: Option<String>,
}

impl Row<'_> {
    fn name(&self) -> RowName {
        let name_of = |question: &Question| {
            question.request().map_or(&question.text, |request| &request.id).clone()
        };
        RowName {
            repository: self.seat.repository.clone(),
            session: self.seat.session.clone(),
            question: self.question.map(name_of),
        }
    }
}

impl<'w> Board<'w> {
    /// The board of the repository of `world`, or of the whole machine.
    pub fn open(world: &'w World, is_for_all: bool) -> Self {
        // Its sessions may have begun before there was a list of repositories.
        places::enlist(world).logged();
        let mut board = Self { world, is_for_all, desk: load(world, is_for_all), chosen: None };
        board.choose_first();
        board
    }

    /// Reads the desk again. The same row stays chosen, wherever it now stands.
    pub fn refresh(&mut self) {
        self.desk = load(self.world, self.is_for_all);
        if self.chosen.is_none() {
            self.chosen = self.rows().first().map(Row::name);
        }
    }

    /// Goes on to the next question, now that the person has answered one.
    pub fn go_on(&mut self) {
        self.refresh();
        self.choose_first();
    }

    /// Chooses another row, a lower one if `rows` is positive.
    pub fn step(&mut self, rows: isize) {
        let Some(position) = self.position() else {
            return self.choose_first();
        };
        if let Some(row) = self.rows().get(position.saturating_add_signed(rows)) {
            self.chosen = Some(row.name());
        }
    }

    /// The list, from the top.
    pub fn rows(&self) -> Vec<Row<'_>> {
        let mut rows = Vec::new();
        for seat in &self.desk.seats {
            rows.push(Row { seat, question: None });
            for question in seat.questions() {
                rows.push(Row { seat, question: Some(question) });
            }
        }
        rows
    }

    /// Where the chosen row stands. `None` if it has gone.
    pub fn position(&self) -> Option<usize> {
        self.rows().iter().position(|row| Some(row.name()) == self.chosen)
    }

    /// The chosen row, unless it has gone.
    pub fn row(&self) -> Option<Row<'_>> {
        Some(self.rows()[self.position()?])
    }

    /// The request of the chosen row, if it has one.
    pub fn request(&self) -> Option<&Request> {
        self.row()?.question?.request()
    }

    /// The session of the chosen row.
    pub fn session(&self) -> Result<&Seat> {
        let seat = self.row().context("no session is chosen")?.seat;
        ensure!(seat.is_session, "this is a team's question, and has no session");
        Ok(seat)
    }

    /// The guard of the chosen row's worktree, or else of the person's own folder.
    pub fn guard(&self) -> Guard {
        let mut folder: &Path = &self.world.cwd;
        if let Some(Row { seat, .. }) = self.row() {
            // A worktree may have been removed since, or lie in another repository.
            let is_there = self.desk.world_of(seat).main_checkout() == seat.repository;
            folder = if is_there { &seat.worktree } else { &seat.repository };
        }
        Guard::new(hosts::DEFAULT, World::at(self.world.env.clone(), folder.to_owned()))
    }

    fn choose_first(&mut self) {
        let rows = self.rows();
        let first = rows.iter().find(|row| row.question.is_some()).or(rows.first());
        self.chosen = first.map(Row::name);
    }
}

fn load(world: &World, is_for_all: bool) -> Desk {
    let mut desk = Desk::load(&world.env);
    desk.seats.retain(|seat| is_for_all || seat.repository == world.main_checkout());
    desk
}
