//! Laws that hold for any conversation, with the checker as the oracle.

use ctx_prune::*;
use proptest::prelude::*;
use proptest::test_runner::{Config as RunnerConfig, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::script::{Script, resumed, sent, with_image};

#[derive(Clone, Debug)]
enum Move {
    Batch(Vec<Work>),
    User(usize),
    Pause,
    SwitchModel,
    /// This move and the next three pick a message by how far back it is.
    Compact(usize),
    HostEdit(usize, bool),
    Release(usize),
    Pin(usize),
    PinPath,
    /// This move and the next two change a setting for the rest of the conversation.
    Reports(u64),
    Thinks(Option<usize>, Binding),
    Limit(Option<u64>, bool),
    /// The provider rejects the edits that it has not seen yet.
    Reject,
    ClearRejections,
    DropReasoning,
    /// A classifier scores every result that the rules are unsure of, from this number up.
    Score(f64),
}

#[derive(Clone, Debug)]
struct Work {
    tool: u8,
    file: u8,
    version: u8,
    lines: usize,
    /// Most values mean a plain result; a few an error, an image or no answer.
    outcome: u8,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let work =
        (0..7u8, 0..5u8, 0..3u8, prop::sample::select(vec![0, 3, 12, 80, 350]), 0..16u8).prop_map(
            |(tool, file, version, lines, outcome)| Work { tool, file, version, lines, outcome },
        );
    let binding = prop::sample::select(vec![Binding::None, Binding::Drops, Binding::Rejects]);
    let one = prop_oneof![
        60 => prop::collection::vec(work, 0..4).prop_map(Move::Batch),
        4 => (0..6_000usize).prop_map(Move::User),
        3 => Just(Move::Pause),
        1 => Just(Move::SwitchModel),
        1 => (0..60usize).prop_map(Move::Compact),
        2 => (0..60usize, any::<bool>()).prop_map(|(back, remove)| Move::HostEdit(back, remove)),
        1 => (0..60usize).prop_map(Move::Release),
        1 => (0..60usize).prop_map(Move::Pin),
        1 => Just(Move::PinPath),
        3 => prop::sample::select(vec![0, 1, 60, 100, 190]).prop_map(Move::Reports),
        2 => (prop::option::of(0..900usize), binding).prop_map(|(n, it)| Move::Thinks(n, it)),
        2 => (prop::option::of(9_000..60_000u64), any::<bool>()).prop_map(|(n, it)| Move::Limit(n, it)),
        5 => Just(Move::Reject),
        3 => Just(Move::ClearRejections),
        1 => Just(Move::DropReasoning),
        3 => (0.0..1.0).prop_map(Move::Score),
    ];
    prop::collection::vec(one, 20..110)
}

impl Work {
    fn call(&self) -> (&'static str, Value) {
        let path = ["a.rs", "b.py", "é.md", "d/e.ts", "AGENTS.md"][usize::from(self.file)];
        match self.tool {
            0 | 1 => ("read", json!({"path": path})),
            2 => ("read", json!({"path": path, "offset": self.version})),
            3 => ("bash", json!({"command": format!("cat {path}")})),
            4 => ("bash", json!({"command": format!("make {}", self.version)})),
            5 => ("write", json!({"path": path, "content": "new"})),
            _ => ("other", json!([self.version])),
        }
    }

    fn output(&self) -> Content {
        let Self { file, version, .. } = self;
        let line = |n| format!("fn item_{file}_{n}() {{ error: naïve value_{version} }}\n");
        let text: String = (0..self.lines).map(line).collect();
        if self.outcome == 1 { with_image(text) } else { text.into() }
    }
}

fn play(script: &mut Script, next: &Move) {
    let window = script.engine.conversation().window();
    let back = |steps: usize| window.iter().rev().nth(steps).copied();
    let result = |steps| Some(script.engine.conversation().reference(back(steps)?));
    let step = match *next {
        Move::Batch(ref batch) => {
            script.reply("", &batch.iter().map(Work::call).collect::<Vec<_>>());
            for (call, work) in batch.iter().enumerate().rev().filter(|(_, w)| w.outcome != 2) {
                script.result(call, work.output(), work.outcome == 0);
            }
            None
        }
        Move::User(bytes) => {
            script.say(Role::User, "x".repeat(bytes));
            None
        }
        Move::Pause => {
            script.request.now += 1_000_000;
            None
        }
        Move::SwitchModel => {
            script.request.model.id.push('+');
            None
        }
        Move::Compact(steps) => {
            Some(Step::Compaction { summary: "s".into(), keep_from: back(steps) })
        }
        Move::HostEdit(steps, remove) => back(steps).map(|target| Step::HostEdit {
            target,
            content: (!remove).then(|| {
                let reasoning = (target % 2 == 0).then(|| Block::Reasoning("kept".into()));
                reasoning.into_iter().chain([Block::Text("edited".into())]).collect()
            }),
        }),
        Move::Release(steps) => {
            let events =
                script.engine.release(back(steps).as_slice(), &ctx_egress::Masker::blank());
            return events.into_iter().for_each(|event| script.push(Step::Ledger(event)));
        }
        Move::Pin(steps) => result(steps).map(|r| Step::Ledger(Event::Pin { pin: Pin::Ref(r) })),
        Move::PinPath => Some(Step::Ledger(Event::Pin { pin: Pin::Path("/w/d".into()) })),
        Move::Reports(percent) => return script.reports = percent,
        Move::Thinks(tokens, binding) => {
            return (script.thinks, script.request.model.binding) = (tokens, binding);
        }
        Move::Limit(limit, never_compacts) => {
            return (script.request.limit, script.request.never_compacts) = (limit, never_compacts);
        }
        Move::Reject => {
            script.plan();
            script.engine.rejection(&script.request.model.id).map(Step::Ledger)
        }
        Move::ClearRejections => Some(Step::Ledger(Event::ClearRejections)),
        Move::DropReasoning => Some(Step::Ledger(Event::DropReasoning)),
        Move::Score(first) => {
            let refs = script.engine.unsure().into_iter().map(|at| script.reference(at));
            let scores = refs.zip((0..).map(|n| (first + 0.3 * f64::from(n)) % 1.0)).collect();
            Some(Step::Ledger(Event::Scored(Scored { scores, tokens: 500, ..Scored::default() })))
        }
    };
    step.into_iter().for_each(|step| script.push(step));
}

/// Runs `law` on seeded conversations, and makes sure that they gave it every kind of decision.
fn for_all(law: impl Fn(&mut Script, &[Move])) {
    let config = RunnerConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..RunnerConfig::default() };
    let events = std::cell::RefCell::new(Vec::new());
    let mut runner = TestRunner::new(RunnerConfig { failure_persistence: None, ..config });
    let outcome = runner.run(&(moves(), 0..3u8, any::<bool>()), |(moves, host, takes_marks)| {
        let mut script = if host == 0 { Script::new() } else { Script::folding() };
        if host == 2 {
            // With little room, recaps are shortened and joined within a short run.
            let (room_for_recaps, room_for_brief_recaps) = (600, 150);
            script.engine.retune(Tuning {
                room_for_recaps,
                room_for_brief_recaps,
                ..Tuning::default()
            });
        }
        script.live = true;
        script.request.model.cache_expires = true;
        if takes_marks {
            script.request.model.reuse = Reuse::ToMark;
            script.request.model.tariff.long = Some(2.0);
        }
        law(&mut script, &moves);
        events.borrow_mut().extend(script.steps.into_iter().filter_map(|step| match step {
            Step::Ledger(event) => Some(event),
            _ => None,
        }));
        Ok(())
    });
    outcome.unwrap();
    let count =
        |is_kind: fn(&Event) -> bool| events.borrow().iter().filter(|it| is_kind(it)).count();
    assert!(count(|it| matches!(it, Event::Cut(_))) > 48);
    assert!(count(|it| matches!(it, Event::Cut(Cut { trigger: Trigger::Window, .. }))) > 0);
    assert!(count(|event| event.mark().is_some_and(|mark| mark.is_for_an_hour)) > 0);
    assert!(count(|it| matches!(it, Event::Reject { .. })) > 0);
    assert!(count(|it| it.folds().iter().any(|fold| fold.detail == Detail::Full)) > 20);
    assert!(count(|it| it.folds().iter().any(|fold| fold.detail == Detail::Bare)) > 0);
    assert!(count(|it| matches!(it, Event::Scored(scored) if !scored.scores.is_empty())) > 0);
}

