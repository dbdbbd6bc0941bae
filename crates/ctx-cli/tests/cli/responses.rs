//! `ctx lift` of what a provider sends back, and of replies that have nothing to check.

use serde_json::{Value, json};

use crate::world::{Ran, World};

const REAL: &str = "opens at nine";
const INVENTED: &str = "never closes";

/// A form of response: it makes one from a model's text and the reason that it stopped.
type Form = fn(&str, Stop) -> String;
const FORMS: [Form; 6] =
    [message, message_stream, completion, completion_stream, response, response_stream];

/// Why a model stopped, in the words of Messages, Chat Completions and Responses.
#[derive(Clone, Copy)]
struct Stop(&'static str, &'static str, Option<&'static str>);
const DONE: Stop = Stop("end_turn", "stop", None);
const OUT_OF_TOKENS: Stop = Stop("max_tokens", "length", Some("max_output_tokens"));
const FILTERED: Stop = Stop("refusal", "content_filter", Some("content_filter"));
const OTHER: Stop = Stop("pause_turn", "tool_calls", Some("interrupted"));

fn findings(quote: &str) -> String {
    let block =
        json!({"findings": [{"claim": "Hours", "quotes": [{"path": "a.txt", "text": quote}]}]});
    format!("I found this.\n```json\n{block:#}\n```")
}

fn pieces(text: &str) -> Vec<&str> {
    text.as_bytes().chunks(7).map(|piece| str::from_utf8(piece).unwrap()).collect()
}

fn stream(events: &[Value]) -> String {
    let event = |data: &Value| match data["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    };
    events.iter().map(event).collect()
}

fn message(text: &str, stop: Stop) -> String {
    let mut content = vec![json!({"type": "thinking", "thinking": findings(INVENTED)})];
    content.extend(pieces(text).iter().map(|text| json!({"type": "text", "text": text})));
    let body = json!({"id": "msg_1", "type": "message", "role": "assistant",
        "model": "claude-opus-5-20261101", "content": content, "stop_reason": stop.0});
    format!("{body:#}")
}

fn message_stream(text: &str, stop: Stop) -> String {
    let delta = |text| json!({"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}});
    let mut events = vec![json!({"type": "message_start", "message": {}}), json!({"type": "ping"})];
    events.extend(pieces(text).into_iter().map(delta));
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop.0}}));
    events.push(json!({"type": "message_stop"}));
    stream(&events)
}

fn completion(text: &str, stop: Stop) -> String {
    let message = json!({"role": "assistant", "content": text, "refusal": null});
    json!({"object": "chat.completion", "choices": [{"message": message, "finish_reason": stop.1}]})
        .to_string()
}

fn completion_stream(text: &str, stop: Stop) -> String {
    let chunk =
        |delta, reason| json!({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]});
    let mut events: Vec<Value> =
        pieces(text).iter().map(|text| chunk(json!({"content": text}), None)).collect();
    events.push(chunk(json!({}), Some(stop.1)));
    events.push(json!({"choices": [], "usage": {"total_tokens": 9}}));
    format!(": waiting\n\n{}data: [DONE]\n\n", stream(&events))
}

fn response(text: &str, stop: Stop) -> String {
    let output = json!([{"type": "message", "content": [{"type": "output_text", "text": text}]}]);
    let status = if stop.2.is_some() { "incomplete" } else { "completed" };
    json!({"object": "response", "status": status, "error": null, "output": output,
        "incomplete_details": {"reason": stop.2}})
    .to_string()
}

fn response_stream(text: &str, stop: Stop) -> String {
    let whole: Value = serde_json::from_str(&response(text, stop)).unwrap();
    let kind = format!("response.{}", whole["status"].as_str().unwrap());
    stream(&[json!({"type": "response.created"}), json!({"type": kind, "response": whole})])
}

fn compiled() -> World {
    let world = World::new();
    world.write("a.txt", format!("The library {REAL}.\n"));
    world.ctx("compile a.txt --findings --out packet").ok();
    world
}

