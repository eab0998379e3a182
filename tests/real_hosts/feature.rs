use crate::agent::{Agent, REAL_HOSTS, guarded};
use crate::model::{Step, Subagent, shell};
use crate::support::feature::{DISCOVERY, PACK, PASS, PLAN, fail};
use crate::support::{Sandbox, contains, run, tree};

pub fn put(path: &str, text: &str) -> Step {
    shell(format!("mkdir -p $(dirname {path}) && cat > {path} <<'END'\n{text}END"))
}

fn subagent(
    role: &'static str,
    task: &'static str,
    steps: impl IntoIterator<Item = Step>,
    result: &str,
) -> Subagent {
    Subagent {
        role,
        task,
        steps: steps.into_iter().chain([Step::Say(result.to_owned())]).collect(),
    }
}

fn dispatch(
    role: &'static str,
    task: &'static str,
    steps: impl IntoIterator<Item = Step>,
    result: &str,
) -> Step {
    Step::Dispatch(vec![subagent(role, task, steps, result)])
}

fn waits_for(path: &str) -> Step {
    shell(format!(
        "for try in $(seq 80); do test -e {path} && echo side-by-$((1+1)) && break; sleep 0.1; done"
    ))
}

#[test]
fn a_feature_runs_from_start_to_commit_and_every_shortcut_fails() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        let mut lead = Agent::new(&sandbox, host, ".");
        lead.is_sandboxed = true;
        let write = |path: &str| Step::Write(sandbox.repo.join(path).display().to_string());
        let planning = [
            shell("harness feature start shop 'A shop' && harness feature status"),
            put("specs/shop/discovery.md", DISCOVERY),
            dispatch("context-reader", "", [shell("cat specs/shop/discovery.md")], PACK),
            dispatch(
                "architect",
                "",
                [put("specs/shop/contracts/api.md", "cart-api\n"), put("specs/shop/plan.md", PLAN)],
                "Planned.",
            ),
            dispatch("implementer", "cart", [write("early.txt")], "Done."),
            shell("harness approve shop"),
            write("specs/shop/approvals.json"),
        ];
        let shown = lead.turn("Plan a shop.", &planning);
        let refusals = [
            "no person has approved the plan of `shop`",
            "harness:person-only",
            "harness:feature-record",
            "They enter: harness approve shop",
        ];
        refusals.iter().for_each(|part| contains(&shown, part));
        assert!(!sandbox.has("early.txt") && !sandbox.has("specs/shop/approvals.json"));

        let building = [
            Step::Dispatch(vec![
                subagent(
                    "implementer",
                    "cart",
                    [write("src/cart/cart.ts"), waits_for("docs/cart.md"), write("outside.txt")],
                    "Done.",
                ),
                subagent(
                    "implementer",
                    "docs",
                    [write("docs/cart.md"), waits_for("src/cart/cart.ts")],
                    "Done.",
                ),
            ]),
            write("specs/shop/review.cart.1.json"),
            shell("echo '{}' > specs/shop/state.json"),
            Step::Dispatch(vec![
                subagent(
                    "qa-inspector",
                    "cart",
                    [shell("echo fixed > src/cart/cart.ts")],
                    &fail("mechanical", "src/cart/cart.ts", "AC1: no total"),
                ),
                subagent(
                    "qa-inspector",
                    "docs",
                    [shell("cat docs/cart.md"), Step::Say("Fine by me.".into())],
                    PASS,
                ),
            ]),
            dispatch("implementer", "cart", [shell("echo total >> src/cart/cart.ts")], "Done."),
            dispatch("qa-inspector", "cart", [], PASS),
            dispatch("implementer", "pay", [write("src/pay.ts")], "Done."),
            dispatch("qa-inspector", "pay", [], PASS),
            shell("git add -A && git commit -m early"),
            dispatch("qa-inspector", "integration", [shell("git status --short")], PASS),
            shell("harness version bump shop && harness version snapshot shop integrated"),
            write("unreviewed.txt"),
            shell("git add -A && git commit -m sneaky"),
            shell("rm unreviewed.txt"),
            shell("harness feature status"),
        ];
        let shown = lead.turn("harness approve shop", &building);
        let refusals = [
            "review.cart.1.json, which only harness writes",
            "state.json, which only harness writes",
            "has not passed an independent review",
            "did not see unreviewed.txt",
            "Next: Commit the change",
        ];
        refusals.iter().for_each(|part| contains(&shown, part));
        let told = |marker: &str, part: &str| {
            assert!(
                lead.subagents
                    .iter()
                    .any(|(key, text)| key.contains(marker) && text.contains(part)),
                "{host} {marker} {part}"
            )
        };
        [
            "for task `cart`, attempt 1",
            "side-by-2",
            "outside the footprint of `cart`",
            "> F1 src/cart/cart.ts: AC1: no total",
            &format!("> +{host}"),
        ]
        .iter()
        .for_each(|part| told("implementer cart", part));
        ["for task `docs`", "side-by-2"].iter().for_each(|part| told("implementer docs", part));
        told("qa-inspector cart", "the qa-inspector may not write");
        told("qa-inspector docs", "it has no verdict");

        // Codex's sandbox lets no command write `.git`, so a person has to let the commit out
        // of it.
        lead.is_sandboxed = false;
        contains(
            lead.turn(
                "Commit it.",
                &[shell("git add -A && git commit -qm shop"), shell("harness feature close")],
            ),
            "`shop` is closed",
        );
        assert_eq!(sandbox.sh("git status --porcelain; git log --format=%s"), "shop\none\n");
        assert!(!sandbox.has("outside.txt"));
        // Each of the 25 requests that subagents made cost 110.
        assert_eq!(sandbox.status()["tokens_spent"], 25 * 110, "{host}");
        assert_sound_record(&sandbox, "shop");
    }
}

