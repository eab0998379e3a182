//! What the engine writes, against the contract; `contract check`; and the templates.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::Path;

use harness::base::id::TaskId;
use harness::config::Config;
use harness::features::contract::{Persona, Role, State, WriteScope};
use harness::features::{
    self, Agent, Class, Consent, Ending, Fact, Features, Outcome, Reading, Reset, Reviewed, Verdict,
};
use harness::world::{Environment, World};
use insta::assert_snapshot;
use proptest::prelude::*;

use crate::support::feature::{FILES, PASS, fail};
use crate::support::{Sandbox, contains, seeded, tree};

/// A fresh clone of a repository with one finished feature, one of whose tasks took two attempts.
fn finished() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    let lead = sandbox.approved("claude");
    lead.attempt("cart", FILES[0].1, &fail("mechanical", FILES[0].1, "wrong"));
    contains(sandbox.harness(&["contract", "trace", "shop"]).ok(), "cart failed   Fail");
    for (task, file) in FILES {
        lead.attempt(task, file, PASS);
    }
    lead.review("integration", PASS);
    lead.release();
    sandbox.sh("git add -A; git commit -qm shop");
    sandbox.sh("git clone -q . ../clone; rm -rf .git; mv ../clone/.git .; git clean -qfdx");
    sandbox
}

#[test]
fn a_clone_passes_the_check_and_one_changed_byte_of_anything_fails_it() {
    let sandbox = finished();
    assert_snapshot!(sandbox.harness(&["contract", "check", "shop"]).ok(), @r"
    Harness check: PASS
    shop: COMPLETE, 5 reviewed files
    Role files: no drift
    ");
    contains(
        sandbox.harness(&["contract", "trace", "shop", "--markdown"]).ok(),
        "| AC2 the docs say so | docs | docs/cart.md | docs passed, integration passed | Pass |",
    );
    let specs =
        tree(&sandbox.repo.join("specs"), &|_| false).into_keys().filter(|path| path.is_file());
    for path in specs.chain(["src/pay.ts", "VERSION"].map(|file| sandbox.repo.join(file))) {
        let before = std::fs::read(&path).unwrap();
        sandbox.write(&path, [&before[..before.len() - 1], b" "].concat());
        assert_eq!(sandbox.harness(&["contract", "check"]).status, 1, "{path:?}");
        std::fs::remove_file(&path).unwrap();
        assert_eq!(sandbox.harness(&["contract", "check"]).status, 1, "without {path:?}");
        sandbox.write(&path, before);
    }
    sandbox.sh("echo later >> src/pay.ts; git commit -qam later");
    contains(
        sandbox.harness(&["contract", "check", "--since", "HEAD~2"]).failed(),
        "src/pay.ts: is not what was reviewed",
    );
    sandbox.harness(&["contract", "check", "--since", "HEAD~1"]).ok();
    assert_eq!(sandbox.harness(&["contract", "check", "nope"]).status, 2);
}

#[test]
fn a_record_that_was_rewritten_with_its_index_still_has_to_hold_together() {
    let sandbox = finished();
    let forgeries = [
        (
            "sed -i '/\"file\":[^,]*verification-integration/s/\"PASS\"/\"FAIL\"/' record.jsonl",
            "enters COMPLETE without its passing receipt",
        ),
        (
            "sed -i 's/\"id\":\"agent-[0-9]*/\"id\":\"one/' record.jsonl",
            "one passed a change that it had a part in",
        ),
        ("sed -i '/\"file\":[^,]*-context.json/d' record.jsonl", "which is missing"),
        ("sed -i 's/\"msg-[0-9]*/\"msg-1/' record.jsonl", "repeats an earlier message's id"),
        ("echo >> plan.md", "plan.md: is not what was approved"),
    ];
    for (forgery, finding) in forgeries {
        sandbox.sh(&format!("git checkout -q .; cd specs/shop; {forgery}"));
        contains(sandbox.harness(&["contract", "check"]).failed(), finding);
    }
}

#[test]
fn missing_duplicate_and_stale_role_files_and_references_are_reported() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["contract", "check"]).ok();
    sandbox.harness(&["install", "--host", "claude", "--host", "codex", "--host", "cursor"]).ok();
    sandbox.sh("sed -i 's/$/\r/' .claude/agents/harness-implementer.md");
    sandbox.harness(&["contract", "check"]).ok();
    sandbox.sh("cd .claude/agents; rm harness-architect.md; cp harness-qa-inspector.md mine.md");
    sandbox.write(".claude/agents/harness-old.md", "\n");
    sandbox.sh("echo '# x' >> .codex/agents/harness-implementer.toml");
    sandbox.sh("echo 'Use `harness-planner`.' >> AGENTS.md");
    let report = sandbox.harness(&["contract", "check"]).failed();
    let expected = [
        "harness-architect.md: is missing",
        "mine.md: is a duplicate of harness-qa-inspector",
        "no role harness-old",
        "harness-implementer.toml: is stale",
        "AGENTS.md: refers to `harness-planner`",
    ];
    for part in expected {
        contains(&report, part);
    }
}