fn lift(world: &World, options: &str, reply: &str) -> Ran {
    Ran::of(world.command(&format!("lift packet {options}")).write_stdin(reply))
}

#[test]
fn the_quotes_in_every_form_of_response_are_checked() {
    let world = compiled();
    let plain = lift(&world, "", &findings(REAL)).ok();
    for form in FORMS {
        let good = form(&findings(REAL), DONE);
        for saved in [
            format!("\u{feff}\r\n{}", good.replace('\n', "\r\n")),
            format!("```json\n{good}\n```\n"),
            format!("HTTP/1.1 100 Continue\r\n\r\nHTTP/2 200\r\nserver: x\r\n\r\n{good}"),
            good,
        ] {
            assert_eq!(lift(&world, "", &saved).ok(), plain, "{saved}");
        }
        let forged = lift(&world, "", &form(&findings(INVENTED), DONE));
        assert!(forged.code == 1 && forged.out.contains("does not say"), "{forged:?}");
    }
}

#[test]
fn a_response_that_did_not_come_to_its_end_is_not_lifted() {
    let world = compiled();
    for form in FORMS {
        let text = findings(REAL);
        lift(&world, "--unchecked", &form(&text, OUT_OF_TOKENS)).says(2, "limit on tokens");
        lift(&world, "--unchecked", &form(&text, OTHER)).says(2, "did not finish");
        let whole = form(&text, DONE);
        lift(&world, "--unchecked", &whole[..whole.len() / 2]).says(2, "cut off");
    }
    let whole = message_stream(&findings(REAL), DONE);
    lift(&world, "", &whole[..whole.find("event: message_delta").unwrap()]).says(2, "cut off");
    lift(&world, "--unchecked", &stream(&[json!({"type": "ping"})])).says(2, "cut off");
    lift(&world, "", &completion("", DONE)).says(2, "is empty");
}

#[test]
fn an_error_is_no_answer() {
    let world = compiled();
    let error = json!({"type": "error", "error": {"type": "api_error", "message": "Down"}});
    for saved in [
        error.to_string(),
        json!({"error": {"message": "Down", "code": null}}).to_string(),
        json!([{"error": "Down"}]).to_string(),
        json!({"object": "error", "message": "Down"}).to_string(),
        json!({"custom_id": "a", "result": {"type": "errored", "error": error}}).to_string(),
        json!({"type": "result", "is_error": true, "result": "Down"}).to_string(),
        json!({"message": "Service Unavailable: Down"}).to_string(),
        "API Error: 529 Down".into(),
        "<html><body><h1>503 Down</h1></body></html>".into(),
        json!({"detail": "Down", "status": 503}).to_string(),
        "<!DOCTYPE html>\n<head><title>502 Down</title></head>".into(),
        completion_stream(&findings(REAL), DONE) + &stream(&[error]),
        "HTTP/1.1 502 Bad Gateway\r\n\r\n<p>Down</p>".into(),
    ] {
        lift(&world, "--unchecked", &saved).says(2, "the provider's error").says(2, "Down");
    }
}

#[test]
fn findings_inside_another_wrapper_are_checked_or_refused() {
    let world = compiled();
    let printed = |quote| json!({"type": "result", "is_error": false, "result": findings(quote)});
    lift(&world, "", &printed(REAL).to_string()).ok();
    assert_eq!(lift(&world, "--unchecked", &printed(INVENTED).to_string()).code, 1);
    let mut structured = printed(REAL);
    structured["structured_output"] =
        json!({"findings": [{"claim": "Hours", "quotes": [{"path": "a.txt", "text": INVENTED}]}]});
    assert_eq!(lift(&world, "--unchecked", &structured.to_string()).code, 1);
    for start in [
        r#"{"duration_api_ms":2,"result":"It"#,
        r#"{"type":"system","subtype":"init"}"#,
        r#"[{"type":"system","sub"#,
    ] {
        lift(&world, "--unchecked", start).says(2, "cut off");
    }
    let refused =
        json!({"type": "result", "is_error": true, "stop_reason": "refusal", "result": "No"});
    let refused = json!([{"type": "assistant", "error": "invalid_request"}, refused]);
    assert!(lift(&world, "", &refused.to_string()).out.contains("refused"));
    for answer in [r#"{"message": "fix: drop a variable"}"#, "```html\n<html><h1>404</h1>\n```"] {
        lift(&world, "--unchecked", answer).ok();
    }
    let other = json!({"candidates": [{"content": {"parts": [{"text": findings(INVENTED)}]}}]});
    lift(&world, "--unchecked", &other.to_string()).says(2, "a format that ctx does not read");
}