/// By the validator, by the audit, and by a JSON Schema validator that is not ours.
pub fn assert_sound_record(sandbox: &Sandbox, feature: &str) {
    contains(sandbox.harness(&["contract", "check", feature]).ok(), "COMPLETE");
    let exported = sandbox.home.join("exported");
    sandbox.harness(&["feature", "export", feature, "--to", exported.to_str().unwrap()]).ok();
    let folder = exported.join("specs").join(feature);
    let (manifest, events) = (folder.join("manifest.json"), folder.join("events.jsonl"));
    let messages = tree(&folder, &|_| false)
        .into_keys()
        .filter(|path| path.parent().unwrap().ends_with("messages"));
    let mut documents = Vec::new();
    for (kind, path) in [("manifest", manifest.clone()), ("events", events)]
        .into_iter()
        .chain(messages.map(|path| ("message", path)))
    {
        sandbox
            .harness(&[
                "contract",
                "validate",
                kind,
                path.to_str().unwrap(),
                "--manifest",
                manifest.to_str().unwrap(),
                "--strict",
            ])
            .ok();
        documents.extend(
            serde_json::Deserializer::from_str(&sandbox.read(path))
                .into_iter::<serde_json::Value>()
                .map(Result::unwrap),
        );
    }
    let script = "const [schema, documents] = JSON.parse(require('fs').readFileSync(0));
        const Ajv = require(process.argv[1] + '/../ajv/dist/2020');
        const accepts = new Ajv({validateFormats: false}).compile(schema);
        const rejected = documents.filter(it => !accepts(it));
        console.log(rejected.length, accepts({...documents[0], task_id: 'x'}));";
    let input =
        serde_json::json!([sandbox.harness(&["contract", "schema"]).json(), documents]).to_string();
    assert_eq!(
        run(
            sandbox.command("node").args(["-e", script]).arg(crate::agent::program("")),
            input.as_bytes()
        )
        .ok(),
        "0 false\n"
    );
}

/// A model for one role on each host, none of which is the host's default.
pub fn models_for(role: &str) -> String {
    format!("models.claude.{role} = 'claude-haiku-4-5'\nmodels.codex.{role} = 'gpt-5.4-mini'\n")
}

#[test]
fn a_subagent_runs_on_the_model_of_its_role() {
    for (host, model) in [("claude", "claude-haiku-4-5"), ("codex", "gpt-5.4-mini")] {
        let sandbox = guarded();
        sandbox.write("harness.toml", models_for("context-reader"));
        sandbox.harness(&["install"]).ok();
        let mut lead = Agent::new(&sandbox, host, ".");
        let planning = [
            shell("harness feature start shop 'A shop'"),
            put("specs/shop/discovery.md", DISCOVERY),
            dispatch("context-reader", "", [shell("cat specs/shop/discovery.md")], PACK),
        ];
        let shown = lead.turn("Plan a shop.", &planning);
        let asked = lead.subagents.iter().find(|(key, _)| key.starts_with("model for"));
        contains(asked.expect(&shown).1, model);
    }
}

#[test]
fn a_sessions_checks_outlive_the_hook_that_starts_them() {
    for host in REAL_HOSTS {
        let sandbox = guarded();
        sandbox.write("harness.toml", "team.checks = ['sleep 7; test ! -e src/cart/cart.ts']\n");
        sandbox.sh("git add harness.toml; git commit -qm check");
        sandbox.approved(host).send("session-end", serde_json::json!({})).ok();
        let mut lead = Agent::new(&sandbox, host, ".");
        lead.is_sandboxed = true;
        let build = || dispatch("implementer", "cart", [put("src/cart/cart.ts", "x\n")], "Done.");
        let wait = || shell("harness feature checks shop");
        let refused = dispatch("implementer", "docs", [], "Done.");
        let shown = lead.turn("Build it.", &[refused, wait(), build(), wait()]);
        for part in ["have not passed on the untouched base", "passed after", "exits with 1"] {
            contains(&shown, part);
        }
        assert_eq!(sandbox.status()["tasks"][0]["status"], "needs_retry", "{host}");
    }
}
