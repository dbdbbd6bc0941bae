//! The sidecar's half of the fixtures. `fixtures.test.ts` holds the extension to the other half.

use ctx_egress::{STAND_IN_NOTE, stand_ins};
use serde_json::{Value, json};

/// A new sidecar's reply to `event`, on a branch of `entries`.
fn reply(entries: &Value, event: &Value) -> Value {
    let home = tempfile::tempdir().unwrap();
    let host =
        json!({"version": "1.11.0", "cwd": home.path(), "recall": "active", "masking": true});
    let call = json!({"id": 1, "reset": true, "entries": entries, "host": host, "event": event});
    let mut output = Vec::new();
    let home = ctx_home::Home::at(home.path());
    ctx_pi::sidecar::serve(&home, format!("{call}\n").as_bytes(), &mut output).unwrap();
    serde_json::from_str(str::from_utf8(&output).unwrap().lines().nth(1).unwrap()).unwrap()
}

fn cases(json: &str) -> Vec<Value> {
    serde_json::from_str(json).unwrap()
}

#[test]
fn each_branch_comes_to_the_edits_that_the_extension_is_told() {
    for case in cases(include_str!("fixtures/branches.json")) {
        let reply = reply(&case["entries"], &json!({"type": "request"}));
        assert_eq!(reply["edits"], case["told"], "{}: {reply}", case["name"]);
    }
}

/// `payload` with the changes that a `masked` action has for it.
fn changed(payload: &Value, action: &Value) -> Value {
    let parsed = |json: &Value| json.as_str().unwrap().parse::<Value>().unwrap();
    let mut sent = payload.clone();
    for (name, json) in action["fields"].as_object().unwrap() {
        sent[name] = parsed(json);
    }
    if let Some(field) = action["history"]["field"].as_str() {
        let item = |item: &Value| {
            item.as_u64()
                .map_or_else(|| parsed(item), |index| payload[field][index as usize].clone())
        };
        sent[field] = action["history"]["items"].as_array().unwrap().iter().map(item).collect();
    }
    sent
}

#[test]
fn each_payload_is_masked_within_its_formats_rules() {
    for case in cases(include_str!("fixtures/requests.json")) {
        let payload = &case["payload"];
        let event = json!({"type": "screen", "series": "payload", "api": case["api"], "kept": 0, "added": payload.to_string()});
        let sent = changed(payload, &reply(&json!([]), &event)["action"]).to_string();
        // Each home has a key of its own, so the fixtures hold a placeholder for the stand-in.
        let note = json!(STAND_IN_NOTE).to_string();
        let sent = sent.replace(note.trim_matches('"'), "$NOTE");
        let first = stand_ins(sent.as_bytes()).next().map_or("$STAND_IN", |span| &sent[span]);
        assert_eq!(sent.replace(first, "$STAND_IN"), case["sent"].to_string(), "{}", case["name"]);
    }
}

#[test]
fn a_payload_that_goes_on_from_one_which_the_sidecar_lacks_is_refused() {
    let event = json!({"type": "screen", "series": "payload", "kept": 5, "added": "{}"});
    assert_eq!(reply(&json!([]), &event)["action"]["type"], "refuse");
}
