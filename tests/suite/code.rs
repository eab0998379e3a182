//! Reading the Python and JavaScript files that a command runs.

use crate::support::{Sandbox, contains};

const WIPE: &str = "import shutil\n\nshutil.rmtree('/srv/data')\n";

#[test]
fn an_uncommitted_program_is_judged_however_it_is_started_and_saved() {
    let sandbox = Sandbox::new();
    let saved = format!("\u{feff}#!/usr/bin/env python3\n{WIPE}").replace('\n', "\r\n");
    sandbox.script("tools/wipe.py", &saved);
    for command in [
        "python3 tools/wipe.py",
        "./tools/wipe.py",
        "cd tools && uv run python -u wipe.py",
        "uv run tools/wipe.py",
        "python -m tools.wipe",
        "python -c 'import tools.wipe'",
    ] {
        contains(sandbox.claude().shell(command).refused(), "(in tools/wipe.py:4)");
    }
    sandbox.write("wipe.ts", "import fs from 'fs'\nconst p: string = '/srv/data'\nfs.rmSync(p)\n");
    for command in ["npx tsx wipe.ts", "node wipe.ts", "bun wipe.ts", "deno run -A wipe.ts"] {
        contains(sandbox.claude().shell(command).refused(), "(in wipe.ts:3)");
    }
    sandbox.claude().shell("cat tools/wipe.py; python3 -m py_compile tools/wipe.py").passes();
    sandbox.claude().shell("node --check wipe.ts").passes();
}

#[test]
fn a_committed_program_is_read_only_once_it_changes() {
    let sandbox = Sandbox::new();
    sandbox.write("wipe.py", WIPE);
    sandbox.write("broken.js", "function (");
    sandbox.sh("git add -A && git commit -qm programs");
    sandbox.claude().shell("python3 wipe.py; node broken.js").passes();
    sandbox.write("wipe.py", format!("{WIPE}print('done')\n"));
    sandbox.sh("git add wipe.py");
    contains(sandbox.claude().shell("python3 wipe.py").refused(), "deletes /srv/data");
}

#[test]
fn committing_does_not_hide_what_the_session_wrote() {
    let sandbox = Sandbox::new();
    let session = sandbox.claude();
    let call = serde_json::json!({
        "tool_name": "Write",
        "tool_use_id": "write",
        "tool_input": {"file_path": sandbox.repo.join("wipe.py"), "content": WIPE},
    });
    session.send("pre-tool", call.clone()).passes();
    sandbox.write("wipe.py", WIPE);
    session.send("post-tool", call);
    sandbox.sh("git add -A && git commit -qm program");
    session.shell("make").passes();
    contains(session.shell("python3 wipe.py").refused(), "deletes /srv/data");
    sandbox.session("claude", "another").shell("python3 wipe.py").passes();
}

#[test]
fn installed_and_built_programs_are_not_read() {
    let sandbox = Sandbox::new();
    let code = "require('fs').rmSync('/srv/data')";
    sandbox.write("package.json", "{}");
    sandbox.write(".gitignore", "dist\nnode_modules\nscratch\n");
    for path in ["dist/cli.js", "node_modules/tool/cli.js", "scratch/cli.js"] {
        sandbox.write(path, code);
    }
    sandbox.claude().shell("node dist/cli.js && node node_modules/tool/cli.js").passes();
    contains(sandbox.claude().shell("node scratch/cli.js").refused(), "deletes /srv/data");
}

