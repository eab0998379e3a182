//! What each role is told, and which model plays it.

use harness::features::contract::Persona;
use harness::install::templates::SKILLS;

use crate::support::feature::{DISCOVERY, FILES, PACK, PASS, fail};
use crate::support::team::staffed;
use crate::support::{Sandbox, contains};
use crate::team_run::run_list;

const QA_FILE: &str = ".claude/agents/harness-qa-inspector.md";

#[test]
fn implementers_and_inspectors_get_every_requirement_however_long_one_is() {
    let sandbox = Sandbox::new();
    let lead = sandbox.planned("claude");
    let long = format!("- An empty cart.\n{}", "- One more case.\n".repeat(2000));
    let discovery = DISCOVERY.replace("- An empty cart.\n", &long).replace("# shop", "# risks");
    sandbox.write("specs/shop/discovery.md", discovery);
    let pack = format!("{PACK}\n\n## Risks\n\nPrices are floats.");
    sandbox.write("specs/shop/context-pack.md", pack);
    sandbox.write("specs/shop/contracts/logic.md", "A total is never negative.\n");
    lead.approves("").note();
    let mut briefs = Vec::new();
    for (task, file) in FILES {
        let implementer = lead.subagent("implementer", task);
        implementer.writes(file);
        implementer.ends("Done.");
        let inspector = lead.subagent("qa-inspector", task);
        inspector.ends(PASS);
        briefs.extend([implementer.brief, inspector.brief]);
    }
    let whole = lead.subagent("qa-inspector", "integration").brief;
    contains(&whole, "> AC2: the docs say so");
    briefs.push(whole);
    for brief in briefs {
        contains(&brief, "Read on in: specs/shop/discovery.md");
        contains(&brief, "Edge cases:\n> An empty cart.");
        contains(&brief, "Non-functionals:\n> Fast.");
        contains(&brief, "Risks:\n> Prices are floats.");
        contains(&brief, "> A total is never negative.");
        assert!(brief.len() < 10_000, "{}", brief.len());
    }
}

#[test]
fn the_shortest_answer_reaches_the_retry_with_its_question() {
    for answer in ["yes", "no", "2"] {
        let sandbox = Sandbox::new();
        let lead = sandbox.approved("claude");
        let (task, file) = FILES[0];
        lead.attempt(task, file, &fail("ambiguity", file, "Is a cart kept after logout?"));
        lead.approves(&format!("--answer {answer}")).note();
        let retry = lead.subagent("implementer", task).brief;
        contains(&retry, &format!("Is a cart kept after logout?\n> Answer: {answer}\n"));
        contains(sandbox.read("specs/shop/discovery.md"), "Is a cart kept after logout?");
    }
}

#[test]
fn roles_name_only_skills_that_a_model_can_load_and_each_skill_says_when() {
    for persona in Persona::all().unwrap() {
        assert!(!persona.field("method").is_empty(), "{}", persona.role);
        for named in persona.field("skills").split('`').skip(1).step_by(2) {
            let (_, text) = SKILLS.iter().find(|(name, _)| *name == named).unwrap();
            assert!(!text.contains("disable-model-invocation"), "{named}");
        }
    }
    for (name, text) in SKILLS {
        contains(text, &format!("name: {name}\ndescription: Use "));
    }
}

#[test]
fn a_roles_model_goes_into_its_agent_file_and_follows_the_setting() {
    let sandbox = Sandbox::new();
    let install = || sandbox.harness(&["install", "--host", "claude", "--host", "codex"]).ok();
    install();
    let models = "[models.claude]\nqa-inspector = 'opus'\nrelease-guardian = 'haiku'\n\
                  [models.codex]\narchitect = 'gpt-5.1'\n";
    sandbox.write("harness.toml", models);
    contains(sandbox.harness(&["contract", "check"]).failed(), "qa-inspector.md: is stale");
    install();
    sandbox.harness(&["contract", "check"]).ok();
    contains(sandbox.read(QA_FILE), "\nmodel: opus\n");
    contains(sandbox.read(".claude/agents/harness-security-inspector.md"), "\nmodel: opus\n");
    contains(sandbox.read(".claude/agents/harness-release-guardian.md"), "\nmodel: haiku\n");
    assert!(!sandbox.read(".claude/agents/harness-architect.md").contains("\nmodel:"));
    let codex: toml::Table = sandbox.read(".codex/agents/harness-architect.toml").parse().unwrap();
    assert_eq!(codex["model"].as_str(), Some("gpt-5.1"));

    sandbox.harness(&["install", "--user", "--host", "claude"]).ok();
    assert!(!sandbox.read(format!("../../{QA_FILE}")).contains("\nmodel:"));
}

#[test]
fn an_edited_role_is_kept_and_is_not_stale() {
    let sandbox = Sandbox::new();
    sandbox.harness(&["install", "--host", "claude"]).ok();
    let edited = sandbox.read(QA_FILE).replace("## method\n", "## method\n\nCheck the licence.\n");
    sandbox.write(QA_FILE, &edited);
    sandbox.harness(&["install", "--host", "claude"]).ok();
    assert_eq!(sandbox.read(QA_FILE), edited);
    sandbox.harness(&["contract", "check"]).ok();
    sandbox.write("harness.toml", "models.claude.qa-inspector = 'opus'\n");
    contains(sandbox.harness(&["contract", "check"]).failed(), "lacks the model `opus`");
}

#[test]
fn a_mistaken_model_setting_is_named() {
    let sandbox = Sandbox::new();
    let mistakes = [
        ("models.claude.reviewer = 'opus'", "there is no such role"),
        ("models.implementer = 'opus'", "roles go in a table for their host"),
        ("models.claude.architect = \"x\\nhooks: y\"", "write a model's name"),
        ("models.claude.architect = '--yolo'", "write a model's name"),
    ];
    for (setting, message) in mistakes {
        sandbox.write("harness.toml", setting);
        contains(sandbox.harness(&["explain"]).failed(), message);
    }
}

#[test]
fn a_worker_runs_the_model_of_its_role_on_its_host() {
    let sandbox = staffed("");
    let models = "[models.claude]\nimplementer = 'sonnet'\nqa-inspector = 'opus'\n";
    sandbox.write("harness.toml", models);
    run_list(&sandbox, "- a: Do it.\n", "--backend claude --reviewer codex").ok();
    let jobs = sandbox.read("../../jobs");
    for job in jobs.lines() {
        assert_eq!(job.contains("--model"), job.starts_with("claude implementer"), "{job}");
    }
    contains(&jobs, "--model sonnet");
}
