//! Random work by two sessions and a person, through the real binary. Whatever a call or an undo
//! destroys can be had again, and no undo replaces the newer work of someone else.
//!
//! The hook is only shown each call, and the test then does what the call would. Every version of
//! a file has a text of its own, which begins with its author.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Read, Write};
use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use harness::guard::undo::Timeline;
use harness::guard::undo::change::{Content, Occurrence, Version};
use harness::guard::undo::checkout::Checkout;
use harness::guard::undo::objects::Objects;
use harness::world::Environment;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::{Sandbox, Session, seeded};

/// A tracked file, untracked ones, and an ignored one.
const FILES: [&str; 4] = ["src/index.ts", "src/draft.ts", "notes.md", "build/results.csv"];
const SESSIONS: [&str; 2] = ["first", "second"];
const PERSON: &str = "person";

#[derive(Clone, Debug)]
enum Move {
    PersonWrites(&'static str),
    PersonCommits,
    Call { session: &'static str, work: Work, fate: Fate },
    Undo { by: &'static str },
}

#[derive(Clone, Copy, Debug)]
enum Work {
    WriteTool(&'static str),
    Remove(&'static str),
    /// A program that the guard cannot read rewrites one file and removes another.
    Program {
        rewrites: &'static str,
        removes: &'static str,
    },
}

#[derive(Clone, Copy, Debug)]
enum Fate {
    Reported,
    NeverReported,
    /// The hook before the call is killed after so many microseconds, and the call is tried again.
    KilledBefore(u64),
    KilledAfter(u64),
}

/// A scene is one checkout, with what has been promised there.
struct Scene {
    sandbox: Sandbox,
    /// How many moves have been made.
    clock: usize,
    committed: BTreeSet<String>,
    /// Each file and text that a call or an undo has destroyed.
    promised: BTreeSet<(&'static str, String)>,
    /// The tools whose end the host has reported at least once.
    reported: BTreeSet<&'static str>,
    /// The sessions whose last call counts as running, since the host may never report such calls.
    unwatched: BTreeSet<&'static str>,
    /// What the person wrote meanwhile. Nothing tells it from that call's work, so an undo may
    /// replace it, and must keep it.
    mistakable: BTreeSet<String>,
}

/// `UNDO_CASES` asks for more than the usual number of cases.
#[test]
fn every_promised_version_comes_back_and_no_newer_work_is_gone() {
    let cases = std::env::var("UNDO_CASES").map_or(12, |cases| cases.parse().unwrap());
    let config = ProptestConfig { max_shrink_iters: 60, ..seeded(cases) };
    proptest!(config, |(moves in prop::collection::vec(any_move(), 1..24))| {
        let mut scene = Scene::new();
        for next in &moves {
            scene.play(next);
        }
        scene.restore_all_promised();
    });
}

#[test]
fn a_call_is_taken_back_whole_by_the_undo_that_follows_it() {
    let moves = prop::collection::vec(any_move(), 0..10);
    let config = ProptestConfig { max_shrink_iters: 60, ..seeded(6) };
    proptest!(config, |(moves in moves, by in select(vec![PERSON, SESSIONS[0]]))| {
        let mut scene = Scene::new();
        for next in &moves {
            scene.play(next);
        }
        scene.end_turns();
        scene.play(&Move::PersonWrites(FILES[1]));
        let before = scene.texts();
        let work = Work::Program { rewrites: FILES[0], removes: FILES[1] };
        scene.play(&Move::Call { session: SESSIONS[0], work, fate: Fate::Reported });
        scene.play(&Move::Undo { by });
        prop_assert_eq!(scene.texts(), before);
    });
}

#[test]
fn a_call_that_was_never_reported_does_not_swallow_a_later_change() {
    for later in SESSIONS {
        let mut scene = Scene::new();
        let overwrite = Work::Program { rewrites: FILES[1], removes: FILES[0] };
        for (session, work, fate) in [
            (SESSIONS[0], Work::WriteTool(FILES[2]), Fate::Reported),
            (SESSIONS[0], Work::WriteTool(FILES[1]), Fate::NeverReported),
            (later, overwrite, Fate::Reported),
        ] {
            scene.play(&Move::Call { session, work, fate });
        }
        scene.restore_all_promised();
    }
}

fn any_move() -> impl Strategy<Value = Move> {
    let file = || select(&FILES[..]);
    let work = prop_oneof![
        1 => file().prop_map(Work::WriteTool),
        1 => file().prop_map(Work::Remove),
        2 => (file(), file()).prop_map(|(rewrites, removes)| Work::Program { rewrites, removes }),
    ];
    let fate = prop_oneof![
        3 => Just(Fate::Reported),
        1 => Just(Fate::NeverReported),
        1 => (0..20_000u64).prop_map(Fate::KilledBefore),
        1 => (0..20_000u64).prop_map(Fate::KilledAfter),
    ];
    let call = (select(&SESSIONS[..]), work, fate);
    prop_oneof![
        4 => file().prop_map(Move::PersonWrites),
        1 => Just(Move::PersonCommits),
        8 => call.prop_map(|(session, work, fate)| Move::Call { session, work, fate }),
        4 => select(vec![PERSON, SESSIONS[0], SESSIONS[1]]).prop_map(|by| Move::Undo { by }),
    ]
}

impl Scene {
    fn new() -> Self {
        let mut scene = Self {
            sandbox: Sandbox::new(),
            clock: 0,
            committed: BTreeSet::new(),
            promised: BTreeSet::new(),
            reported: BTreeSet::new(),
            unwatched: BTreeSet::new(),
            mistakable: BTreeSet::new(),
        };
        for file in FILES {
            scene.play(&Move::PersonWrites(file));
        }
        scene
    }

    fn play(&mut self, next: &Move) {
        self.clock += 1;
        let before = self.texts();
        match *next {
            Move::PersonWrites(file) => return self.person_writes(file),
            Move::PersonCommits => return self.commit(),
            Move::Call { session, work, fate } => self.call(session, work, fate),
            Move::Undo { by } => self.undo(by),
        }
        let after = self.texts();
        for (file, text) in before {
            if after.get(file) == Some(&text) || self.committed.contains(&text) {
                continue;
            }
            if let Move::Undo { by } = *next
                && !self.mistakable.contains(&text)
            {
                let is_persons_to_undo = by == PERSON && !text.starts_with(PERSON);
                let is_own = by != PERSON && text.starts_with(by);
                assert!(is_own || is_persons_to_undo, "the undo of {by} took `{text}` from {file}");
            }
            self.promised.insert((file, text));
        }
    }

    fn texts(&self) -> BTreeMap<&'static str, String> {
        let present = FILES.into_iter().filter(|file| self.sandbox.has(file));
        present.map(|file| (file, self.sandbox.read(file))).collect()
    }

    fn write(&self, author: &str, file: &str) {
        self.sandbox.write(file, format!("{author} {}", self.clock));
    }

    fn person_writes(&mut self, file: &str) {
        self.write(PERSON, file);
        if !self.unwatched.is_empty() {
            self.mistakable.insert(self.sandbox.read(file));
        }
    }

    fn remove(&self, file: &str) {
        if self.sandbox.has(file) {
            fs::remove_file(self.sandbox.repo.join(file)).unwrap();
        }
    }

    fn commit(&mut self) {
        self.sandbox.sh("git commit -qam work --allow-empty");
        self.committed.extend(self.texts().remove(FILES[0]));
    }

    fn call(&mut self, id: &'static str, work: Work, fate: Fate) {
        self.unwatched.remove(id);
        let session = self.sandbox.session("claude", id);
        let (tool, input) = match work {
            Work::WriteTool(file) => ("Write", json!({"file_path": self.sandbox.repo.join(file)})),
            Work::Remove(file) => ("Bash", json!({"command": format!("rm -f {file}")})),
            Work::Program { .. } => ("Bash", json!({"command": "codemod"})),
        };
        let fields = |attempt: &str| {
            let id = format!("{attempt}-{}", self.clock);
            json!({"tool_name": tool, "tool_input": input, "tool_use_id": id})
        };
        if let Fate::KilledBefore(delay) = fate {
            kill_hook(&session, "pre-tool", fields("killed"), delay);
        }
        let answer = session.send("pre-tool", fields("call"));
        if answer.status != 0 || answer.stdout.contains("permissionDecision") {
            // Only another session's claim on the file may be in the way.
            let text = answer.stderr + &answer.stdout;
            assert!(!matches!(work, Work::Program { .. }) && !text.contains("undo"), "{text}");
            return;
        }
        match work {
            Work::WriteTool(file) => self.write(id, file),
            Work::Remove(file) => self.remove(file),
            Work::Program { rewrites, removes } => {
                self.remove(removes);
                self.write(id, rewrites);
            }
        }
        match fate {
            Fate::NeverReported => {}
            Fate::KilledAfter(delay) => kill_hook(&session, "post-tool", fields("call"), delay),
            Fate::Reported | Fate::KilledBefore(_) => {
                session.send("post-tool", fields("call")).ok();
                self.reported.insert(tool);
            }
        }
        if !self.reported.contains(tool) {
            self.unwatched.insert(id);
        }
    }

    /// An undo may find nothing to do, or leave newer work and say so. It may not crash.
    fn undo(&self, by: &str) {
        let answer = if by == PERSON {
            self.sandbox.harness(&["undo"])
        } else {
            let session = self.sandbox.session("claude", by);
            let input = json!({"command": "harness undo"});
            let id = format!("undo-{}", self.clock);
            let fields = json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": id});
            session.send("pre-tool", fields.clone()).ok();
            let answer = session.runs(&["undo"]);
            session.send("post-tool", fields).ok();
            answer
        };
        assert!(answer.status <= 1 && !answer.stderr.contains("panic"), "{answer:?}");
    }

    fn end_turns(&self) {
        for session in SESSIONS {
            self.sandbox.session("claude", session).ends_turn(false);
        }
    }

    fn restore_all_promised(&self) {
        self.end_turns();
        self.sandbox.harness(&["undo", "--list"]).ok();
        let env: Environment = self.sandbox.env().into_iter().collect();
        let checkout = Checkout::at(&self.sandbox.repo, &env).unwrap();
        let timeline: Vec<Occurrence> =
            Timeline::of(&checkout).read().into_iter().map(Result::unwrap).collect();
        let objects = Objects::of(&env);
        for (file, text) in &self.promised {
            if self.committed.contains(text) {
                continue;
            }
            let destroyed_it = |occurrence: &&Occurrence| {
                let mut versions = occurrence.changes.iter().flat_map(|change| &change.before);
                versions.any(|version| text_of(version, &objects).as_ref() == Some(text))
            };
            let occurrence = timeline.iter().find(destroyed_it);
            let occurrence = occurrence.unwrap_or_else(|| panic!("`{text}` is in no entry"));
            self.sandbox.harness(&["undo", &occurrence.id, file]).ok();
            assert_eq!(&self.sandbox.read(file), text);
        }
    }
}

fn text_of(version: &Version, objects: &Objects) -> Option<String> {
    let Content::Saved(id) = &version.content else { return None };
    let mut text = String::new();
    objects.open(id).unwrap().read_to_string(&mut text).unwrap();
    Some(text)
}

/// Ends a hook as `kill -9` does, wherever it has got to.
fn kill_hook(session: &Session, event: &str, fields: Value, delay: u64) {
    let mut command = session.hook(event);
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut hook = command.spawn().unwrap();
    hook.stdin.take().unwrap().write_all(session.payload(fields).as_bytes()).unwrap();
    thread::sleep(Duration::from_micros(delay));
    hook.kill().unwrap();
    hook.wait().unwrap();
}
