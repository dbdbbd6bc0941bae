//! When cuts are made, and what they are billed.

use ctx_prune::*;

use crate::script::{Script, prose};

/// A run with 5K stale tokens in a 100K prompt, which is far from repaying a rewrite.
fn barely_stale() -> Script {
    let mut script = Script::live();
    script.say(Role::User, prose("specification", 87_000));
    script.bash("make", prose("log", 5_000));
    script.talk(10);
    assert!(matches!(script.plan(), Plan::Keep(Wait::NotYetWorthIt(_))));
    script
}

fn trigger(script: &mut Script) -> Option<Trigger> {
    match script.plan() {
        Plan::Cut(cut) => Some(cut.trigger),
        Plan::Keep(_) => None,
    }
}

#[test]
fn a_pause_is_a_cold_cache_only_where_the_provider_is_known_to_expire_it() {
    for (cache_expires, expected) in [(true, Some(Trigger::ColdCache)), (false, None)] {
        let mut script = barely_stale();
        script.request.model.cache_expires = cache_expires;
        script.request.now += 3_600_000;
        assert_eq!(trigger(&mut script), expected);
    }
}

#[test]
fn a_cache_that_the_host_keeps_warm_is_not_cold() {
    let mut script = barely_stale();
    script.request.model.cache_expires = true;
    script.request.now += 3_600_000;
    script.push(Step::Touch { model: "model".into(), at: script.request.now - 60_000 });
    assert_eq!(trigger(&mut script), None);
}

#[test]
fn a_new_model_is_cold_and_one_that_was_just_used_is_not() {
    let mut script = barely_stale();
    script.live = false;
    script.request.model.id = "other".into();
    script.reply("", &[]);
    script.request.model.id = "model".into();
    assert_eq!(trigger(&mut script), None);
    script.request.model.id = "third".into();
    assert_eq!(trigger(&mut script), Some(Trigger::ColdCache));
}

#[test]
fn a_compaction_makes_a_cut_free() {
    let mut script = barely_stale();
    script.push(Step::Compaction { summary: prose("summary", 40_000), keep_from: Some(1) });
    assert_eq!(trigger(&mut script), Some(Trigger::HistoryChanged));
}

#[test]
fn a_window_about_to_fill_is_cut_at_a_price_that_would_otherwise_be_too_high() {
    let mut script = Script::live();
    script.request.model.tariff.read = 0.001;
    for round in 0..10 {
        script.bash(&format!("step {round}"), prose(&round.to_string(), 5_000));
        script.reply(&prose("thought", 1_500), &[]);
    }
    assert_eq!(script.cuts, []);
    script.request.limit = Some(70_000);
    assert_eq!(trigger(&mut script), Some(Trigger::Window));
}

#[test]
fn a_long_run_is_cut_rarely_and_costs_less() {
    let mut script = Script::live();
    for round in 0..300 {
        script.bash(&format!("step {round}"), prose(&round.to_string(), 1_000));
        script.reply(&prose("thought", 200), &[]);
    }
    let meter = script.engine.meter();
    assert!((3..30).contains(&meter.cuts), "{} cuts in 600 requests", meter.cuts);
    assert!(meter.with.bill.cost < 0.5 * meter.without.bill.cost);
}

#[test]
fn the_bill_is_reads_writes_and_output_and_a_loss_shows() {
    let reply = |at, prompt, cached| {
        let usage = Usage { prompt, cached, output: 10 };
        let role = Role::Reply(Box::new(Reply { usage, ..Reply::default() }));
        Step::Message(Message { at, ..Message::new(role, "") })
    };
    let hour = 3_600_000;
    let steps = vec![
        reply(0, 1_000, 0),
        reply(1, 1_200, 0),
        reply(hour, 1_200, 1_000),
        reply(2 * hour, 1_200, 0),
    ];
    let meter = replay("/", steps, None).unwrap().meter();
    // Written; read and extended; read, since usage shows a hit; written again.
    let without = 1_250.0 + (100.0 + 250.0) + 120.0 + 1_500.0 + 4.0 * 50.0;
    assert!((meter.without.bill.cost - without).abs() < 1e-6);
    assert!((meter.saving() + 150.0 * (2.0 * 1.25 + 2.0 * 0.1)).abs() < 1e-6);
}