#[test]
fn a_providers_refusal_is_one_whatever_came_before_it() {
    let world = compiled();
    let text = findings(REAL);
    let declined = json!({"choices": [{"message": {"content": null, "refusal": "No."}}]});
    let filtered =
        FORMS.iter().flat_map(|form| [form(&text, FILTERED), form(&text[..60], FILTERED)]);
    for saved in filtered.chain([declined.to_string()]) {
        let ran = lift(&world, "--unchecked", &saved);
        assert!(ran.code == 1 && ran.out.contains("refused"), "{saved}: {ran:?}");
    }
}

#[test]
fn a_reply_with_no_findings_passes_only_when_asked_to() {
    let world = compiled();
    let prose = "That is not something that I can help with.";
    for reply in [prose, &message(prose, DONE), r#"{"findings": []}"#, r#"{"refusal": null}"#] {
        lift(&world, "", reply).says(1, "nothing was checked");
        assert_eq!(lift(&world, "--json", reply).value()["faults"][0]["guard"], "support");
        lift(&world, "--unchecked", reply).ok();
    }
}

#[test]
fn nothing_beside_a_good_finding_escapes_the_check() {
    let world = compiled();
    let forged = json!({"claim": "Hours", "quotes": [{"path": "a.txt", "text": INVENTED}]});
    for beside in [
        forged.to_string(),
        json!([{"findings": [forged]}]).to_string(),
        "Ask CTX_SECRET_TERM_0123456789abcdef.".into(),
    ] {
        assert_eq!(lift(&world, "", &format!("{}\n{beside}", findings(REAL))).code, 1, "{beside}");
    }
    let choice = |quote| json!({"message": {"content": findings(quote)}, "finish_reason": "stop"});
    let two = json!({"choices": [choice(REAL), choice(INVENTED)]});
    assert_eq!(lift(&world, "", &two.to_string()).code, 1);
}

#[test]
fn a_response_from_another_model_than_the_packets_is_rejected() {
    let world = compiled();
    let recipe =
        "[destination]\nmodel = 'anthropic/claude-opus-5'\n[[source]]\nid = 'a'\nfiles = ['a.txt']";
    world.write("r.toml", recipe);
    world.ctx("compile --recipe r.toml --findings --out packet").ok();
    let snapshot = message(&findings(REAL), DONE);
    lift(&world, "", &snapshot).ok();
    let other = snapshot.replace("opus", "haiku");
    assert!(lift(&world, "", &other).out.contains("it is from claude-haiku-5"));
    lift(&world, "--model anthropic/claude-opus-5", &other).ok();
}

#[test]
fn a_good_response_does_not_excuse_what_is_beside_it() {
    let (world, good) = (compiled(), message(&findings(REAL), DONE).parse::<Value>().unwrap());
    let succeeded = json!({"custom_id": "a", "result": {"type": "succeeded", "message": good}});
    lift(&world, "", &succeeded.to_string()).ok();
    let expired = json!({"custom_id": "b", "result": {"type": "expired"}});
    lift(&world, "", &format!("{succeeded}\n{expired}\n")).says(2, "has no reply");
    lift(&world, "", &format!("{good}\n{}", json!({"findings": []})))
        .says(2, "outside the response");
}
