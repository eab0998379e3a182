//! Changing a configuration file for the person, with their comments and layout kept.

use anyhow::{Context, Result};
use toml_edit::{Array, DocumentMut};

use crate::base::text::{in_style_of, without_bom};

/// The text of a configuration file with one more host in `egress.allow`.
pub fn with_allowed_host(text: &str, host: &str) -> Result<String> {
    let mut document: DocumentMut = without_bom(text).parse()?;
    let egress = document.entry("egress").or_insert(toml_edit::table());
    let egress = egress.as_table_like_mut().context("`egress` is not a table")?;
    let allowed = egress.entry("allow").or_insert(toml_edit::value(Array::new()));
    allowed.as_array_mut().context("`egress.allow` is not a list")?.push(host);
    Ok(in_style_of(text, &document.to_string()))
}
