//! How the files of a record are laid out and read.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::pack::Pack;
use super::receipt::Receipt;
use crate::base::diagnostics::Logged;
use crate::base::files::{self, name_of};
use crate::base::text::one_line;
use crate::features::folder::{INDEX, PACK, SPECS, is_part};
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
        let signs = [PACK, INDEX, &revision_folder(1)];
        let has_record = signs.iter().any(|sign| folder.join(sign).exists());
        if has_record && is_name(name_of(&folder)) {
            names.push(name_of(&folder).to_owned());
        }
    }
    names.sort_unstable();
    names
}

/// Fails unless the checkout has a record of this feature.
pub fn ensure_recorded(root: &Path, name: &str) -> Result<()> {
    ensure!(
        recorded_features(root).iter().any(|known| known == name),
        "specs/ has no record of a feature `{}`",
        one_line(name, 80)
    );
    Ok(())
}

/// The hash of each file of the record, as `evidence.json` lists them.
pub fn index(folder: &Folder) -> Result<Files> {
    let mut hashes = Files::new();
    for file in folder.held_files() {
        if file != INDEX {
            let hash = folder.hash(&file)?;
            hashes.insert(file, hash);
        }
    }
    Ok(hashes)
}

/// This is a record as a checkout has it: packed, or in its full form with a file for each part.
pub struct StoredRecord<'a> {
    pub folder: &'a Folder<'a>,
    pack: Option<Pack>,
}

impl<'a> StoredRecord<'a> {
    /// Opens the record in a feature's folder.
    pub fn open(folder: &'a Folder<'a>) -> Result<Self> {
        let pack = folder.read(PACK)?.map(|text| Pack::parse(&text)).transpose();
        let pack = pack.with_context(|| format!("cannot read {}", folder.shown(PACK)))?;
        Ok(Self { folder, pack })
    }

    /// The names of its parts, in alphabetical order.
    pub fn parts(&self) -> Vec<String> {
        match &self.pack {
            Some(pack) => pack.files(),
            None => self.folder.files_in("").into_iter().filter(|file| is_part(file)).collect(),
        }
    }

    /// Whether it has this part, or the folder has this document.
    pub fn has(&self, file: &str) -> bool {
        match &self.pack {
            Some(pack) if is_part(file) => pack.has(file),
            _ => self.folder.path(file).is_file(),
        }
    }

    /// Reads a part or a file that the record must have.
    pub fn read(&self, file: &str) -> Result<String> {
        let text = match &self.pack {
            Some(pack) if is_part(file) => pack.unpack(file)?,
            _ => self.folder.read(file)?,
        };
        text.with_context(|| format!("{} is missing", self.folder.shown(file)))
    }

    /// As `read`, for JSON.
    pub fn read_json<T: DeserializeOwned>(&self, file: &str) -> Result<T> {
        serde_json::from_str(&self.read(file)?)
            .with_context(|| format!("cannot read {}", self.folder.shown(file)))
    }

    /// Every receipt, oldest first.
    pub fn receipts(&self) -> Result<Vec<StoredReceipt>> {
        let mut files = self.parts();
        files.retain(|file| file.starts_with("revision-") && file.contains("/evidence/"));
        files.sort_by_key(|file| serial_of(file));
        let mut receipts = Vec::new();
        for file in &files {
            let receipt = self.read_json(file)?;
            receipts.push(StoredReceipt { path: self.folder.shown(file), receipt });
        }
        Ok(receipts)
    }

    /// Writes the record's full form and the documents to a folder that does not exist yet.
    pub fn unpack_to(&self, copy: &Folder) -> Result<()> {
        ensure!(!copy.path("").exists(), "{} exists already", copy.path("").display());
        self.folder.copy_to(copy.root)?;
        if let Some(pack) = &self.pack {
            fs_err::remove_file(copy.path(PACK))?;
            for file in pack.files() {
                copy.write(&file, &self.read(&file)?)?;
            }
            // A new index would vouch for files that have been changed since the old one.
            if self.has(INDEX) && self.read_json::<Files>(INDEX)? == index(self.folder)? {
                copy.write(INDEX, &pretty(&index(copy)?))?;
            }
        }
        Ok(())
    }
}

/// The number with which a receipt's name begins.
fn serial_of(file: &str) -> Option<u32> {
    name_of(file.as_ref()).split('-').next()?.parse().ok()
}
