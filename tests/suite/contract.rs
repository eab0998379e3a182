//! `contract validate`, and the schema.

use harness::features::contract::{self, Event, Manifest, Message, ProjectPath, Scope, Timestamp};
use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, contains};

/// Each state, and where it may go besides CANCELLED. This is written out from the contract, and
/// not from the code.
const TABLE: [(&str, &str); 14] = [
    ("INTAKE", "REQUIREMENTS_READY BLOCKED_DECISION"),
    ("REQUIREMENTS_READY", "CONTEXT_LOCKED BLOCKED_CONTEXT BLOCKED_DECISION"),
    ("CONTEXT_LOCKED", "DESIGN_READY BLOCKED_CONTEXT BLOCKED_DECISION"),
    ("DESIGN_READY", "IMPLEMENTING BLOCKED_DECISION BLOCKED_DEPENDENCY DEGRADED"),
    ("IMPLEMENTING", "CHANGE_READY REWORK BLOCKED_DECISION BLOCKED_DEPENDENCY DEGRADED"),
    ("CHANGE_READY", "VERIFYING REWORK BLOCKED_DECISION BLOCKED_DEPENDENCY DEGRADED"),
    ("VERIFYING", "COMPLETE REWORK BLOCKED_DECISION BLOCKED_DEPENDENCY DEGRADED"),
    ("REWORK", "IMPLEMENTING"),
    ("BLOCKED_CONTEXT", "CONTEXT_LOCKED"),
    (
        "BLOCKED_DECISION",
        "INTAKE REQUIREMENTS_READY CONTEXT_LOCKED DESIGN_READY IMPLEMENTING CHANGE_READY \
         VERIFYING",
    ),
    ("BLOCKED_DEPENDENCY", "DESIGN_READY IMPLEMENTING CHANGE_READY VERIFYING"),
    ("DEGRADED", "DESIGN_READY IMPLEMENTING CHANGE_READY VERIFYING"),
    ("COMPLETE", ""),
    ("CANCELLED", ""),
];
const TO_IMPLEMENTING: &str = "INTAKE REQUIREMENTS_READY CONTEXT_LOCKED DESIGN_READY IMPLEMENTING";

fn manifest() -> Value {
    let role = |id: &str| json!({"role_id": id, "activation": "ACTIVE", "reason": "needed"});
    let roles =
        ["coordinator", "context-reader", "implementer", "qa-inspector", "security-inspector"];
    let receipt = |kind: &str| json!({"type": kind, "status": "PASS", "artifact_ref": "docs/a.md"});
    json!({
        "schema_version": 1,
        "artifact_type": "task_manifest",
        "task_id": "TASK-001",
        "work_type": "code",
        "current_state": "IMPLEMENTING", "active_attempt": 1,
        "topology": {"pattern": "LINEAR", "reason": "small", "agent_count": 5, "fallback": "ask"},
        "roles": roles.map(role),
        "write_ownership": [
            {"role_id": "implementer", "paths": ["src/**", "lib"], "mode": "EXCLUSIVE"},
        ],
        "canonical_documents": [{"kind": "BACKLOG", "path": "docs/a.md"}],
        "receipts": (["REQUIREMENTS", "CONTEXT", "DESIGN", "ERROR", "ERROR"].map(receipt)),
    })
}

fn message() -> Value {
    json!({
        "schema_version": 1,
        "artifact_type": "agent_message",
        "message_id": "msg-1",
        "task_id": "TASK-001",
        "attempt": 1,
        "timestamp": "2027-01-02T03:04:05Z",
        "from": "implementer",
        "to": ["coordinator"],
        "type": "HANDOFF",
        "status": "PASS",
        "summary": "x",
        "requirement_refs": ["NFR-001"],
        "decision_refs": ["DEC-002"],
        "artifact_refs": ["a"],
        "evidence_refs": [],
        "blockers": [], "next_action": "review", "retry_count": 0,
    })
}

