//! Git commands whose check could grow with the repository.

use crate::support::Sandbox;
use crate::timing::{after_shell, compare, program, shell};

pub fn git() {
    let sandbox = Sandbox::new();
    for package in 0..1000 {
        sandbox.write(format!("packages/{package}/package.json"), "{}\n");
        sandbox.write(format!("packages/{package}/build/index.js"), "output\n");
    }
    sandbox.sh("git add -A; git commit -qm packages; git switch -qc topic");
    let claude = sandbox.claude();
    let mut subjects = vec![program(&sandbox, "git", "clean -ndX")];
    for command in ["git clean -fdX", "git merge main", "git pull", "git push"] {
        subjects.push(shell(command, &claude, command));
        subjects.push(after_shell(&claude, command));
    }
    compare("Git commands among 1,000 ignored build folders", 21, subjects);
}