#[test]
fn every_role_has_its_fourteen_fields_and_says_what_the_hook_enforces() {
    for persona in Persona::all().unwrap() {
        for field in Persona::FIELDS {
            assert!(!persona.field(field).is_empty(), "{} {field}", persona.role);
        }
        let scope = persona.field("write_scope");
        match persona.role.write_scope() {
            WriteScope::Nothing => assert!(scope.starts_with("Nothing")),
            WriteScope::Footprint => contains(scope, "footprint"),
            WriteScope::Drafts(drafts) => {
                for draft in drafts.iter().filter(|draft| **draft != "task-graph.json") {
                    contains(scope, draft);
                }
            }
        }
    }
}

#[test]
fn what_is_always_in_context_stays_under_400_tokens() {
    let skills = harness::install::templates::SKILLS
        .into_iter()
        .filter(|(_, text)| !text.contains("disable-model-invocation: true"));
    let listed = skills.map(|(name, text)| {
        format!(
            "{name}: {}\n",
            text.lines().find_map(|line| line.strip_prefix("description: ")).unwrap()
        )
    });
    let agents = Persona::all()
        .unwrap()
        .into_iter()
        .skip(1)
        .map(|persona| format!("{}: {}\n", persona.role.agent_type(), persona.summary));
    let always = std::fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("templates/instructions.md"),
    )
    .unwrap()
        + &listed.chain(agents).collect::<String>();
    assert!(always.chars().count() / 4 < 400, "{} tokens", always.chars().count() / 4);
}

/// Facts in any order, with no gate in their way, as in warning mode.
#[test]
fn any_sequence_of_facts_leaves_a_legal_record() {
    let sandbox = Sandbox::new();
    sandbox.approved("claude");
    let world = World::at(sandbox.env().into_iter().collect::<Environment>(), sandbox.repo.clone());
    let config = Config::default();
    let engine = Features::of(&world, &config).unwrap();
    let shop = engine.get("shop").unwrap();
    let approval = features::ApprovedPlan {
        approval: shop.approval().unwrap().clone(),
        budget: shop.run.stated_budget,
        tasks: shop.run.tasks,
    };
    let count = Cell::new(0);
    let seen = RefCell::new(BTreeSet::new());
    proptest!(seeded(60), |(moves in prop::collection::vec((0..24u8, 0..28usize), 1..40))| {
        let name = format!("f{}", count.replace(count.get() + 1));
        let mut feature = engine.start(&name, "", None).unwrap();
        sandbox.write(format!("specs/{name}/plan.md"), "");
        for (serial, (kind, pick)) in moves.into_iter().enumerate() {
            let random = RandomMove { serial, kind, pick };
            for fact in random.facts(feature.approval().is_some(), &approval) {
                if feature.is_open() {
                    feature = engine.record(&feature.name, vec![fact]).unwrap();
                    seen.borrow_mut().insert(feature.state().to_string());
                }
            }
        }
        assert_legal_record(&engine, &feature);
    });
    assert_eq!(seen.borrow().len(), 14, "{seen:?}");
}

fn assert_legal_record(engine: &Features, feature: &features::Feature) {
    let checked = features::audit::check(&feature.folder(), u64::MAX - 1);
    let mut faults: Vec<String> = checked.faults.iter().map(ToString::to_string).collect();
    faults.retain(|fault| !fault.contains("not what was approved"));
    assert_eq!(faults, Vec::<String>::new());
    if checked.state != State::BlockedContext {
        assert_eq!(checked.state, feature.state());
    }
    let written = tree(&feature.folder().path(""), &|_| false);
    engine.export(feature).unwrap();
    assert!(written == tree(&feature.folder().path(""), &|_| false), "a replay gives other files");
}

