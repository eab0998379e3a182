//! The record of one analysis: the effects so far, where they come from, and the work left.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::budget::{Allowance, Budget, MAX_RECIPE_DEPTH};
use super::content::{Content, Filter};
use super::git_types::GitSite;
use super::marks;
use super::places::Resolver;
use super::prior_steps::{Change, PriorSteps};
use super::programs::writes_of;
use super::target::Target;
use super::types::{Access, Act, Effect, Extent, Origin, Place, Step};
use crate::world::World;

/// Own work says of a file whether the session that makes a call wrote it as it is now.
pub type OwnWork<'a> = &'a dyn Fn(&Path) -> bool;

/// Reach says whether a script can get to a step. In the command itself every step counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The step is in no branch, or in one that is not decided against.
    Possible,
    /// The step follows an `exit`, a `return` or the like.
    Never,
}

/// A bookmark is a point in the analysis, by which the steps found since can be revised.
pub struct Bookmark {
    first_step: usize,
    origin: Option<Origin>,
}

impl Bookmark {
    fn source(&self) -> Option<&String> {
        self.origin.as_ref().map(|origin| &origin.source)
    }
}

/// A caller is what the analysis set aside to read a script, and goes back to after it.
pub struct Caller {
    origin: Option<Origin>,
    allowance: Option<Allowance>,
}

/// An analysis collects the steps of one tool call, and decides which of a script's steps count.
pub struct Analysis<'w> {
    world: &'w World,
    own_work: OwnWork<'w>,
    steps: Vec<Step>,
    prior: PriorSteps,
    budget: Budget,
    /// Set while reading a script that the command runs.
    origin: Option<Origin>,
    /// The texts of the shell scripts that are being read, the innermost last.
    open_scripts: Vec<String>,
    recipe_depth: usize,
}

impl<'w> Analysis<'w> {
    /// An analysis with no steps yet, and its whole budget.
    pub fn new(world: &'w World) -> Self {
        Self {
            world,
            own_work: &|_| false,
            steps: Vec::new(),
            prior: PriorSteps::default(),
            budget: Budget::new(),
            origin: None,
            open_scripts: Vec::new(),
            recipe_depth: 0,
        }
    }

    /// The same analysis for a call of a session whose own work is known.
    pub fn knowing(self, own_work: OwnWork<'w>) -> Self {
        Self { own_work, ..self }
    }

    /// Whether the session wrote a file as it is now.
    pub fn is_own_work(&self, path: &Path) -> bool {
        (self.own_work)(path)
    }

    /// A new analysis of the same call, for another reading of it.
    pub fn anew(&self) -> Self {
        Self::new(self.world).knowing(self.own_work)
    }