/// A sound log that goes through these states.
fn log(states: &str) -> Vec<Value> {
    let states: Vec<&str> = states.split(' ').collect();
    let mut attempt = 1;
    let event = |(sequence, pair): (u64, &[&str])| {
        attempt += u64::from(pair == ["REWORK", "IMPLEMENTING"]);
        let mut event = json!({
            "schema_version": 1,
            "artifact_type": "state_event",
            "event_id": format!("evt-{sequence}"),
            "task_id": "TASK-001",
            "attempt": attempt,
            "sequence": sequence,
            "timestamp": "2027-01-02T03:04:05Z",
            "actor": "coordinator",
            "from": pair[0],
            "to": pair[1],
            "reason": "next",
            "artifact_refs": ["a"],
            "evidence_refs": ["b"],
        });
        if ["BLOCKED_DECISION", "BLOCKED_DEPENDENCY", "DEGRADED"].contains(&pair[1]) {
            event["resume_state"] = json!(pair[0]);
        }
        event
    };
    (1..).zip(states.windows(2)).map(event).collect()
}

fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\r\n\r\n")).collect()
}

/// `changes` maps JSON pointers to new values.
fn with(mut value: Value, changes: Value) -> Value {
    for (pointer, new) in changes.as_object().unwrap() {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match value.pointer_mut(parent).unwrap() {
            Value::Array(items) if key == "-" => items.push(new.clone()),
            Value::Array(items) => items[key.parse::<usize>().unwrap()] = new.clone(),
            object => object[key] = new.clone(),
        }
    }
    value
}

fn validate(sandbox: &Sandbox, kind: &str, text: impl ToString, manifest: &Value) -> Run {
    sandbox.write("attempt-01/messages/file", format!("\u{feff}{}", text.to_string()));
    sandbox.write("manifest.json", manifest.to_string());
    sandbox.harness(&[
        "contract",
        "validate",
        kind,
        "attempt-01/messages/file",
        "--manifest",
        "manifest.json",
        "--json",
    ])
}

#[track_caller]
fn assert_findings(run: Run, errors: &[&str], notes: &[&str]) {
    for (key, expected) in [("errors", errors), ("notes", notes)] {
        let found: Vec<String> = serde_json::from_value(run.json()[key].clone()).unwrap();
        assert!(
            found.len() == expected.len()
                && expected.iter().all(|part| found.iter().any(|text| text.contains(part))),
            "{key}: {found:#?}"
        );
    }
    assert_eq!(run.status, i32::from(!errors.is_empty()));
}

#[test]
fn every_pair_of_states_is_legal_exactly_where_the_table_says() {
    for (from, successors) in TABLE {
        for (to, _) in TABLE {
            let is_legal = successors.split(' ').any(|state| state == to)
                || (to == "CANCELLED" && !successors.is_empty());
            let text = lines(&log(&format!("{from} {to}")));
            let report = contract::validate::events(&text, None, 3).unwrap();
            let is_refused =
                report.faults.iter().any(|fault| fault.message.contains("cannot go to"));
            assert_eq!(!is_refused, is_legal, "{from} to {to}");
        }
    }
}

#[test]
fn a_manifest_gets_all_of_its_findings_at_once() {
    let sandbox = Sandbox::empty();
    let check = |changes: Value, errors: &[&str], notes: &[&str]| {
        assert_findings(
            validate(&sandbox, "manifest", with(manifest(), changes), &json!(0)),
            errors,
            notes,
        )
    };
    let owner = |role: &str, path: &str| {
        let owner = json!({"role_id": role, "paths": [path], "mode": "EXCLUSIVE"});
        json!({"/write_ownership/-": owner})
    };
    check(
        json!({
            "/active_attempt": 1.0,
            "/receipts/0/status": "SKIPPED",
            "/receipts/0/reason": "known",
        }),
        &[],
        &[],
    );
    check(
        json!({
            "/schema_version": 2,
            "/task_id": "task",
            "/extra": 1,
            "/topology/pattern": "RING",
            "/active_attempt": 0,
            "/roles/0/reason": "no",
            "/roles/3/role_id": "implementer",
            "/canonical_documents/-": {"kind": "QA", "path": "docs/a.md", "x": 1},
            "/receipts/1/status": "SKIPPED",
            "/receipts/3/type": "DESIGN",
        }),
        &[
            "$.schema_version: must be 1",
            "$.task_id",
            "$.extra: is not a known key",
            "$.topology.pattern: must be one of",
            "$.active_attempt",
            "$.roles[0].reason",
            "$.roles[3].role_id: repeats",
            "qa-inspector must be active",
            "[1].x: is not",
            "[1].path: repeats",
            "$.receipts[1].reason",
            "passing CONTEXT",
            "$.receipts[3].type",
        ],
        &[],
    );
    check(
        json!({
            "/roles/4/activation": "SKIPPED",
            "/roles/4/reason": "    ",
            "/receipts/0/reason": null,
        }),
        &["needs a reason", "agent_count", "$.receipts[0].reason"],
        &[],
    );
    check(
        json!({
            "/roles": [],
            "/work_type": "docs",
            "/write_ownership": "x",
            "/topology": {"agent_count": 1},
        }),
        &[
            "not empty",
            "must be an array",
            "pattern: is required",
            "reason: is required",
            "fallback: is required",
            "agent_count",
        ],
        &[],
    );
    check(owner("qa-inspector", "tests"), &["read-only"], &[]);
    check(owner("architect", "docs"), &["not active"], &[]);
    check(owner("coordinator", "src/a.ts"), &["overlaps src/**"], &[]);
    check(owner("coordinator", "**"), &["overlaps src/**", "overlaps lib"], &[]);
    // Version 1 accepts these, so they are only noted.
    check(owner("coordinator", "lib/a.ts"), &[], &["overlaps lib"]);
    check(owner("coordinator", "SRC/**"), &[], &["overlaps src/**"]);
    check(owner("security-inspector", "x"), &[], &["read-only"]);
    check(
        json!({
            "/work_type": "deploy",
            "/current_state": "COMPLETE",
            "/receipts/3/type": "CHANGE",
            "/receipts/4/type": "VERIFICATION",
        }),
        &[],
        &["RELEASE_READINESS"],
    );
}

