//! Plans, the gates, the contract and teams.

use std::time::Instant;

use serde_json::json;

use crate::support::feature::{DISCOVERY, PACK, PASS};
use crate::support::{BINARY, Sandbox, Session};
use crate::timing::{
    compare, empty_process, harness, program, repository_of, shell, subject, tool,
};

pub fn plan() {
    let sandbox = Sandbox::new();
    let mut random = fastrand::Rng::with_seed(7);
    let file = |index: usize| format!("src/m{}/f{}.py", index / 20, index % 20);
    let mut task = |index: usize| {
        let footprint = [(); 3].map(|()| file(random.usize(..10_000))).join(", ");
        format!(
            "```task\nid: t{index}\nfootprint: [{footprint}, tests/t{index}/*.py]\nproduces: [i{index}]\nconsumes: [i{}]\n```\n",
            random.usize(..=index)
        )
    };
    sandbox.write("plan.md", (0..1000).map(&mut task).collect::<String>());
    let node = |index: usize| json!({"id": format!("symbol_{index}"), "label": "name()", "file_type": "code", "source_file": file(index / 10), "source_location": "L4", "community": 0});
    // Most links stay within a module, as in real code.
    let mut link = |index: usize| {
        let target = if index.is_multiple_of(10) {
            random.usize(..100_000)
        } else {
            index / 400 * 200 + random.usize(..200)
        };
        json!({"source": format!("symbol_{}", index / 2), "target": format!("symbol_{target}"), "relation": "calls", "confidence": "EXTRACTED", "source_file": file(index / 20)})
    };
    sandbox.write("large/graph.json", json!({"nodes": (0..100_000).map(node).collect::<Vec<_>>(), "links": (0..200_000).map(&mut link).collect::<Vec<_>>()}).to_string());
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
            "## Part {index}\n\nBuild this part and its tests.\n\n```task\nid: t{index}\nfootprint: [lib/m{index}/, tests/m{index}.ts]\nproduces: [api-{index}]\nconsumes: [{consumes}]\nsatisfies: [AC{}]\n```\n\n",
            index % 2 + 1
        )
    };
    let lead = sandbox.session(host, "lead").started();
    lead.runs(&["feature", "start", "shop"]).ok();
    [
        ("discovery.md", DISCOVERY),
        ("context-pack.md", PACK),
        ("plan.md", &(0..tasks).map(task).collect::<String>()),
    ]
    .iter()
    .for_each(|(name, text)| sandbox.write(format!("specs/shop/{name}"), text));
    lead.approves("").note();
    lead
}

pub fn gates() {
    let sandbox = Sandbox::new();
    let lead = approved_with(&sandbox, "claude", 200);
    (0..100)
        .for_each(|index| lead.attempt(&format!("t{index}"), &format!("lib/m{index}/a.ts"), PASS));
    let dispatch = |name: &str, task: &str| {
        tool(
            name,
            &lead,
            "Agent",
            json!({"subagent_type": "harness-implementer", "prompt": format!("FEATURE: shop\nTASK-ID: {task}")}),
        )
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
    let first = sandbox.read("specs/shop/events.jsonl");
    let mut event: serde_json::Value = serde_json::from_str(first.lines().last().unwrap()).unwrap();
    let mut log = |count: usize| {
        let more = (first.lines().count() + 1..).take(count).enumerate().map(|(index, sequence)| {
            let (from, to) = [("CHANGE_READY", "DEGRADED"), ("DEGRADED", "CHANGE_READY")][index % 2];
            let changes = json!({"event_id": format!("evt-x{sequence}"), "sequence": sequence, "from": from, "to": to, "resume_state": from, "timestamp": harness::base::time::stamp(4_000_000_000 + index as u64)});
            event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
            (index % 2 == 1).then(|| event.as_object_mut().unwrap().remove("resume_state"));
            format!("{event}\n")
        });
        sandbox.write(format!("{count}.jsonl"), first.clone() + &more.collect::<String>());
        let line =
            format!("contract validate events {count}.jsonl --manifest specs/shop/manifest.json");
        sandbox.harness(&line.split(' ').collect::<Vec<_>>()).ok();
        harness(&sandbox, &line)
    };
    compare("Validating events", 7, [10_000, 100_000, 1_000_000].map(&mut log).into());
}

/// What a person would type for the same result, with no gate.
const BARE_SPAWN: &str = "git config rerere.enabled true; for t in $TASKS; do git worktree add -q -b task/$t .harness-worktrees/task-$t; done";
const BARE_INTEGRATE: &str = "for t in $TASKS; do git -C .harness-worktrees/task-$t rebase -q main; git merge -q --no-ff -m $t task/$t; done";

pub fn teams() {
    let tasks = (0..20).map(|index| format!("t{index}")).collect::<Vec<_>>().join(" ");
    for files in [0, 1000] {
        let (sandbox, mut times) = (repository_of(files), [Vec::new(), Vec::new()]);
        let commands = [
            [BARE_SPAWN, BARE_INTEGRATE].map(str::to_owned),
            ["spawn", "integrate"].map(|verb| format!("{BINARY} team {verb} $TASKS")),
        ];
        for round in 0..10 {
            let within = |script: &str| {
                let start = Instant::now();
                sandbox.sh(&format!("cd ../copy; TASKS='{tasks}'; {script}"));
                start.elapsed().as_secs_f64() * 1e3
            };
            sandbox
                .sh("rm -rf ../copy; git clone -q . ../copy; sleep 1; git -C ../copy status; sync");
            let spawning = within(&commands[round % 2][0]);
            within(
                "sleep 1; for t in $TASKS; do (cd .harness-worktrees/task-$t; for n in 1 2; do echo $n > $t.txt; git add -A; git commit -qm $t; done); done; sync",
            );
            times[round % 2].push(spawning + within(&commands[round % 2][1]));
        }
        let [bare, ours] =
            times.map(|mut times| *times.select_nth_unstable_by(2, f64::total_cmp).1);
        println!(
            "\nSpawning and integrating 20 tasks among {files} files\n  git {bare:.0} ms, harness {ours:.0} ms: {:.2}x",
            ours / bare
        );
    }

    let sandbox = repository_of(100_000);
    sandbox.sh("for n in $(seq 0 99); do echo changed >> src/$n/$((n * 100)).js; done");
    let world =
        harness::world::World::at(sandbox.env().into_iter().collect(), sandbox.repo.clone());
    let mut watch = harness::teams::Watch::new(&world);
    let median = |work: &mut dyn FnMut()| {
        let mut times: Vec<_> = (0..11).map(|_| (Instant::now(), work()).0.elapsed()).collect();
        times.select_nth_unstable(5).1.as_secs_f64() * 1e3
    };
    let (status, look) = (
        median(&mut || _ = sandbox.sh("git status")),
        median(&mut || assert!(watch.look(|_| false).unwrap().is_empty())),
    );
    println!(
        "\nA fingerprint of 100,000 files\n  git status {status:.0} ms, harness {look:.0} ms: {:.2}x",
        look / status
    );
}
