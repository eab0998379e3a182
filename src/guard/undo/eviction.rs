//! Keeping the user's store within its age and its size.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::calls::Calls;
use super::change::{Content, Occurrence, SavedRefs};
use super::checkout::Checkout;
use super::objects::Objects;
use super::timeline::Timeline;
use super::worth::{self, Kind, Worth, saved};
use super::{git_folder, owners, tickets};
use crate::base::diagnostics::Logged;
use crate::base::id::ContentId;
use crate::base::{files, time};
use crate::config::{Config, UndoLimits};
use crate::policy::rules;
use crate::world::{Environment, World, paths};

/// The store is looked through whenever it has grown by this part of its size.
const GROWTH_SHARE: u64 = 8;
/// How long files are removed for in one go. The rest wait for the end of the next turn, which has
/// to read the whole store again, so this is not short. Other sessions wait for the lock meanwhile.
const REMOVAL_TIME: Duration = Duration::from_secs(1);
/// How many changes one timeline keeps, which bounds the time that reading it takes.
const MAX_CHANGES: usize = 20_000;
/// The least that a file takes up on disk.
const BLOCK_BYTES: u64 = 4096;

/// The bytes that each object takes up.
type Sizes = HashMap<ContentId, u64>;

/// A tenant is a checkout that has been used within its limit on age.
struct Tenant {
    checkout: Checkout,
    max_age: u64,
    last_used: u64,
}

/// A holding is all that one checkout keeps in the store. Only one is in memory at a time.
struct Holding {
    checkout: Checkout,
    occurrences: Vec<Occurrence>,
    /// The timeline on disk holds more than `occurrences`.
    is_trimmed: bool,
    /// What its last scan saved.
    present: Vec<(PathBuf, ContentId)>,
    /// What calls in flight have replaced or may drop.
    in_flight: Vec<ContentId>,
    last_used: u64,
}

/// Evicts if the store has grown much since the last time. This is cheap to ask after each call.
pub fn evict_if_grown(env: &Environment, limits: UndoLimits) -> Result<()> {
    if Objects::of(env).growth() > limits.max_total_bytes / GROWTH_SHARE {
        evict(env)?;
    }
    Ok(())
}

/// Evicts unless that was done within a day, which is the unit of the limit on age. This is for
/// when no call is waiting.
pub fn evict_if_due(env: &Environment, limits: UndoLimits) -> Result<()> {
    if files::is_recent(&stamp(env), time::DAY) {
        return evict_if_grown(env, limits);
    }
    evict(env)
}

/// Its time is that of the last eviction that was finished.
fn stamp(env: &Environment) -> PathBuf {
    env.user_state().join("undo/evicted")
}

/// While any scan is running, this leaves the work to a later call.
fn evict(env: &Environment) -> Result<()> {
    let objects = Objects::of(env);
    if !objects.exist() && !git_folder::all_copies(&env.user_state()).exists() {
        return Ok(());
    }
    let _lock = objects.lock_alone().context("eviction has to wait")?;
    // One that fails is not tried again at every call.
    objects.reset_growth()?;
    files::touch(&stamp(env))?;
    tickets::prune(env);
    objects.remove_abandoned();

    let mut tenants = Vec::new();
    // One project's setting must not cost another its history, so the largest size holds.
    let mut max_bytes = 0;
    for checkout in Checkout::all(env) {
        let world = World::at(env.clone(), checkout.root.clone());
        let limits = Config::load(&world, rules::is_adjustable).undo;
        max_bytes = max_bytes.max(limits.max_total_bytes);
        let last_used = checkout.last_used().unwrap_or_else(time::now);
        if time::age(last_used) > limits.max_age {
            fs_err::remove_dir_all(&checkout.folder)?;
        } else {
            owners::prune(&checkout, limits.max_age);
            tenants.push(Tenant { checkout, max_age: limits.max_age, last_used });
        }
    }
    let mut unnamed: Sizes =
        objects.sizes().map(|(id, size)| (id, size.max(BLOCK_BYTES))).collect();
    let mut given_up = HashSet::new();
    if unnamed.values().sum::<u64>() > max_bytes {
        let kept = choose(&tenants, &unnamed, max_bytes)?;
        given_up.extend(unnamed.keys().filter(|id| !kept.contains(*id)).cloned());
    }
    let mut git_folders = HashSet::new();
    for tenant in &tenants {
        let mut holding = Holding::of(tenant)?;
        // Nothing may name an object once it has gone, wherever this is killed.
        holding.keep_only(|id| !given_up.contains(id))?;
        for id in holding.named() {
            unnamed.remove(id);
        }
        git_folders.extend(git_folder::needed_by(&holding.checkout, &holding.occurrences));
    }
    git_folder::evict(&env.user_state(), &git_folders, max_bytes);
    if !remove(&objects, unnamed) {
        fs_err::remove_file(stamp(env))?;
    }
    Ok(())
}

