//! Taking back one choice of occurrences: planning, writing, recording and reporting.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use nix::sys::signal::{SigSet, SigmaskHow, Signal};

use super::diff::diff_of;
use super::history::holds_file;
use super::place::Place;
use super::plan::{Plan, Planner, Step};
use super::report::{Entry, Failure, Left, Report};
use super::request::{Action, Request};
use super::sources::Sources;
use super::write;
use crate::base::case::is_same_or_below;
use crate::base::diagnostics::Logged;
use crate::base::id::new_id;
use crate::base::time;
use crate::config::UndoLimits;
use crate::effects::facts::guarded_files;
use crate::guard::undo::change::{Author, Change, Occurrence, SavedRefs};
use crate::guard::undo::checkout::Checkout;
use crate::guard::undo::git_folder::lost_by;
use crate::guard::undo::refs::Return;
use crate::guard::undo::scan::Scope;
use crate::guard::undo::timeline::Timeline;
use crate::world::{Repo, World};

/// A choice is what to take back in one checkout.
pub struct Choice<'a> {
    pub place: &'a Place,
    /// Newest first.
    pub positions: Vec<usize>,
    /// If there are any, only these files and folders, which are relative to the checkout.
    pub named: Vec<PathBuf>,
}

/// An undoing is one request at work, with what it has done so far.
pub struct Undoing<'a> {
    pub report: Report,
    request: &'a Request,
    world: &'a World,
    limits: UndoLimits,
    /// The ids of the occurrences that the report names.
    described: HashSet<String>,
}

impl Choice<'_> {
    /// The turn of its newest call.
    pub fn turn(&self) -> Option<&str> {
        match &self.occurrences().next()?.author {
            Author::Call { turn, .. } => Some(turn),
            Author::Undo { .. } | Author::Unknown => None,
        }
    }

    fn occurrences(&self) -> impl Iterator<Item = &Occurrence> {
        self.positions.iter().map(|position| &self.place.history.occurrences[*position])
    }
}

impl<'a> Undoing<'a> {
    /// An undoing that has done nothing yet.
    pub fn new(request: &'a Request, world: &'a World, limits: UndoLimits) -> Self {
        let report = Report { is_dry_run: request.action != Action::Restore, ..Report::default() };
        Self { report, request, world, limits, described: HashSet::new() }
    }

    /// Takes back a choice, or only reports it in a dry run.
    pub fn take_back(&mut self, choice: &Choice) -> Result<()> {
        let Place { checkout, history, .. } = choice.place;
        let refs_before = self.report.refs.len();
        let returned = self.return_git_folder(choice);
        let repo = returned.as_ref().or(checkout.repo.as_ref()).or(self.world.repo.as_ref());
        let sources = Sources::new(checkout, repo);
        let mut plan =
            Planner { history, sources: &sources }.plan(&choice.positions, &choice.named);

        if self.request.session.is_some() {
            keep_off_guarded_files(&mut plan, &checkout.root, self.world);
        }

        let _uninterrupted = Uninterrupted::from_now();
        let mut had_refs = self.report.refs.len() > refs_before;
        for occurrence in choice.occurrences() {
            if let (Some(saved), true) = (&occurrence.refs, choice.named.is_empty()) {
                had_refs |= self.return_refs(saved, &occurrence.id, &sources);
            }
        }
        if plan.is_empty() && !had_refs {
            return Ok(());
        }
        if !self.report.is_dry_run {
            write::carry_out(&mut plan, &sources, history);
            self.record(choice, &plan)?;
        }
        self.describe(choice, &plan, &sources);
        Ok(())
    }

    /// Brings git's own folder back if the choice lost it, and gives its copy, from which the
    /// committed files can be taken even in a dry run.
    fn return_git_folder(&mut self, choice: &Choice) -> Option<Repo> {
        let checkout = &choice.place.checkout;
        let Checkout { root, user_state, .. } = checkout;
        let changes = choice.occurrences().flat_map(|occurrence| &occurrence.changes);
        let (change, lost) = changes.filter_map(|it| Some((it, lost_by(it)?))).last()?;
        let is_meant = choice.named.is_empty()
            || choice.named.iter().any(|name| change.path.to_path().starts_with(name));
        if is_meant && let Some(place) = lost.free_place() {
            let subject = format!("git's history, in {}", typed(&place, root));
            let mode = change.before.as_ref()?.mode;
            let restored =
                if self.report.is_dry_run { Ok(()) } else { lost.restore(&place, mode, checkout) };
            match restored {
                Ok(()) => self.report.refs.push(subject),
                Err(error) => self.fail(subject, &error),
            }
        }
        let copy = lost.copy(user_state);
        Some(Repo { root: copy.clone(), git_dir: copy.clone(), common_dir: copy })
    }

