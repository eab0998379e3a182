//! What the engine writes, against the contract; `contract check`; and the templates.

use std::path::Path;

use harness::config::Config;
use harness::features::contract::{Persona, Role, State, WriteScope};
use harness::features::{
    self, Agent, Class, Consent, Ending, Fact, Features, Outcome, Reading, Reset, Reviewed, Verdict,
};
use harness::world::{Environment, World};
use proptest::prelude::*;

use crate::support::feature::{FILES, PASS, fail};
use crate::support::seeded;
use crate::support::{Sandbox, contains, tree};

fn finished() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install"]).ok();
    let lead = sandbox.approved("claude");
    lead.attempt("cart", FILES[0].1, &fail("mechanical", FILES[0].1, "wrong"));
    contains(sandbox.harness(&["contract", "trace", "shop"]).ok(), "cart failed   Fail");
    FILES.iter().for_each(|(task, file)| lead.attempt(task, file, PASS));
    lead.review("integration", PASS);
    lead.release();
    sandbox.sh(
        "git add -A; git commit -qm shop; git clone -q . ../clone; rm -rf .git; mv ../clone/.git .; git clean -qfdx",
    );
    sandbox
}

#[test]
fn a_clone_passes_the_check_and_one_changed_byte_of_anything_fails_it() {
    let sandbox = finished();
    sandbox.harness(&["contract", "check", "shop"]).ok();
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
            "sed -i 's/\"status\": \"PASS\"/\"status\": \"FAIL\"/' rev*/*/evidence/*verification-integration.json",
            "enters COMPLETE without its passing receipt",
        ),
        (
            "sed -i 's/\"id\": \"agent-.*/\"id\": \"one\"/' rev*/*/evidence/*",
            "one passed a change that it had a part in",
        ),
        ("rm rev*/*/evidence/*-context.json", "which is missing"),
        ("sed -i 's/\"msg-.*/\"msg-1\",/' rev*/*/messages/*", "repeats an earlier message's id"),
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
    sandbox.sh("cd .claude/agents; rm harness-architect.md; cp harness-qa-inspector.md mine.md; echo > harness-old.md; cd ../..");
    sandbox.sh("echo '# x' >> .codex/agents/harness-implementer.toml; echo 'Use `harness-planner`.' >> AGENTS.md");
    let report = sandbox.harness(&["contract", "check"]).failed();
    let expected = [
        "harness-architect.md: is missing",
        "mine.md: is a duplicate of harness-qa-inspector",
        "no role harness-old",
        "harness-implementer.toml: is stale",
        "AGENTS.md: refers to `harness-planner`",
    ];
    expected.iter().for_each(|part| contains(&report, part));
}