/// The objects to keep. What checkouts in use hold now cannot go, since their next scan would
/// store it again. So it takes room from older versions, but none from the only copy of a loss.
fn choose(tenants: &[Tenant], sizes: &Sizes, limit: u64) -> Result<HashSet<ContentId>> {
    let size = |id: &ContentId| sizes.get(id).copied().unwrap_or(0);
    let mut kept = HashSet::new();
    let mut worths: HashMap<ContentId, Worth> = HashMap::new();
    for tenant in tenants {
        let holding = Holding::of(tenant)?;
        kept.extend(holding.in_flight.iter().cloned());
        if holding.is_in_use() {
            kept.extend(holding.present.iter().map(|(_, id)| id.clone()));
        }
        for (id, worth) in holding.worths() {
            worths.entry(id).and_modify(|known| *known = worth.max(*known)).or_insert(worth);
        }
    }
    let needed: u64 = kept.iter().map(size).sum();
    let mut ranked: Vec<(Worth, ContentId)> =
        worths.into_iter().map(|(id, worth)| (worth, id)).collect();
    ranked.sort_unstable();

    let mut used = 0;
    for (worth, id) in ranked.into_iter().rev() {
        let room = if worth.kind >= Kind::Replaced { limit } else { limit.saturating_sub(needed) };
        if !kept.contains(&id) && used + size(&id) <= room {
            used += size(&id);
            kept.insert(id);
        }
    }
    Ok(kept)
}

/// Removes objects, the largest first, until the time is up. Says whether all have gone.
fn remove(objects: &Objects, sizes: Sizes) -> bool {
    let mut by_size: Vec<(u64, ContentId)> =
        sizes.into_iter().map(|(id, size)| (size, id)).collect();
    by_size.sort_unstable();
    let deadline = Instant::now() + REMOVAL_TIME;
    while Instant::now() < deadline
        && let Some((_, id)) = by_size.pop()
    {
        objects.remove(&id).logged();
    }
    by_size.is_empty()
}

impl Holding {
    /// Reads what a checkout keeps that is within its limit on age.
    fn of(tenant: &Tenant) -> Result<Self> {
        let Tenant { max_age, last_used, .. } = *tenant;
        let checkout = tenant.checkout.clone();
        let mut occurrences = readable(&Timeline::of(&checkout))?;
        let count = occurrences.len();
        occurrences.retain(|occurrence| time::age(occurrence.time) <= max_age);
        shorten(&mut occurrences);

        let mut in_flight = Vec::new();
        for call in Calls::of(&checkout).logged().unwrap_or_default().calls {
            in_flight.extend(call.refs.iter().flat_map(|refs| refs.contents().cloned()));
            let replaced = call.held.iter().filter_map(|seen| saved(seen.change.before.as_ref()));
            in_flight.extend(replaced.cloned());
        }
        let mut present = Vec::new();
        for (path, version) in checkout.unsaved()? {
            if let Content::Saved(id) = version.content {
                present.push((path, id));
            }
        }
        let is_trimmed = occurrences.len() < count;
        Ok(Self { checkout, occurrences, is_trimmed, present, in_flight, last_used })
    }

