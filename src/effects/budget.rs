//! The limits on the work of one analysis, which keep a hook call short whatever the command is.

/// The work that the command itself may take, and each loop in it.
const COMMAND_WORK: Work = Work { steps: 8_000, bytes: 8 << 20 };
/// The work that a script may take, with the scripts that it runs.
const SCRIPT_WORK: Work = Work { steps: 150_000, bytes: 96 << 20 };
/// The work that a loop in a script may take, with the loops inside it.
const SCRIPT_LOOP_WORK: Work = Work { steps: 30_000, bytes: 32 << 20 };
/// The work that all of them may take together.
const ALL_WORK: Work = Work { steps: 400_000, bytes: 256 << 20 };
/// How deep commands may lie inside other commands.
const MAX_DEPTH: usize = 48;
/// The same in a script, whose functions call each other.
const MAX_SCRIPT_DEPTH: usize = 96;
/// How many folder entries may be listed for globs. Past that, a glob stands for its whole folder.
const MAX_FOLDER_ENTRIES: usize = 5_000;

/// How many runs of one function or script are followed into each other.
pub const MAX_RECURSION: usize = 2;
/// How deep variables, includes and prerequisites may lie, in all the task runners that are open.
pub const MAX_RECIPE_DEPTH: usize = 128;
/// How many scripts one call may run.
pub const MAX_SCRIPTS: usize = 512;

/// Work is counted in commands, loop rounds and calls visited, and in bytes parsed and expanded.
#[derive(Clone, Copy)]
struct Work {
    steps: usize,
    bytes: usize,
}

impl Work {
    /// Says whether that much was left.
    fn take(&mut self, steps: usize, bytes: usize) -> bool {
        let suffices = steps <= self.steps && bytes <= self.bytes;
        self.steps = self.steps.saturating_sub(steps);
        self.bytes = self.bytes.saturating_sub(bytes);
        suffices
    }
}

/// An allowance is what is left to the command, script or loop that is being read. Each has its
/// own, so that giving up on one hides nothing that follows it.
#[derive(Clone, Copy)]
pub struct Allowance {
    work: Work,
    is_exhausted: bool,
    is_for_loop: bool,
}

/// A budget is what one analysis may still do.
pub struct Budget {
    allowance: Allowance,
    all: Work,
    depth: usize,
    folder_entries: usize,
    scripts: usize,
}

impl Budget {
    /// The budget of one whole call.
    pub fn new() -> Self {
        let allowance = Allowance { work: COMMAND_WORK, is_exhausted: false, is_for_loop: false };
        Self { allowance, all: ALL_WORK, depth: 0, folder_entries: 0, scripts: 0 }
    }

    /// Charges work, and says whether that much was left.
    pub fn take(&mut self, steps: usize, bytes: usize) -> bool {
        self.allowance.work.take(steps, bytes) && self.all.take(steps, bytes)
    }

    /// Whether the analysis has given up on the part that is being read.
    pub fn is_exhausted(&self) -> bool {
        self.allowance.is_exhausted
    }

    /// Gives up on the part that is being read.
    pub fn exhaust(&mut self) {
        self.allowance.is_exhausted = true;
    }

    /// Whether one more level would be more than the stack is sure to hold.
    pub fn is_too_deep(&self, is_in_script: bool) -> bool {
        self.depth >= if is_in_script { MAX_SCRIPT_DEPTH } else { MAX_DEPTH }
    }

    /// Counts one more level of nesting.
    pub fn descend(&mut self) {
        self.depth += 1;
    }

    /// Undoes one `descend`.
    pub fn ascend(&mut self) {
        self.depth -= 1;
    }

    /// Counts one entry of a listed folder, and says whether it is within the limit.
    pub fn take_folder_entry(&mut self) -> bool {
        self.folder_entries += 1;
        self.folder_entries <= MAX_FOLDER_ENTRIES
    }

    /// Whether one more script is within the limit.
    pub fn has_room_for_script(&self) -> bool {
        self.scripts < MAX_SCRIPTS
    }

    /// Begins a script, and gives the allowance to `resume` after it. A script that another one
    /// runs shares the allowance of that one.
    pub fn begin_script(&mut self, is_in_script: bool) -> Option<Allowance> {
        self.scripts += 1;
        if is_in_script {
            return None;
        }
        Some(self.begin(SCRIPT_WORK, false))
    }

    /// Begins a loop, and gives the allowance to `resume` after it. A loop inside another one
    /// shares the allowance of that one.
    pub fn begin_loop(&mut self, is_in_script: bool) -> Option<Allowance> {
        if self.allowance.is_for_loop {
            return None;
        }
        let work = if is_in_script { SCRIPT_LOOP_WORK } else { COMMAND_WORK };
        Some(self.begin(work, true))
    }

    /// Goes back to the allowance that a script or a loop set aside, if it did.
    pub fn resume(&mut self, outer: Option<Allowance>) {
        if let Some(outer) = outer {
            self.allowance = outer;
        }
    }

    fn begin(&mut self, work: Work, is_for_loop: bool) -> Allowance {
        let outer = self.allowance;
        self.allowance = Allowance { work, is_for_loop, ..outer };
        outer
    }
}
