//! Codex's logs, in the shapes that its versions write.

mod common;

use common::{notes, parse, requests, text, window};
use ctx_logs::{Host, Log};
use ctx_prune::{CountedRequests, replay};
use serde_json::{Value, json};

/// The first twelve digits are a time on 2026-12-31.
const THREAD: &str = "01a2cb00-0000-7000-8000-000000000001";

fn record(kind: &str, payload: Value) -> Value {
    let mut record = json!({"timestamp": "2026-12-31T10:00:00Z", "type": kind});
    record["payload"] = payload;
    record
}

fn said(role: &str, text: &str) -> Value {
    let content = json!([{"type": "input_text", "text": text}]);
    record("response_item", json!({"type": "message", "role": role, "content": content}))
}

fn call(id: &str) -> Value {
    let call = json!({"type": "function_call", "name": "shell", "call_id": id, "arguments": "{}"});
    record("response_item", call)
}

fn output(id: &str, output: &str) -> Value {
    record(
        "response_item",
        json!({"type": "function_call_output", "call_id": id, "output": output}),
    )
}

fn count(total: u64, input: u64) -> Value {
    let info = json!({"total_token_usage": {"input_tokens": total},
        "last_token_usage": {"input_tokens": input, "output_tokens": 7}});
    record("event_msg", json!({"type": "token_count", "info": info}))
}

fn two_requests() -> Vec<Value> {
    vec![
        record("session_meta", json!({"id": THREAD, "cwd": "/w"})),
        said("user", "<environment_context>/w</environment_context>"),
        said("user", "Go"),
        record("turn_context", json!({"model": "gpt-5.5"})),
        record("event_msg", json!({"type": "token_count", "info": null})),
        call("a"),
        output("a", "first"),
        call("b"),
        output("b", "Exit code: 2\nOutput:\n"),
        count(100, 100),
        said("assistant", "Done"),
        count(100, 100),
        count(300, 200),
    ]
}

fn with_ordinals(mut records: Vec<Value>, first: usize) -> Vec<Value> {
    records
        .iter_mut()
        .zip(first..)
        .for_each(|(record, ordinal)| record["ordinal"] = ordinal.into());
    records
}

#[test]
fn counts_that_are_null_or_repeated_are_no_requests() {
    let log = parse(&two_requests());
    assert_eq!((log.host, log.cwd.as_str(), log.first_prompt()), (Host::Codex, "/w", Some("Go")));
    assert_eq!(
        window(&log)[2..],
        ["reply+2", "shell first", "error Exit code: 2\nOutput:", "reply+0 Done"]
    );
    assert_eq!((requests(&log), notes(&log)), (vec![(6, 100, 7), (11, 200, 7)], vec![]));
}

#[test]
fn a_compaction_replaces_the_history_and_is_no_request() {
    let usage = |input: u64| {
        record("token_usage_record", json!({"usage": {"input_tokens": input, "output_tokens": 7}}))
    };
    let kept = json!([said("user", "Go")["payload"], {"type": "compaction"}]);
    let mut records = two_requests();
    records.extend([
        said("assistant", "Interrupted"),
        record("event_msg", json!({"type": "task_started"})),
        usage(250),
        record("compacted", json!({"message": "", "replacement_history": kept})),
        count(300, 0),
        call("c"),
        usage(40),
        output("c", "third"),
        count(340, 40),
    ]);
    let log = parse(&records);
    assert_eq!(window(&log), ["summary Go", "reply+1", "shell third"]);
    assert_eq!(requests(&log)[2..], [(19, 40, 7)]);
}

#[test]
fn a_rollback_takes_its_turns_out_of_the_window_and_leaves_them_in_the_bill() {
    let mut records = two_requests();
    records.extend([said("user", "Wrong"), said("assistant", "No"), count(550, 250)]);
    records.push(record("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1})));
    let log = parse(&records);
    assert_eq!((window(&log), requests(&log).len()), (window(&parse(&two_requests())), 3));
}

#[test]
fn a_compressed_log_that_breaks_off_is_read_as_far_as_it_goes() {
    let pack = |records: &[Value]| zstd::encode_all(text(records).as_bytes(), 1).unwrap();
    let packed = [pack(&two_requests()), pack(&two_requests())[..20].into()].concat();
    let log = Log::parse(&packed).unwrap();
    assert!(requests(&log).len() == 2 && notes(&log)[0].contains("breaks off"));
}

#[test]
fn the_oldest_logs_have_no_envelope_and_no_requests() {
    let mut records = vec![json!({"id": "x", "timestamp": "2025-08-01T00:00:00Z"})];
    records.push(json!({"record_type": "state"}));
    records.extend(
        [said("user", "Go"), call("a"), output("a", "first")].map(|it| it["payload"].clone()),
    );
    let log = parse(&records);
    assert_eq!(window(&log), ["user Go", "reply+1", "shell first"]);
    assert_eq!((requests(&log), notes(&log)), (vec![], vec![]));
}

#[test]
fn the_requests_that_a_fork_or_a_subagent_copies_are_known() {
    let own = [said("user", "More"), said("assistant", "Yes"), count(600, 300)];
    let header =
        json!({"id": "own", "forked_from_id": THREAD, "subagent_history_start_ordinal": 14});
    let mut fork =
        with_ordinals([&[record("session_meta", header)][..], &two_requests(), &own].concat(), 0);
    assert_eq!(parse(&fork).inherited, 2);

    fork[0]["payload"]["subagent_history_start_ordinal"].take();
    fork.iter_mut().for_each(|record| record["timestamp"] = "2026-12-31T11:00:00Z".into());
    // A subagent's copy has the counts, and not the calls.
    fork.retain(|record| record["payload"]["call_id"].is_null());
    let mut counted = CountedRequests::default();
    let is_new = [two_requests(), fork].map(|records| {
        let replayed = replay("/w", parse(&records).steps, None).unwrap().requests;
        counted.take(&replayed.iter().map(|request| request.key).collect::<Vec<_>>())
    });
    assert_eq!(is_new, [vec![true, true], vec![false, true]]);
}

#[test]
fn a_fork_gets_the_history_that_it_points_to_also_from_a_compressed_log() {
    let home = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        let path = home.path().join("sessions").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    };
    let base = json!({"thread_id": THREAD, "end_ordinal_exclusive": 10});
    let fork = vec![
        record("session_meta", json!({"history_base": base})),
        said("assistant", "Else"),
        count(310, 210),
    ];
    let path = write("2027/02/02/rollout-fork.jsonl", text(&with_ordinals(fork, 10)).as_bytes());
    let alone = Log::open(&path).unwrap();
    assert!(notes(&alone)[0].contains("a log that was not found") && requests(&alone).len() == 1);

    let packed = zstd::encode_all(text(&with_ordinals(two_requests(), 0)).as_bytes(), 1).unwrap();
    write(&format!("2026/12/31/rollout-{THREAD}.jsonl.zst"), &packed);
    let log = Log::open(&path).unwrap();
    assert_eq!((requests(&log), log.inherited), (vec![(0, 100, 7), (2, 210, 7)], 1));
    assert_eq!((&window(&log)[5..], notes(&log)), (&["reply+0 Else".to_owned()][..], vec![]));

    // A log that points to itself ends the chain.
    std::fs::rename(&path, path.with_file_name(format!("rollout-{THREAD}.jsonl"))).unwrap();
    assert_eq!(
        notes(&Log::open(&path.with_file_name(format!("rollout-{THREAD}.jsonl"))).unwrap()).len(),
        1
    );
}