    /// Says whether any of them was missing.
    fn return_refs(&mut self, saved: &SavedRefs, id: &str, sources: &Sources) -> bool {
        let mut was_missing = false;
        // It may only just have come back.
        let own = Repo::at(&sources.checkout.root);
        let repo = own.as_ref().or(self.world.repo.as_ref());
        for lost in saved.refs.iter().rev() {
            let returned = repo.context("there is no repository").and_then(|repo| {
                let Some(way) = Return::of(lost, repo, id)? else { return Ok(None) };
                if !self.report.is_dry_run {
                    way.make(repo, &sources.checkout.objects, saved)?;
                }
                Ok(Some(way.subject()))
            });
            was_missing |= !matches!(returned, Ok(None));
            match returned {
                Ok(subject) => self.report.refs.extend(subject),
                Err(error) => self.fail(lost.name.clone(), &error),
            }
        }
        was_missing
    }

    /// Adds the undo to the timeline, so that it can be taken back and the next one goes further.
    fn record(&mut self, choice: &Choice, plan: &Plan) -> Result<()> {
        let checkout = &choice.place.checkout;
        let mut changes = Vec::new();
        let mut paths = Vec::new();
        for step in plan.steps() {
            let path = step.path.as_path().into();
            changes.push(Change { path, before: step.current.clone(), after: step.wanted.clone() });
            paths.push(checkout.root.join(&step.path));
        }
        let mut of = Vec::new();
        if choice.named.is_empty() {
            of.extend(choice.occurrences().map(|occurrence| occurrence.id.clone()));
        }
        let author = Author::Undo { session: self.request.session.clone(), of };
        let undo = Occurrence { id: new_id(), time: time::now(), author, changes, refs: None };
        Timeline::of(checkout).append(&undo)?;
        // Otherwise the next scan would take these changes for someone else's.
        checkout.scan(Scope::Paths(&paths), self.limits).logged();
        if plan.steps().any(|step| holds_file(step.current.as_ref())) {
            self.report.replaced.push(undo.id);
        }
        Ok(())
    }

    fn describe(&mut self, choice: &Choice, plan: &Plan, sources: &Sources) {
        let Place { checkout, history, .. } = choice.place;
        let cwd = self.request.cwd.to_path();
        let name_of = |path: &Path| typed(&checkout.root.join(path), &cwd);
        for occurrence in choice.occurrences() {
            if self.described.insert(occurrence.id.clone()) {
                self.report.taken_back.push(Entry::new(occurrence, history, &checkout.root));
            }
        }
        for step in plan.steps() {
            let name = name_of(&step.path);
            if self.request.action == Action::Diff {
                self.report.diff += &diff_of(step, &name, sources, self.world);
            }
            if holds_file(step.wanted.as_ref()) {
                self.report.files.push(name);
            } else if holds_file(step.current.as_ref()) {
                self.report.removed.push(name);
            } else {
                self.report.folders.push(name);
            }
        }
        for (path, position) in &plan.left {
            let id = history.occurrences[*position].id.clone();
            self.report.left.push(Left { path: name_of(path), id });
        }
        for (path, error) in &plan.failed {
            self.fail(name_of(path), error);
        }
    }

    fn fail(&mut self, subject: String, error: &anyhow::Error) {
        self.report.failed.push(Failure { subject, reason: error.to_string() });
    }
}

/// An agent may not change the guard's own files, nor bring back an older version of one.
fn keep_off_guarded_files(plan: &mut Plan, root: &Path, world: &World) {
    let guarded = guarded_files(world);
    let is_guarded = |step: &Step| {
        guarded.iter().any(|file| is_same_or_below(&root.join(&step.path), &file.path))
    };
    for unit in plan.units.extract_if(.., |unit| unit.iter().any(is_guarded)) {
        let reason = anyhow!("it keeps the guard running, so only the person can restore it");
        plan.failed.push((unit[0].path.clone(), reason));
    }
}

/// A path as it can be typed in `cwd`, where it is not taken for an option.
fn typed(path: &Path, cwd: &Path) -> String {
    let text = path.strip_prefix(cwd).unwrap_or(path).to_string_lossy();
    if text.starts_with('-') { format!("./{text}") } else { text.into_owned() }
}

/// Holds back Ctrl-C until it is dropped, so that what was written is also recorded.
struct Uninterrupted(SigSet);

impl Uninterrupted {
    fn from_now() -> Option<Self> {
        let signals = SigSet::from_iter([Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]);
        signals.thread_swap_mask(SigmaskHow::SIG_BLOCK).logged().map(Self)
    }
}

impl Drop for Uninterrupted {
    fn drop(&mut self) {
        self.0.thread_set_mask().logged();
    }
}