#[test]
fn every_role_has_its_fourteen_fields_and_says_what_the_hook_enforces() {
    for persona in Persona::all().unwrap() {
        Persona::FIELDS.iter().for_each(|field| {
            assert!(!persona.field(field).is_empty(), "{} {field}", persona.role)
        });
        let scope = persona.field("write_scope");
        match persona.role.write_scope() {
            WriteScope::Nothing => assert!(scope.starts_with("Nothing")),
            WriteScope::Footprint => contains(scope, "footprint"),
            WriteScope::Drafts(drafts) => drafts
                .iter()
                .filter(|draft| **draft != "task-graph.json")
                .for_each(|draft| contains(scope, draft)),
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
    let (count, seen) =
        (std::cell::Cell::new(0), std::cell::RefCell::new(std::collections::BTreeSet::new()));
    let consent = || Consent { by: "ann".into(), reason: Some("because".into()) };
    proptest!(seeded(60), |(moves in prop::collection::vec((0..24u8, 0..28usize), 1..40))| {
        let name = format!("f{}", count.replace(count.get() + 1));
        let mut feature = engine.start(&name, "", None).unwrap();
        sandbox.write(format!("specs/{name}/plan.md"), "");
        for (serial, (kind, pick)) in moves.into_iter().enumerate() {
            let class = [
                Class::Mechanical,
                Class::Contract,
                Class::Mechanical,
                Class::Security,
                Class::Transient,
                Class::Timeout,
                Class::Protocol,
            ][pick % 7];
            let agent = |role: Role, task: Option<&str>| Agent {
                id: format!("a{serial}"),
                role,
                task: task.map(harness::base::id::TaskId::new),
                session: None,
                worktree: None,
                time: 0,
            };
            let run = |agent: Agent, outcome: Outcome| {
                vec![
                    vec![Fact::Started(agent.clone())],
                    vec![Fact::Ended(Box::new(Ending { agent, tokens: 9000, outcome }))],
                ]
            };
            let verdict = |failure: Option<Class>| {
                let findings = serde_json::from_value(serde_json::json!([{"id": "F1", "severity": "error", "file": FILES[pick % 3].1, "detail": format!("{pick}")}])).unwrap();
                Outcome::Reviewed(
                    Verdict { failure, findings: failure.map_or(Vec::new(), |_| findings), ..Verdict::default() },
                    Reviewed::default(),
                )
            };
            let task = ["cart", "docs", "pay", "integration"][pick % 4];
            let entries = match (kind, feature.approval().is_some()) {
                (0, _) | (12..=15, false) => vec![vec![Fact::Approved(Box::new(approval.clone()))]],
                (1, _) => vec![vec![Fact::Discovered(String::new())]],
                (2, _) | (16.., false) => run(
                    agent(Role::ContextReader, None),
                    Outcome::Context(Reading {
                        pack_sha256: String::new(),
                        read: Vec::new(),
                        blockers: vec!["a conflict".to_owned(); pick % 2],
                    }),
                ),
                (3 | 4, _) => vec![vec![Fact::Answered(Reset { consent: consent(), discovery: None, budget: None })]],
                (5, _) => {
                    vec![vec![if pick % 2 == 0 { Fact::Degraded("none".into()) } else { Fact::Agreed(consent()) }]]
                }
                (6, _) if pick == 0 => vec![vec![Fact::Cancelled("enough".into())]],
                (_, false) => continue,
                (6, _) if pick < 4 => vec![vec![Fact::SignedOff(consent(), Reviewed::default())]],
                (6 | 7, _) => run(
                    agent(Role::Implementer, Some(FILES[pick % 3].0)),
                    Outcome::Changed(Default::default(), String::new()),
                ),
                (8, _) => run(agent(Role::QaInspector, Some(task)), Outcome::Failed(class, "lost".into())),
                (9..=11, _) => run(agent(Role::ALL[[3, 3, 9, 10][if task == "integration" { pick / 7 } else { 0 }]], Some(task)), verdict(Some(class))),
                (12..=17, _) => run(agent(Role::ALL[[3, 3, 9, 10][pick / 7]], Some("integration")), verdict(None)),
                _ => run(agent(Role::QaInspector, Some(FILES[pick % 3].0)), verdict(None)),
            };
            for facts in entries {
                if feature.is_open() {
                    feature = engine.record(&feature.name, facts).unwrap();
                    seen.borrow_mut().insert(feature.state().to_string());
                }
            }
        }
        let checked = features::audit::check(&feature.folder(), u64::MAX - 1);
        let faults: Vec<String> = checked
            .faults
            .iter()
            .map(ToString::to_string)
            .filter(|fault| !fault.contains("not what was approved"))
            .collect();
        assert_eq!(faults, Vec::<String>::new());
        assert!(
            checked.state == feature.state() || checked.state == State::BlockedContext,
            "{} {}",
            checked.state,
            feature.state()
        );
        let written = tree(&feature.folder().path(""), &|_| false);
        engine.export(&feature).unwrap();
        assert!(written == tree(&feature.folder().path(""), &|_| false), "a replay gives other files");
    });
    assert_eq!(seen.borrow().len(), 14, "{seen:?}");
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
