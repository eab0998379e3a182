//! Plans, the gates, the contract and teams.

use serde_json::json;

use crate::support::feature::{DISCOVERY, PACK, PASS};
use crate::support::{BINARY, Sandbox, Session};
use crate::timing::{
    compare, empty_process, harness, median_ms, program, repository_of, shell, subject, timed, tool,
};

pub fn plan() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(7);
    let file = |index: usize| format!("src/m{}/f{}.py", index / 20, index % 20);
    let mut task = |index: usize| {
        let footprint = [(); 3].map(|()| file(random.usize(..10_000))).join(", ");
        format!(
            "```task\nid: t{index}\nfootprint: [{footprint}, tests/t{index}/*.py]\n\
             produces: [i{index}]\nconsumes: [i{}]\n```\n",
            random.usize(..=index)
        )
    };
    sandbox.write("plan.md", (0..1000).map(&mut task).collect::<String>());
    let node = |index: usize| {
        json!({
            "id": format!("symbol_{index}"),
            "label": "name()",
            "file_type": "code",
            "source_file": file(index / 10),
            "source_location": "L4",
            "community": 0,
        })
    };
    // Most links stay within a module, as in real code.
    let mut link = |index: usize| {
        let target = if index.is_multiple_of(10) {
            random.usize(..100_000)
        } else {
            index / 400 * 200 + random.usize(..200)
        };
        json!({
            "source": format!("symbol_{}", index / 2),
            "target": format!("symbol_{target}"),
            "relation": "calls",
            "confidence": "EXTRACTED",
            "source_file": file(index / 20),
        })
    };
    let nodes: Vec<_> = (0..100_000).map(node).collect();
    let links: Vec<_> = (0..200_000).map(&mut link).collect();
    sandbox.write("large/graph.json", json!({"nodes": nodes, "links": links}).to_string());
    let graph = |name: &str, code: &str| {
        let mut command = sandbox.command(BINARY);
        command.args([
            "plan",
            "graph",
            "--plan",
            "plan.md",
            "--out",
            "graph.json",
            "--graphify-out",
            code,
        ]);
        subject(name, command, String::new())
    };
    compare(
        "A plan of 1,000 tasks",
        7,
        vec![graph("no code graph", "none"), graph("100,000 nodes, 200,000 links", "large")],
    );
}

/// An approved feature whose tasks each have a folder, and take an interface from an earlier one.
pub fn approved_with<'a>(sandbox: &'a Sandbox, host: &'a str, tasks: usize) -> Session<'a> {
    let mut random = fastrand::Rng::with_seed(11);
    let task = |index: usize| {
        let consumes =
            if index < 2 { String::new() } else { format!("api-{}", random.usize(..index)) };
        format!(
            "## Part {index}\n\nBuild this part and its tests.\n\n\
             ```task\nid: t{index}\nfootprint: [lib/m{index}/, tests/m{index}.ts]\n\
             produces: [api-{index}]\nconsumes: [{consumes}]\nsatisfies: [AC{}]\n```\n\n",
            index % 2 + 1
        )
    };
    let lead = sandbox.session(host, "lead").started();
    lead.runs(&["feature", "start", "shop"]).ok();
    sandbox.write("specs/shop/discovery.md", DISCOVERY);
    sandbox.write("specs/shop/context-pack.md", PACK);
    let architect = lead.subagent("architect", "");
    let interfaces: String = (0..tasks).map(|index| format!("api-{index}\n")).collect();
    sandbox.write("specs/shop/contracts/api.md", interfaces);
    sandbox.write("specs/shop/plan.md", (0..tasks).map(task).collect::<String>());
    architect.ends("Planned.");
    lead.approves("").note();
    lead
}

pub fn gates() {
    let sandbox = Sandbox::new();
    let lead = approved_with(&sandbox, "claude", 200);
    for index in 0..100 {
        lead.attempt(&format!("t{index}"), &format!("lib/m{index}/a.ts"), PASS);
    }
    let dispatch = |name: &str, task: &str| {
        let prompt = format!("FEATURE: shop\nTASK-ID: {task}");
        let input = json!({"subagent_type": "harness-implementer", "prompt": prompt});
        tool(name, &lead, "Agent", input)
    };
    lead.dispatch("implementer", "t100").passes();
    let subjects = vec![
        empty_process(&sandbox),
        dispatch("a dispatch that passes", "t100"),
        dispatch("one that is refused", "nope"),
        shell("another call", &lead, "cargo test"),
    ];
    compare("A feature of 200 tasks, half of them done", 300, subjects);
    let agent = lead.subagent("implementer", "t100").session;
    let edit = tool(
        "an implementer's edit",
        &agent,
        "Edit",
        json!({"file_path": sandbox.repo.join("lib/m100/a.ts")}),
    );
    compare("The same", 300, vec![empty_process(&sandbox), edit]);

    for (files, rounds) in [(0, 300), (1000, 100), (100_000, 11)] {
        let sandbox = repository_of(files);
        let lead = sandbox.reviewed("claude");
        let commit = "git add -A && git commit -m shop";
        lead.shell(commit).passes();
        compare(
            &format!("The commit gate among {files} files"),
            rounds,
            vec![program(&sandbox, "git", "status"), shell(commit, &lead, commit)],
        );
    }
}

