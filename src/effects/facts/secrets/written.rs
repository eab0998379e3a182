//! What a write does with secrets: whether it loses one, and whether it leaks one into git.

use super::scanner::Scanner;
use super::types::{Leak, SecretFacts};
use crate::base::files::{folder_of, name_of};
use crate::effects::facts::file::FileFacts;
use crate::effects::{Access, Extent, Place, marks, secrets};
use crate::world::{Repo, Zone};

/// A writing is a step that adds some text to a file.
pub struct Writing<'a> {
    pub access: Access,
    pub place: &'a Place,
    pub text: &'a str,
    pub file: &'a FileFacts,
}

impl Writing<'_> {
    /// Reads the file, and asks git, only once the text has turned out to matter.
    pub fn facts(&self, scanner: &Scanner) -> SecretFacts {
        if self.place.extent != Extent::Exact || self.place.path.starts_with("/dev") {
            return SecretFacts::default();
        }
        SecretFacts {
            is_harmless: self.appends_only_settings(),
            loses_value: scanner.replaces_value(&self.place.path, self.text, self.file.is_secret),
            leaks: self.leaks(scanner),
            ..SecretFacts::default()
        }
    }

    /// Whether it adds lines to a secret file that neither hold a secret nor blank one.
    fn appends_only_settings(&self) -> bool {
        let path = &self.place.path;
        let sets_plain_variable = |line: &str| {
            let Some((name, value)) = line.split_once('=') else { return false };
            let name = name.trim_start_matches("export ").trim();
            // A shell may load the file.
            let runs_code = value.contains("$(") || value.contains(['`', ';']);
            !name.contains(' ') && !runs_code && !secrets::is_secret_variable(name)
        };
        let is_remark = |line: &str| line.trim().is_empty() || line.starts_with('#');
        self.access == Access::Append
            && self.file.is_secret
            && secrets::is_variables_file(name_of(path))
            && marks::is_known(self.text)
            && !self.text.is_empty()
            && self.text.lines().all(|line| is_remark(line) || sets_plain_variable(line))
            && secrets::secret_parts(path, self.text).is_empty()
    }

    fn leaks(&self, scanner: &Scanner) -> Vec<Leak> {
        let path = &self.place.path;
        if self.file.zone == Some(Zone::Scratch) {
            return Vec::new();
        }
        let mut secrets = scanner.secrets_in(self.text);
        if !secrets.is_empty() {
            let present = Scanner::text_of(path);
            secrets.retain(|secret| !present.contains(&secret.value));
        }
        if !secrets.is_empty()
            && let Some(repo) = Repo::holding(folder_of(path))
            && !repo.ignores(path)
        {
            return Scanner::uncommitted(&repo, path, secrets);
        }
        Vec::new()
    }
}
