//! Which tasks' paths meet. Paths are indexed, so the cost follows the overlaps that there are.

use std::collections::BTreeMap;

use crate::base::pattern::PathPattern;

/// This is an index of the tasks' footprints. A task is known by its position in the plan.
pub struct Overlaps<'a> {
    /// Each distinct entry of the footprints, in alphabetical order.
    paths: Vec<SharedPath<'a>>,
    /// Each task's entries, as positions in `paths`.
    footprints: Vec<Vec<usize>>,
}

struct SharedPath<'a> {
    text: &'a str,
    owners: Vec<usize>,
    /// It meets itself, too.
    meetings: Vec<Meeting<'a>>,
}

struct Meeting<'a> {
    other: usize,
    /// The wider of the two paths.
    wider: &'a str,
}

impl<'a> Overlaps<'a> {
    /// Indexes one footprint for each task.
    pub fn among<'list>(lists: impl Iterator<Item = &'list [&'a str]>) -> Self
    where
        'a: 'list,
    {
        let mut owners_by_text: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        let mut footprints = Vec::new();
        for (task, list) in lists.enumerate() {
            footprints.push(Vec::new());
            for text in list {
                owners_by_text.entry(text).or_default().push(task);
            }
        }
        let mut paths = Vec::new();
        for (text, owners) in owners_by_text {
            for &task in &owners {
                footprints[task].push(paths.len());
            }
            paths.push(SharedPath { text, owners, meetings: Vec::new() });
        }
        find_meetings(&mut paths);
        Self { paths, footprints }
    }

    /// Each task whose paths meet those of `task`, and where. A task may come more than once.
    pub fn of(&self, task: usize) -> impl Iterator<Item = (usize, &'a str)> {
        let meetings = self.footprints[task].iter().flat_map(|path| &self.paths[*path].meetings);
        meetings.flat_map(|meeting| {
            self.paths[meeting.other].owners.iter().map(|owner| (*owner, meeting.wider))
        })
    }
}

/// Two paths can meet only if the fixed start of one begins the other's. Sorted by that start, the
/// candidates for a path come right after it.
fn find_meetings(paths: &mut [SharedPath]) {
    let patterns: Vec<PathPattern> = paths.iter().map(|path| PathPattern::new(path.text)).collect();
    let mut by_prefix: Vec<usize> = (0..paths.len()).collect();
    by_prefix.sort_by_key(|path| patterns[*path].prefix());
    for (position, &wide) in by_prefix.iter().enumerate() {
        let wider = paths[wide].text;
        for &narrow in &by_prefix[position..] {
            if !patterns[narrow].prefix().starts_with(patterns[wide].prefix()) {
                break;
            }
            if !patterns[wide].meets(&patterns[narrow]) {
                continue;
            }
            paths[wide].meetings.push(Meeting { other: narrow, wider });
            if narrow != wide {
                paths[narrow].meetings.push(Meeting { other: wide, wider });
            }
        }
    }
}