#[test]
fn quoting_what_was_cut_is_a_miss_and_is_paid_for() {
    let run = |file: &str| {
        let mut script = Script::new();
        script.read("a.rs", prose("a", 5_000));
        script.talk(20);
        script.request.model.id = "cold".into();
        script.edit(file);
        replay("/w", script.steps, None).unwrap()
    };
    let (missed, other) = (run("a.rs"), run("b.rs"));
    assert_eq!((missed.misses(), other.misses()), (1, 0));
    assert!(missed.meter().with.bill.cost > other.meter().with.bill.cost + 5_000.0);
}

/// The requests at which a run of eight-request tasks is cut, when each reply has `reasoning`.
fn cuts_with_reasoning(binding: Binding, reasoning: usize) -> Vec<usize> {
    let mut script = Script::new();
    (script.request.model.binding, script.thinks) = (binding, Some(reasoning));
    let mut cuts = Vec::new();
    for request in 0..96 {
        if request % 8 == 0 {
            script.reply("Done.", &[]);
            script.say(Role::User, "next task");
        }
        cuts.extend(trigger(&mut script).map(|_| request));
        script.bash(&format!("step {request}"), prose(&request.to_string(), 3_000));
    }
    cuts
}

#[test]
fn dropped_reasoning_counts_against_a_cut_and_moves_it_to_the_start_of_a_turn() {
    let free = cuts_with_reasoning(Binding::None, 800);
    assert!(free.iter().any(|request| request % 8 > 0), "{free:?}");
    for binding in [Binding::Drops, Binding::Rejects] {
        let bound = cuts_with_reasoning(binding, 800);
        assert!(!bound.is_empty() && bound.iter().all(|request| request % 8 == 0), "{bound:?}");
    }
}

#[test]
fn the_saving_is_not_counted_against_a_prompt_that_the_host_would_have_compacted() {
    let mut script = Script::live();
    script.request.limit = Some(100_000);
    for round in 0..100 {
        script.bash(&format!("step {round}"), prose(&round.to_string(), 3_000));
    }
    assert!(script.engine.omitted_tokens() > 200_000);
    assert!(script.engine.meter().without.bill.peak_context <= 100_000);
}

#[test]
fn each_side_of_the_bill_is_in_the_tier_of_its_own_prompt() {
    let bills = |tiers: Vec<Tier>| {
        let mut script = Script::live();
        script.request.model.tiers = tiers;
        for round in 0..60 {
            script.bash(&format!("step {round}"), prose(&round.to_string(), 3_000));
        }
        let Meter { with, without, .. } = *script.engine.meter();
        assert!(with.bill.peak_context < 120_000 && without.bill.peak_context > 150_000);
        (with.bill.cost, without.bill.cost)
    };
    let tariff = Tariff { read: 0.2, write: 2.5, ..Tariff::default() };
    let (flat, tiered) = (bills(Vec::new()), bills(vec![Tier { above: 120_000, tariff }]));
    assert!((tiered.0 - flat.0).abs() < 1e-6 && tiered.1 > 1.3 * flat.1, "{flat:?} {tiered:?}");
}

#[test]
fn dropped_reasoning_is_an_edit_and_is_counted() {
    let mut script = Script::new();
    script.thinks = Some(2_000);
    let replies = [script.reply("one", &[]), script.reply("two", &[])];
    let before = script.engine.prompt_tokens();
    script.push(Step::Ledger(Event::DropReasoning));
    let omitted = script.engine.omitted_tokens();
    assert!(omitted > 3_900 && script.engine.prompt_tokens() == before - omitted);
    script.reply("three", &[]);
    let without = script.engine.packet().filter(|sent| sent.without_reasoning);
    assert!(without.map(|sent| sent.position).eq(replies));
    let Meter { with, without, cuts, .. } = *script.engine.meter();
    assert!(cuts == 1 && without.context > with.context + 3_700);
}

#[test]
fn a_model_stays_bound_while_any_of_its_reasoning_is_sent() {
    let mut script = Script::new();
    (script.request.model.binding, script.thinks) = (Binding::Rejects, Some(10));
    for target in [script.reply("one", &[]), script.reply("two", &[])].into_iter().rev() {
        assert!(script.engine.is_bound(&script.request.model));
        script.push(Step::HostEdit { target, content: None });
    }
    assert!(!script.engine.is_bound(&script.request.model));
}
