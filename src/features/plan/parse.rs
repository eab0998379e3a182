//! The `task` blocks of a Markdown plan. Nothing that looks like a task is dropped without a word.

use std::collections::HashMap;

use super::{Item, Plan, Problem, ROLES, Task, VERSION_IMPACT, WORK_TYPE};
use crate::base::markdown::{self, Block, Kind};
use crate::base::text::{listed, sha256_hex};

const KEYS: &str = "id agent footprint produces consumes satisfies est_tokens backend split";

impl Plan {
    /// Gives every task that could be read, and all that is wrong with them.
    pub fn parse(text: &str) -> (Self, Vec<Problem>) {
        let (mut tasks, mut problems) = (Vec::new(), Vec::new());
        let mut first_lines = HashMap::new();
        let blocks = markdown::blocks(text);
        for (block, about) in task_blocks(&blocks) {
            let task = Task {
                block: block.text.clone(),
                about,
                ..read_task(block.line, &block.text, &mut problems)
            };
            let Item { text: id, line } = &task.id;
            let is_name = id.starts_with(char::is_alphanumeric)
                && id.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
            match first_lines.get(&id.to_lowercase()) {
                _ if id.is_empty() => problems.push(Problem::at(*line, "this task has no `id`")),
                _ if !is_name => problems.push(Problem::at(
                    *line,
                    format_args!("the id `{id}` may have only letters, digits, `.`, `_` and `-`"),
                )),
                _ if id.eq_ignore_ascii_case("integration") => problems
                    .push(Problem::at(*line, "the id `integration` is kept for the final review")),
                Some(first) => problems.push(Problem::at(
                    *line,
                    format_args!("duplicate id `{id}`, first used on line {first}"),
                )),
                None => _ = first_lines.insert(id.to_lowercase(), *line),
            }
            tasks.push(task);
        }
        if tasks.is_empty() {
            problems.push(Problem::at(1, "the plan has no fenced block marked `task`"));
        }
        (Self { tasks, settings: settings(&blocks), sha256: sha256_hex(text) }, problems)
    }
}

/// Each task's block, with the text under the same heading if no other task shares that.
fn task_blocks(blocks: &[Block]) -> impl Iterator<Item = (&Block, String)> {
    let is_task = |block: &&Block| matches!(&block.kind, Kind::Code(kind) if kind == "task");
    blocks.chunk_by(|_, next| next.heading_level().is_none()).flat_map(move |section| {
        let is_alone = section.iter().filter(is_task).nth(1).is_none();
        let about = section
            .iter()
            .filter(|block| is_alone && !is_task(block) && setting(&block.text).is_none());
        let about: String = about.flat_map(|block| [block.text.trim_end(), "\n"]).collect();
        section.iter().filter(is_task).map(move |block| (block, about.clone()))
    })
}

fn settings(blocks: &[Block]) -> Vec<(&'static str, Item)> {
    let lines = blocks
        .iter()
        .flat_map(|block| (block.line + usize::from(block.is_code())..).zip(block.text.lines()));
    lines
        .filter_map(|(line, text)| {
            setting(text).map(|(name, value)| (name, Item { text: value.to_owned(), line }))
        })
        .collect()
}

fn setting(line: &str) -> Option<(&'static str, &str)> {
    let (key, value) = line.split_once(':')?;
    let name = [VERSION_IMPACT, WORK_TYPE, ROLES]
        .into_iter()
        .find(|name| name.eq_ignore_ascii_case(key.trim()))?;
    Some((name, without_comment(value)))
}