#[test]
fn messages_follow_the_routing_rules() {
    let sandbox = Sandbox::empty();
    let check = |changes: Value, errors: &[&str], notes: &[&str]| {
        assert_findings(
            validate(&sandbox, "message", with(message(), changes), &manifest()),
            errors,
            notes,
        )
    };
    check(json!({}), &[], &[]);
    check(json!({"/to": ["qa-inspector"], "/type": "QUESTION", "/status": "PENDING"}), &[], &[]);
    check(json!({"/to": ["qa-inspector"]}), &["STATUS or QUESTION", "INFO or PENDING"], &[]);
    check(
        json!({"/type": "REQUEST", "/to": ["coordinator", "coordinator"]}),
        &["only the coordinator", "$.to[1]: repeats"],
        &["coordinator alone"],
    );
    check(
        json!({"/from": "coordinator", "/artifact_refs": [], "/decision_refs": ["DEC-1"]}),
        &["cannot be a recipient", "needs an artifact", "three digits"],
        &[],
    );
    check(
        json!({"/from": "architect", "/task_id": "TASK-2", "/attempt": 2}),
        &["not active", "the manifest's", "$.attempt: must be 1"],
        &[],
    );
    check(json!({"/type": "FINDING"}), &[], &["come from inspectors"]);
    assert_findings(
        validate(&sandbox, "message", message(), &with(manifest(), json!({"/active_attempt": 2}))),
        &[],
        &[],
    );
    assert_findings(
        validate(&sandbox, "message", json!({}), &with(manifest(), json!({"/task_id": 1}))),
        &["Manifest: $.task_id"],
        &[],
    );
}

