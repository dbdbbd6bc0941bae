//! The stable part: where its mark goes, how long it is cached, and what cuts cost with it.

use ctx_prune::*;
use serde_json::json;

use crate::script::{Script, prose, sent};

const MINUTE: i64 = 60_000;

/// A live run with a model that is priced and cached as Claude is with a key.
fn claude() -> Script {
    let mut script = Script::folding();
    script.live = true;
    script.request.model = Model {
        tariff: "read=0.05,long=2".parse().unwrap(),
        cache_expires: true,
        reuse: Reuse::ToMark,
        ..script.request.model
    };
    script.say(Role::User, prose("specification", 10_000));
    script
}

fn work(script: &mut Script, rounds: usize) {
    for _ in 0..rounds {
        let step = script.steps.len();
        script.bash(&format!("step {step}"), prose(&step.to_string(), 2_000));
    }
}

fn pause(script: &mut Script, minutes: i64) {
    script.reply("Done.", &[]);
    script.request.now += minutes * MINUTE;
    script.say(Role::User, "Go on.");
}

/// The text of each message before the mark.
fn stable(script: &Script) -> Vec<String> {
    let end = script
        .engine
        .ledger()
        .mark()
        .before
        .and_then(|reply| script.engine.conversation().find(reply));
    sent(&script.engine)[..end.unwrap_or(0)].into()
}

/// For each cut in some more `rounds`, whether it left the stable part as it was.
fn are_shallow(script: &mut Script, rounds: usize) -> Vec<bool> {
    let mut shallow = Vec::new();
    for _ in 0..rounds {
        let (before, cuts) = (stable(script), script.cuts.len());
        work(script, 1);
        if script.cuts.len() > cuts {
            shallow.push(sent(&script.engine).starts_with(&before));
        }
    }
    shallow
}

fn is_for_an_hour(script: &Script) -> bool {
    script.engine.ledger().mark().is_for_an_hour
}

#[test]
fn cuts_add_to_the_stable_part_and_cost_less_than_without_a_mark() {
    let (mut marked, mut unmarked) = (claude(), claude());
    unmarked.request.model.reuse = Reuse::SystemPrompt;
    let shallow = are_shallow(&mut marked, 200);
    work(&mut unmarked, 200);
    assert!(shallow.len() > 4 && !shallow.contains(&false), "{shallow:?}");
    let recaps = stable(&marked).iter().filter(|text| text.starts_with(STUB_PREFIX)).count();
    assert!(recaps >= shallow.len());
    assert!(marked.engine.meter().with.bill.cost < 0.95 * unmarked.engine.meter().with.bill.cost);
    assert_eq!(unmarked.engine.request_marks(&unmarked.request.model), None);
}

#[test]
fn old_recaps_are_shortened_by_a_rare_deep_cut_or_when_all_is_cold() {
    let with_little_room = Tuning { room_for_recaps: 2_000, ..Tuning::default() };
    let is_shortened = |script: &Script| {
        script.cuts.iter().flat_map(|cut| &cut.folds).any(|fold| fold.detail < Detail::Full)
    };
    let mut busy = claude();
    busy.engine.retune(with_little_room);
    let shallow = are_shallow(&mut busy, 600);
    let deep = shallow.iter().filter(|&&is_shallow| !is_shallow).count();
    assert!(is_shortened(&busy) && deep > 0 && 3 * deep < shallow.len(), "{shallow:?}");

    let mut idle = claude();
    work(&mut idle, 200);
    idle.engine.retune(with_little_room);
    pause(&mut idle, 90);
    work(&mut idle, 1);
    assert!(is_shortened(&idle));
}

#[test]
fn a_shallow_cut_keeps_the_copy_that_a_stable_stub_points_to() {
    let mut script = claude();
    script.reply(&prose("findings", 5_000), &[("read", json!({"path": "a.rs"}))]);
    let first = script.result(0, prose("a", 300), false);
    work(&mut script, 12);
    let copy = script.read("a.rs", prose("a", 300));
    script.cut();
    assert_eq!(script.fate(first), "duplicate");
    script.reply("That is all there is in it.", &[]);
    assert!(!are_shallow(&mut script, 100).contains(&false));
    assert_eq!(script.fate(copy), "whole");
    script.live = false;
    work(&mut script, 10);
    script.cut();
    assert_eq!([script.fate(first), script.fate(copy)], ["stale", "folded"]);
}

#[test]
fn an_hour_is_asked_for_from_the_first_pause_and_spares_the_stable_part_at_the_next() {
    let mut script = claude();
    script.request.usual_pauses = Pauses { count: 50, rewarding: 45 };
    work(&mut script, 100);
    assert!(!script.cuts.is_empty() && !is_for_an_hour(&script));
    pause(&mut script, 10);
    work(&mut script, 12);
    assert!(is_for_an_hour(&script));

    pause(&mut script, 10);
    let (before, reads) = (stable(&script), script.engine.meter().with.bill.reads);
    work(&mut script, 1);
    assert_eq!(script.cuts.last().unwrap().trigger, Trigger::ColdCache);
    assert!(sent(&script.engine).starts_with(&before));
    assert!(script.engine.meter().with.bill.reads - reads > 10_000.0 * 0.05);
}

#[test]
fn an_hour_that_would_put_the_run_far_behind_waits_for_a_second_pause() {
    let mut script = claude();
    for has_habit in [false, true] {
        work(&mut script, 1);
        pause(&mut script, 10);
        work(&mut script, 1);
        assert_eq!(is_for_an_hour(&script), has_habit);
    }
}

