//! The requests of one conversation, on their way to the provider.

use ctx_gateway::Agent;
use ctx_home::Home;
use ctx_session::thread::{Incoming, SharedValues, Thread, ThreadNotice};
use ctx_session::{NotSent, RequestCheck, Violation};
use ctx_store::Header;
use ctx_wire::Body;
use ctx_wire::answer::Report;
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
        let has_lost_cut = thread
            .take_notices()
            .iter()
            .any(|notice| matches!(notice, ThreadNotice::CutLeftOut(_)));
        assert!(!(is_valid && has_lost_cut));

        let mut answer = Report::default();
        answer.note(&json!({"usage": {"input_tokens": sent.len() / 4}}));
        thread.note_answer(&outgoing, &answer);
    }
}
