//! `contract preflight` and `verify`.

use insta::assert_snapshot;

use crate::support::{Run, Sandbox, contains};

const BACKLOG: &str = "# Backlog

```markdown
## [ ] TASK-001: only an example
```

## [ ] TASK-002: follows TASK-001 in time

- Work Type: prototype

## [x] task-001: Carts

- Work Type: code (small)
- Implementation Preconditions: none open
- Acceptance Criteria:
  - a cart has items
- Related Concept Docs: [idea](../01_Concept_Design/my%20idea.md#top)
- Related UI Docs: N/A - no screen
- Related HTML Preview: N/A - no screen
- Related Technical Docs: N/A - too small
- Related QA Docs: [report](../05_QA_Validation/cart.md)
- Context Receipt:
  - Status: PASS
  - Required References Read: `docs/01_Concept_Design/my idea.md`,
    [report](../05_QA_Validation/cart.md)
  - Constraints: cents only
  - Conflicts: None
- Verification Receipt:
  - Status: PASS - 0 fail
  - Commands and Results:
    - `npm test` - PASS - 12 passed, 0 fail
    - `npm run lint`: passed
  - Unrun Checks: none
  - Detailed Evidence: [report](../05_QA_Validation/cart.md)
";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    for path in
        ["docs/01_Concept_Design/my idea.md", "docs/05_QA_Validation/cart.md", "../outside.md"]
    {
        sandbox.write(path, "x");
    }
    sandbox.sh("git remote add origin git@github.com:acme/app.git");
    sandbox
}

fn run(sandbox: &Sandbox, stage: &str, text: &str) -> Run {
    sandbox.write("docs/04_Logic_Progress/00_BACKLOG.md", text);
    sandbox.harness(&["contract", stage, "TASK-001"])
}

#[test]
fn a_sound_task_passes_however_the_backlog_is_saved() {
    let sandbox = project();
    let pull = BACKLOG.replace(
        "Evidence: [report](../05_QA_Validation/cart.md)",
        "Evidence: <https://github.com/acme/app/pull/7>",
    );
    let variants = [
        format!("\u{feff}{}", BACKLOG.replace('\n', "\r\n")),
        BACKLOG.replace("Acceptance Criteria", "Acceptance\u{a0}Criteria"),
        BACKLOG.replace("- ", "* ").replace(" * PASS * ", " - PASS - "),
        BACKLOG.replace('\n', "\n\n"),
        BACKLOG.replace("Work Type:", "**work type:**"),
        pull,
    ];
    for text in variants {
        contains(
            run(&sandbox, "verify", &text).ok(),
            "Harness verify: PASS\nTask: TASK-001\nWork Type: code\n",
        );
    }
    assert_snapshot!(sandbox.harness(&["contract", "preflight", "task-002"]).ok(), @r"
    Harness preflight: ADVISORY
    Task: task-002
    Work Type: prototype
    Mode: blocking
    Backlog: docs/04_Logic_Progress/00_BACKLOG.md
    Note: This type of work needs no receipts.
    ");
    assert_eq!(sandbox.harness(&["contract", "preflight", "TASK-00"]).status, 2);
}

#[test]
fn results_are_read_as_results_and_not_as_words() {
    let sandbox = project();
    let faults = [
        (
            "`npm run lint`: passed",
            "the tests did not pass",
            "line 30: Commands and Results needs the form",
        ),
        (
            "`npm run lint`: passed",
            "`lint` - FAIL, the rest: PASS",
            "Commands and Results needs the form",
        ),
        ("Conflicts: None", "Conflicts: specs contradict", "line 27: Conflicts must be `None`"),
        ("Status: PASS\n", "Status: PASSWORD\n", "Status of the Context Receipt must be PASS"),
        (
            "Evidence: [report](../05_QA_Validation/cart.md)",
            "Evidence: [pr](https://github.com/other/repo/pull/1)",
            "a pull request of this repository",
        ),
        (
            "[idea](../01_Concept_Design/my%20idea.md#top)",
            "[x](../../../outside.md) [y](gone.md)",
            "lies outside the project\n\
             - line 17: Related Concept Docs links to gone.md, which does not exist",
        ),
        (
            "`docs/01_Concept_Design/my idea.md`,",
            "",
            "does not name docs/01_Concept_Design/my idea.md",
        ),
        ("N/A - too small", "N/A", "or say `N/A - <reason>`"),
        ("  - a cart has items\n", "", "Acceptance Criteria is empty"),
        ("code (small)", "chore", "must be code, deploy, docs or prototype"),
    ];
    for (from, to, finding) in faults {
        let answer = run(&sandbox, "verify", &BACKLOG.replace(from, to));
        assert_eq!(answer.status, 1, "{to}");
        contains(answer.stdout, finding);
    }
    run(&sandbox, "preflight", BACKLOG.split("- Verification").next().unwrap()).ok();
}

#[test]
fn calling_it_docs_excuses_nothing_once_code_has_changed() {
    let sandbox = project();
    let backlog = "## [ ] TASK-001\n- Work Type: docs\n";
    contains(run(&sandbox, "verify", backlog).ok(), "ADVISORY");
    sandbox.write("src/new.ts", "code");
    contains(
        run(&sandbox, "verify", backlog).failed(),
        "is docs, but code has changed: src/new.ts",
    );
}
