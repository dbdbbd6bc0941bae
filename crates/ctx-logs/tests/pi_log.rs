//! Reading Pi's logs, as they are written and as they are found.

use ctx_logs::{Log, LogError, sample};
use ctx_prune::{Block, Conversation, Step, Tariff, replay};
use serde_json::{Value, json};

const HEADER: &str = r#"{"type":"session","version":3,"id":"s","cwd":"/w"}"#;

/// A version 3 log. Entries get the ids 1, 2, ..., and follow each other unless they name a parent.
fn log(entries: &[Value]) -> String {
    let lines = entries.iter().zip(1u32..).map(|(entry, id)| {
        let parent = (id > 1).then(|| (id - 1).to_string());
        let mut linked = json!({"type": "message", "id": id.to_string(), "parentId": parent});
        linked.as_object_mut().unwrap().extend(entry.as_object().unwrap().clone());
        format!("{linked}\n")
    });
    std::iter::once(format!("{HEADER}\n")).chain(lines).collect()
}

fn user(text: &str) -> Value {
    json!({"message": {"role": "user", "content": text}})
}

fn reply(stop_reason: &str, calls: &[(&str, &str)]) -> Value {
    let call = |(id, command): &(&str, &str)| json!({"type": "toolCall", "id": id, "name": "bash", "arguments": {"command": command}});
    let mut content: Vec<Value> = calls.iter().map(call).collect();
    content.push(json!({"type": "text", "text": stop_reason}));
    json!({"message": {"role": "assistant", "stopReason": stop_reason, "content": content}})
}

fn result(id: &str, content: &Value) -> Value {
    json!({"message": {"role": "toolResult", "toolCallId": id, "content": content}})
}

fn conversation(text: &str) -> Conversation {
    let log = Log::parse(text.as_bytes()).unwrap();
    Conversation::from_steps(&log.cwd, log.steps)
}

/// The text of the messages that the next request would carry.
fn window(text: &str) -> Vec<String> {
    let conversation = conversation(text);
    conversation.window().iter().map(|&at| conversation.content(at).text().into()).collect()
}

fn notes(text: &str) -> Vec<String> {
    Log::parse(text.as_bytes()).unwrap().notes.iter().map(ToString::to_string).collect()
}

#[test]
fn only_the_active_branch_counts() {
    let summary = json!({"type": "branch_summary", "parentId": "1", "summary": "tried b"});
    assert_eq!(window(&log(&[user("a"), user("b"), summary, user("c")])), ["a", "tried b", "c"]);
}

#[test]
fn a_compaction_keeps_from_any_entry_and_drops_system_messages_and_older_summaries() {
    let compaction =
        |summary, kept| json!({"type": "compaction", "summary": summary, "firstKeptEntryId": kept});
    let system = json!({"message": {"role": "system", "content": "prompt"}});
    let mut entries = vec![user("a"), json!({"type": "label"}), user("b"), system];
    entries.extend([compaction("first", "2"), user("c")]);
    assert_eq!(window(&log(&entries)), ["first", "b", "c"]);
    entries.push(compaction("second", "3"));
    assert_eq!(window(&log(&entries)), ["second", "b", "c"]);
    entries.push(compaction("third", "8"));
    assert_eq!(window(&log(&entries)), ["third"]);
}

#[test]
fn the_latest_context_edit_wins() {
    let edit = |target, replacement| json!({"type": "context_edit", "targetId": target, "replacement": replacement});
    let mut entries = vec![user("a"), user("b"), edit("1", json!(null)), edit("9", json!(null))];
    assert_eq!(window(&log(&entries)), ["b"]);
    entries.push(edit("1", json!({"content": [{"type": "text", "text": "new"}]})));
    assert_eq!(window(&log(&entries)), ["new", "b"]);
}

#[test]
fn version_1_is_linear_and_counts_entries() {
    let text = r#"{"type":"session","id":"s"}
        {"type":"message","message":{"role":"user","content":"a"}}

        {"type":"message","message":{"role":"hookMessage","content":"b"}}
        {"type":"compaction","summary":"s","firstKeptEntryIndex":2}"#;
    assert_eq!(window(text), ["s", "b"]);
}

#[test]
fn what_pi_never_sends_is_left_out() {
    let shell = |hidden| json!({"message": {"role": "bashExecution", "command": "ls", "output": "a", "excludeFromContext": hidden}});
    let custom = json!({"type": "custom_message", "content": "note"});
    let entries = [reply("error", &[]), reply("aborted", &[]), shell(true), shell(false), custom];
    assert_eq!(window(&log(&entries)), ["ls\na", "note"]);
}

