//! Today's policy over past transcripts. It streams, and writes nothing.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, mpsc};

use anyhow::Result;
use serde::Serialize;

use crate::base::files;
use crate::base::id::RuleId;
use crate::base::masking::{Masker, masked};
use crate::guard::Guard;
use crate::guard::consent::describe;
use crate::hosts::MAX_PAYLOAD_BYTES;
use crate::hosts::event::ToolCall;
use crate::hosts::transcripts::{PastCall, Reader};
use crate::policy::{Finding, Remedy, Subject, Verdict};
use crate::world::{Environment, Whereabouts, World};

const MAX_EXAMPLES: usize = 3;
const MAX_REMEDIES: usize = 20;
const MAX_COUNTED_SUBJECTS: usize = 1000;
const MAX_SUGGESTIONS: usize = 10;
const MAX_WORKERS: usize = 4;
/// Calls go to the workers in batches of about this much transcript.
const BATCH_BYTES: usize = 256 << 10;
/// How many verdicts a worker remembers. Agents repeat themselves.
const REMEMBERED: usize = 20_000;
/// The analysis's limits assume a main thread's stack.
const STACK_BYTES: usize = 8 << 20;

/// A report counts what would have been stopped, by rule.
#[derive(Default, Serialize)]
pub struct Report {
    pub transcripts: usize,
    pub calls: usize,
    pub stopped: usize,
    /// Lines that are cut off, or too long to be a call.
    pub skipped_lines: usize,
    pub unreadable: Vec<String>,
    pub rules: BTreeMap<RuleId, Group>,
}

/// A group is all that one rule would have stopped.
#[derive(Serialize)]
pub struct Group {
    pub verdict: Verdict,
    pub count: usize,
    pub examples: Vec<Example>,
    /// The lines of `harness.toml` that would quiet it.
    #[serde(serialize_with = "as_lines")]
    pub quiet_with: BTreeSet<Remedy>,
    /// The grants that would quiet the most of it.
    pub allow_with: Vec<Suggestion>,
}

/// A suggestion is a grant, with the number of findings that it would have lifted.
#[derive(Serialize)]
pub struct Suggestion {
    pub line: String,
    pub count: usize,
}

/// An example is one stopped call, with its secrets left out.
#[derive(PartialEq, Serialize)]
pub struct Example {
    pub call: String,
    pub harm: String,
}

fn as_lines<S: serde::Serializer>(
    remedies: &BTreeSet<Remedy>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(Remedy::lines(remedies))
}

/// A masked line of settings would quiet nothing, so one with a secret is left out.
fn is_safe_to_show(remedy: &Remedy, masker: &Masker) -> bool {
    Remedy::lines(&BTreeSet::from([remedy.clone()]))
        .iter()
        .all(|line| masker.mask_for_record(line) == *line)
}

/// The transcripts at or below a path. A folder that cannot be listed is given too, to be reported.
pub fn transcripts_in(path: &Path) -> Vec<PathBuf> {
    if path.read_dir().is_err() {
        return vec![path.to_owned()];
    }
    let is_wanted = |entry: &PathBuf| {
        if entry.is_dir() {
            !entry.is_symlink()
        } else {
            entry.extension().is_some_and(|kind| kind == "jsonl")
        }
    };
    let mut entries: Vec<PathBuf> = files::entries(path).filter(is_wanted).collect();
    entries.sort_unstable();
    entries.iter().flat_map(|entry| transcripts_in(entry)).collect()
}

/// `progress` hears how many more bytes have been read.
pub fn replay(transcripts: &[PathBuf], env: &Environment, progress: impl Fn(u64)) -> Report {
    let (sender, receiver) = mpsc::sync_channel::<Vec<PastCall>>(MAX_WORKERS);
    let receiver = Mutex::new(receiver);
    let report = Mutex::new(Report { transcripts: transcripts.len(), ..Report::default() });
    let mut skipped_lines = 0;
    let mut unreadable = Vec::new();
    let workers = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS);
    std::thread::scope(|scope| {
        for _ in 0..workers {
            // The batches end when the sender is dropped.
            let batches = std::iter::from_fn(|| receiver.lock().ok()?.recv().ok());
            let worker = std::thread::Builder::new().stack_size(STACK_BYTES);
            if let Err(error) = worker.spawn_scoped(scope, || judge(batches, env, &report)) {
                unreadable.push(error.to_string());
            }
        }
        for path in transcripts {
            match read(path, &sender, &progress) {
                Ok(skipped) => skipped_lines += skipped,
                Err(error) => unreadable.push(error.to_string()),
            }
        }
        drop(sender);
    });
    let mut report = report.into_inner().unwrap_or_else(PoisonError::into_inner);
    for group in report.rules.values_mut() {
        group.allow_with.sort_by_cached_key(|it| (Reverse(it.count), it.line.clone()));
        group.allow_with.truncate(MAX_SUGGESTIONS);
    }
    Report { skipped_lines, unreadable, ..report }
}

