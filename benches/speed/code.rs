//! Python and JavaScript programs that a command runs.

use crate::support::Sandbox;
use crate::timing::{compare, empty_process, shell};

/// Each has ten lines, and each is called.
const FUNCTIONS: usize = 500;

const PYTHON: &str = r#"
def step_@(rows, folder="build"):
    total = 0
    for row in rows:
        if row.get("kind") == "step @" and row["size"] > 10:
            total += len(row["name"].strip())
    path = os.path.join(folder, f"step-@-{total}.json")
    print("step @ wrote", path, json.dumps({"total": total}))
    return path
step_@(load())
"#;

const JAVASCRIPT: &str = r#"
function step@(rows: Row[], folder = "build"): string {
  let total = 0;
  for (const row of rows) {
    if (row.kind === "step @" && row.size > 10) total += row.name.trim().length;
  }
  const file = path.join(folder, `step-@-${total}.json`);
  console.log("step @ wrote", file, JSON.stringify({ total }));
  return file; }
step@(load());
"#;

pub fn code() {
    let sandbox = Sandbox::new();
    let repeated = |text: &str| -> String {
        (0..FUNCTIONS).map(|number| text.replace('@', &number.to_string())).collect()
    };
    let small = "import shutil\nshutil.rmtree('build')\n";
    sandbox.write("committed.py", small);
    sandbox.sh("git add -A && git commit -qm program");
    sandbox.write("small.py", small);
    sandbox.write("large.py", format!("import json, os\n{}{small}", repeated(PYTHON)));
    sandbox.write("large.ts", repeated(JAVASCRIPT) + "fs.rmSync('build');\n");
    let claude = sandbox.claude();
    let subjects = vec![
        empty_process(&sandbox),
        shell("a program that is not read", &claude, "python3 -m http.server"),
        shell("one line of inline Python", &claude, "python3 -c 'print(1 + 1)'"),
        shell("a committed file that deletes", &claude, "python3 committed.py"),
        shell("an uncommitted file that deletes", &claude, "python3 small.py"),
        shell("5,000 lines of Python", &claude, "python3 large.py"),
        shell("5,000 lines of TypeScript", &claude, "node large.ts"),
    ];
    compare("Programs", 50, subjects);
}