#[test]
fn every_packet_passes_the_checker_and_every_edit_recalls() {
    for_all(|script, moves| {
        let mut could_not_repair = false;
        for next in moves {
            play(script, next);
            let before = script.engine.ledger().clone();
            match script.plan() {
                Plan::Keep(Wait::BoundReasoning | Wait::Rejected) => could_not_repair = true,
                Plan::Keep(_) => {}
                Plan::Cut(_) => could_not_repair = false,
            }
            let conversation = script.engine.conversation();
            let packet: Vec<Outgoing> = script.engine.packet().collect();
            let mut broken = check(conversation, &before, &packet);
            // Where no cut may be made, a stub whose newer copy the host took away has to wait.
            broken.retain(|violation| !(could_not_repair && violation.rule == Rule::WinnerMissing));
            assert_eq!(broken, []);
            for Outgoing { position, stub, fold, leads_fold, .. } in packet {
                if let Some(fold) = fold.filter(|_| leads_fold) {
                    let rounds = conversation.original(AnyRef::Fold(fold.reference)).unwrap().text;
                    let members = conversation.members(fold.reference).unwrap();
                    assert!(
                        members
                            .iter()
                            .all(|&at| rounds.contains(conversation.message(at).content.text()))
                    );
                }
                let recalled = stub.and_then(|stub| conversation.recall(stub.omission.reference));
                let original = conversation.message(position).content.text();
                assert!(stub.is_none() || recalled == Some(original));
            }
        }
    });
}

