//! Storing features. The journal is the truth. Beside it lies a view of it up to some byte, which only saves time.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::audit::Audit;
use super::{Fact, Feature, Features, JournalEntry, breaker, is_name};
use crate::base::record::Record;
use crate::base::text::one_line;
use crate::base::{files, time};
use crate::hosts::is_agent_shell;
use crate::world::spool::Spool;

const MAX_BYTES: u64 = 256 << 20;
/// Another release may fold the same facts differently, so it does not use this one's view.
const VIEW_TAG: &str = concat!(env!("CARGO_PKG_VERSION"), " ");

/// The first line of the view's file. The second is the audit's, which no gate needs.
#[derive(Serialize, Deserialize)]
struct View {
    journal_bytes: u64,
    feature: Feature,
}

/// Facts that a sandboxed command could not append.
#[derive(Serialize, Deserialize)]
struct Request {
    feature: String,
    facts: Vec<Fact>,
}

impl Record for Request {}

impl Features<'_> {
    pub(super) fn home(&self, name: &str) -> PathBuf {
        self.state.join("features").join(name)
    }

    /// Holds an empty file for each open feature, so that a call outside any costs one look.
    pub(super) fn marks(&self) -> PathBuf {
        self.state.join("open-features")
    }

    fn spool(&self) -> Spool<'_> {
        Spool::new(&self.state, "facts")
    }

    /// Hooks take requests in before they read. A sandboxed command has to count its predecessors' itself.
    fn requests(&self) -> Vec<Request> {
        if is_agent_shell(&self.world.env) { self.spool().waiting().collect() } else { Vec::new() }
    }

    fn names_in(&self, folder: PathBuf) -> Result<Vec<String>> {
        let mut names: Vec<String> =
            self.requests().into_iter().map(|request| request.feature).collect();
        for entry in files::if_present(fs_err::read_dir(folder))?.into_iter().flatten() {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }

    pub fn open(&self) -> Result<Vec<Feature>> {
        let found = self
            .names_in(self.marks())?
            .into_iter()
            .filter_map(|name| self.find(&name).transpose());
        found.filter(|found| !found.as_ref().is_ok_and(|feature| !feature.is_open())).collect()
    }

    pub fn all(&self) -> Result<Vec<Feature>> {
        self.names_in(self.home(""))?
            .iter()
            .filter_map(|name| self.find(name).transpose())
            .collect()
    }

    pub fn get(&self, name: &str) -> Result<Feature> {
        self.find(name)?.with_context(|| {
            format!(
                "there is no feature `{}`; `harness feature status` lists them",
                one_line(name, 80)
            )
        })
    }

    pub fn find(&self, name: &str) -> Result<Option<Feature>> {
        if !is_name(name) {
            return Ok(None);
        }
        let (mut feature, _) = self.load(name)?;
        let requests = self.requests().into_iter().filter(|request| request.feature == name);
        requests.flat_map(|request| request.facts).for_each(|fact| feature.apply(&fact));
        Ok(Some(feature).filter(|feature| feature.opening.root.is_absolute()))
    }

    /// The view and what follows its line, unless it is missing, from another release or ahead of the journal.
    fn view(&self, name: &str) -> Option<(View, impl BufRead)> {
        let (mut rest, mut line) = (
            BufReader::with_capacity(16 << 10, files::open(&self.home(name).join("view")).ok()?),
            String::new(),
        );
        rest.read_line(&mut line).ok()?;
        let view: View = serde_json::from_str(line.strip_prefix(VIEW_TAG)?).ok()?;
        (view.journal_bytes <= self.journal(name).metadata().ok()?.len()).then_some((view, rest))
    }

    fn journal(&self, name: &str) -> PathBuf {
        self.home(name).join("journal.jsonl")
    }

    /// The entries after a byte, and where they end. A last line that a crash cut off was never recorded.
    fn entries(&self, name: &str, from: u64) -> Result<(Vec<JournalEntry>, u64)> {
        let path = self.journal(name);
        let read = || {
            let mut bytes = Vec::new();
            if let Some(mut file) = files::if_present(files::open(&path))? {
                file.seek(SeekFrom::Start(from))?;
                file.take(MAX_BYTES).read_to_end(&mut bytes)?;
            }
            bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |last| last + 1));
            let entries = bytes
                .split_inclusive(|byte| *byte == b'\n')
                .map(JournalEntry::from_line)
                .collect::<Result<_>>()?;
            anyhow::Ok((entries, from + bytes.len() as u64))
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }

    fn load(&self, name: &str) -> Result<(Feature, u64)> {
        let (mut feature, from) = self.view(name).map_or_else(
            || (Feature::named(name), 0),
            |(view, _)| (view.feature, view.journal_bytes),
        );
        let (entries, end) = self.entries(name, from)?;
        entries.iter().for_each(|entry| feature.follow(entry));
        self.settle(&mut feature);
        Ok((feature, end))
    }

    fn settle(&self, feature: &mut Feature) {
        if let Some(repo) = &self.world.repo {
            feature.settle_in(repo);
        }
    }

    pub fn record(&self, name: &str, facts: Vec<Fact>) -> Result<Feature> {
        match self.update(name, |_| Ok(facts.clone())) {
            Err(error)
                if Spool::is_needed_after(&error)
                    && is_agent_shell(&self.world.env)
                    && facts.iter().all(Fact::is_open_to_agents) =>
            {
                self.spool().leave(&Request { feature: name.to_owned(), facts })?;
                self.get(name)
            }
            result => result,
        }
    }

    /// As `record`. A dispatch trips nothing and changes no file, so it is appended without reading the feature again.
    pub fn note(&self, name: &str, facts: Vec<Fact>) -> Result<()> {
        if matches!(facts[..], [Fact::Dispatched(_)]) {
            let _lock = files::lock(&self.home(name).join("lock"))?;
            let mut journal =
                files::open_regular(&self.journal(name), File::options().read(true).append(true))?;
            let (end, mut last) = (journal.metadata()?.len(), [0]);
            if end < MAX_BYTES / 2
                && journal.read_at(&mut last, end.saturating_sub(1)).is_ok()
                && last == *b"\n"
            {
                return Ok(
                    journal.write_all(&JournalEntry { time: time::now(), facts }.to_line()?)?
                );
            }
        }
        self.record(name, facts).map(drop)
    }

    pub fn record_waiting(&self) {
        self.spool().drain(|Request { feature, facts }| {
            let is_allowed = is_name(&feature) && facts.iter().all(Fact::is_open_to_agents);
            !is_allowed
                || self
                    .append(&feature, |_| Ok(facts))
                    .map(|(_, _lock)| self.catch_up(&feature))
                    .is_ok()
        });
    }

    /// Records what `decide` makes of the feature as it is under the lock, and whatever that trips.
    pub fn update(
        &self,
        name: &str,
        decide: impl FnOnce(&Feature) -> Result<Vec<Fact>>,
    ) -> Result<Feature> {
        let mut is_silent = true;
        let (feature, _lock) = self.append(name, |feature| {
            decide(feature).inspect(|facts| is_silent = facts.iter().all(Audit::ignores))
        })?;
        if !is_silent {
            self.catch_up(name)
                .context("it is recorded, but the feature's files could not be written")?;
        }
        Ok(feature)
    }

    fn append(
        &self,
        name: &str,
        decide: impl FnOnce(&Feature) -> Result<Vec<Fact>>,
    ) -> Result<(Feature, File)> {
        let lock = files::lock(&self.home(name).join("lock"))?;
        let (mut feature, end) = self.load(name)?;
        let mut entry =
            JournalEntry { time: time::now().max(feature.updated), facts: decide(&feature)? };
        if entry.facts.is_empty() {
            return Ok((feature, lock));
        }
        feature.follow(&entry);
        if let Some(tripped) = Some(breaker::new_trips(&feature, self.limits))
            .filter(|trips| !trips.is_empty())
            .map(Fact::Tripped)
        {
            feature.apply(&tripped);
            entry.facts.push(tripped);
        }
        // A mark without an open feature is harmless. The other way round, the gates would be off.
        if feature.is_open() {
            files::touch(&self.marks().join(name))?;
        }
        let line = entry.to_line()?;
        ensure!(end + (line.len() as u64) < MAX_BYTES, "the journal of `{name}` is full");
        let mut journal =
            files::open_private(&self.journal(name), File::options().create(true).append(true))?;
        if journal.metadata()?.len() > end {
            journal.set_len(end)?;
        }
        journal.write_all(&line)?;
        if !feature.is_open() {
            files::if_present(fs_err::remove_file(self.marks().join(name)))?;
        }
        Ok((feature, lock))
    }

    /// Writes the files of the entries that follow the view, and then moves the view up. A crash in between repeats it.
    fn catch_up(&self, name: &str) -> Result<()> {
        let saved = self.view(name).and_then(|(view, rest)| {
            Some((view, serde_json::from_str(&rest.lines().next()?.ok()?).ok()?))
        });
        match saved {
            Some((view, audit)) => self.write_out(view, audit),
            None => self.write_out(
                View { journal_bytes: 0, feature: Feature::named(name) },
                Audit::default(),
            ),
        }
    }

    /// Writes every file of the feature afresh.
    pub fn export(&self, name: &str) -> Result<()> {
        let _lock = files::lock(&self.home(name).join("lock"))?;
        self.write_out(View { journal_bytes: 0, feature: Feature::named(name) }, Audit::default())
    }

    fn write_out(
        &self,
        View { journal_bytes: from, mut feature }: View,
        mut audit: Audit,
    ) -> Result<()> {
        let (entries, journal_bytes) = self.entries(&feature.name, from)?;
        entries.iter().for_each(|entry| audit.follow(&mut feature, entry));
        self.settle(&mut feature);
        // The index of a finished feature vouches for each file, so none may be taken on trust.
        if from > 0 && feature.state().is_terminal() {
            return self.write_out(
                View { journal_bytes: 0, feature: Feature::named(&feature.name) },
                Audit::default(),
            );
        }
        if !feature.opening.is_task_list {
            audit.write(&feature, self)?;
        }
        let path = self.home(&feature.name).join("view");
        let text = format!(
            "{VIEW_TAG}{}\n{}\n",
            serde_json::to_string(&View { journal_bytes, feature })?,
            serde_json::to_string(&audit)?
        );
        Ok(files::replace(&path, text.as_bytes(), None)?)
    }
}