#[test]
fn an_hour_is_not_asked_for_where_pauses_have_not_rewarded_it() {
    let mut long_breaks = claude();
    for _ in 0..5 {
        work(&mut long_breaks, 3);
        pause(&mut long_breaks, 120);
    }
    let mut rare_breaks = claude();
    rare_breaks.request.usual_pauses = Pauses { count: 40, rewarding: 2 };
    pause(&mut rare_breaks, 10);
    for script in [&mut long_breaks, &mut rare_breaks] {
        work(script, 1);
        assert!(!is_for_an_hour(script));
    }
}

#[test]
fn the_request_that_moves_the_mark_carries_the_old_one_too() {
    let mut script = claude();
    while script.cuts.len() < 2 {
        script.live = false;
        work(&mut script, 1);
        script.plan();
    }
    let marks =
        |script: &Script| script.engine.request_marks(&script.request.model).unwrap().after_rounds;
    let (old, new) = (script.cuts[0].folds.len(), script.cuts[1].folds.len());
    assert_eq!(marks(&script), [old, old + new]);
    work(&mut script, 1);
    assert_eq!(marks(&script), [old + new]);
}

#[test]
fn on_a_claude_subscription_a_paid_cut_spends_only_what_has_been_saved_either_way() {
    let mut script = claude();
    script.request.model.tariff = "read=0.05,write=2,ttl=3600".parse().unwrap();
    script.request.model.payment = Payment::ClaudePlan;
    work(&mut script, 200);
    assert!(matches!(script.plan(), Plan::Keep(Wait::PlanCouldLose(_))) && script.cuts.is_empty());

    pause(&mut script, 90);
    work(&mut script, 1);
    for _ in 0..300 {
        work(&mut script, 1);
        let meter = script.engine.meter();
        assert!(meter.saving() > 0.0 && meter.saving_if_reads_are_free() > 0.0);
    }
    let triggers: Vec<_> = script.cuts.iter().map(|cut| cut.trigger).collect();
    assert_eq!(triggers[..2], [Trigger::ColdCache, Trigger::Payback]);
}

#[test]
fn a_small_context_can_matter_more_than_the_bill() {
    let mut script = claude();
    script.request.model.tariff.read = 0.0;
    work(&mut script, 40);
    assert_eq!(script.cuts, []);
    script.engine.retune(Tuning { small_context: true, ..Tuning::default() });
    work(&mut script, 40);
    assert!(script.cuts.iter().all(|cut| cut.trigger == Trigger::SmallContext));
    assert!(script.engine.prompt_tokens() < 36_000);
}

#[test]
fn searches_before_any_cut_do_not_put_the_first_one_off() {
    let first_cut = |tool: &str| {
        let mut script = claude();
        work(&mut script, 20);
        for _ in 0..2 {
            script.call(tool, json!({"search": "step"}), prose("matches", 4_000));
        }
        while script.cuts.is_empty() {
            script.bash("true", "");
        }
        script.steps.len() / 2
    };
    let (recalls, others) = (first_cut(RECALL_TOOL), first_cut("look_up"));
    assert!(recalls <= others + 2, "{recalls} {others}");
}

#[test]
fn after_an_hour_away_no_file_is_in_use() {
    for (minutes, fate) in [(10, "whole"), (90, "folded")] {
        let mut script = claude();
        let read = script.read("a.rs", prose("a", 5_000));
        script.edit("a.rs");
        work(&mut script, 8);
        pause(&mut script, minutes);
        script.plan();
        assert_eq!(script.fate(read), fate);
    }
}

#[test]
fn two_misses_in_a_row_end_the_marks_unless_new_settings_or_time_explain_them() {
    for (had_new_settings, minutes) in [(false, 0), (true, 0), (false, 6)] {
        let mut script = claude();
        script.request.model.cache_expires = false;
        script.live = false;
        while script.cuts.len() < 4 {
            let is_cut = matches!(script.plan(), Plan::Cut(_));
            script.request.now += if is_cut { minutes * MINUTE } else { 0 };
            let prompt = script.engine.prompt_tokens();
            let usage = Usage { prompt, cached: if is_cut { 500 } else { prompt }, output: 10 };
            let model = script.request.model.clone();
            let reply = Reply { model, usage, had_new_settings, ..Reply::default() };
            script.say(Role::Reply(reply.into()), "Next.");
            let call = Call {
                id: "call 0".into(),
                tool: "bash".into(),
                arguments: json!({"command": "make"}),
            };
            let reply = Reply { calls: vec![call], is_unbilled: true, ..Reply::default() };
            script.say(Role::Reply(reply.into()), "");
            script.result(0, prose(&script.steps.len().to_string(), 2_000), false);
        }
        assert_eq!(
            script.engine.request_marks(&script.request.model).is_some(),
            had_new_settings || minutes > 0
        );
    }
}

#[test]
fn work_with_another_model_is_no_pause_and_changes_no_lifetime() {
    let mut script = claude();
    for model in ["first", "second", "first", "second"] {
        script.request.model.id = model.into();
        for _ in 0..40 {
            script.request.now += 10_000;
            assert_eq!(script.engine.pause_before(&script.request), None);
            work(&mut script, 1);
        }
    }
    assert!(!is_for_an_hour(&script));
    pause(&mut script, 10);
    work(&mut script, 1);
    script.request.model.id = "third".into();
    script.request.model.tariff.long = None;
    work(&mut script, 1);
    assert!(is_for_an_hour(&script));
}