#[test]
fn between_cuts_each_request_extends_the_last() {
    for_all(|script, moves| {
        for next in moves {
            let (before, cuts) = (sent(&script.engine), script.cuts.len());
            play(script, next);
            let only_adds = !matches!(
                next,
                Move::Compact(_) | Move::HostEdit(..) | Move::Release(_) | Move::Reject
            );
            if only_adds && script.cuts.len() == cuts {
                assert!(sent(&script.engine).starts_with(&before));
            }
        }
    });
}

#[test]
fn the_same_steps_give_the_same_bytes_and_the_same_next_plan() {
    for_all(|script, moves| {
        for part in moves.chunks(25) {
            part.iter().for_each(|next| play(script, next));
            let resumed = resumed(script);
            assert_eq!(sent(&resumed), sent(&script.engine));
            assert_eq!(resumed.meter().with.bill, script.engine.meter().with.bill);
            let cold = Request { now: i64::MAX, ..script.request.clone() };
            assert_eq!(resumed.plan(&cold), script.engine.plan(&cold));
        }
    });
}

#[test]
fn a_recording_with_cuts_gives_back_its_unpruned_size() {
    for_all(|script, moves| {
        moves.iter().for_each(|next| play(script, next));
        let recorded = replay("/w", script.steps.clone(), None).unwrap();
        if recorded.recorded {
            assert_eq!(recorded.meter().without.bill, script.engine.meter().without.bill);
        }
        let fresh = replay("/w", without_cuts("/w", script.steps.clone()), None).unwrap();
        // A provider's counts and a host's limit make the rebuilt side an estimate.
        if !moves.iter().any(|next| matches!(next, Move::Reports(_) | Move::Limit(..))) {
            assert_eq!(fresh.meter().without.bill.tokens, recorded.meter().without.bill.tokens);
        }
    });
}

#[test]
fn a_rejection_brings_back_the_bytes_that_the_model_last_accepted() {
    for_all(|script, moves| {
        for next in moves {
            play(script, next);
            if matches!(next, Move::Batch(_)) && script.steps.len().is_multiple_of(7) {
                let accepted = sent(&script.engine);
                play(script, &Move::Reject);
                assert_eq!(sent(&script.engine), accepted);
                play(script, &Move::ClearRejections);
            }
        }
    });
}

#[test]
fn reasoning_that_would_be_rejected_never_follows_a_new_cut() {
    for_all(|script, moves| {
        for next in moves {
            play(script, next);
            let conversation = script.engine.conversation();
            let is_own_reasoning = |sent: Outgoing| {
                let message = conversation.message(sent.position);
                let is_own =
                    message.reply().is_some_and(|it| it.model.id == script.request.model.id);
                let has_reasoning = conversation.content(sent.position).reasoning().is_some();
                is_own && has_reasoning && !sent.without_reasoning
            };
            if script.request.model.binding == Binding::Rejects
                && script.engine.packet().any(is_own_reasoning)
            {
                let plan = script.engine.plan(&script.request).unwrap();
                assert!(matches!(
                    plan,
                    Plan::Keep(_) | Plan::Cut(Cut { drops_reasoning: true, .. })
                ));
            }
        }
    });
}