    /// The machine on which the call would run.
    pub fn world(&self) -> &'w World {
        self.world
    }

    /// What the steps so far have changed.
    pub fn prior(&self) -> &PriorSteps {
        &self.prior
    }

    /// Notes a change that later steps must know of.
    pub fn remember(&mut self, change: Change) {
        self.prior.apply(change);
    }

    /// A resolver of paths, which knows the links that earlier steps make.
    pub fn resolver(&mut self) -> Resolver<'_> {
        Resolver::new(self.world, &self.prior, &mut self.budget)
    }

    /// Ends the analysis, and gives the steps that it found.
    pub fn into_steps(self) -> Vec<Step> {
        self.steps
    }

    /// Adds the steps that only another reading of the same command found.
    pub fn add_reading(&mut self, mut other: Self) {
        let known: HashSet<&Step> = self.steps.iter().collect();
        other.steps.retain(|step| !known.contains(step));
        self.steps.append(&mut other.steps);
    }

    /// Adds an effect as a step, unless it is in a script and too uncertain to count.
    pub fn record(&mut self, effect: Effect, content: Content, reach: Reach) {
        let effect = self.tied_to_script(effect);
        let writes = match &effect {
            Effect::Run(argv) => Some(writes_of(argv)),
            _ => None,
        };
        let step = Step {
            effect,
            writes,
            content,
            origin: self.origin.clone(),
            launcher: None,
            is_of_outsider: false,
            is_apart: false,
        };
        if let Effect::File(access, place) = &step.effect
            && *access != Access::Read
        {
            self.remember(Change::Altered(place.path.clone()));
        }
        if step.hides_writes() {
            self.remember(Change::HiddenWrites);
        }
        if !self.is_in_script() || (reach == Reach::Possible && is_definite(&step.effect)) {
            self.steps.push(step);
        }
    }

    /// What cannot be read in a script names that script's content, so that one approval lasts.
    fn tied_to_script(&self, effect: Effect) -> Effect {
        match (effect, self.open_scripts.last()) {
            (Effect::Act(Act::Unreadable, reason), Some(code)) if marks::is_known(code) => {
                Effect::unread_script(reason, code)
            }
            (effect, _) => effect,
        }
    }

    /// The present point in the analysis.
    pub fn bookmark(&self) -> Bookmark {
        Bookmark { first_step: self.steps.len(), origin: self.origin.clone() }
    }

    /// Puts the steps since a bookmark on the line of that bookmark, and goes back to that line.
    /// Steps from other scripts keep their own lines.
    pub fn keep_on_line(&mut self, since: Bookmark) {
        if let Some(start) = &since.origin {
            for step in &mut self.steps[since.first_step..] {
                if let Some(origin) = &mut step.origin
                    && origin.source == start.source
                {
                    origin.line = start.line;
                }
            }
        }
        self.origin = since.origin;
    }

    /// Takes the secret files that were read since a bookmark as loaded, and not as shown. Gives
    /// their paths.
    pub fn treat_as_loaded(&mut self, since: Bookmark) -> Vec<PathBuf> {
        let mut loaded = Vec::new();
        for step in self.steps.split_off(since.first_step) {
            match step.effect {
                Effect::File(Access::Read, place) if place.is_secret(self.world) => {
                    loaded.push(place.path.clone());
                    self.remember(Change::SecretFile(place));
                }
                _ => self.steps.push(step),
            }
        }
        loaded
    }

    /// The words of the one program that has run since a bookmark, if it has touched no file but to
    /// read it.
    pub fn only_run_since(&self, since: &Bookmark) -> Option<&[String]> {
        let (first, rest) = self.steps[since.first_step..].split_first()?;
        let is_alone = rest.iter().all(|step| match step.effect {
            Effect::File(access, _) => access == Access::Read,
            Effect::Run(_) | Effect::RunFile => false,
            _ => true,
        });
        match &first.effect {
            Effect::Run(argv) if is_alone => Some(argv),
            _ => None,
        }
    }

    /// Notes that what the steps between two bookmarks show goes through `filters`.
    pub fn filter_shown(&mut self, from: &Bookmark, to: &Bookmark, filters: &[Filter]) {
        for step in &mut self.steps[from.first_step..to.first_step] {
            // A script may print to its standard error, which does not go through the pipe.
            if let Content::Shown(view) = &mut step.content
                && step.origin.as_ref().map(|it| &it.source) == from.source()
            {
                view.filters.extend_from_slice(filters);
            }
        }
    }

    /// Takes the secrets that the steps between two bookmarks print as used by the login that
    /// follows them, and not as shown.
    pub fn treat_as_used(&mut self, from: &Bookmark, to: &Bookmark) {
        self.filter_shown(from, to, &[Filter::Nothing]);
        let is_reveal = |step: &mut Step| matches!(step.effect, Effect::Act(Act::Reveal, _));
        self.steps.extract_if(from.first_step.., is_reveal).count();
    }

    /// Takes the steps since a bookmark as guesses about what `launcher` does.
    pub fn treat_as_guesses(&mut self, since: Bookmark, launcher: &str) {
        for mut step in self.steps.split_off(since.first_step) {
            if !is_only_a_name(&step.effect) {
                step.launcher.get_or_insert_with(|| launcher.to_owned());
                self.steps.push(step);
            }
        }
    }

    /// Replaces the steps since a bookmark by one act of `what`, if any deploys or releases.
    /// `told_as` gives that act for the worse of the two.
    pub fn keep_only_shipping(&mut self, since: Bookmark, what: &str, told_as: fn(Act) -> Act) {
        let steps = self.steps.split_off(since.first_step);
        let has = |wanted: Act| {
            steps.iter().any(|step| match step.effect {
                Effect::Act(act, _) | Effect::Aimed { act, .. } => act == wanted,
                _ => false,
            })
        };
        if let Some(act) = [Act::Deploy, Act::Release].into_iter().find(|act| has(*act)) {
            self.record(Effect::act(told_as(act), what), Content::Unknown, Reach::Possible);
        }
    }

    /// Takes the steps since a bookmark as those of a program that cannot run inside the fence.
    pub fn treat_as_outsiders(&mut self, since: Bookmark) {
        for step in &mut self.steps[since.first_step..] {
            step.is_of_outsider = true;
        }
    }

    /// Takes the steps since a bookmark as those of a container or another machine.
    pub fn treat_as_apart(&mut self, since: Bookmark) {
        for step in &mut self.steps[since.first_step..] {
            step.is_apart = true;
        }
    }

    /// Whether the walk is inside a script, and not in the call's own text.
    pub fn is_in_script(&self) -> bool {
        self.origin.is_some()
    }

    /// Moves to a line of the script that is being read.
    pub fn go_to_line(&mut self, line: usize) {
        if let Some(origin) = &mut self.origin {
            origin.line = line;
        }
    }

    /// Sets the line of a script from which the next steps come, and gives the one before.
    pub fn replace_origin(&mut self, origin: Option<Origin>) -> Option<Origin> {
        std::mem::replace(&mut self.origin, origin)
    }

    /// Begins to read a script, which findings will call `source`.
    pub fn begin_script(&mut self, source: String) -> Caller {
        let allowance = self.budget.begin_script(self.is_in_script());
        let origin = self.origin.replace(Origin { source, line: 1 });
        Caller { origin, allowance }
    }

    /// Begins to read one command of a file of recipes. Inside a script it counts as no new one.
    pub fn begin_recipe(&mut self, line: Origin) -> Caller {
        let allowance = if self.is_in_script() { None } else { self.budget.begin_script(false) };
        Caller { origin: self.origin.replace(line), allowance }
    }

    /// Goes back to what ran a script.
    pub fn end_script(&mut self, caller: Caller) {
        self.budget.resume(caller.allowance);
        self.origin = caller.origin;
    }

    /// Notes the text of a shell script for as long as it is being read.
    pub fn open_text(&mut self, code: &str) {
        self.open_scripts.push(code.to_owned());
    }

    /// Forgets the text that was opened last.
    pub fn close_text(&mut self) {
        self.open_scripts.pop();
    }

    /// How many runs of a shell script the present step is inside.
    pub fn times_open(&self, code: &str) -> usize {
        self.open_scripts.iter().filter(|open| *open == code).count()
    }

    /// Whether one more script is within the limit.
    pub fn has_room_for_script(&self) -> bool {
        self.budget.has_room_for_script()
    }

    /// Gives a loop an allowance of its own. The result is for `end_loop`.
    pub fn begin_loop(&mut self) -> Option<Allowance> {
        self.budget.begin_loop(self.is_in_script())
    }

    /// Goes back to the allowance that held outside the loop.
    pub fn end_loop(&mut self, outer: Option<Allowance>) {
        self.budget.resume(outer);
    }

    /// Charges work to the budget, and says whether the analysis may go on.
    pub fn spend(&mut self, steps: usize, bytes: usize) -> bool {
        if !self.budget.take(steps, bytes) {
            self.give_up("it is too long to follow");
        }
        !self.budget.is_exhausted()
    }

    /// Goes one level deeper if the budget allows it, and says whether it did.
    pub fn descend(&mut self) -> bool {
        if self.budget.is_too_deep(self.is_in_script()) {
            self.give_up("it is nested too deeply");
        }
        let may_go_on = self.spend(1, 0);
        if may_go_on {
            self.budget.descend();
        }
        may_go_on
    }

    /// Comes back from the level that `descend` entered.
    pub fn ascend(&mut self) {
        self.budget.ascend();
    }

    /// As `descend`, for the variables, includes and prerequisites of recipes.
    pub fn descend_in_recipe(&mut self) -> bool {
        if self.recipe_depth >= MAX_RECIPE_DEPTH {
            self.give_up("it is nested too deeply");
            return false;
        }
        self.recipe_depth += 1;
        true
    }

    /// Comes back from the level that `descend_in_recipe` entered.
    pub fn ascend_in_recipe(&mut self) {
        self.recipe_depth -= 1;
    }

    fn give_up(&mut self, reason: &str) {
        if !self.budget.is_exhausted() {
            self.budget.exhaust();
            // What is skipped from here on may be reachable even if this place is not.
            self.record(Effect::act(Act::Unreadable, reason), Content::Unknown, Reach::Possible);
        }
    }
}

/// Whether an effect is known well enough to count in a script, where unknown values are the rule.
fn is_definite(effect: &Effect) -> bool {
    !matches!(
        effect,
        Effect::File(_, Place { extent: Extent::Unknown, .. })
            | Effect::Connect(None, _)
            | Effect::Act(Act::InteractiveShell, _)
            | Effect::Aimed {
                act: Act::WriteData | Act::RunProject,
                target: Target { name: None, .. },
                ..
            }
            | Effect::Git(GitSite { repo: None, .. }, _)
    )
}

/// Whether an effect is what a program's bare name gives when it is only an operand, as in
/// `tool --shell bash` or `tool curl wget`.
fn is_only_a_name(effect: &Effect) -> bool {
    match effect {
        Effect::Act(Act::InteractiveShell, _) | Effect::Aimed { act: Act::RunProject, .. } => true,
        Effect::Connect(Some(host), _) => !host.contains(['.', ':']),
        _ => false,
    }
}
