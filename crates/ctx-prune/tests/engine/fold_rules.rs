//! One case for each of the checker's rules on folds, each on a packet that breaks only that rule.

use ctx_core::Label;
use ctx_prune::*;

use crate::script::{Script, prose, with_image};

/// The rules that are broken when the first `rounds` replies are folded, and `spoil` has changed
/// the fold.
fn broken(
    script: &Script,
    rounds: u32,
    spoil: impl FnOnce(&mut Fold, &mut Vec<Position>),
) -> Vec<Rule> {
    let conversation = script.engine.conversation();
    let reference = FoldRef { first: conversation.reference(0), rounds };
    let mut members = conversation.members(reference).unwrap();
    let mut fold = Fold {
        reference,
        fingerprint: Fold::fingerprint_of(conversation, &members),
        label: Label::default(),
        takes_in: Vec::new(),
        notes: Vec::new(),
        detail: Detail::Full,
        text: reference.to_string(),
    };
    spoil(&mut fold, &mut members);
    let packet = script.engine.packet().map(|sent| Outgoing {
        fold: members.contains(&sent.position).then_some(&fold),
        leads_fold: sent.position == 0,
        ..sent
    });
    let violations = check(conversation, script.engine.ledger(), &packet.collect::<Vec<_>>());
    violations.iter().map(|violation| violation.rule).collect()
}

/// A command, whatever `play` adds, another command, and enough to make them old.
fn old(play: impl FnOnce(&mut Script) -> Position) -> Script {
    let mut script = Script::folding();
    script.bash("make", prose("result", 100));
    play(&mut script);
    script.bash("make more", prose("more", 100));
    script.talk(2);
    script
}

#[test]
fn what_a_fold_may_not_hold() {
    type Play = fn(&mut Script) -> Position;
    let cases: [(Play, &[Rule]); 10] = [
        (|script| script.say(Role::Host, "note"), &[]),
        (|script| script.say(Role::User, "prompt"), &[Rule::SpansPrompt]),
        (|script| script.reply("answer", &[]), &[Rule::Answer]),
        (|script| script.result(7, "stray", false), &[Rule::Unpaired]),
        (|script| script.read("a", with_image("a".into())), &[]),
        (|script| script.read("a", Content::from_iter([Block::Opaque])), &[Rule::Image]),
        (|script| script.read("CLAUDE.md", "rules"), &[Rule::Guidance]),
        (|script| script.bash("ls", "<system-reminder>a</system-reminder>"), &[Rule::ReminderLost]),
        (
            |script| {
                script.push(Step::Ledger(Event::Pin { pin: Pin::Path("/w/a".into()) }));
                script.read("a", "text")
            },
            &[Rule::Pinned],
        ),
        (
            |script| {
                script
                    .push(Step::HostEdit { target: 1, content: Some(prose("other", 100).into()) });
                1
            },
            &[Rule::HostEdited],
        ),
    ];
    for (play, expected) in cases {
        assert_eq!(broken(&old(play), 2, |_, _| {}), expected);
    }
}

#[test]
fn what_a_fold_must_be() {
    type Spoil = fn(&mut Fold, &mut Vec<Position>);
    let cases: [(Spoil, &[Rule]); 5] = [
        (|_, members| members.truncate(3), &[Rule::PartsCall, Rule::Unrecallable]),
        (|_, members| members.insert(2, 2), &[Rule::NotARound, Rule::Unrecallable]),
        (|fold, _| fold.fingerprint = ctx_core::Digest::of_bytes("", b""), &[Rule::Unrecallable]),
        (|fold, _| fold.text.clear(), &[Rule::RefNotShown]),
        (|fold, _| fold.text += &prose("padding", 300), &[Rule::NoSmaller]),
    ];
    for (spoil, expected) in cases {
        assert_eq!(broken(&old(|script| script.say(Role::Host, "note")), 2, spoil), expected);
    }
}

#[test]
fn the_tail_is_not_folded() {
    for (tokens, expected) in [(11_900, &[Rule::InTail][..]), (12_100, &[])] {
        let mut script = Script::folding();
        script.bash("make", prose("result", 100));
        script.reply(&prose("answer", tokens), &[]);
        assert_eq!(broken(&script, 1, |_, _| {}), expected);
    }
}

#[test]
fn only_a_note_with_a_later_one_like_it_may_be_left_out() {
    let profile = Profile { replaceable_notes: vec!["The mode".into()], ..Profile::default() };
    let mut script = Script::new();
    script.engine = Engine::with(Config { profile, ..Config::new("/w") });
    let notes = [
        "The mode of this run is: plan",
        "The mode of this run is: work",
        "Something else is the case.",
    ];
    let positions = notes.map(|note| script.say(Role::Host, note));
    for (left_out, expected) in
        positions.into_iter().zip([&[][..], &[Rule::NoteLost], &[Rule::NoteLost]])
    {
        let packet = script.engine.packet();
        let packet: Vec<_> = packet
            .map(|sent| Outgoing { is_replaced_note: sent.position == left_out, ..sent })
            .collect();
        let violations = check(script.engine.conversation(), script.engine.ledger(), &packet);
        assert!(violations.iter().map(|violation| &violation.rule).eq(expected), "{left_out}");
    }
}
