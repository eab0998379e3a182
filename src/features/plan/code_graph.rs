//! `graph.json`, from graphify or another tool: which files lie near which others.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::footprint::normalized_entry;
use crate::base::files;
use crate::base::pattern::PathPattern;
use crate::base::text::{counted, one_line, without_bom};

/// graphify's own limit.
const MAX_BYTES: u64 = 512 << 20;

/// The code graph links the project's symbols, such as a function and its callers.
///
/// A symbol or a file is known by its position.
pub struct CodeGraph {
    /// The version of graphify that made it.
    pub version: String,
    /// A sentence for each kind of thing in the file that could not be used.
    pub gaps: Vec<String>,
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
    #[serde(borrow)]
    links: Option<Vec<Link<'a>>>,
    #[serde(borrow)]
    edges: Option<Vec<Link<'a>>>,
}

#[derive(Default, Deserialize)]
struct Header {
    graphify_version: Option<String>,
}

#[derive(Deserialize)]
struct Node<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    source_file: Option<Text<'a>>,
    #[serde(borrow)]
    file: Option<Text<'a>>,
    #[serde(borrow)]
    path: Option<Text<'a>>,
    #[serde(borrow)]
    filepath: Option<Text<'a>>,
}

/// Lets serde borrow the text inside an `Option`.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// A link is an object, or a list of its two ends.
#[derive(Deserialize)]
struct Link<'a> {
    #[serde(borrow, alias = "from")]
    source: &'a RawValue,
    #[serde(borrow, alias = "to")]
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
        ensure!(
            document.links.is_some() || document.edges.is_some(),
            "it has neither `links` nor `edges`"
        );
        let mut gaps = Vec::new();
        let files = document.files(root, &mut gaps);
        let mut file_of = vec![None; document.nodes.len()];
        for (file, (_, symbols)) in files.iter().enumerate() {
            for &symbol in symbols {
                file_of[symbol] = Some(file);
            }
        }
        let neighbours = document.neighbours(&mut gaps);
        let version = document.graph.graphify_version.unwrap_or_else(|| "unknown".to_owned());
        Ok(Some(Self { version, gaps, files, file_of, neighbours }))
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
    fn files(&self, root: &Path, gaps: &mut Vec<String>) -> Vec<(String, Vec<usize>)> {
        // Grouping first normalises a path once, and not once for each of its symbols.
        let mut as_written: HashMap<&str, Vec<usize>> = HashMap::new();
        for (symbol, node) in self.nodes.iter().enumerate() {
            if let Some(file) = node.file() {
                as_written.entry(file).or_default().push(symbol);
            }
        }
        if as_written.is_empty() && !self.nodes.is_empty() {
            let keys = "`source_file`, `file`, `path` or `filepath`";
            gaps.push(format!("The code graph links no files, because no node has {keys}."));
        }
        let mut by_path: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        let mut outside = Vec::new();
        for (file, symbols) in as_written {
            let inside = Path::new(file).strip_prefix(root).ok().and_then(Path::to_str);
            match normalized_entry(inside.unwrap_or(file)) {
                Ok(path) => by_path.entry(path).or_default().extend(symbols),
                Err(_) => outside.push(Cow::from(file)),
            }
        }
        gaps.extend(gap(&outside, "file", "outside the repository"));
        by_path.into_iter().collect()
    }

    fn neighbours(&self, gaps: &mut Vec<String>) -> Vec<Vec<usize>> {
        let symbols = self.symbols_by_name(gaps);
        let mut neighbours = vec![Vec::new(); self.nodes.len()];
        let mut unknown = Vec::new();
        for link in self.links.iter().chain(&self.edges).flatten() {
            let source = name_of(link.source);
            let target = name_of(link.target);
            match (symbols.get(&source), symbols.get(&target)) {
                (Some(&source), Some(&target)) => {
                    neighbours[source].push(target);
                    neighbours[target].push(source);
                }
                (None, _) => unknown.push(source),
                (_, None) => unknown.push(target),
            }
        }
        gaps.extend(gap(&unknown, "edge", "with an end that is no node"));
        neighbours
    }

    /// Links name a node by its id, or by its file if it has none.
    fn symbols_by_name(&self, gaps: &mut Vec<String>) -> HashMap<Cow<'_, str>, usize> {
        let mut symbols = HashMap::with_capacity(self.nodes.len());
        let mut repeated = Vec::new();
        for (symbol, node) in self.nodes.iter().enumerate() {
            let Some(name) = node.id.map(name_of).or(node.file().map(Cow::from)) else { continue };
            if let Some(earlier) = symbols.insert(name.clone(), symbol)
                && self.nodes[earlier].file() != node.file()
            {
                repeated.push(name);
            }
        }
        gaps.extend(gap(&repeated, "node", "whose id a node of another file repeats"));
        symbols
    }
}

impl Node<'_> {
    /// The file that defines it, without a line and column after the name.
    fn file(&self) -> Option<&str> {
        let given = [&self.source_file, &self.file, &self.path, &self.filepath];
        let Text(text) = given.into_iter().flatten().find(|Text(text)| !text.is_empty())?;
        let mut file: &str = text;
        while let Some((before, position)) = file.rsplit_once(':')
            && position.trim_start_matches('L').parse::<u32>().is_ok()
        {
            file = before;
        }
        Some(file)
    }
}

/// An id as text, so that it is the same however it is escaped, and as a number or a string.
fn name_of(id: &RawValue) -> Cow<'_, str> {
    let written = id.get();
    if written.starts_with('"')
        && let Ok(Text(name)) = serde_json::from_str(written)
    {
        return name;
    }
    Cow::from(written)
}

/// Says how many things of one kind are left out, and names one.
fn gap(names: &[Cow<str>], noun: &str, reason: &str) -> Option<String> {
    let example = one_line(names.iter().min()?, 120);
    let count = counted(names.len(), noun);
    Some(format!("The code graph is used without {count} {reason}, such as `{example}`."))
}
