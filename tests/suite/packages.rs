//! Scripts of `package.json`, in whichever package of a workspace they run.

use crate::support::{Sandbox, contains};

fn workspace() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "package.json",
        r#"{"scripts": {"ship": "echo top", "out:docs": "npm publish", "lint:js": "eslint ."}}"#,
    );
    sandbox.write(
        "libs/ui/button/package.json",
        r#"{"name": "@acme/button", "scripts": {"ship": "npm publish"}}"#,
    );
    sandbox
        .write("services/api/package.json", r#"{"name": "api", "scripts": {"ship": "echo api"}}"#);
    sandbox
}

#[test]
fn a_script_is_read_in_every_package_that_is_selected() {
    let sandbox = workspace();
    for command in [
        "pnpm -r ship",
        "npm run ship --workspaces",
        "pnpm --filter '@acme/*' ship",
        "pnpm --filter button... run ship",
        "npm run ship -w libs/ui/button",
        "yarn workspace @acme/button ship",
    ] {
        contains(sandbox.claude().shell(command).refused(), "libs/ui/button/package.json");
    }
    sandbox.claude().shell("pnpm --filter api ship").passes();
    sandbox.claude().shell("pnpm ship").passes();
}

#[test]
fn a_pattern_of_scripts_runs_each_that_matches() {
    let sandbox = workspace();
    contains(sandbox.claude().shell("run-s 'out:*'").refused(), "prod-deploy");
    sandbox.claude().shell("run-s 'lint:*'").passes();
}

#[test]
fn buns_own_test_and_build_are_not_the_scripts_of_those_names() {
    let sandbox = Sandbox::new();
    let scripts = r#"{"scripts": {"test": "bun test src", "build": "bun build app.ts"}}"#;
    sandbox.write("package.json", scripts);
    sandbox.claude().shell("bun run test && bun run build").passes();
}
