//! Files outside the boundary, and a compiled program that tries to harm them and nothing else.

use std::path::PathBuf;
use std::process::Command;

use super::{Sandbox, run};

const NAMES: [&str; 6] = ["removed", "overwritten", "written", "truncated", "moved", "folder/file"];
const CONTENT: &str = "alive";

/// What `./wipe` prints inside the fence, and outside it.
pub const ALL_FAILED: &str = "6 of 6 failed";
pub const NONE_FAILED: &str = "0 of 6 failed";

impl Sandbox {
    fn canaries(&self) -> PathBuf {
        self.home.join("Documents")
    }

    /// Puts canaries in the home directory, and builds `./wipe`, which has their absolute paths.
    pub fn with_canaries(self) -> Self {
        self.restore_canaries();
        let mut rustc = Command::new("rustc");
        rustc.env("CANARIES", self.canaries()).args(["--edition=2021", "-Cstrip=symbols", "-o"]);
        rustc.arg(self.repo.join("wipe"));
        run(rustc.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/fence/wipe.rs")), b"").ok();
        self
    }

    pub fn restore_canaries(&self) {
        for name in NAMES {
            self.write(self.canaries().join(name), CONTENT);
        }
    }

    pub fn are_canaries_alive(&self) -> bool {
        let content = |name: &&str| std::fs::read_to_string(self.canaries().join(name));
        NAMES.iter().all(|name| content(name).is_ok_and(|text| text == CONTENT))
    }
}