pub fn contract() {
    let sandbox = Sandbox::new();
    sandbox.built("claude");
    let start = sandbox.read("specs/shop/events.jsonl");
    let mut subjects = Vec::new();
    for count in [10_000, 100_000, 1_000_000] {
        sandbox.write(format!("{count}.jsonl"), longer_log(&start, count));
        let line =
            format!("contract validate events {count}.jsonl --manifest specs/shop/manifest.json");
        sandbox.harness(&line.split(' ').collect::<Vec<_>>()).ok();
        subjects.push(harness(&sandbox, &line));
    }
    compare("Validating events", 7, subjects);
}

/// A log with `count` more events, which enter a hold and leave it in turns.
fn longer_log(start: &str, count: usize) -> String {
    let mut event: serde_json::Value = serde_json::from_str(start.lines().last().unwrap()).unwrap();
    let first_sequence = start.lines().count() + 1;
    let mut log = start.to_owned();
    for index in 0..count {
        let sequence = first_sequence + index;
        event["event_id"] = json!(format!("evt-x{sequence}"));
        event["sequence"] = json!(sequence);
        event["timestamp"] = json!(harness::base::time::stamp(4_000_000_000 + index as u64));
        event["from"] = event["to"].take();
        if index.is_multiple_of(2) {
            event["to"] = json!("DEGRADED");
            event["resume_state"] = json!("CHANGE_READY");
        } else {
            event["to"] = json!("CHANGE_READY");
            event.as_object_mut().unwrap().remove("resume_state");
        }
        log += &format!("{event}\n");
    }
    log
}

/// What a person would type for the same result, with no gate.
const BARE_SPAWN: &str = "git config rerere.enabled true
    for t in $TASKS; do git worktree add -q -b task/$t .harness-worktrees/task-$t; done";
const BARE_INTEGRATE: &str = "for t in $TASKS; do
    git -C .harness-worktrees/task-$t rebase -q main; git merge -q --no-ff -m $t task/$t; done";

/// Makes two commits in each task's worktree.
const WORK: &str = "sleep 1; for t in $TASKS; do (cd .harness-worktrees/task-$t
    for n in 1 2; do echo $n > $t.txt; git add -A; git commit -qm $t; done); done; sync";

pub fn teams() {
    spawn_and_integrate(0);
    spawn_and_integrate(1000);
    fingerprint();
}

fn spawn_and_integrate(files: usize) {
    let sandbox = repository_of(files);
    let tasks = (0..20).map(|index| format!("t{index}")).collect::<Vec<_>>().join(" ");
    let in_copy =
        |script: &str| timed(|| sandbox.sh(&format!("cd ../copy; TASKS='{tasks}'; {script}")));
    let round = |spawn: &str, integrate: &str| {
        sandbox.sh("rm -rf ../copy; git clone -q . ../copy; sleep 1; git -C ../copy status; sync");
        let spawning = in_copy(spawn);
        in_copy(WORK);
        spawning + in_copy(integrate)
    };
    let team = |verb: &str| format!("{BINARY} team {verb} $TASKS");
    let mut bare = Vec::new();
    let mut ours = Vec::new();
    for _ in 0..5 {
        bare.push(round(BARE_SPAWN, BARE_INTEGRATE));
        ours.push(round(&team("spawn"), &team("integrate")));
    }
    let title = format!("Spawning and integrating 20 tasks among {files} files");
    print_beside(&title, "git", median_ms(bare), median_ms(ours));
}

fn print_beside(title: &str, baseline: &str, theirs: f64, ours: f64) {
    let ratio = ours / theirs;
    println!("\n{title}\n  {baseline} {theirs:.0} ms, harness {ours:.0} ms: {ratio:.2}x");
}

fn fingerprint() {
    let sandbox = repository_of(100_000);
    sandbox.sh("for n in $(seq 0 99); do echo changed >> src/$n/$((n * 100)).js; done");
    let world =
        harness::world::World::at(sandbox.env().into_iter().collect(), sandbox.repo.clone());
    let mut watch = harness::teams::Watch::new(&world);
    let mut statuses = Vec::new();
    let mut looks = Vec::new();
    for _ in 0..11 {
        statuses.push(timed(|| sandbox.sh("git status")));
        looks.push(timed(|| assert!(watch.look(|_| false).unwrap().is_empty())));
    }
    let title = "A fingerprint of 100,000 files";
    print_beside(title, "git status", median_ms(statuses), median_ms(looks));
}
