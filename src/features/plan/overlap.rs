//! Which tasks' paths meet. Entries are indexed by path, so the cost follows the overlaps that there are.

use std::collections::BTreeMap;

use crate::base::pattern::PathPattern;

pub struct Overlaps<'a> {
    /// Each task's entries, as positions in `owners` and `meetings`.
    entries: Vec<Vec<usize>>,
    owners: Vec<Vec<usize>>,
    /// For each entry, those that it meets, itself included, and the wider of the two.
    meetings: Vec<Vec<(usize, &'a str)>>,
}

impl<'a> Overlaps<'a> {
    pub fn among(lists: &[Vec<&'a str>]) -> Self {
        let mut by_entry: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (task, list) in lists.iter().enumerate() {
            list.iter().for_each(|entry| by_entry.entry(entry).or_default().push(task));
        }
        let (texts, owners): (Vec<&str>, Vec<Vec<usize>>) = by_entry.into_iter().unzip();
        let patterns: Vec<PathPattern> = texts.iter().map(|text| PathPattern::new(text)).collect();
        let mut by_prefix: Vec<usize> = (0..texts.len()).collect();
        by_prefix.sort_by_key(|entry| patterns[*entry].prefix());

        // Two entries can meet only if the fixed start of one begins the other's, and those sort right after it.
        let mut meetings = vec![Vec::new(); texts.len()];
        for (position, &wide) in by_prefix.iter().enumerate() {
            let candidates = by_prefix[position..].iter().take_while(|other| {
                patterns[**other].prefix().starts_with(patterns[wide].prefix())
            });
            for &narrow in candidates.filter(|other| patterns[wide].meets(&patterns[**other])) {
                meetings[wide].push((narrow, texts[wide]));
                meetings[narrow].extend((narrow != wide).then_some((wide, texts[wide])));
            }
        }
        let entries = lists
            .iter()
            .map(|list| list.iter().filter_map(|entry| texts.binary_search(entry).ok()).collect())
            .collect();
        Self { entries, owners, meetings }
    }

    /// Each task whose paths meet those of `task`, and where, in the order of that task's entries. Tasks may repeat.
    pub fn of(&self, task: usize) -> impl Iterator<Item = (usize, &'a str)> {
        let meetings = self.entries[task].iter().flat_map(|entry| &self.meetings[*entry]);
        meetings.flat_map(|(other, key)| self.owners[*other].iter().map(|owner| (*owner, *key)))
    }
}