    /// Every object that its records could bring back.
    fn named(&self) -> Vec<&ContentId> {
        let mut named = Vec::from_iter(&self.in_flight);
        named.extend(self.present.iter().map(|(_, id)| id));
        for Occurrence { refs, changes, .. } in &self.occurrences {
            named.extend(refs.iter().flat_map(SavedRefs::contents));
            named.extend(changes.iter().filter_map(|change| saved(change.before.as_ref())));
        }
        named
    }

    fn is_in_use(&self) -> bool {
        time::age(self.last_used) < time::HOUR && self.checkout.root.exists()
    }

    fn worths(&self) -> Vec<(ContentId, Worth)> {
        let mut worths = worth::of_timeline(&self.occurrences);
        if self.is_in_use() {
            return worths;
        }
        for (path, id) in &self.present {
            let is_there = paths::exists(&self.checkout.root.join(path));
            let kind = if is_there { Kind::Present } else { Kind::Lost };
            worths.push((id.clone(), Worth { kind, is_original: true, time: self.last_used }));
        }
        worths
    }

    /// Makes the checkout's records name no object but those that are kept.
    fn keep_only(&mut self, is_kept: impl Fn(&ContentId) -> bool) -> Result<()> {
        let lost: Vec<_> = self.present.extract_if(.., |(_, id)| !is_kept(id)).collect();
        if !lost.is_empty() {
            self.checkout.forget(lost.iter().map(|(path, _)| path))?;
        }
        self.occurrences.retain_mut(|occurrence| {
            let has_lost_some = forget(occurrence, &is_kept);
            self.is_trimmed |= has_lost_some;
            !has_lost_some || holds_any(occurrence)
        });
        if self.is_trimmed {
            Timeline::of(&self.checkout).replace(&self.occurrences)?;
        }
        Ok(())
    }
}

/// All that a timeline holds, without damaged lines. One from a later release may name any object,
/// so that is an error.
fn readable(timeline: &Timeline) -> Result<Vec<Occurrence>> {
    let is_damage = |error: &anyhow::Error| {
        error.is::<serde_json::Error>() || error.is::<std::str::Utf8Error>()
    };
    timeline.read().into_iter().filter(|line| !line.as_ref().is_err_and(is_damage)).collect()
}

/// Drops the oldest occurrences of a timeline that is too long, those that hold a loss last. The
/// latest always stays.
fn shorten(occurrences: &mut Vec<Occurrence>) {
    let mut changes: usize = occurrences.iter().map(|occurrence| occurrence.changes.len()).sum();
    let latest = occurrences.last().map(|occurrence| occurrence.id.clone());
    for (spares_losses, limit) in [(true, MAX_CHANGES), (false, 10 * MAX_CHANGES)] {
        occurrences.retain(|occurrence| {
            let is_spared = Some(&occurrence.id) == latest.as_ref()
                || (spares_losses && worth::holds_loss(occurrence));
            if changes <= limit || is_spared {
                return true;
            }
            changes -= occurrence.changes.len();
            false
        });
    }
}

/// Marks what the occurrence can no longer bring back. Says whether there was any such thing.
fn forget(occurrence: &mut Occurrence, is_kept: impl Fn(&ContentId) -> bool) -> bool {
    let mut has_forgotten =
        occurrence.refs.take_if(|refs| !refs.contents().all(&is_kept)).is_some();
    for version in occurrence.changes.iter_mut().filter_map(|change| change.before.as_mut()) {
        if matches!(&version.content, Content::Saved(id) if !is_kept(id)) {
            version.content = Content::NotSaved;
            has_forgotten = true;
        }
    }
    has_forgotten
}

/// Whether the occurrence can still bring back any version.
fn holds_any(occurrence: &Occurrence) -> bool {
    let mut earlier = occurrence.changes.iter().filter_map(|change| change.before.as_ref());
    occurrence.refs.is_some() || earlier.any(|version| version.content != Content::NotSaved)
}
