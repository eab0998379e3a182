//! Whole runs of a team and of the queue, with stand-ins for the hosts that end at once.

use crate::features::approved_with;
use crate::support::feature::{DISCOVERY, PACK};
use crate::support::team::staffed;
use crate::support::{Run, contains};
use crate::timing::{Cost, commit_files, print_growth, timed};

/// What each size multiplies its counts by.
const FACTORS: [usize; 2] = [1, 10];
const ONE_TASK: &str = "```task\nid: only\nfootprint: [NAME.txt]\nsatisfies: [AC1, AC2]\n```\n";

pub fn runs() {
    println!("\nEach run is timed once. The second column has ten times the number in its name.");
    let costs = FACTORS.map(|factor| {
        vec![
            list("team run, a list of 10 tasks", 10 * factor, 0),
            list("team run, 3 tasks among 1,000 files", 3, 1000 * factor),
            part_of_plan("team run, five tasks of a plan of 100", 100 * factor),
            queue("queue run, 2 features", 2 * factor),
        ]
    });
    print_growth("Runs", &costs);
}

fn cost_of(name: &str, run: impl FnOnce() -> Run, expected: &str) -> Cost {
    let mut printed = String::new();
    let time = timed(|| printed = format!("{:?}", run()));
    contains(printed, expected);
    Cost::of_time(name, time.as_secs_f64() * 1e3)
}

fn list(name: &str, tasks: usize, files: usize) -> Cost {
    let sandbox = staffed("");
    commit_files(&sandbox, files);
    let list: String = (0..tasks).map(|index| format!("t{index}: write a file\n")).collect();
    sandbox.write("../tasks.md", list);
    cost_of(name, || sandbox.harness(&["team", "run", "--tasks", "../tasks.md"]), "status: 0")
}

/// The budget ends the run after ten workers, which build and review five tasks.
fn part_of_plan(name: &str, tasks: usize) -> Cost {
    let sandbox = staffed("impl*) mkdir -p lib/m${2#t}; echo $3 > lib/m${2#t}/a.ts; echo Done.;;");
    approved_with(&sandbox, "claude", tasks).send("session-end", serde_json::json!({})).ok();
    let args = ["team", "run", "shop", "--jobs", "1", "--budget", "1000"];
    cost_of(name, || sandbox.harness(&args), "has spent 1000 tokens")
}

fn queue(name: &str, features: usize) -> Cost {
    let sandbox = staffed(&format!(
        "req*) cp ~/discovery specs/$feature/discovery.md; echo Done.;;
         context*) may \"cat specs/$feature/discovery.md\"; echo '{PACK}';;
         arch*) sed s/NAME/$feature/ ~/plan > specs/$feature/plan.md; echo Done.;;
         impl*) echo $3 > $feature.txt; echo Done.;;"
    ));
    sandbox.write("../../discovery", DISCOVERY);
    sandbox.write("../../plan", ONE_TASK);
    for index in 0..features {
        sandbox.at_terminal(&["queue", "add", &format!("part-{index}"), "--unattended"], "").ok();
    }
    cost_of(name, || sandbox.harness(&["queue", "run"]), "status: 0")
}
