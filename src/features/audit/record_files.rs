//! How the files of a record are laid out and read.

use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::receipt::Receipt;
use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::features::folder::{INDEX, SPECS};
use crate::features::versions::Level;
use crate::features::{Files, Folder, is_name};

/// This is what `version.json` says of the bump.
#[derive(Default, Serialize, Deserialize)]
pub struct VersionRecord {
    pub code_version: String,
    pub level: Level,
    pub previous: String,
    pub at: String,
    /// The reviewed files that the bump changed, with their new digests.
    pub files: Files,
}

/// This is a receipt, with its path from the checkout's top.
pub struct StoredReceipt {
    pub path: String,
    pub receipt: Receipt,
}

/// The folder that holds a revision's receipts and messages, and its log once it is put away.
pub fn revision_folder(number: u32) -> String {
    format!("revision-{number:02}")
}

/// The text of a JSON file of the record.
pub fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).logged().unwrap_or_default() + "\n"
}

/// The folders under `specs/` that the engine has written to, in alphabetical order.
pub fn recorded_features(root: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for folder in files::entries(&root.join(SPECS)) {
        let has_record = folder.join(INDEX).exists() || folder.join(revision_folder(1)).exists();
        if has_record && is_name(name_of(&folder)) {
            names.push(name_of(&folder).to_owned());
        }
    }
    names.sort_unstable();
    names
}

/// The hash of each file of the record, as `evidence.json` lists them.
pub fn index(folder: &Folder) -> Result<Files> {
    let mut hashes = Files::new();
    for file in folder.files_in("") {
        if file != INDEX && folder.holds(folder.shown(&file).as_ref()) {
            let hash = folder.hash(&file)?;
            hashes.insert(file, hash);
        }
    }
    Ok(hashes)
}

/// Every receipt in the folder, oldest first.
pub fn receipts(folder: &Folder) -> Result<Vec<StoredReceipt>> {
    let mut files = folder.files_in("");
    files.retain(|file| file.starts_with("revision-") && file.contains("/evidence/"));
    files.sort_by_key(|file| serial_of(file));
    let mut receipts = Vec::new();
    for file in &files {
        let receipt = read_json(folder, file)?;
        receipts.push(StoredReceipt { path: folder.shown(file), receipt });
    }
    Ok(receipts)
}

/// The number with which a receipt's name begins.
fn serial_of(file: &str) -> Option<u32> {
    name_of(file.as_ref()).split('-').next()?.parse().ok()
}

/// Reads a JSON file that the record must have.
pub fn read_json<T: DeserializeOwned>(folder: &Folder, file: &str) -> Result<T> {
    serde_json::from_str(&read(folder, file)?)
        .with_context(|| format!("cannot read {}", folder.shown(file)))
}

/// Reads a file that the record must have.
pub fn read(folder: &Folder, file: &str) -> Result<String> {
    folder.read(file)?.with_context(|| format!("{} is missing", folder.shown(file)))
}
