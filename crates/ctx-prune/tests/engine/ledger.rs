//! Decisions as events.

use ctx_core::{Format, Reducer};
use ctx_prune::{Event, Ledger, Step};
use serde_json::json;

use crate::script::{Script, prose, resumed, sent};

fn twins() -> (Script, [usize; 2]) {
    let mut script = Script::new();
    // The same text, call id and time.
    let twins = [(); 2].map(|()| {
        script.request.now = 0;
        script.bash("make", prose("same", 3_000))
    });
    script.talk(20);
    script.cut();
    (script, twins)
}

#[test]
fn two_identical_results_are_two_things() {
    let (mut script, [first, second]) = twins();
    assert_ne!(script.reference(first), script.reference(second));
    script.push(Step::Ledger(Event::Release { refs: vec![script.reference(second)] }));
    assert_eq!([script.fate(first), script.fate(second)], ["stale", "whole"]);
}

#[test]
fn a_stub_does_not_apply_to_other_text_under_the_same_ref() {
    let (mut script, [first, second]) = twins();
    if let Step::Message(message) = &mut script.steps[first] {
        message.content.text.push_str("changed");
    }
    let engine = resumed(&script.steps);
    assert!(engine.stub(first).is_none() && engine.stub(second).is_some());
}

#[test]
fn recall_and_search_reach_before_a_compaction() {
    let (mut script, [first, second]) = twins();
    script.push(Step::Compaction { summary: "so far".into(), keep_from: None });
    assert_eq!(sent(&script.engine), ["so far"]);
    let conversation = script.engine.conversation();
    assert_eq!(conversation.recall(script.reference(first)), Some(prose("same", 3_000).as_str()));
    let found = conversation.search("ABOUT same").unwrap();
    assert_eq!(found.iter().map(|found| found.position).collect::<Vec<_>>(), [second, first]);
}

#[test]
fn format_1_still_opens() {
    let stub = json!({"ref": "r4k9x2m", "digest": "0".repeat(64), "bytes": 4096,
        "reason": {"kind": "superseded", "winner": "r000000"}, "form": "summary", "text": "[…]"});
    let events = [
        json!({"version": 1, "event": "cut", "trigger": "cold-cache", "stubs": [stub]}),
        json!({"version": 1, "event": "release", "refs": ["r000000"]}),
        json!({"version": 1, "event": "pin", "pin": {"path": "/w/a.rs"}}),
        json!({"version": 1, "event": "unpin", "pin": {"ref": "r000000"}}),
    ];
    let ledger = Ledger::fold(&events.map(|event| Event::from_stored(event).unwrap()));
    assert_eq!(ledger.stub("r4k9x2m".parse().unwrap()).unwrap().text, "[…]");
    assert_eq!(ledger.pins().len(), 1);
}
