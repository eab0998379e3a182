//! Editing one table of a TOML file that is someone else's.

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::base::text::in_style_of;
use crate::hosts::hook_file::parse_toml;

/// `text` after `change` to the table that `keys` lead to. Without a change, it is the same bytes.
pub fn edit(
    text: &str,
    keys: &[&str],
    change: impl FnOnce(&mut dyn TableLike) -> Result<()>,
) -> Result<String> {
    let mut config = parse_toml(text)?;
    let untouched = config.to_string();
    let mut found: &mut dyn TableLike = config.as_table_mut();
    for key in keys {
        found = table(found, key)?;
    }
    let was_empty = found.is_empty();
    change(found)?;
    if found.is_empty() && !was_empty {
        hide_header(config.as_item_mut(), keys);
    }
    let edited = config.to_string();
    Ok(if edited == untouched { text.to_owned() } else { in_style_of(text, &edited) })
}

/// The table that `keys` lead to, if the file has it.
pub fn find<'a>(config: &'a DocumentMut, keys: &[&str]) -> Option<&'a dyn TableLike> {
    keys.iter().try_fold(config.as_item(), |item, key| item.get(key))?.as_table_like()
}

/// A table that held only our keys was made for them.
fn hide_header(top: &mut Item, keys: &[&str]) {
    if let Some(Item::Table(emptied)) = keys.iter().try_fold(top, |item, key| item.get_mut(key)) {
        emptied.set_implicit(true);
    }
}

/// A table that shows no header of its own while it holds only other tables.
pub fn table<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut new = Table::new();
        new.set_implicit(true);
        parent.insert(key, Item::Table(new));
    }
    parent
        .get_mut(key)
        .and_then(Item::as_table_like_mut)
        .with_context(|| format!("`{key}` is not a table"))
}
