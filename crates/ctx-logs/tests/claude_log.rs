//! Claude Code's logs, in the shapes that its versions write.

mod common;

use common::{notes, parse, requests, text, window};
use ctx_logs::{Host, Log};
use ctx_prune::Step;
use serde_json::{Value, json};

/// A record whose `place` is its uuid and, after a `<`, its parent's.
fn record(place: &str, kind: &str, fields: Value) -> Value {
    let (uuid, parent) = place.split_once('<').map_or((place, None), |(own, it)| (own, Some(it)));
    let mut record = json!({"type": kind, "uuid": uuid, "parentUuid": parent, "cwd": "/w"});
    let Value::Object(fields) = fields else { panic!() };
    record.as_object_mut().unwrap().extend(fields);
    record
}

fn user(place: &str, content: impl Into<Value>) -> Value {
    record(place, "user", json!({"message": {"content": content.into()}}))
}

fn result(place: &str, call: &str, content: &str) -> Value {
    user(place, json!([{"type": "tool_result", "tool_use_id": call, "content": content}]))
}

/// One record of the reply `id`, which says `block` or, for `@name`, calls Bash under that id.
fn reply(place: &str, id: &str, block: &str, (prompt, output): (u64, u64)) -> Value {
    let block = match block.strip_prefix('@') {
        Some(call) => json!({"type": "tool_use", "id": call, "name": "Bash", "input": {}}),
        None => json!({"type": "text", "text": block}),
    };
    let usage = json!({"input_tokens": prompt, "output_tokens": output});
    let message =
        json!({"id": id, "model": "claude-sonnet-4-5", "content": [block], "usage": usage});
    record(place, "assistant", json!({"message": message}))
}

fn with(mut record: Value, key: &str, value: impl Into<Value>) -> Value {
    record[key] = value.into();
    record
}

fn parallel() -> Vec<Value> {
    vec![
        json!({"type": "summary", "summary": "A title", "leafUuid": "x"}),
        user("a", "Go"),
        reply("b<a", "m1", "Looking", (100, 1)),
        reply("c<b", "m1", "@one", (100, 1)),
        result("d<c", "one", "first"),
        reply("e<c", "m1", "@two", (100, 30)),
        record("p<e", "progress", json!({"data": {"message": {"usage": {"input_tokens": 9}}}})),
        result("f<p", "two", "second"),
        reply("g<f", "m2", "Done", (200, 5)),
    ]
}

#[test]
fn a_reply_is_joined_from_its_records_and_keeps_the_results_beside_the_chain() {
    let log = parse(&parallel());
    assert_eq!((log.host, log.cwd.as_str(), log.first_prompt()), (Host::Claude, "/w", Some("Go")));
    assert_eq!(
        window(&log),
        ["user Go", "reply+2 Looking", "Bash first", "Bash second", "reply+0 Done"]
    );
    assert_eq!((requests(&log), notes(&log)), (vec![(3, 100, 30), (9, 200, 5)], vec![]));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = text(&parallel());
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        format!("\u{feff}\n{}", clean.replace('\n', "\r\n\r\n")).into_bytes(),
        clean.replace("}\n{\"type\":\"user\"", "}{\"type\":\"user\"").into_bytes(),
        clean.repeat(2).into_bytes(),
        zstd::encode_all(clean.as_bytes(), 1).unwrap(),
        utf16,
    ] {
        let log = Log::parse(&bytes).unwrap();
        assert_eq!((window(&log), notes(&log)), (window(&parse(&parallel())), vec![]));
    }
}

#[test]
fn a_rewind_and_an_error_leave_nothing_in_the_window() {
    let mut failed = reply("j<i", "m3", "API Error", (0, 0));
    failed["message"]["model"] = "<synthetic>".into();
    let mut records = parallel();
    records.extend([
        user("h<g", "Wrong"),
        reply("x<h", "m9", "No", (250, 1)),
        user("i<g", "Right"),
        failed,
    ]);
    let log = parse(&records);
    assert_eq!(window(&log)[4..], ["reply+0 Done", "user Right"]);
    assert_eq!((requests(&log).len(), log.rewound), (2, 1));
}

#[test]
fn a_compaction_goes_on_from_the_record_before_it_if_its_parent_was_never_written() {
    let fields = json!({"subtype": "compact_boundary", "logicalParentUuid": "lost",
        "compactMetadata": {"preservedMessages": {"uuids": ["g"]}}});
    let mut records = parallel();
    records.extend([
        record("h", "system", fields),
        with(user("i<h", "So far"), "isCompactSummary", true),
        user("j<i", "<local-command-stdout>Compacted</local-command-stdout>"),
        record("k<j", "attachment", json!({"rendered": [{"content": "A reminder"}]})),
        reply("l<k", "m3", "On", (50, 1)),
    ]);
    let log = parse(&records);
    let roles: Vec<_> =
        window(&log).iter().map(|it| it.chars().take(19).collect::<String>()).collect();
    assert_eq!(
        roles,
        ["summary So far\nDone", "host <local-command", "host A reminder", "reply+0 On"]
    );
    assert_eq!(requests(&log).len(), 3);
}

#[test]
fn subagents_are_conversations_of_their_own_in_a_shared_file_and_in_theirs() {
    let side = |record| with(record, "isSidechain", true);
    let subagents = [
        side(user("s", "One")),
        side(user("t", "Two")),
        side(reply("u<s", "m7", "First", (70, 1))),
        side(reply("v<t", "m8", "Second", (80, 1))),
    ];
    let shared = parse(&[&parallel()[..5], &subagents, &parallel()[5..]].concat());
    assert_eq!(window(&shared), window(&parse(&parallel())));
    let windows: Vec<_> = shared.subagents.iter().map(window).collect();
    assert_eq!(windows, [["user One", "reply+0 First"], ["user Two", "reply+0 Second"]]);
    let own = parse(&[subagents[0].clone(), subagents[2].clone()]);
    assert_eq!((requests(&own), own.subagents.len()), (vec![(2, 70, 1)], 0));
}

#[test]
fn the_branch_runs_on_through_damage_and_repeats_get_one_note() {
    let unknown = "{\"type\":\"novel\"}\n".repeat(3);
    let damaged = text(&parallel()).replace("\"progress\"", "progress") + &unknown + "{\"type\":";
    let log = Log::parse(damaged.as_bytes()).unwrap();
    assert_eq!(window(&log), window(&parse(&parallel())));
    let expected = [
        "line 7: skipped a damaged line (expected value at column 9)",
        "line 10: skipped a record of unknown type \"novel\" (and 2 more like it)",
        "line 13: skipped a half-written last line",
    ];
    assert_eq!(notes(&log), expected);
}

#[test]
fn writes_are_priced_by_how_long_they_last() {
    let priced = |long: u64| {
        let mut record = reply("b", "m", "Hi", (0, 0));
        record["message"]["usage"] = json!({"cache_creation_input_tokens": 1_000_000,
            "cache_creation": {"ephemeral_1h_input_tokens": long}});
        let Some(Step::Message(message)) = parse(&[record]).steps.pop() else { panic!() };
        let reply = message.reply().unwrap();
        format!("{:.2} {}", reply.charged, reply.model.tariff)
    };
    assert_eq!(priced(0), "3.75 read=0.1,write=1.25,output=5,ttl=300,long=2");
    // Such a mix comes of ctx's own marks, and does not show that the host asks for an hour.
    assert_eq!(priced(800_000), "5.55 read=0.1,write=1.25,output=5,ttl=300,long=2");
    assert_eq!(priced(1_000_000), "6.00 read=0.1,write=2,output=5,ttl=3600");
}
