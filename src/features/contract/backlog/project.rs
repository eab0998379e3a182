//! What a backlog's links and claims mean in the project.

use std::path::{Path, PathBuf};

use crate::base::markdown;
use crate::base::text::listed;
use crate::world::paths;

const DOCUMENT_EXTENSIONS: &str = "md markdown mdx txt rst adoc html png jpg jpeg gif svg pdf";

/// The project is what the backlog's claims are held against.
pub struct Project<'a> {
    pub root: &'a Path,
    /// The folder from which links lead.
    pub backlog_folder: &'a Path,
    /// Uncommitted files, from the root.
    pub changed: &'a [PathBuf],
    /// The addresses of the repository's remotes.
    pub remotes: &'a [String],
}

impl Project<'_> {
    /// The uncommitted files that are not documents.
    pub(super) fn changed_code(&self) -> Vec<&PathBuf> {
        self.changed.iter().filter(|path| !is_document(path)).collect()
    }

    /// Where a link leads. One that begins with `/` starts from the root.
    pub(super) fn resolve(&self, link: &str) -> Option<PathBuf> {
        let file = markdown::linked_file(link)?;
        let from = if file.starts_with('/') { self.root } else { self.backlog_folder };
        Some(paths::real(&from.join(file.trim_start_matches('/'))))
    }

    /// The project's file that a link leads to, or why there is none.
    pub(super) fn linked_file(&self, link: &str) -> Result<PathBuf, &'static str> {
        match self.resolve(link) {
            None => Err("is not a file of the project"),
            Some(path) if !path.starts_with(self.root) => Err("lies outside the project"),
            Some(path) if !path.is_file() => Err("does not exist"),
            Some(path) => Ok(path),
        }
    }

    /// Whether a link leads to a QA report, or to a pull request of this repository.
    pub(super) fn is_evidence(&self, link: &str) -> bool {
        let is_report = |path: PathBuf| path.iter().any(|folder| folder == "05_QA_Validation");
        self.linked_file(link).is_ok_and(is_report) || self.is_own_pull_request(link)
    }

    fn is_own_pull_request(&self, link: &str) -> bool {
        let Some(path) = link.strip_prefix("https://github.com/") else { return false };
        let Some((repository, number)) = path.split_once("/pull/") else { return false };
        let mut own = self.remotes.iter().filter_map(|remote| github_repository(remote));
        number.starts_with(|c: char| c.is_ascii_digit())
            && own.any(|own| own.eq_ignore_ascii_case(repository))
    }
}

fn is_document(path: &Path) -> bool {
    let Some(extension) = path.extension() else { return false };
    listed(DOCUMENT_EXTENSIONS, &extension.to_string_lossy().to_lowercase())
}

/// `owner/name`, from a remote's address in any of git's forms.
fn github_repository(remote: &str) -> Option<&str> {
    let (_, path) = remote.rsplit_once("github.com")?;
    Some(path.trim_matches([':', '/']).trim_end_matches(".git"))
}
