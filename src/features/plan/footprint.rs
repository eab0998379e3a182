//! How the entries of a footprint are spelled.

/// One spelling for each path, so that `./src/a.ts` and `src\a.ts` are the same entry.
pub fn normalized_entry(entry: &str) -> Result<String, String> {
    let slashed = entry.replace('\\', "/");
    let parts: Vec<&str> = slashed.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if slashed.starts_with(['/', '~']) || parts.contains(&"..") {
        return Err(format!("`{entry}` must lie inside the repository, and be given from its top"));
    }
    if parts.is_empty() {
        return Ok("**".to_owned());
    }
    let mut normalized = parts.join("/");
    if slashed.ends_with('/') {
        normalized.push('/');
    }
    Ok(normalized)
}
