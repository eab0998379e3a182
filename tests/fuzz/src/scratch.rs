//! The homes and projects in which inputs are judged. All of them lie in the folder `SCRATCH`.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use harness::guard::Guard;
use harness::hosts;
use harness::world::{Environment, World};

use crate::folder;

/// A project outside any repository, where judging starts no process.
pub static PLAIN: LazyLock<Guard> = LazyLock::new(|| Home::furnished("plain").guard());

/// The same as a repository, with a commit and unsaved work.
pub static REPOSITORY: LazyLock<Guard> = LazyLock::new(|| {
    let home = Home::furnished("repository");
    home.git("init --quiet --initial-branch=main");
    home.git("add README.md src");
    home.git("-c user.name=dev -c user.email=dev@example.com commit --quiet --message=first");
    home.git("remote add origin https://git.example.com/app.git");
    home.git("update-ref refs/remotes/origin/main HEAD");
    home.git("switch --quiet --create feature");
    home.write("README.md", "unsaved\n");
    home.guard()
});

/// A home is a person's folder, with one project in it.
pub struct Home(PathBuf);

impl Home {
    /// An empty home, in the place of any earlier one of this name.
    pub fn new(name: &str) -> Self {
        let home = Self(folder("SCRATCH").join(name));
        if home.0.exists() {
            fs::remove_dir_all(&home.0).unwrap();
        }
        fs::create_dir_all(home.project()).unwrap();
        home
    }

    /// As `new`, with a few files.
    pub fn furnished(name: &str) -> Self {
        let home = Self::new(name);
        home.write("README.md", "# App\n");
        home.write("src/main.py", "print(1)\n");
        home.write(".env", "PORT=8080\nAPI_KEY=made-up-Zq7Lm2Xw9Rt4Vb6N\n");
        home.write("~/notes/today.md", "notes\n");
        home
    }

    /// The project's folder.
    pub fn project(&self) -> PathBuf {
        self.0.join("app")
    }

    /// Writes a file of the project, or of the home if its name begins with `~/`. A name that
    /// leads elsewhere, would make a repository, or cannot be a file's, is passed over.
    pub fn write(&self, name: &str, text: &str) {
        let (top, name) = match name.strip_prefix("~/") {
            Some(name) => (self.0.clone(), Path::new(name)),
            None => (self.project(), Path::new(name)),
        };
        let is_plain = |part| matches!(part, Component::Normal(part) if part != ".git");
        if name.components().all(is_plain) && !name.ends_with("HEAD") {
            let path = top.join(name);
            let _ = fs::create_dir_all(path.parent().unwrap()).and_then(|()| fs::write(path, text));
        }
    }

    /// Writes the files of a text in which a line `---- NAME` begins each, and gives what stands
    /// before the first.
    pub fn write_files<'t>(&self, text: &'t str) -> &'t str {
        let mut sections = text.split("\n---- ");
        let head = sections.next().unwrap_or_default();
        for section in sections {
            let (name, content) = section.split_once('\n').unwrap_or((section, ""));
            self.write(name, &format!("{content}\n"));
        }
        head
    }

    /// The guard for the project, as its files are now.
    pub fn guard(&self) -> Guard {
        let variables = [("HOME", self.0.to_str().unwrap()), ("PATH", "/usr/bin:/bin")];
        let env: Environment =
            variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        Guard::new(&hosts::codex::HOST, World::at(env, self.project()))
    }

    fn git(&self, arguments: &str) {
        let mut git = Command::new("git");
        git.args(arguments.split(' ')).current_dir(self.project());
        assert!(git.status().unwrap().success());
    }
}
