//! What `ctx replay` takes requests to cost, and what it weighs a saving against.

use serde_json::{Value, json};

use crate::world::World;

/// A Claude Code log of 60 commands, with a pause of ten minutes after every twentieth. Its writes
/// to the cache are for an hour if `is_for_an_hour`.
fn log(is_for_an_hour: bool) -> String {
    let mut records =
        vec![json!({"type": "user", "cwd": "/src", "message": {"content": "Build it."}})];
    for step in 0..60 {
        let written = json!({"ephemeral_1h_input_tokens": if is_for_an_hour { 3_000 } else { 0 }});
        let usage = json!({"input_tokens": 20_000 + 3_000 * step, "cache_creation_input_tokens": 3_000, "cache_creation": written});
        let call = json!({"type": "tool_use", "id": format!("call{step}"), "name": "Bash", "input": {"command": format!("make {step}")}});
        let result = json!({"type": "tool_result", "tool_use_id": call["id"], "content": format!("step {step:02} went well\n").repeat(660)});
        let reply = json!({"id": format!("msg_{step:0>24}"), "model": "claude-sonnet-4-5", "usage": usage, "content": [call]});
        let time = format!("2026-12-01T10:{:02}:{step:02}Z", step / 20 * 10);
        records.push(json!({"type": "assistant", "timestamp": time, "message": reply}));
        records.push(json!({"type": "user", "timestamp": time, "message": {"content": [result]}}));
    }
    let linked = records.into_iter().enumerate().map(|(number, mut record)| {
        record["uuid"] = number.to_string().into();
        record["parentUuid"] = json!(number.checked_sub(1).map(|parent| parent.to_string()));
        record.to_string() + "\n"
    });
    linked.collect()
}

fn world() -> World {
    let world = World::new();
    world.write("key.jsonl", log(false));
    world.write("plan.jsonl", log(true));
    world
}

/// The lifetime of each cache mark that a replay with these `arguments` sets.
fn lifetimes(world: &World, arguments: &str) -> Vec<u64> {
    let edits = world.ctx(&format!("replay --edits {arguments}")).ok();
    edits.lines().filter_map(|line| line.parse::<Value>().unwrap()["ttl"].as_u64()).collect()
}

#[test]
fn a_mark_asks_for_an_hour_only_where_the_tariff_has_one() {
    let world = world();
    assert_eq!(lifetimes(&world, "key.jsonl").last(), Some(&3_600));
    assert_eq!(lifetimes(&world, "key.jsonl --tariff long=2").last(), Some(&3_600));
    assert_eq!(lifetimes(&world, "key.jsonl --tariff read=0.05").last(), Some(&300));
}

#[test]
fn a_log_whose_writes_last_an_hour_is_taken_for_a_subscribers() {
    let world = world();
    let figures = |arguments: &str| {
        let report = world.ctx(&format!("replay --json {arguments}")).json();
        (report["onSubscription"] == 60, report["cuts"] != 0)
    };
    assert_eq!(figures("plan.jsonl"), (true, false));
    assert_eq!(figures("plan.jsonl --api-key"), (false, true));
    assert_eq!(figures("plan.jsonl --tariff write=2,ttl=3600"), (false, true));
    assert_eq!(figures("key.jsonl --tariff write=2,ttl=3600 --subscription"), (true, false));
    let unpruned = |arguments: &str| {
        world.ctx(&format!("replay --json {arguments}")).json()["withoutCtx"].clone()
    };
    assert_eq!(unpruned("plan.jsonl --api-key=1h"), unpruned("plan.jsonl"));
    assert_eq!(unpruned("plan.jsonl --api-key"), unpruned("key.jsonl"));
    assert!(world.ctx("replay plan.jsonl").ok().contains("if they are free"));
}

#[test]
fn claude_in_pi_is_billed_by_the_token_on_a_subscription_too() {
    let world = World::new();
    world.write("pi.jsonl", ctx_logs::sample::log(100));
    let report = |payer: &str| {
        world.ctx(&format!("replay pi.jsonl --model claude-opus-5-6 --json {payer}")).json()
    };
    let subscribers = report("--subscription");
    assert_eq!(subscribers["onSubscription"], 0);
    assert_eq!(subscribers["withCtx"], report("--api-key")["withCtx"]);
}

#[test]
fn the_report_names_the_hosts_own_setting_and_todays_model() {
    let world = world();
    let table = world.ctx("replay key.jsonl").ok();
    assert!(
        table.contains("ENABLE_PROMPT_CACHING_1H=1") && table.contains("--model claude-opus-5-6"),
        "{table}"
    );
    let own = world.ctx("replay key.jsonl --json").json();
    let for_an_hour = world.ctx("replay plan.jsonl --json").json();
    let ratio = for_an_hour["withoutCtx"]["cost"].as_f64().unwrap()
        / own["withoutCtx"]["cost"].as_f64().unwrap();
    assert!(ratio < 1.0 && (own["billAtBestLifetime"].as_f64().unwrap() - ratio).abs() < 1e-6);

    let repriced = world.ctx("replay key.jsonl --model claude-opus-5-6 --json").json();
    assert_eq!([&own["logs"][0]["readPrice"], &repriced["logs"][0]["readPrice"]], [0.1, 0.05]);
    world.ctx("replay key.jsonl --model opus").says(2, "no list price");
    world.ctx("replay key.jsonl --model claude-opus-5-6 --tariff read=1").says(2, "only one");
}

#[test]
fn the_settings_give_prices_and_a_goal_and_switch_marks_off() {
    let world = world();
    let with = |settings: &str, arguments: &str| {
        world.write("ctx/settings.toml", settings);
        let mut command = world.command(&format!("replay {arguments}"));
        crate::world::Ran::of(command.env("CTX_HOME", world.path("ctx")))
    };
    let priced = with("[tariff.'Claude-*']\nread = 0.5", "key.jsonl --json").json();
    assert_eq!(priced["logs"][0]["readPrice"], 0.5);
    assert_ne!(with("prune.small_context = true", "plan.jsonl --json").json()["cuts"], 0);
    assert!(!with("prune.cache_marks = false", "key.jsonl --edits").ok().contains(r#""mark":"#));
    with("[tariff]\nread = 0.5", "key.jsonl").says(0, "under a model's name");
    with("[tariff.'*']\nread = -1", "key.jsonl").says(0, "line 2: give a number from 0");
}
