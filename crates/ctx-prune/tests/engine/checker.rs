//! One test for each rule, each on a packet that breaks only that rule.

use ctx_core::{Digest, Label, Omission, Reason, Ref};
use ctx_prune::*;
use serde_json::json;

use crate::script::{Script, prose, with_image};

/// The rules that are broken when `position` is sent as a stub that `spoil` has changed.
fn broken(script: &Script, position: Position, spoil: impl FnOnce(&mut Stub)) -> Vec<Rule> {
    let conversation = script.engine.conversation();
    let reference = conversation.reference(position);
    let original = conversation.message(position).content.text().as_bytes();
    let digest = Digest::of_bytes("tool-result", original);
    let omission = Omission {
        reference,
        digest,
        bytes: original.len() as u64,
        label: Label::default(),
        reason: Reason::Stale,
    };
    let mut stub = Stub { omission, form: Form::Summary, text: reference.to_string() };
    spoil(&mut stub);
    let packet = script
        .engine
        .packet()
        .map(|sent| Outgoing { stub: (sent.position == position).then_some(&stub), ..sent });
    let violations = check(conversation, script.engine.ledger(), &packet.collect::<Vec<_>>());
    assert!(violations.iter().all(|violation| violation.position == position));
    violations.iter().map(|violation| violation.rule).collect()
}

/// The rules that cutting the message from `play` breaks, once it is old.
fn broken_when_old(play: impl FnOnce(&mut Script, String) -> Position) -> Vec<Rule> {
    let mut script = Script::new();
    let position = play(&mut script, prose("result", 100));
    script.talk(2);
    broken(&script, position, |_| {})
}

fn broken_by(spoil: impl FnOnce(&mut Stub)) -> Vec<Rule> {
    let mut script = Script::new();
    let position = script.bash("make", prose("result", 100));
    script.talk(2);
    broken(&script, position, spoil)
}

#[test]
fn a_right_packet_passes() {
    assert_eq!(broken_by(|_| {}), []);
}

#[test]
fn order() {
    let mut script = Script::new();
    script.bash("make", "done");
    for (positions, at) in [(vec![1, 0], 0), (vec![0], 1), (vec![1], 0), (vec![0, 1, 9], 9)] {
        let packet: Vec<_> = positions
            .iter()
            .map(|&position| Outgoing { position, ..Outgoing::default() })
            .collect();
        let violations = check(script.engine.conversation(), script.engine.ledger(), &packet);
        assert_eq!(violations, [Violation { position: at, rule: Rule::Order }]);
    }
}

#[test]
fn not_a_result() {
    assert_eq!(broken_when_old(|s, text| s.reply(&text, &[])), [Rule::NotAResult]);
}

#[test]
fn unpaired() {
    assert_eq!(broken_when_old(|s, text| s.result(0, text, false)), [Rule::Unpaired]);
}

#[test]
fn unseen() {
    let mut script = Script::new();
    let position = script.bash("make", prose("result", 100));
    script.say(Role::User, prose("a long paste", 9_000));
    assert_eq!(broken(&script, position, |_| {}), [Rule::Unseen]);
}

#[test]
fn in_tail() {
    let mut script = Script::new();
    script.reply("", &[("a", json!({})), ("b", json!({}))]);
    let position = script.result(0, prose("result", 100), false);
    script.result(1, prose("the rest of its batch", 9_000), false);
    script.reply("seen", &[]);
    assert_eq!(broken(&script, position, |_| {}), [Rule::InTail]);
}

#[test]
fn error() {
    let failed = |script: &mut Script, text| {
        script.reply("", &[("bash", json!({}))]);
        script.result(0, text, true)
    };
    assert_eq!(broken_when_old(failed), [Rule::Error]);
}

#[test]
fn image() {
    assert_eq!(broken_when_old(|s, text| s.read("a", with_image(text))), [Rule::Image]);
}

