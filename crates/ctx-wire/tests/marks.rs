//! Cache marks in a provider's format.

use ctx_prune::RequestMarks;
use ctx_wire::{Body, CacheMarker, Format, Messages, Responses};
use serde_json::{Value, json};

const RECAP: &str = "[ctx omitted 2 rounds of yours. ref=f0000002]";

fn marked(
    format: &dyn Format,
    request: &Value,
    after_rounds: &[usize],
    is_for_an_hour: bool,
) -> Option<Value> {
    let marks = RequestMarks { after_rounds: after_rounds.into(), rounds: 3, is_for_an_hour };
    let json = request.to_string();
    let marked = CacheMarker::default().mark(format, &Body::parse(format, &json).unwrap(), &marks);
    marked.map(|json| json.parse().unwrap())
}

fn text(text: &str, lifetime: Option<&str>) -> Value {
    let mut block = json!({"type": "text", "text": text});
    if let Some(lifetime) = lifetime {
        block["cache_control"] = json!({"type": "ephemeral", "ttl": lifetime});
    }
    block
}

/// A prompt, two recaps and a reply, with the host's three marks.
fn to_anthropic(lifetime: Option<&str>) -> Value {
    json!({
        "tools": [{"name": "look", "input_schema": {"properties": {"cache_control": {}}}}],
        "system": [text("identity", lifetime), text("system", lifetime)],
        "messages": [
            {"role": "user", "content": "prompt"},
            {"role": "user", "content": [text(RECAP, None), text(RECAP, None)]},
            {"role": "system", "content": [text("note", None)]},
            {"role": "assistant", "content": [{"type": "thinking"}, text("reply", None)]},
            {"role": "user", "content": [text("last", lifetime)]},
        ],
    })
}

/// The start of each marked block's text, and its lifetime.
fn marks_of(request: &Value) -> String {
    let messages =
        request["messages"].as_array().unwrap().iter().map(|message| &message["content"]);
    let blocks =
        [&request["system"]].into_iter().chain(messages).filter_map(Value::as_array).flatten();
    let mark = |block: &Value| {
        let lifetime = block.get("cache_control")?["ttl"].as_str().unwrap_or("5m");
        Some(format!("{} {lifetime}", &block["text"].as_str()?[..4]))
    };
    blocks.filter_map(mark).collect::<Vec<_>>().join(", ")
}

#[test]
fn anthropics_marks_are_four_at_most_with_the_longer_first_and_none_shortened() {
    for (hosts, after_rounds, is_for_an_hour, expected) in [
        ("5m", &[2][..], false, "iden 5m, syst 5m, [ctx 5m, last 5m"),
        ("5m", &[2], true, "iden 1h, syst 1h, [ctx 1h, last 5m"),
        ("5m", &[], true, "iden 1h, syst 1h, last 5m"),
        ("5m", &[0, 2], true, "syst 1h, prom 1h, [ctx 1h, last 5m"),
        ("1h", &[2], false, "iden 1h, syst 1h, [ctx 1h, last 1h"),
    ] {
        let request = to_anthropic(Some(hosts));
        let sent = marked(&Messages, &request, after_rounds, is_for_an_hour).unwrap();
        assert_eq!((marks_of(&sent).as_str(), &sent["tools"]), (expected, &request["tools"]));
    }
}

#[test]
fn the_old_mark_gives_way_where_no_mark_of_the_hosts_can() {
    let mut request = to_anthropic(Some("5m"));
    request["system"][0] = text("identity", Some("1h"));
    let sent = marked(&Messages, &request, &[0, 2], false).unwrap();
    assert_eq!(marks_of(&sent), "iden 1h, syst 5m, [ctx 5m, last 5m");
    request["cache_control"] = json!({"type": "ephemeral"});
    assert_eq!(marked(&Messages, &request, &[0, 2], false), None);
}

#[test]
fn a_request_with_caching_off_or_of_another_conversation_gets_no_mark() {
    assert_eq!(marked(&Messages, &to_anthropic(None), &[2], true), None);
    let mut summary = to_anthropic(Some("5m"));
    summary["messages"] = json!([{"role": "user", "content": [text("Summarize.", Some("5m"))]}]);
    assert_eq!(marked(&Messages, &summary, &[], true), None);
}

#[test]
fn openais_breakpoints_go_on_the_last_part_of_a_message_or_an_output() {
    let said = |text| json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]});
    let call = json!({"type": "function_call", "call_id": "a", "name": "look", "arguments": "{}"});
    let output = json!({"type": "function_call_output", "call_id": "a", "output": "plain"});
    let input =
        [said("prompt"), said(RECAP), json!({"type": "reasoning"}), call.clone(), output, call];
    let mut expected = json!({"input": input});
    let sent = marked(&Responses, &expected, &[1, 2], false).unwrap();
    expected["input"][4]["output"] = json!([{"type": "input_text", "text": "plain", "prompt_cache_breakpoint": {"mode": "explicit"}}]);
    expected["input"][1]["content"][0]["prompt_cache_breakpoint"] = json!({"mode": "explicit"});
    assert_eq!(sent, expected);
    assert_eq!(marked(&Responses, &expected, &[0], false), None, "the host has its own");
}