fn read_task(fence: usize, block: &str, problems: &mut Vec<Problem>) -> Task {
    let mut fields: HashMap<String, Vec<Item>> = HashMap::new();
    let mut key = String::new();
    for (line, text) in
        (fence + 1..).zip(block.lines().map(without_comment)).filter(|(_, text)| !text.is_empty())
    {
        let bullet =
            text.strip_prefix(['-', '*', '+']).filter(|rest| rest.starts_with([' ', '\t']));
        let values = match (bullet, text.split_once(':')) {
            (Some(item), _) => vec![item],
            (None, Some((name, value))) => {
                key = name.trim().to_ascii_lowercase();
                if listed(KEYS, &key) && fields.insert(key.clone(), Vec::new()).is_some() {
                    problems.push(Problem::at(
                        line,
                        format_args!(
                            "`{key}` is given twice; is a fence missing between two tasks?"
                        ),
                    ));
                }
                match value.trim().strip_prefix('[').map(|list| list.strip_suffix(']')) {
                    Some(None) if listed(KEYS, &key) => {
                        problems.push(Problem::at(
                            line,
                            "this list must close with `]` on the same line, or be written as `- item` lines",
                        ));
                        key.clear();
                        continue;
                    }
                    list => split_outside_quotes(list.flatten().unwrap_or(value), |c| c == ','),
                }
            }
            (None, None) => {
                problems.extend(
                    listed(KEYS, &key)
                        .then(|| Problem::at(line, "expected `key: value` or `- item`")),
                );
                continue;
            }
        };
        let items = values
            .into_iter()
            .map(unquoted)
            .filter(|value| !value.is_empty())
            .map(|value| Item { text: value.to_owned(), line });
        fields.get_mut(&key).into_iter().for_each(|field| field.extend(items.clone()));
    }
    let mut take = |key: &str| fields.remove(key).unwrap_or_default();
    let joined = |items: Vec<Item>| {
        items
            .into_iter()
            .reduce(|first, next| Item { text: format!("{}, {}", first.text, next.text), ..first })
    };
    let entry = |item: Item| {
        normalized_entry(&item.text)
            .map(|text| Item { text, ..item })
            .map_err(|reason| problems.push(Problem::at(item.line, reason)))
            .ok()
    };
    Task {
        id: joined(take("id")).unwrap_or(Item { line: fence, ..Item::default() }),
        agent: joined(take("agent")).unwrap_or_default().text,
        footprint: take("footprint").into_iter().filter_map(entry).collect(),
        produces: take("produces"),
        consumes: take("consumes"),
        satisfies: take("satisfies"),
        est_tokens: joined(take("est_tokens")),
        backend: joined(take("backend")).map(|item| item.text),
        is_split: take("split").iter().any(|item| listed("true yes", &item.text.to_lowercase())),
        ..Task::default()
    }
}

/// One spelling for each path, so that `./src/a.ts` and `src\a.ts` are the same entry.
pub fn normalized_entry(entry: &str) -> Result<String, String> {
    let slashed = entry.replace('\\', "/");
    let parts: Vec<&str> = slashed.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    match parts.as_slice() {
        _ if slashed.starts_with(['/', '~']) || parts.contains(&"..") => {
            Err(format!("`{entry}` must lie inside the repository, and be given from its top"))
        }
        [] => Ok("**".to_owned()),
        _ => Ok(parts.join("/") + if slashed.ends_with('/') { "/" } else { "" }),
    }
}

fn without_comment(line: &str) -> &str {
    let mut previous = ' ';
    split_outside_quotes(line, |c| std::mem::replace(&mut previous, c).is_whitespace() && c == '#')
        [0]
    .trim()
}

/// A quote counts only at the start of a value, so an apostrophe in a name is just that.
fn split_outside_quotes(text: &str, mut separates: impl FnMut(char) -> bool) -> Vec<&str> {
    let (mut parts, mut start, mut quote) = (Vec::new(), 0, None);
    for (at, c) in text.char_indices() {
        let is_separator = separates(c);
        match quote {
            Some(open) => quote = (c != open).then_some(open),
            None if matches!(c, '"' | '\'') && !text[..at].ends_with(char::is_alphanumeric) => {
                quote = Some(c)
            }
            None if is_separator => {
                parts.push(&text[std::mem::replace(&mut start, at + c.len_utf8())..at])
            }
            None => {}
        }
    }
    parts.push(&text[start..]);
    parts
}

fn unquoted(value: &str) -> &str {
    value.trim().trim_matches(['"', '\'', '`', '“', '”', '‘', '’'])
}