#[test]
fn results_find_their_calls_despite_reused_ids_and_unanswered_calls() {
    let text = json!([{"type": "text", "text": "a"}, {"type": "image", "data": "AAAA"}, {"type": "text", "text": "b"}]);
    let conversation = conversation(&log(&[
        reply("toolUse", &[("x", "never answered")]),
        reply("toolUse", &[("x", "first"), ("y", "second"), ("x", "third")]),
        result("y", &text),
        result("x", &text),
        result("x", &text),
        result("x", &text),
    ]));
    let command =
        |at| conversation.call(at).map(|call| call.arguments["command"].as_str().unwrap());
    assert_eq!([2, 3, 4, 5].map(command), [Some("second"), Some("first"), Some("third"), None]);
    let content = conversation.content(2);
    assert!(content.blocks().eq([Block::Text("a"), Block::Image, Block::Text("b")]));
}

#[test]
fn files_as_people_save_them_give_the_same_cuts_and_bill() {
    let outcome = |text: &str| {
        let log = Log::parse(text.as_bytes()).unwrap();
        let replay = replay(&log.cwd, log.steps, None).unwrap();
        let edits = replay.requests.iter().flat_map(|request| &request.edits);
        (edits.map(|edit| edit.stub.clone()).collect::<Vec<_>>(), replay.meter().with.bill)
    };
    let clean = sample::log(60);
    let expected = outcome(&clean);
    assert!(!expected.0.is_empty());
    let (head, rest) = clean.split_at(clean.match_indices('\n').nth(40).unwrap().0 + 1);
    for (name, text) in [
        ("BOM", format!("\u{feff}{clean}")),
        ("CRLF", clean.replace('\n', "\r\n")),
        ("blank lines", format!("\n{}", clean.replace('\n', "\n \n"))),
        ("no last newline", clean.trim_end().into()),
        ("entry before the header", format!("{{\"type\":\"title\"}}\n{clean}")),
        ("stray entry at the end", format!("{clean}{{\"type\":\"telemetry\",\"id\":\"z\"}}")),
        ("junk in the middle", format!("{head}{{\"type\":\"mess\0\n[]\n{rest}")),
        ("half-written last line", format!("{clean}{}", &rest[..150])),
    ] {
        assert!(outcome(&text) == expected, "{name}");
    }
}

#[test]
fn the_branch_runs_through_a_damaged_entry() {
    let clean = log(&[user("a"), user("b"), user("c")]);
    let second = clean.lines().nth(2).unwrap();
    for damaged in [&second[..second.len() - 9], "\0\0\0"] {
        let text = clean.replace(second, damaged);
        assert_eq!(window(&text), ["a", "c"]);
        assert!(notes(&text)[0].starts_with("line 3: skipped a damaged line"));
    }
}

#[test]
fn notes_name_the_line_and_what_was_skipped() {
    let odd_role = json!({"message": {"role": "critic", "content": "hm"}});
    let orphan = json!({"parentId": "gone", "message": {"role": "user"}});
    let text = log(&[json!({"type": "mood"}), json!({"type": "mood"}), odd_role, orphan]);
    let expected = [
        r#"line 2: skipped an entry of unknown type "mood" (and 1 more like it)"#,
        r#"line 4: skipped a message of unknown role "critic""#,
        "line 5: skipped all before this entry, whose parent is not in the log",
        "line 6: skipped a half-written last line",
    ];
    assert_eq!(notes(&format!("{text}{{\"type\":")), expected);
}

#[test]
fn a_lone_surrogate_is_a_replacement_character() {
    assert_eq!(window(&log(&[user("a@")]).replace('@', r"\ud83d")), ["a\u{fffd}"]);
}

#[test]
fn other_files_get_a_clear_error() {
    let error = |text: &[u8]| Log::parse(text).unwrap_err();
    assert!(matches!(error(b" \n"), LogError::Empty));
    assert!(matches!(error(b"{\"a\": 1}\n"), LogError::NoHeader));
    assert!(matches!(error(b"\x89PNG\xff\0"), LogError::NoHeader));
    assert!(matches!(
        error(HEADER.replace('3', "4").as_bytes()),
        LogError::Version { line: 1, .. }
    ));
    let future = json!({"type": "custom", "customType": "ctx-ledger", "data": {"version": 99}});
    assert!(matches!(error(log(&[future]).as_bytes()), LogError::Ledger { line: 2, .. }));
}

#[test]
fn prices_come_from_usage_records() {
    let log = Log::parse(sample::log(10).as_bytes()).unwrap();
    let first = log.steps.iter().find_map(|step| match step {
        Step::Message(message) => message.reply(),
        _ => None,
    });
    // The first request read nothing from the cache, so that price is from a later one.
    let model = &first.unwrap().model;
    assert_eq!(
        model.tariff,
        Tariff { read: 0.1, write: 1.25, output: 5.0, ttl: 300.0, long: None }
    );
    assert!((model.input_price.unwrap() - 3e-6).abs() < 1e-15);
}
