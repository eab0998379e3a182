//! graphify's `graph.json`: which files lie near which others.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::footprint::normalized_entry;
use crate::base::files;
use crate::base::pattern::PathPattern;
use crate::base::text::without_bom;

/// graphify's own limit.
const MAX_BYTES: u64 = 512 << 20;

/// The code graph links the project's symbols, such as a function and its callers.
///
/// A symbol or a file is known by its position.
pub struct CodeGraph {
    /// The version of graphify that made it.
    pub version: String,
    /// Each path with its symbols, in alphabetical order.
    files: Vec<(String, Vec<usize>)>,
    /// For each symbol, the file that defines it.
    file_of: Vec<Option<usize>>,
    /// For each symbol, those that it has a link with.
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
    /// Gives `None` if there is no graph. One that cannot be read is an error, because tasks would
    /// be ordered differently without it.
    pub fn load(folder: &Path, root: &Path) -> Result<Option<Self>> {
        let path = folder.join("graph.json");
        Self::read(&path, root)
            .with_context(|| format!("cannot read the code graph {}", path.display()))
    }

    fn read(path: &Path, root: &Path) -> Result<Option<Self>> {
        let Some(text) = files::if_present(files::read_text(path, MAX_BYTES))? else {
            return Ok(None);
        };
        let document: Document = serde_json::from_str(without_bom(&text))?;
        let files = document.files(root);
        let mut file_of = vec![None; document.nodes.len()];
        for (file, (_, symbols)) in files.iter().enumerate() {
            for &symbol in symbols {
                file_of[symbol] = Some(file);
            }
        }
        let neighbours = document.neighbours();
        let version = document.graph.graphify_version.unwrap_or_else(|| "unknown".to_owned());
        Ok(Some(Self { version, files, file_of, neighbours }))
    }

    /// The entries, and the file of every symbol within `depth` links of one that they cover.
    /// The result is sorted.
    pub fn expand<'a>(graph: Option<&'a Self>, entries: &[&'a str], depth: u32) -> Vec<&'a str> {
        let mut paths: BTreeSet<&str> = entries.iter().copied().collect();
        if let Some(graph) = graph {
            for file in graph.files_near(entries, depth) {
                paths.insert(&graph.files[file].0);
            }
        }
        paths.into_iter().collect()
    }

    fn files_near(&self, entries: &[&str], depth: u32) -> BTreeSet<usize> {
        let mut is_reached = vec![false; self.file_of.len()];
        let mut found = BTreeSet::new();
        let mut frontier: Vec<usize> =
            entries.iter().flat_map(|entry| self.symbols_in(entry)).collect();
        let mut hops = 0;
        while !frontier.is_empty() {
            for symbol in std::mem::take(&mut frontier) {
                if is_reached[symbol] {
                    continue;
                }
                is_reached[symbol] = true;
                found.extend(self.file_of[symbol]);
                if hops < depth {
                    frontier.extend(&self.neighbours[symbol]);
                }
            }
            hops += 1;
        }
        found
    }

    fn symbols_in(&self, entry: &str) -> Vec<usize> {
        let pattern = PathPattern::new(entry);
        let first = self.files.partition_point(|(file, _)| file.as_str() < pattern.prefix());
        self.files[first..]
            .iter()
            .take_while(|(file, _)| file.starts_with(pattern.prefix()))
            .filter(|(file, _)| pattern.covers(Path::new(file)))
            .flat_map(|(_, symbols)| symbols)
            .copied()
            .collect()
    }
}

impl Document<'_> {
    /// The project's files with their symbols, spelled as a footprint spells them.
    fn files(&self, root: &Path) -> Vec<(String, Vec<usize>)> {
        // Grouping first normalises a path once, and not once for each of its symbols.
        let mut as_written: HashMap<&str, Vec<usize>> = HashMap::new();
        for (symbol, node) in self.nodes.iter().enumerate() {
            if let Some(Text(file)) = &node.source_file
                && !file.is_empty()
            {
                as_written.entry(file).or_default().push(symbol);
            }
        }
        let mut by_path: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (file, symbols) in as_written {
            let inside = Path::new(file).strip_prefix(root).ok().and_then(Path::to_str);
            if let Ok(path) = normalized_entry(inside.unwrap_or(file)) {
                by_path.entry(path).or_default().extend(symbols);
            }
        }
        by_path.into_iter().collect()
    }

    fn neighbours(&self) -> Vec<Vec<usize>> {
        let symbols: HashMap<&str, usize> =
            self.nodes.iter().enumerate().map(|(symbol, node)| (node.id.get(), symbol)).collect();
        let mut neighbours = vec![Vec::new(); self.nodes.len()];
        for link in &self.links {
            if let Some(&source) = symbols.get(link.source.get())
                && let Some(&target) = symbols.get(link.target.get())
            {
                neighbours[source].push(target);
                neighbours[target].push(source);
            }
        }
        neighbours
    }
}
