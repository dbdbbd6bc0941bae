//! What a classifier's scores can and cannot do.

use ctx_prune::*;

use crate::script::*;

/// Gives every result on the branch this score, whether or not it was asked about.
fn score_all(script: &mut Script, needed: f64) {
    let conversation = script.engine.conversation();
    let refs = conversation.window().iter().map(|&at| conversation.reference(at));
    let scores = refs.map(|reference| (reference, needed)).collect();
    script.push(Step::Ledger(Event::Scored(Scored { scores, ..Scored::default() })));
}

fn is_whole(script: &Script, position: Position) -> bool {
    script.engine.stub(position).is_none()
}

#[test]
fn a_low_score_cuts_nothing_that_is_protected_or_in_use() {
    let mut script = Script::new();
    let guidance = script.read("AGENTS.md", prose("rules", 3_000));
    let old = script.read("old.rs", prose("old", 3_000));
    let edited = script.read("edited.rs", prose("edited", 3_000));
    script.talk(10);
    let tail = script.bash("make", prose("tail", 9_000));
    assert_eq!(script.engine.unsure(), [old, edited]);
    score_all(&mut script, 0.0);
    assert!(script.engine.unsure().is_empty());
    script.edit("edited.rs");
    script.cut();
    assert!(
        !is_whole(&script, old) && [guidance, edited, tail].iter().all(|&at| is_whole(&script, at))
    );
    assert_eq!(sent(&resumed(&script)), sent(&script.engine));
}

#[test]
fn a_low_score_makes_no_cut_that_does_not_pay() {
    let mut script = Script::new();
    script.bash("ls", prose("small", 4_000));
    script.say(Role::User, prose("long", 60_000));
    script.talk(1);
    score_all(&mut script, 0.0);
    script.talk(3);
    assert!(matches!(script.plan(), Plan::Keep(Wait::NotYetWorthIt(_))) && script.cuts.is_empty());
}

#[test]
fn a_high_score_keeps_a_result_for_a_while() {
    let mut script = Script::new();
    let kept = script.bash("make", prose("kept", 9_000));
    script.talk(10);
    script.say(Role::User, prose("tail", 9_000));
    score_all(&mut script, 1.0);
    script.talk(20);
    script.cut();
    assert!(is_whole(&script, kept));
    script.talk(10);
    script.cut();
    assert!(!is_whole(&script, kept));
}