#[test]
fn guidance() {
    assert_eq!(broken_when_old(|s, text| s.read("CLAUDE.md", text)), [Rule::Guidance]);
}

#[test]
fn pinned() {
    let pinned = |script: &mut Script, text| {
        script.push(Step::Ledger(Event::Pin { pin: Pin::Path("/w/a.rs".into()) }));
        script.read("a.rs", text)
    };
    assert_eq!(broken_when_old(pinned), [Rule::Pinned]);
}

#[test]
fn a_pinned_path_is_from_the_folder_that_its_call_ran_in() {
    for (pin, expected) in [("/w/api/a.rs", vec![Rule::Pinned]), ("/w/a.rs", vec![])] {
        let read_in_api = |script: &mut Script, text| {
            script.push(Step::Ledger(Event::Pin { pin: Pin::Path(pin.into()) }));
            let arguments = json!({"path": "a.rs"});
            let calls = vec![Call { id: "call 0".into(), tool: "read".into(), arguments }];
            let reply = Reply { calls, folder: Some("/w/api".into()), ..Reply::default() };
            script.say(Role::Reply(reply.into()), "");
            script.result(0, text, false)
        };
        assert_eq!(broken_when_old(read_in_api), expected);
    }
}

#[test]
fn host_edited() {
    let edited = |script: &mut Script, text| {
        let target = script.bash("make", text);
        script.push(Step::HostEdit { target, content: Some("redacted".into()) });
        target
    };
    assert_eq!(broken_when_old(edited), [Rule::HostEdited]);
}

#[test]
fn unrecallable() {
    let other_digest = |stub: &mut Stub| stub.omission.digest = Digest::of_bytes("", b"");
    assert_eq!(broken_by(other_digest), [Rule::Unrecallable]);
    let other_ref = |stub: &mut Stub| {
        stub.omission.reference = Ref::derive(b"other");
        stub.text = stub.omission.reference.to_string();
    };
    assert_eq!(broken_by(other_ref), [Rule::Unrecallable]);
}

#[test]
fn ref_not_shown() {
    assert_eq!(broken_by(|stub| stub.text = "omitted".into()), [Rule::RefNotShown]);
}

#[test]
fn no_smaller() {
    assert_eq!(broken_by(|stub| stub.text += &prose("padding", 200)), [Rule::NoSmaller]);
}

#[test]
fn winner_missing() {
    let itself = |stub: &mut Stub| {
        stub.omission.reason = Reason::Duplicate { winner: stub.omission.reference };
    };
    assert_eq!(broken_by(itself), [Rule::WinnerMissing]);
}

#[test]
fn reasoning_gap() {
    let mut script = Script::new();
    script.thinks = Some(10);
    script.talk(3);
    let broken = |dropped: Position| {
        let packet = script.engine.packet();
        let packet =
            packet.map(|sent| Outgoing { without_reasoning: sent.position == dropped, ..sent });
        check(script.engine.conversation(), script.engine.ledger(), &packet.collect::<Vec<_>>())
    };
    assert_eq!(broken(0), []);
    assert_eq!(broken(1), [Violation { position: 1, rule: Rule::ReasoningGap }]);
}

#[test]
fn stubs_and_folds_are_held_to_the_tail_that_is_set() {
    for mut script in [Script::new(), Script::folding()] {
        script.bash("make", prose("result", 4_000));
        script.reply(&prose("answer", 20_000), &[]);
        script.talk(8);
        assert!(matches!(script.cut(), Plan::Cut(_)));
        let packet: Vec<Outgoing> = script.engine.packet().collect();
        let broken = |tail_tokens| -> Vec<Rule> {
            let conversation = script.engine.conversation();
            let violations =
                check_with_tail(conversation, &Ledger::default(), &packet, tail_tokens);
            violations.iter().map(|violation| violation.rule).collect()
        };
        assert_eq!(broken(20_000), []);
        assert_eq!(broken(500_000), [Rule::InTail]);
    }
}
