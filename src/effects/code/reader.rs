//! The state of reading one program. The other files of this module add the reading itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::heap::Heap;
use super::language::Language;
use super::provenance::is_fresh;
use super::syntax::{EarlyParse, Leave};
use super::value::{Id, Module, Value};
use crate::effects::Origin;
use crate::effects::context::Context;
use crate::effects::marks::{self, Word};

/// How much work a program may take. One unit is one node, one item or 32 bytes of text.
const MAX_WORK: usize = 1_000_000;
/// Past this much work, less is read again: see [`Reader::is_thrifty`].
const AMPLE_WORK: usize = 30_000;
/// How deep lists and dictionaries are searched for marks.
const MAX_SEARCH_DEPTH: usize = 4;

/// A standing says whether what a program does is judged.
pub enum Standing<'a> {
    Judged,
    /// It depends on whether this file is fresh, which is not asked until it matters.
    Open {
        path: &'a Path,
        code: &'a str,
    },
    /// Nothing more is read, because the program is committed or is past a limit.
    Closed,
}

/// A reader goes through the code of one program, and reports what its calls would do.
pub struct Reader<'a> {
    pub(super) context: &'a mut dyn Context,
    pub(super) language: Language,
    pub(super) standing: Standing<'a>,
    /// The parse of the program's own text, if that has begun already.
    pub(super) early_parse: Option<EarlyParse>,
    pub(super) heap: Heap,
    /// The module whose code is being read, the scope in it, and the line of the last call.
    pub(super) module: Rc<Module>,
    pub(super) scope: Id,
    pub(super) line: usize,
    /// The outermost scope of the present function, or else of the module.
    pub(super) function_scope: Id,
    /// The folder of the program itself, where Python looks for modules.
    pub(super) home: Option<PathBuf>,
    /// The list of the program's arguments.
    pub(super) argv: Value,
    /// What each file that was imported gives, or `None` if it is not read.
    pub(super) imports: BTreeMap<PathBuf, Option<Id>>,
    /// The dotted names of the program's own Python modules that were imported by such a name.
    pub(super) packages: Vec<String>,
    /// Set while what follows a `break`, a `return` or an exit is skipped.
    pub(super) leave: Option<Leave>,
    /// What the present function may return.
    pub(super) results: Vec<Value>,
    /// The functions that are running, by their addresses.
    pub(super) running: Vec<usize>,
    /// Whether each function that has run has ever come to an effect.
    pub(super) has_effects: BTreeMap<usize, bool>,
    /// The decorated functions, which a library may call once the program has defined everything.
    pub(super) registered: Vec<Value>,
    pub(super) sessions: Sessions,
    /// Whether the present round of a loop has passed a test that could not be decided.
    pub(super) is_filtered: bool,
    pub(super) counts: Counts,
    pub(super) output: Word,
}

/// Sessions are all that a file has told nox so far.
#[derive(Default)]
pub struct Sessions {
    pub defined: Vec<Definition>,
    /// The list in `nox.options.sessions`.
    pub defaults: Option<Value>,
    /// The names of the sessions that are still to run.
    pub pending: Vec<Value>,
}

/// A definition is a function that a file has declared to be a session.
pub struct Definition {
    pub function: Value,
    /// It has the session's settings.
    pub decorator: Value,
    /// Its other decorators, of which `nox.parametrize` gives it more names and tags.
    pub others: Vec<Value>,
}

/// Counts say how far the reading has come.
#[derive(Default)]
pub struct Counts {
    pub work: usize,
    /// How many nodes the present one lies inside, through calls too.
    pub depth: usize,
    pub effects: usize,
    /// How many tests were decided.
    pub decisions: usize,
}

impl<'a> Reader<'a> {
    /// A reader at the start of a program.
    pub fn new(context: &'a mut dyn Context, language: Language, standing: Standing<'a>) -> Self {
        let mut heap = Heap::default();
        let scope = heap.child_of(None);
        Self {
            context,
            language,
            standing,
            early_parse: None,
            heap,
            module: Rc::new(Module { path: None, scope }),
            scope,
            line: 1,
            function_scope: scope,
            home: None,
            argv: Value::Unknown,
            imports: BTreeMap::new(),
            packages: Vec::new(),
            leave: None,
            results: Vec::new(),
            running: Vec::new(),
            has_effects: BTreeMap::new(),
            registered: Vec::new(),
            sessions: Sessions::default(),
            is_filtered: false,
            counts: Counts::default(),
            output: Word::unknown(),
        }
    }

    /// Whether what the program does is judged. The first call may start git.
    pub(super) fn is_judged(&mut self) -> bool {
        if let Standing::Open { path, code } = self.standing {
            let is_fresh = is_fresh(self.context, path, code);
            self.standing = if is_fresh { Standing::Judged } else { Standing::Closed };
        }
        matches!(self.standing, Standing::Judged)
    }

    /// Whether the present code is skipped.
    pub(super) fn is_halted(&self) -> bool {
        self.leave.is_some() || matches!(self.standing, Standing::Closed)
    }

    /// Whether the present code is in a file, and not inline.
    pub(super) fn is_in_file(&self) -> bool {
        self.module.path.is_some()
    }

    /// Whether to go through a loop only once, and skip functions that have never had an effect.
    pub(super) fn is_thrifty(&self) -> bool {
        self.counts.work > AMPLE_WORK
    }

    /// Counts work, and gives up past the limit.
    pub(super) fn work(&mut self, units: usize) {
        self.counts.work += units;
        if self.counts.work > MAX_WORK {
            self.give_up("it is too long to follow");
        }
    }

    /// Reports that the program cannot be read, and reads no more of it.
    pub(super) fn give_up(&mut self, reason: &str) {
        if self.is_judged() {
            self.context.unreadable(reason);
        }
        self.standing = Standing::Closed;
    }

    /// Lets `report` tell the analysis what the present line does, if the program is judged.
    pub(super) fn report<T: Default>(&mut self, report: impl FnOnce(&mut dyn Context) -> T) -> T {
        if self.is_halted() || !self.is_judged() {
            return T::default();
        }
        if !self.context.spend(1, 0) {
            self.standing = Standing::Closed;
        }
        self.counts.effects += 1;
        let Some(path) = &self.module.path else { return report(self.context) };
        let origin = Origin { source: self.context.world().show(path), line: self.line };
        let outer = self.context.replace_origin(Some(origin));
        let result = report(self.context);
        self.context.replace_origin(outer);
        result
    }

    /// The marks that last in some values, and in all that they hold.
    pub(super) fn marks_in<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> Word {
        let mut found = Word::default();
        let mut visited = 0;
        let mut pending: Vec<(&Value, usize)> = Vec::new();
        for value in values {
            pending.push((value, 0));
        }
        while let Some((value, depth)) = pending.pop()
            && visited < AMPLE_WORK
        {
            visited += 1;
            match value {
                Value::Object(id) if depth < MAX_SEARCH_DEPTH => {
                    let object = self.heap.get(*id);
                    let held = object.items.iter().chain(object.fields.values());
                    pending.extend(held.map(|value| (value, depth + 1)));
                }
                Value::Either(all) => pending.extend(all.iter().map(|value| (value, depth))),
                value => found += &marks::derived(&value.as_text()),
            }
        }
        self.work(visited);
        marks::derived(&found)
    }
}