/// Gives the number of lines that it skipped.
fn read(
    path: &Path,
    sender: &mpsc::SyncSender<Vec<PastCall>>,
    progress: impl Fn(u64),
) -> Result<usize> {
    let mut input = BufReader::with_capacity(256 << 10, fs_err::File::open(path)?);
    let mut reader = Reader::default();
    let mut line = Vec::new();
    let mut batch = Vec::new();
    let mut skipped = 0;
    let mut unreported = 0;
    loop {
        line.clear();
        let length = input.by_ref().take(MAX_PAYLOAD_BYTES as u64).read_until(b'\n', &mut line)?;
        let overflow = if length == MAX_PAYLOAD_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?
        } else {
            0
        };
        match reader.calls(&line) {
            Some(calls) if overflow == 0 => batch.extend(calls),
            _ => skipped += 1,
        }
        unreported += length + overflow;
        if unreported >= BATCH_BYTES || length == 0 {
            progress(std::mem::take(&mut unreported) as u64);
            sender.send(std::mem::take(&mut batch))?;
        }
        if length == 0 {
            return Ok(skipped);
        }
    }
}

fn judge(batches: impl Iterator<Item = Vec<PastCall>>, env: &Environment, report: &Mutex<Report>) {
    let mut current: Option<(Whereabouts, Guard)> = None;
    let mut verdicts = HashMap::<u64, Judged>::new();
    let hasher = RandomState::new();
    for past in batches.flatten() {
        if verdicts.len() > REMEMBERED {
            verdicts.clear();
        }
        let key =
            hasher.hash_one((past.host.id, &past.whereabouts, &past.call.tool, &past.call.action));
        let judged = verdicts.entry(key).or_insert_with(|| {
            current.take_if(|(whereabouts, guard)| {
                *whereabouts != past.whereabouts || guard.host.id != past.host.id
            });
            let (_, guard) = current.get_or_insert_with(|| {
                (
                    past.whereabouts.clone(),
                    Guard::new(past.host, World::new(env.clone(), &past.whereabouts)),
                )
            });
            Judged::by(guard, &past.call)
        });
        if let Ok(mut report) = report.lock() {
            report.add(judged);
        }
    }
}

/// What would stop a call today, without any secret.
struct Judged {
    /// Empty if nothing would.
    call: String,
    findings: Vec<Finding>,
}

impl Judged {
    fn by(guard: &Guard, call: &ToolCall) -> Self {
        let mut findings = guard.assess(call, &mut []).findings;
        findings.retain(|finding| finding.verdict >= Verdict::Ask);
        for finding in &mut findings {
            finding.remedy.take_if(|remedy| !is_safe_to_show(remedy, guard.masker()));
        }
        let call = if findings.is_empty() { String::new() } else { describe(call, guard.masker()) };
        Self { call, findings }
    }
}

impl Report {
    fn add(&mut self, Judged { call, findings }: &Judged) {
        self.calls += 1;
        if !findings.is_empty() {
            self.stopped += 1;
        }
        let mut counted = BTreeSet::new();
        for finding in findings {
            let group = self.rules.entry(finding.rule.clone()).or_insert_with(|| Group {
                verdict: finding.verdict,
                count: 0,
                examples: Vec::new(),
                quiet_with: BTreeSet::new(),
                allow_with: Vec::new(),
            });
            if let Some(subject) = &finding.subject {
                group.count_subject(subject);
            }
            if group.quiet_with.len() < MAX_REMEDIES {
                group.quiet_with.extend(finding.remedy.clone());
            }
            if counted.insert(&finding.rule) {
                group.count_call(call, finding);
            }
        }
    }
}

impl Group {
    fn count_subject(&mut self, subject: &Subject) {
        let line = format!("{} --always", subject.allow_line());
        if let Some(suggestion) = self.allow_with.iter_mut().find(|it| it.line == line) {
            suggestion.count += 1;
        } else if self.allow_with.len() < MAX_COUNTED_SUBJECTS {
            self.allow_with.push(Suggestion { line, count: 1 });
        }
    }

    fn count_call(&mut self, call: &str, finding: &Finding) {
        self.count += 1;
        if self.examples.len() < MAX_EXAMPLES {
            let example = Example { call: call.to_owned(), harm: masked(&finding.harm) };
            if !self.examples.contains(&example) {
                self.examples.push(example);
            }
        }
    }
}
