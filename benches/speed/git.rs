//! Git commands whose check could grow with the repository.

use crate::support::Sandbox;
use crate::timing::{compare, program, shell};

pub fn git() {
    let sandbox = Sandbox::new();
    for package in 0..1000 {
        sandbox.write(format!("packages/{package}/package.json"), "{}\n");
        sandbox.write(format!("packages/{package}/build/index.js"), "output\n");
    }
    sandbox.sh("git add -A; git commit -qm packages; git switch -qc topic");
    let claude = sandbox.claude();
    let subjects = vec![
        program(&sandbox, "git", "clean -ndX"),
        shell("git clean -fdX", &claude, "git clean -fdX"),
        shell("git merge", &claude, "git merge main"),
        shell("git pull", &claude, "git pull"),
        shell("git push", &claude, "git push"),
    ];
    compare("Git commands among 1,000 ignored build folders", 21, subjects);
}