#[test]
fn a_log_is_replayed_against_its_manifest() {
    let sandbox = Sandbox::empty();
    let check = |more: &str, changes: Value, errors: &[&str], notes: &[&str]| {
        let events = log(&format!("{TO_IMPLEMENTING}{more}"));
        let manifest =
            with(manifest(), json!({"/active_attempt": events.last().unwrap()["attempt"]}));
        assert_findings(
            validate(
                &sandbox,
                "events",
                lines(with(json!(events), changes).as_array().unwrap()),
                &manifest,
            ),
            errors,
            notes,
        );
    };
    check(" DEGRADED IMPLEMENTING REWORK IMPLEMENTING", json!({}), &[], &[]);
    check(
        " BLOCKED_DECISION DESIGN_READY IMPLEMENTING",
        json!({}),
        &["line 11: $.to: BLOCKED_DECISION must resume at IMPLEMENTING"],
        &[],
    );
    check(
        " DEGRADED IMPLEMENTING",
        json!({"/4/resume_state": "INTAKE", "/5/resume_state": "INTAKE"}),
        &["must be IMPLEMENTING", "must be left out"],
        &[],
    );
    check(
        "",
        json!({
            "/0/artifact_refs": [],
            "/1/evidence_refs": [],
            "/1/actor": "implementer",
            "/2/event_id": "evt-1",
            "/2/sequence": 9,
            "/2/task_id": "A-B",
        }),
        &[
            "needs an artifact",
            "needs evidence",
            "only the coordinator",
            "repeats",
            "must be 3",
            "differs",
        ],
        &[],
    );
    check(
        "",
        json!({"/3/attempt": 2, "/3/from": "REWORK", "/0/x": 1, "/0/artifact_refs": ["a", "a"]}),
        &["$.from: must be DESIGN_READY", "ends in attempt 2", "$.x", "[1]: repeats"],
        &[],
    );
    check(
        "",
        json!({"/1/to": "NOWHERE", "/2/resume_state": null}),
        &["line 3: $.to: must be one of", "line 5: $.resume_state"],
        &[],
    );
    check(
        " REWORK",
        json!({"/4/evidence_refs": [], "/1/timestamp": "2027-01-02T04:04:04+01:00"}),
        &["ends in REWORK"],
        &["no evidence", "earlier than"],
    );
    check(&" REWORK IMPLEMENTING".repeat(6), json!({}), &[], &["more than 3 reworks"]);
    assert_findings(validate(&sandbox, "events", "", &manifest()), &["the log is empty"], &[]);
    assert_findings(
        validate(&sandbox, "events", "\n", &with(manifest(), json!({"/current_state": "INTAKE"}))),
        &[],
        &[],
    );
}

#[test]
fn paths_and_timestamps_keep_to_their_profiles() {
    for path in ["a", "a/b.c", ".github/x", "a b/é", "a/b:c", "1a:b", "..."] {
        assert!(
            ProjectPath::from(path).is_valid() && Scope(format!("{path}/**")).is_valid(),
            "{path}"
        );
    }
    for path in [
        "",
        "/a",
        "C:/a",
        "https://x",
        "a\\b",
        "a\0",
        "./a",
        "a/../b",
        "a//b",
        "a/",
        "a/*",
        "a/[id]",
        "{a}",
        "a?",
        "**",
    ] {
        assert!(
            !ProjectPath::from(path).is_valid() && !Scope(format!("{path}/**")).is_valid(),
            "{path}"
        );
    }
    assert_eq!(
        ["app/[id]/page.tsx", "*.md", "src/a.ts", "src"].map(|entry| Scope::around(entry).0),
        ["app/**", "**", "src/a.ts", "src/**"]
    );
    for time in [
        "2024-02-29T23:59:59Z",
        "0001-01-01T00:00:00.123456789012+23:59",
        "9999-12-31T23:59:59-23:59",
    ] {
        assert!(Timestamp::from(time).is_valid(), "{time}");
    }
    let days = ["2100-02-29", "0000-01-01", "2027-04-31", "2027-13-01", "2027-1-01"]
        .map(|day| format!("{day}T00:00:00Z"));
    let clocks = [
        "T24:00:00Z",
        "T00:00:60Z",
        "t00:00:00Z",
        "T00:00:00z",
        "T00:00:00",
        "T00:00:00.Z",
        "T00:00:00+24:00",
        "T00:00:00+0100",
        "T00:00:0éZ",
    ];
    for time in days.into_iter().chain(clocks.map(|clock| format!("2027-01-01{clock}"))) {
        assert!(!Timestamp(time.clone()).is_valid(), "{time}");
    }
}