/// Something that happens to a feature. `kind` says what, and `pick` chooses its details.
struct RandomMove {
    serial: usize,
    kind: u8,
    pick: usize,
}

impl RandomMove {
    const CLASSES: [Class; 7] = [
        Class::Mechanical,
        Class::Contract,
        Class::Mechanical,
        Class::Security,
        Class::Transient,
        Class::Timeout,
        Class::Protocol,
    ];
    const INSPECTORS: [Role; 4] =
        [Role::QaInspector, Role::QaInspector, Role::SecurityInspector, Role::ReleaseGuardian];

    fn facts(&self, is_approved: bool, plan: &features::ApprovedPlan) -> Vec<Fact> {
        let consent = Consent { by: "ann".into(), reason: Some("because".into()) };
        match (self.kind, is_approved) {
            (0, _) | (12..=15, false) => vec![Fact::Approved(Box::new(plan.clone()))],
            (1, _) => vec![Fact::Discovered(String::new())],
            (2, _) | (16.., false) => {
                let blockers = vec!["a conflict".to_owned(); self.pick % 2];
                let reading = Reading { pack_sha256: String::new(), read: Vec::new(), blockers };
                self.run(Role::ContextReader, None, Outcome::Context(reading))
            }
            (3 | 4, _) => vec![Fact::Answered(Reset { consent, discovery: None, budget: None })],
            (5, _) if self.pick.is_multiple_of(2) => vec![Fact::Degraded("none".into())],
            (5, _) => vec![Fact::Agreed(consent)],
            (6, _) if self.pick == 0 => vec![Fact::Cancelled("enough".into())],
            (_, false) => Vec::new(),
            (6, _) if self.pick < 4 => vec![Fact::SignedOff(consent, Reviewed::default())],
            _ => self.work(),
        }
    }

    fn work(&self) -> Vec<Fact> {
        let class = Self::CLASSES[self.pick % 7];
        let inspector = Self::INSPECTORS[self.pick / 7];
        let planned = Some(FILES[self.pick % 3].0);
        let any_task = Some(["cart", "docs", "pay", "integration"][self.pick % 4]);
        let whole = Some("integration");
        match self.kind {
            6 | 7 => {
                let change = Outcome::Changed(Default::default(), String::new());
                self.run(Role::Implementer, planned, change)
            }
            8 => self.run(Role::QaInspector, any_task, Outcome::Failed(class, "lost".into())),
            9..=11 if any_task == whole => self.run(inspector, whole, self.review(Some(class))),
            9..=11 => self.run(Role::QaInspector, any_task, self.review(Some(class))),
            12..=17 => self.run(inspector, whole, self.review(None)),
            _ => self.run(Role::QaInspector, planned, self.review(None)),
        }
    }

    fn run(&self, role: Role, task: Option<&str>, outcome: Outcome) -> Vec<Fact> {
        let agent = Agent {
            id: format!("a{}", self.serial),
            role,
            task: task.map(TaskId::new),
            session: None,
            worktree: None,
            time: 0,
        };
        let started = Fact::Started(agent.clone());
        vec![started, Fact::Ended(Box::new(Ending { agent, tokens: 9000, outcome }))]
    }

    fn review(&self, failure: Option<Class>) -> Outcome {
        let mut verdict = Verdict { failure, ..Verdict::default() };
        if failure.is_some() {
            let finding = serde_json::json!({
                "id": "F1",
                "severity": "error",
                "file": FILES[self.pick % 3].1,
                "detail": self.pick.to_string(),
            });
            verdict.findings.push(serde_json::from_value(finding).unwrap());
        }
        Outcome::Reviewed(verdict, Reviewed::default())
    }
}

#[test]
fn the_check_sees_a_file_slipped_into_a_footprint_and_not_the_line_ends_of_a_checkout() {
    let sandbox = finished();
    sandbox.sh("git config core.autocrlf true; git rm -rq --cached .; git reset -q --hard");
    contains(sandbox.read("src/pay.ts"), "\r\n");
    sandbox.harness(&["contract", "check", "shop"]).ok();
    sandbox.sh("echo evil > src/cart/extra.ts; git add -A; git commit -q --amend --no-edit");
    contains(
        sandbox.harness(&["contract", "check"]).failed(),
        "src/cart/extra.ts: has changed in a task's footprint",
    );
}
