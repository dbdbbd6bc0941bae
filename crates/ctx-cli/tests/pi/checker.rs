//! Holds the bytes that reached the provider to the checker's rules.

use ctx_core::Reducer;
use ctx_prune::{
    Cut, Engine, Event, Fold, Ledger, Outgoing, Step, Stub, Trigger, Violation, check,
};

use crate::rig::*;

/// Asserts that `requests`, which are all of this session's, broke no rule.
pub(crate) async fn assert_checked(pi: &mut Pi, requests: &Requests) {
    let log = ctx_logs::Log::open(session_file(pi).await.as_ref()).unwrap();
    let answered = requests.iter().filter(|request| request.status == 200 && !request.is_summary());
    assert_eq!(violations(log.steps, answered.map(|it| (it.results(), recaps(it)))), []);
}

/// The results and the recaps of one request.
type Sent = (Vec<String>, Vec<String>);

/// The rules that are broken by `sent`, which has a request for each reply in `steps`.
fn violations(steps: Vec<Step>, mut sent: impl Iterator<Item = Sent>) -> Vec<Violation> {
    let (mut engine, mut seen, mut violations) = (Engine::new("/"), Ledger::default(), Vec::new());
    for step in steps {
        if matches!(&step, Step::Message(message) if message.reply().is_some()) {
            let (results, recaps) = sent.next().expect("a request for each reply");
            let folds = engine.packet().filter(|it| it.leads_fold).filter_map(|it| it.fold);
            let folds: Vec<Fold> = folds.cloned().collect();
            assert_eq!(folds.iter().map(|fold| fold.text.clone()).collect::<Vec<_>>(), recaps);
            let stubs = stubs_among(results, &engine);
            let packet = engine.packet().zip(&stubs);
            let packet = packet.map(|(sent, stub)| Outgoing { stub: stub.as_ref(), ..sent });
            violations.extend(check(engine.conversation(), &seen, &packet.collect::<Vec<_>>()));
            let stubs = stubs.into_iter().flatten().collect();
            seen.apply(&Event::Cut(Cut { stubs, folds, ..Cut::new(Trigger::Payback) }));
        }
        if let Step::Ledger(event @ Event::Pin { .. }) = &step {
            seen.apply(event);
        }
        engine.push(step);
    }
    assert_eq!(sent.next(), None);
    violations
}

/// For each message of the window, the stub that was sent for it.
///
/// A result counts as cut wherever its bytes are not the original, whatever the ledger says. The
/// ledger only supplies the omission that a stub claims to be.
fn stubs_among(results: Vec<String>, engine: &Engine) -> Vec<Option<Stub>> {
    let (conversation, mut results) = (engine.conversation(), results.into_iter());
    let stub = |Outgoing { position, fold, .. }| {
        conversation.message(position).result().filter(|_| fold.is_none())?;
        let text = results.next().expect("every result outside a fold is sent");
        (text != conversation.content(position).text()).then(|| {
            let claimed = engine.ledger().stub(reference(&text).parse().unwrap()).unwrap();
            Stub { text, ..claimed.clone() }
        })
    };
    let stubs = engine.packet().map(stub).collect();
    assert_eq!(results.next(), None);
    stubs
}

#[tokio::test]
async fn a_stub_that_reaches_the_provider_in_the_wrong_place_is_caught() {
    let rig = Rig::stubs_only(NEWEST).await;
    let mut pi = rig.start(&[]);
    let requests = rig.turn(&mut pi, rig.reads(27, 3_000)).await;
    assert_checked(&mut pi, &requests).await;

    let mut sent: Vec<Sent> = requests.iter().map(|it| (it.results(), Vec::new())).collect();
    sent[27].0[26] = requests[27].omissions().remove(0);
    let log = ctx_logs::Log::open(session_file(&mut pi).await.as_ref()).unwrap();
    assert_ne!(violations(log.steps, sent.into_iter()), []);
}
