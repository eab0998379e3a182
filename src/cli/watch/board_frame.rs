//! What the board looks like.

use anstyle::Style;
use console::measure_text_width;

use super::board::{Board, Row};
use super::frame::{Frame, mark};
use super::line::{ACCENT, BAD, FAINT, GOOD, Line, PLAIN, STRONG, URGENT, quoted, wrapped};
use super::question;
use crate::base::files::name_of;
use crate::base::text::{counted, one_line};
use crate::base::time;
use crate::guard::Guard;
use crate::guard::fence::{self, Protection, State};
use crate::hosts::Host;
use crate::sessions::Sessions;
use crate::sessions::desk::{Activity, Question, Seat, Topic};

/// The widest that a column of names gets.
const MAX_NAME_COLUMNS: usize = 22;
/// What a narrow screen keeps for the state and the task. Other columns are left out to that end.
const KEPT_COLUMNS: usize = 36;
const STATE_COLUMNS: usize = 13;
const MAX_LINE_BYTES: usize = 400;

/// A column of names, between a session's state and its task.
struct Column {
    title: &'static str,
    cell: fn(&Seat) -> &str,
    width: usize,
}

/// The board's screen, for a terminal that is `width` columns wide.
pub fn frame(board: &Board, width: usize) -> Frame {
    let columns = columns(board, width);
    let chosen = board.position();
    let mut frame = Frame { title: title(board), chosen, ..Frame::default() };
    for (index, Row { seat, question }) in board.rows().into_iter().enumerate() {
        let line = mark(Some(index) == chosen);
        frame.list.push(match question {
            Some(question) => question_line(line, question),
            None => seat_line(line, seat, &columns),
        });
    }
    if !frame.list.is_empty() {
        frame.header = Some(header(&columns));
    }
    match board.row() {
        Some(row) => describe(&mut frame, board, row, width),
        None => {
            let is_empty = frame.list.is_empty();
            let gone = "What you had chosen has left the list. Choose another row with ↑ or ↓.";
            frame.heading = "Nothing is chosen".to_owned();
            frame.text = wrapped(PLAIN, if is_empty { "No session is live." } else { gone }, width);
        }
    }
    frame.keys.extend([("↑↓", "move"), ("u", "undo"), ("o", "overview"), ("q", "quit")]);
    frame
}

fn title(Board { world, is_for_all, desk, .. }: &Board) -> Line {
    let sessions = counted(desk.seats.iter().filter(|seat| seat.is_session).count(), "session");
    let place = if *is_for_all { "" } else { &format!(" in {}", name_of(world.main_checkout())) };
    let mut title = Line::of(STRONG, "harness  ");
    let questions = desk.seats.iter().map(|seat| seat.questions().len()).sum();
    if questions > 0 {
        title = title.then(URGENT, &format!("{} for you  ", counted(questions, "question")));
    }
    if desk.away_since.is_some() {
        title = title.then(ACCENT, "away  ");
    }
    title.then(FAINT, &format!("{sessions}{place}"))
}

/// As many as there is room for, the most telling first.
fn columns(board: &Board, width: usize) -> Vec<Column> {
    let mut columns = Vec::new();
    let mut room = width.saturating_sub(KEPT_COLUMNS);
    let mut add = |title: &'static str, cell: fn(&Seat) -> &str| {
        let widths = board.desk.seats.iter().map(|seat| measure_text_width(cell(seat)));
        let width = widths.fold(title.len(), usize::max).min(MAX_NAME_COLUMNS);
        if columns.is_empty() || width + 2 <= room {
            room = room.saturating_sub(width + 2);
            columns.push(Column { title, cell, width });
        }
    };
    if board.is_for_all {
        add("PROJECT", |seat| name_of(&seat.repository));
    }
    add("SESSION", |seat| &seat.label);
    add("BRANCH", |seat| seat.branch.as_deref().unwrap_or("-"));
    add("HOST", |seat| seat.host.as_deref().unwrap_or("-"));
    columns
}

fn header(columns: &[Column]) -> Line {
    let mut line = mark(false).then_cell(FAINT, "STATE", STATE_COLUMNS);
    for column in columns {
        line = line.then_cell(FAINT, column.title, column.width + 2);
    }
    line.then(FAINT, "TASK")
}

fn seat_line(line: Line, seat: &Seat, columns: &[Column]) -> Line {
    let mut line = line.then_cell(style_of(&seat.activity), seat.activity.name(), 8);
    line = line.then_cell(FAINT, &time::brief(time::age(seat.since)), STATE_COLUMNS - 8);
    for (index, Column { cell, width, .. }) in columns.iter().enumerate() {
        let style = if index == 0 { STRONG } else { FAINT };
        line = line.then_cell(style, cell(seat), *width).then(PLAIN, "  ");
    }
    line.then(PLAIN, seat.task.as_deref().unwrap_or("-"))
}

fn style_of(activity: &Activity) -> Style {
    match activity {
        Activity::Waiting(_) => URGENT,
        Activity::Paused => ACCENT,
        Activity::Idle => FAINT,
        Activity::Working => GOOD,
    }
}

fn question_line(line: Line, question: &Question) -> Line {
    let name = match &question.topic {
        Topic::Request(request) => &request.id,
        Topic::Dialog => "dialog",
        Topic::Missed => "missed",
        Topic::Feature(_) => "feature",
    };
    line.then(FAINT, "  └ ")
        .then_cell(URGENT, name, STATE_COLUMNS - 6)
        .then(PLAIN, &format!("  {}", question.text))
}

/// Fills in the text about the chosen row, and the keys that act on it.
fn describe(frame: &mut Frame, board: &Board, Row { seat, question }: Row, width: usize) {
    let guard = board.guard();
    if let Some(request) = board.request() {
        frame.heading = "Allow this?".to_owned();
        frame.text = question::text(request, &guard.world, width);
        let choices = question::choices(request);
        frame.keys.extend(choices.iter().map(|choice| (choice.key, choice.meaning)));
        frame.keys.push(("d", "decline"));
    } else if let Some(question) = question {
        frame.heading = "This cannot be answered from here".to_owned();
        frame.text = quoted(&question.text, width);
        frame.text.extend(wrapped(PLAIN, &question.how_to_answer(), width));
    } else {
        frame.heading = seat.label.clone();
        frame.text = about(seat, &guard, width);
    }
    if seat.is_session
        && let Some(sessions) = Sessions::of(&guard.world)
    {
        let action = if sessions.is_paused(&seat.session) { "resume" } else { "pause" };
        frame.keys.extend([("p", action), ("m", "message")]);
    }
}

fn about(seat: &Seat, Guard { world, config, .. }: &Guard, width: usize) -> Vec<Line> {
    let mut lines = wrapped(STRONG, seat.task.as_deref().unwrap_or_default(), width);
    let host = seat.host.as_deref().unwrap_or("session");
    let mut place = format!("{host} {} in {}", seat.session, world.show_from_home(&seat.worktree));
    if let Some(branch) = &seat.branch {
        place += &format!(", on {branch}");
    }
    lines.extend(wrapped(PLAIN, &one_line(&place, MAX_LINE_BYTES), width));
    if let Some(host) = Host::named(host) {
        let Protection { fence, mask } = fence::protection(host, &world.env, config, &seat.session);
        for (name, state) in [("fence", fence), ("mask", mask)] {
            if let State::Off(reason) = state {
                let warning = format!("The {name} is off: {}.", one_line(&reason, MAX_LINE_BYTES));
                lines.extend(wrapped(BAD, &warning, width));
            }
        }
    }
    lines
}
