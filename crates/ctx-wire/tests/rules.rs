//! Each rule for a history is broken by the history that should break it, and by no other.

use ctx_wire::{Fault, Format, Messages, Outline, Responses};
use serde_json::{Value, json};

fn faults(format: &dyn Format, items: &[&Value]) -> Vec<Fault> {
    let outlines: Vec<_> = items.iter().map(|item| Outline::of(item)).collect();
    format.faults(&outlines.iter().collect::<Vec<_>>()).into_iter().collect()
}

#[test]
fn messages_pair_their_calls_and_keep_their_order() {
    let [user, system, reply] =
        &["user", "system", "assistant"].map(|role| json!({"role": role, "content": "Words."}));
    let call = &json!({"role": "assistant", "content": [{"type": "tool_use", "id": "a"}]});
    let result = &json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]});
    assert_eq!(faults(&Messages, &[user, system, call, reply, result, user, system]), []);
    for (items, fault) in [
        (vec![user, call, user], Fault::UnansweredCall("a".into())),
        (vec![user, reply, result], Fault::ResultWithoutCall("a".into())),
        (vec![reply, user], Fault::BeginsWithReply),
        (vec![user, system, user], Fault::MisplacedSystemMessage),
        (vec![user, reply, system], Fault::MisplacedSystemMessage),
    ] {
        assert_eq!(faults(&Messages, &items), [fault]);
    }
}

#[test]
fn responses_pair_their_calls_and_keep_updates_apart() {
    let call = &json!({"type": "custom_tool_call", "call_id": "a"});
    let output = &json!({"type": "custom_tool_call_output", "call_id": "a"});
    let update = &json!({"type": "configuration_update"});
    assert_eq!(faults(&Responses, &[update, call, update, output, output]), []);
    assert_eq!(faults(&Responses, &[call]), [Fault::UnansweredCall("a".into())]);
    assert_eq!(faults(&Responses, &[output]), [Fault::ResultWithoutCall("a".into())]);
    assert_eq!(faults(&Responses, &[update, update]), [Fault::AdjacentUpdates]);
}