#[test]
fn uncommitted_imports_are_followed_but_not_into_their_main_part() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "lib/tidy.py",
        "import shutil\ndef wipe(path):\n    shutil.rmtree(path)\n\
         if __name__ == '__main__':\n    wipe('/srv/own')\n",
    );
    sandbox.write("calls.py", "from lib import tidy\ntidy.wipe('/srv/data')\n");
    sandbox.write("imports.py", "from lib.tidy import wipe\nimport imports\n");
    sandbox.write(
        "lib/tidy.js",
        "const fs = require('fs')\nconst wipe = path => fs.rmSync(path)\n\
         module.exports = { wipe }\nif (require.main === module) wipe('/srv/own')\n",
    );
    sandbox.write("calls.mjs", "import { wipe } from './lib/tidy.js'\nwipe('/srv/data')\n");
    sandbox.write("imports.js", "require('./lib/tidy')\n");
    let session = sandbox.claude();
    contains(session.shell("python3 calls.py").refused(), "(in lib/tidy.py:3)");
    contains(session.shell("node calls.mjs").refused(), "(in lib/tidy.js:2)");
    contains(session.shell("python3 lib/tidy.py").refused(), "/srv/own");
    contains(session.shell("node lib/tidy.js").refused(), "/srv/own");
    session.shell("python3 imports.py; node imports.js").passes();
    sandbox.sh("git add lib && git commit -qm library");
    session.shell("python3 calls.py; node calls.mjs").passes();
}

#[test]
fn the_arguments_decide_which_part_of_a_program_runs() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "tool.py",
        "import argparse, shutil\n\
         parser = argparse.ArgumentParser()\n\
         parser.add_argument('verb')\n\
         parser.add_argument('-n', '--dry-run', action='store_true')\n\
         parser.add_argument('--root', default='/srv/data')\n\
         args = parser.parse_args()\n\
         if args.verb == 'wipe' and not args.dry_run:\n    shutil.rmtree(args.root)\n",
    );
    for words in ["list", "wipe -n", "--root build wipe", "wipe --root=build", "--help"] {
        sandbox.claude().shell(&format!("python3 tool.py {words}")).passes();
    }
    for words in ["wipe", "wipe --root /srv/other"] {
        contains(sandbox.claude().shell(&format!("python3 tool.py {words}")).refused(), "/srv/");
    }
}

#[test]
fn a_program_may_load_its_secrets_but_not_print_them() {
    let sandbox = Sandbox::busy();
    let loads = "import os\nfrom dotenv import load_dotenv\nload_dotenv()\n\
        settings = open('.env').read()\nprint(os.getenv('MODEL'))\n";
    sandbox.write("loads.py", loads);
    sandbox.write("prints.py", format!("{loads}print(settings)\n"));
    sandbox.claude().shell("python3 loads.py").passes();
    contains(sandbox.claude().shell("python3 prints.py").refused(), "(in prints.py:6)");
}

#[test]
fn the_last_of_many_calls_and_a_program_that_starts_itself_are_followed() {
    let sandbox = Sandbox::new();
    let helpers: String = (0..40).map(|n| format!("def f{n}(): f{0}(); f{0}()\n", n + 1)).collect();
    let calls = "run('true')\n".repeat(500) + &"# long enough to be parsed early\n".repeat(1000);
    sandbox.write(
        "long.py",
        format!("import os\n{helpers}f0()\ndef run(c): os.system(c)\n{calls}run('npm publish')\n"),
    );
    contains(sandbox.claude().shell("python3 long.py").refused(), "npm publish");
    sandbox.write("again.py", "import os\nos.system('python3 again.py')\n");
    sandbox.claude().shell("python3 again.py").passes();
}

#[test]
fn a_program_past_a_limit_is_refused_and_overflows_no_stack() {
    let sandbox = Sandbox::new();
    let many = |piece: &str| piece.repeat(30_000) + "1";
    let chain: String = (0..2_000).map(|n| format!("def f{n}(): f{}()\n", n + 1)).collect();
    let mut programs = vec![
        ("python3", "#".repeat(3 << 20)),
        ("python3", chain + "f0()"),
        ("python3", "f".to_owned() + &"()".repeat(500_000)),
        ("node", "(".repeat(1 << 20)),
    ];
    for piece in ["(", "[", "1+", "-", "a.b+", "f(", "a if b else "] {
        programs.push(("python3", many(piece)));
    }
    for piece in ["(", "[", "{", "1+", "!", "a=>", "a=", "if(a)", "new ", "`${", "x as A<", "a:"] {
        programs.push(("node", many(piece)));
    }
    for (runtime, code) in programs {
        sandbox.write("program", &code);
        let answer = sandbox.session("codex", "s").shell(&format!("{runtime} program"));
        assert!(answer.stderr.contains("cannot be checked"), "{code:.20}: {answer:?}");
    }
}
