//! From a request to its answer: which occurrences it means, in which checkouts.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::history::lost_something;
use super::place::{Place, Places};
use super::report::{Answer, Entry, Report, Row};
use super::request::{Action, Request, Span};
use super::take_back::{Choice, Undoing};
use crate::base::text::one_line;
use crate::config::UndoLimits;
use crate::world::{World, paths};

/// Carries out a request.
pub fn answer(request: &Request, world: &World, limits: UndoLimits) -> Result<Answer> {
    let places = Places::open(request, world, limits)?;
    let mut named = request.paths();
    let by_id = request.words.first().and_then(|word| find(&places, &word.to_path()));
    if by_id.is_some() {
        ensure!(request.span == Span::Call, "give an id or a span of time, and not both");
        named.remove(0);
    }
    if request.action == Action::List {
        return Ok(Answer::Timeline(match by_id {
            Some((place, position)) => vec![row_in_full(place, position)],
            None => timeline(request, &places, &named)?,
        }));
    }
    let mut undoing = Undoing::new(request, world, limits);
    match by_id {
        Some((place, position)) => undoing.take_back(&choice_by_id(place, position, &named)?)?,
        None if request.span == Span::Call && !named.is_empty() => {
            let choices: Result<Vec<Choice>> =
                named.iter().map(|path| last_state_of(path, &places)).collect();
            for choice in choices? {
                undoing.take_back(&choice)?;
            }
        }
        None => return take_back_latest(undoing, request, &places, &named).map(Answer::Report),
    }
    Ok(Answer::Report(undoing.report))
}

fn find<'a>(places: &'a Places, word: &Path) -> Option<(&'a Place, usize)> {
    let id = word.to_str()?;
    places.all.iter().find_map(|place| Some((place, place.history.position(id)?)))
}

fn choice_by_id<'a>(place: &'a Place, position: usize, named: &[PathBuf]) -> Result<Choice<'a>> {
    let occurrence = &place.history.occurrences[position];
    let mut choice = Choice { place, positions: vec![position], named: Vec::new() };
    for path in named {
        let relative = place.relative(path).filter(|path| place.history.touches(position, path));
        choice.named.push(relative.with_context(|| {
            format!("{} did not change {}", occurrence.id, shown(path, &place.checkout.root))
        })?);
    }
    Ok(choice)
}

fn last_state_of<'a>(path: &Path, places: &'a Places) -> Result<Choice<'a>> {
    let choice = places.holding(path).and_then(|place| {
        let relative = place.relative(path)?;
        let position = place.history.last_state_of(&relative, paths::exists(path))?;
        Some(Choice { place, positions: vec![position], named: vec![relative] })
    });
    choice.with_context(|| unknown(path))
}

/// Takes back what the span means. Calls whose losses have all been made good are passed over.
fn take_back_latest(
    mut undoing: Undoing,
    request: &Request,
    places: &Places,
    named: &[PathBuf],
) -> Result<Report> {
    // What cannot be read may be the very call that is meant.
    if let Some(error) = places.all.iter().flat_map(|place| &place.damage).next() {
        bail!("{error:#}; name an id that `harness undo --list` shows");
    }
    let mut choices = Vec::new();
    for place in &places.all {
        let here: Vec<PathBuf> = named.iter().filter_map(|path| place.relative(path)).collect();
        if here.is_empty() && !named.is_empty() {
            continue;
        }
        // The order within a checkout holds even where the clock has jumped back.
        let mut time = u64::MAX;
        for positions in place.history.choices(request.span, request.session.as_ref()) {
            time = time.min(place.history.occurrences[positions[0]].time);
            choices.push((time, Choice { place, positions, named: here.clone() }));
        }
    }
    choices.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    let mut first = None;
    for (_, choice) in &choices {
        // One turn, or one span of time, may have changed several checkouts.
        let is_part = |first: &Choice| match request.span {
            Span::Call => false,
            Span::Turn => first.turn() == choice.turn(),
            Span::Since(_) => true,
        };
        if first.is_none_or(is_part) {
            undoing.take_back(choice)?;
        }
        if !undoing.report.is_empty() {
            first.get_or_insert(choice);
        }
    }
    if undoing.report.is_empty() {
        let whose = if request.session.is_some() { "this session's calls" } else { "any call" };
        bail!(
            "there is nothing to undo of {whose} here; `harness undo --list` shows what is saved"
        );
    }
    Ok(undoing.report)
}

/// Newest first.
fn timeline(request: &Request, places: &Places, named: &[PathBuf]) -> Result<Vec<Row>> {
    let mut entries = Vec::new();
    for place in &places.all {
        let history = &place.history;
        let here: Vec<PathBuf> = named.iter().filter_map(|path| place.relative(path)).collect();
        let mut turns = Vec::new();
        if request.span == Span::Turn {
            turns = history.choices(Span::Turn, request.session.as_ref());
        }
        let latest_turn: HashSet<&usize> = turns.iter().take(1).flatten().collect();
        for (position, occurrence) in history.occurrences.iter().enumerate().rev() {
            let is_in_span = match request.span {
                Span::Call => true,
                Span::Turn => latest_turn.contains(&position),
                Span::Since(time) => occurrence.time >= time,
            };
            let is_meant = named.is_empty() || here.iter().any(|at| history.touches(position, at));
            if is_in_span && is_meant && lost_something(occurrence) {
                entries.push(Entry::new(occurrence, history, &place.checkout.root));
            }
        }
    }
    if let (Some(path), true) = (named.first(), entries.is_empty()) {
        bail!(unknown(path));
    }
    if places.all.len() > 1 {
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.time));
        for entry in &mut entries {
            entry.details.push(format!("in {}", entry.worktree));
        }
    }
    let damage = places.damage.iter().chain(places.all.iter().flat_map(|place| &place.damage));
    let damaged = damage.map(|error| Row::Damaged { error: format!("{error:#}") });
    Ok(entries.into_iter().map(Row::Entry).chain(damaged).collect())
}

fn row_in_full(place: &Place, position: usize) -> Row {
    let occurrence = &place.history.occurrences[position];
    Row::Entry(Entry::new(occurrence, &place.history, &place.checkout.root).in_full(occurrence))
}

fn unknown(path: &Path) -> String {
    let name = shown(path, path.parent().unwrap_or(path));
    format!("`{name}` is neither an id nor a saved path; `harness undo --list` shows what is saved")
}

fn shown(path: &Path, folder: &Path) -> String {
    one_line(&path.strip_prefix(folder).unwrap_or(path).to_string_lossy(), 200)
}