#[test]
fn findings_exit_with_1_unless_only_warned_of_and_errors_with_2() {
    let sandbox = Sandbox::empty();
    sandbox.write("bad.json", with(manifest(), json!({"/task_id": "x"})).to_string());
    sandbox.write("torn.json", "{");
    let run = |line: &str| {
        sandbox.harness(
            &[&["contract", "validate"], &line.split(' ').collect::<Vec<_>>()[..]].concat(),
        )
    };
    assert_snapshot!(run("manifest bad.json --mode warning").ok(), @r"
    Harness artifact manifest: WARN
    Mode: warning
    File: bad.json
    - $.task_id: must be a task id such as TASK-001
    ");
    assert_snapshot!(run("events bad.json").stdout, @r"
    Harness contract: ERROR
    - a message or a log is checked against its manifest; add --manifest FILE
    ");
    for (line, status) in [
        ("manifest bad.json", 1),
        ("manifest bad.json --mode warning --strict", 1),
        ("manifest torn.json --mode warning", 2),
        ("manifest gone.json", 2),
        ("events bad.json", 2),
        ("plan bad.json", 2),
        ("manifest bad.json --mode x", 2),
    ] {
        assert_eq!(run(line).status, status, "{line}");
    }
    contains(run("manifest torn.json --json").stdout, "\"operationalError\": true");
}

#[test]
fn each_way_of_having_the_wrong_shape_has_its_own_words() {
    let sandbox = Sandbox::empty();
    let changes = json!({
        "/extra": 1,
        "/artifact_type": "state_event",
        "/work_type": "chore",
        "/active_attempt": "one",
        "/topology": {"pattern": "LINEAR", "reason": "no", "agent_count": 0},
        "/roles/0": [],
        "/write_ownership": {},
        "/receipts/0/reason": null,
    });
    sandbox.write("bad.json", with(manifest(), changes).to_string());
    let run = sandbox.harness(&["contract", "validate", "manifest", "bad.json"]);
    assert_snapshot!(run.stdout, @r#"
    Harness artifact manifest: BLOCK
    Mode: blocking
    File: bad.json
    - $.extra: is not a known key
    - $.work_type: must be one of code, deploy, docs, prototype
    - $.active_attempt: must be a whole number
    - $.topology.reason: must be text of at least 3 characters
    - $.topology.fallback: is required
    - $.roles[0]: must be an object
    - $.write_ownership: must be an array
    - $.receipts[0].reason: must be left out, and not be null
    - $.artifact_type: must be "task_manifest"
    - $.topology.agent_count: must be a whole number of at least 1
    "#);
}

/// The validator does not read the schema, so this holds the two together.
#[test]
fn each_limit_of_the_schema_is_a_rule_of_the_validator() {
    let schema: Value = serde_json::from_str(contract::SCHEMA).unwrap();
    let event = log("INTAKE REQUIREMENTS_READY").remove(0);
    let places = [
        ("Manifest", manifest(), ""),
        ("Topology", manifest(), "/topology"),
        ("Ownership", manifest(), "/write_ownership/0"),
        ("Message", message(), ""),
        ("Event", event, ""),
    ];
    let mut count = 0;
    for (name, sound, parent) in places {
        for (key, limits) in schema["$defs"][name]["properties"].as_object().unwrap() {
            let breaches = [
                ("const", limits["const"].is_number(), json!(2), "must be 1"),
                ("minimum", limits["minimum"] == 1, json!(0), "must be a whole number of"),
                ("minItems", limits["minItems"] == 1, json!([]), "must be a list that is not"),
                ("uniqueItems", limits["uniqueItems"] == true, json!(["a", "a"]), "repeats"),
            ];
            for (limit, applies, value, finding) in breaches {
                if !applies {
                    continue;
                }
                let text = with(sound.clone(), json!({format!("{parent}/{key}"): value}));
                let faults = faults_of(name, &text.to_string());
                let is_found = faults.iter().any(|it| it.contains(key) && it.contains(finding));
                assert!(is_found, "{limit} of {name}.{key}: {faults:?}");
                count += 1;
            }
        }
    }
    assert_eq!(count, 21);
}

fn faults_of(type_name: &str, text: &str) -> Vec<String> {
    let report = match type_name {
        "Message" => contract::validate::message(text, None, None).unwrap(),
        "Event" => contract::validate::events(text, None, 3).unwrap(),
        _ => contract::validate::manifest(text).unwrap().0,
    };
    report.faults.iter().map(ToString::to_string).collect()
}

/// `BLESS=1 cargo test` rewrites the file.
#[test]
fn the_schema_is_generated_from_the_types() {
    let mut generator = schemars::generate::SchemaSettings::draft2020_12().into_generator();
    let kinds = [
        generator.subschema_for::<Manifest>(),
        generator.subschema_for::<Message>(),
        generator.subschema_for::<Event>(),
    ];
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "harness agent contract, version 1",
        "oneOf": kinds,
        "$defs": generator.take_definitions(true),
    });
    crate::project::assert_generated(
        "docs/schemas/contract.v1.json",
        &(serde_json::to_string_pretty(&schema).unwrap() + "\n"),
    );
}
