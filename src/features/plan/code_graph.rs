//! graphify's `graph.json`: which files lie near which others.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::base::files;
use crate::base::pattern::PathPattern;
use crate::base::text::without_bom;

/// graphify's own limit.
const MAX_BYTES: u64 = 512 << 20;

pub struct CodeGraph {
    pub version: String,
    /// Each file, in order, with its symbols.
    files: Vec<(String, Vec<usize>)>,
    /// For each symbol.
    file_of: Vec<Option<usize>>,
    neighbours: Vec<Vec<usize>>,
}

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(default)]
    graph: Header,
    #[serde(borrow)]
    nodes: Vec<Node<'a>>,
    /// Unclustered and older files say `edges`.
    #[serde(borrow, alias = "edges")]
    links: Vec<Link<'a>>,
}

#[derive(Default, Deserialize)]
struct Header {
    graphify_version: Option<String>,
}

#[derive(Deserialize)]
struct Node<'a> {
    #[serde(borrow)]
    id: &'a RawValue,
    #[serde(borrow)]
    source_file: Option<Text<'a>>,
}

/// Lets serde borrow the text inside an `Option`.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Link<'a> {
    #[serde(borrow)]
    source: &'a RawValue,
    #[serde(borrow)]
    target: &'a RawValue,
}

impl CodeGraph {
    /// `None` if there is no graph. One that cannot be read is an error, because it would order tasks differently.
    pub fn load(folder: &Path, root: &Path) -> Result<Option<Self>> {
        let path = folder.join("graph.json");
        let read = || {
            files::if_present(files::read_text(&path, MAX_BYTES))?
                .map(|text| Self::parse(&text, root))
                .transpose()
        };
        read().with_context(|| format!("cannot read the code graph {}", path.display()))
    }

    fn parse(text: &str, root: &Path) -> Result<Self> {
        let document: Document = serde_json::from_str(without_bom(text))?;
        let mut symbols: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, node) in document.nodes.iter().enumerate() {
            node.source_file
                .iter()
                .for_each(|Text(file)| symbols.entry(file).or_default().push(index));
        }
        let mut by_path: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (file, symbols) in symbols.into_iter().filter(|(file, _)| !file.is_empty()) {
            let relative =
                Path::new(file).strip_prefix(root).ok().and_then(Path::to_str).unwrap_or(file);
            super::normalized_entry(relative)
                .into_iter()
                .for_each(|path| by_path.entry(path).or_default().extend(&symbols));
        }
        let mut file_of = vec![None; document.nodes.len()];
        by_path.values().enumerate().for_each(|(file, symbols)| {
            symbols.iter().for_each(|symbol| file_of[*symbol] = Some(file))
        });

        let index_of: HashMap<&str, usize> =
            document.nodes.iter().enumerate().map(|(index, node)| (node.id.get(), index)).collect();
        let mut neighbours = vec![Vec::new(); document.nodes.len()];
        for (source, target) in document
            .links
            .iter()
            .filter_map(|link| index_of.get(link.source.get()).zip(index_of.get(link.target.get())))
        {
            neighbours[*source].push(*target);
            neighbours[*target].push(*source);
        }
        let version = document.graph.graphify_version.unwrap_or_else(|| "unknown".to_owned());
        Ok(Self { version, files: by_path.into_iter().collect(), file_of, neighbours })
    }

    /// The entries, and the file of every symbol within `depth` links of one that they cover. Sorted.
    pub fn expand<'a>(graph: Option<&'a Self>, entries: &[&'a str], depth: u32) -> Vec<&'a str> {
        let near = graph.into_iter().flat_map(|graph| {
            graph.near(entries, depth).into_iter().map(|file| graph.files[file].0.as_str())
        });
        near.chain(entries.iter().copied()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn near(&self, entries: &[&str], depth: u32) -> BTreeSet<usize> {
        let mut is_reached = vec![false; self.file_of.len()];
        let mut found = BTreeSet::new();
        let mut frontier: Vec<usize> =
            entries.iter().flat_map(|entry| self.symbols_in(entry)).collect();
        for hop in 0..=depth {
            frontier.retain(|symbol| !std::mem::replace(&mut is_reached[*symbol], true));
            found.extend(frontier.iter().filter_map(|symbol| self.file_of[*symbol]));
            if hop == depth || frontier.is_empty() {
                break;
            }
            frontier =
                frontier.iter().flat_map(|symbol| &self.neighbours[*symbol]).copied().collect();
        }
        found
    }

    fn symbols_in(&self, entry: &str) -> Vec<usize> {
        let pattern = PathPattern::new(entry);
        let first = self.files.partition_point(|(file, _)| file.as_str() < pattern.prefix());
        let candidates =
            self.files[first..].iter().take_while(|(file, _)| file.starts_with(pattern.prefix()));
        candidates
            .filter(|(file, _)| pattern.covers(Path::new(file)))
            .flat_map(|(_, symbols)| symbols)
            .copied()
            .collect()
    }
}
