//! The requests of one conversation, on their way to the provider.

use ctx_gateway::Agent;
use ctx_home::Home;
use ctx_session::thread::{Incoming, SharedValues, Thread, ThreadNotice};
use ctx_session::{NotSent, RequestCheck, Violation};
use ctx_store::Header;
use ctx_wire::answer::Report;
use ctx_wire::{Body, Fault, Format, Outline};
use serde_json::json;

/// This word stands for enough text to be worth a cut, which a fuzzer would never come up with.
const FILLER: &str = "FILLER";
const MOST_FILLERS: usize = 8;

/// Each line is a request. What leaves passes a check that remembers nothing, and a request that
/// breaks no rule is neither refused for one nor loses its cuts.
pub(crate) fn conversation(agent: Agent, bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path());
    let host = agent.rules();
    let format = host.dialect.format;
    let mut thread = Thread::open_or_new(&home, host, "fuzz.1", Header::default());
    let shared = SharedValues::default();
    // A window that is nearly full has a cut made at once.
    let incoming = Incoming { compaction_limit: Some(30_000), ..Incoming::default() };
    let filler = "one more line of output\\n".repeat(1_000);
    for line in String::from_utf8_lossy(bytes).lines() {
        let json = line.replacen(FILLER, &filler, MOST_FILLERS);
        let Ok(given) = Body::parse(format, &json) else { continue };
        let is_valid =
            RequestCheck::default().faults(format, &given).is_ok_and(|faults| faults.is_empty());
        let outgoing = match thread.prepare(&given, &incoming, &shared) {
            Ok(outgoing) => outgoing,
            Err(NotSent::Violation(Violation::Order(_))) if !is_valid => continue,
            Err(NotSent::Unreadable(_)) => continue,
            Err(refusal) => panic!("{refusal}"),
        };
        let sent = outgoing.json.as_deref().unwrap_or(&json);
        let vault = Some(thread.session.vault());
        RequestCheck::default()
            .check(format, &given, &Body::parse(format, sent).unwrap(), vault)
            .unwrap();
        for notice in thread.take_notices() {
            if let ThreadNotice::CutLeftOut(fault) = notice {
                assert!(!is_valid || borrows_a_result(format, &given, &fault), "{fault}");
            }
        }

        let mut answer = Report::default();
        answer.note(&json!({"usage": {"input_tokens": sent.len() / 4}}));
        thread.note_answer(&outgoing, &answer);
    }
}

/// Whether `fault` is about a call with no result of its own, whose id an earlier call also has.
/// Only the earlier result keeps such a request within the rules, so a cut of it must be left out.
fn borrows_a_result(format: &dyn Format, given: &Body, fault: &Fault) -> bool {
    let items = given.items().iter().filter_map(|item| ctx_wire::json::parse(item.json).ok());
    let outlines: Vec<Outline> = items.map(|item| Outline::of(&item)).collect();
    let outlines: Vec<&Outline> = outlines.iter().collect();
    matches!(fault, Fault::UnansweredCall(_))
        && (0..outlines.len()).any(|start| format.faults(&outlines[start..]).contains(fault))
}
