//! `ctx replay`.

use ctx_logs::sample;
use serde_json::{Value, json};

use crate::world::{Ran, World};

#[test]
fn with_no_logs_it_shows_the_sample_and_says_so() {
    let world = World::new();
    let table = world.ctx("replay").says(0, "so this is a scripted sample").out;
    assert!(table.contains("modelled") && table.contains("scripted") && table.contains('$'));
    assert!(!table.contains('\x1b'));
    let report = world.ctx("replay --json").json();
    assert_eq!(
        (&report["source"], &report["schemaVersion"]),
        (&"scripted-sample".into(), &1.into())
    );
    assert!(report["requests"].as_u64() >= Some(100) && report["bill"].as_f64() < Some(0.9));
}

#[test]
fn it_finds_the_users_own_logs_where_pi_would() {
    let world = World::new();
    let found = |variable: Option<(&str, &str)>| {
        let ran = Ran::of(world.command("replay --json").envs(variable));
        ran.says(0, "replaying your 1 Pi log").json()["logs"][0]["path"].to_string()
    };
    for name in [".pi/agent/sessions/--w--/default", "a/sessions/agent", "s/own", "set/setting"] {
        world.write(&format!("home/{name}.jsonl"), sample::log(1));
    }
    assert!(found(None).contains("default.jsonl"));
    assert!(found(Some(("PI_CODING_AGENT_DIR", "~/a"))).contains("agent.jsonl"));
    world.write("home/.pi/agent/settings.json", "\u{feff}{\"sessionDir\": \"~/set\"}");
    assert!(found(None).contains("setting.jsonl"));
    assert!(found(Some(("PI_CODING_AGENT_SESSION_DIR", "home/s"))).contains("own.jsonl"));
}

#[test]
fn a_loss_shows_as_a_loss_and_a_tiny_one_as_no_change() {
    let world = World::new();
    world.write("short.jsonl", claude("a", "2026-12-01", &[1_000]));
    assert!(
        world
            .ctx("replay short.jsonl")
            .ok()
            .starts_with("15% more: $0.0006 on top of $0.0038 over 1 day")
    );
    world.write("large.jsonl", claude("a", "2026-12-01", &[100_000]));
    assert!(world.ctx("replay large.jsonl").ok().starts_with("No change: $0.38 over 1 day"));
}

/// A Claude Code log of one `day`, with a request for each of these prompt sizes.
fn claude(id: &str, day: &str, prompts: &[u64]) -> String {
    let prompt = format!("Fix {id} with API_KEY=k3Qz9vXw7bLp");
    let mut log = json!({"type": "user", "uuid": "0", "parentUuid": null, "cwd": "/src/shop",
        "timestamp": format!("{day}T10:00:00Z"), "message": {"content": prompt}})
    .to_string();
    for (prompt, number) in prompts.iter().zip(1..) {
        let message = json!({"id": format!("msg_{id:0>24}_{number}"), "model": "claude-sonnet-4-5",
            "usage": {"input_tokens": prompt}});
        let reply = json!({"type": "assistant", "uuid": number.to_string(), "message": message,
            "parentUuid": (number - 1).to_string(), "timestamp": format!("{day}T10:00:00Z")});
        log = format!("{log}\n{reply}");
    }
    log
}

fn codex(model: &str) -> String {
    let counts = json!({"input_tokens": 9_000});
    let info = json!({"total_token_usage": counts, "last_token_usage": counts});
    [
        ("turn_context", json!({"model": model})),
        ("response_item", json!({"type": "reasoning"})),
        ("event_msg", json!({"type": "token_count", "info": info})),
    ]
    .map(|(kind, payload)| json!({"type": kind, "payload": payload}).to_string())
    .join("\n")
}

#[test]
fn it_finds_every_hosts_logs_and_says_what_it_found() {
    let world = World::new();
    world.write("home/.pi/agent/sessions/w/a.jsonl", sample::log(1));
    world.write(
        "home/.claude/projects/w/b/subagents/agent-c.jsonl",
        claude("b", "2026-12-01", &[900]),
    );
    world.write("elsewhere/projects/w/d.jsonl", claude("d", "2026-12-01", &[900, 950]));
    world.write(
        "home/.codex/archived_sessions/e.jsonl.zst",
        zstd::encode_all(codex("gpt-5.5").as_bytes(), 1).unwrap(),
    );
    let all =
        world.ctx("replay").says(0, "your 1 Claude Code log in").says(0, "your 1 Codex log in");
    assert!(
        all.out.contains("On a subscription") && all.out.contains("\nClaude Code  "),
        "{}",
        all.out
    );
    let moved =
        Ran::of(world.command("replay --json --host Claude").env("CLAUDE_CONFIG_DIR", "elsewhere"))
            .json();
    assert!(moved["requests"] == 2 && moved["source"] == "host-folders");
    assert_eq!(
        world.ctx("replay . --json --host codex,pi").json()["logs"].as_array().unwrap().len(),
        2
    );
    Ran::of(world.command("replay --host codex").env("CODEX_HOME", "none"))
        .says(2, "no logs in none/sessions");
}

#[test]
fn a_copied_request_is_billed_once_and_an_old_one_not_after_since() {
    let world = World::new();
    world.write("a-fork.jsonl", claude("x", "2026-12-09", &[1_000, 2_000, 3_000]));
    world.write("b-first.jsonl", claude("x", "2026-12-01", &[1_000, 2_000]));
    world.write("c-none.jsonl", claude("y", "2026-12-01", &[]));
    let report = world.ctx("replay . --json").says(0, "c-none.jsonl: it has no request").json();
    assert_eq!([0, 1, 2].map(|log| report["logs"][log]["requests"].as_u64().unwrap()), [1, 2, 0]);
    assert_eq!(report["usage"]["prompt"], 6_000);
    assert_eq!(
        world.ctx("replay a-fork.jsonl b-first.jsonl --json --since 2026-12-02").json()["usage"]["prompt"],
        3_000
    );
    for nothing in ["b-first.jsonl --since 1s", "c-none.jsonl", "b-first.jsonl --host codex"] {
        world.ctx(&format!("replay {nothing}")).says(2, "no request to replay");
    }
    world.ctx("replay --since lately").says(2, "give a date such as");
}

#[test]
fn many_logs_show_the_dearest_by_name_and_the_parts_add_up() {
    let world = World::new();
    for number in 1..=25 {
        let log = claude(&format!("n{number}"), "2026-12-01", &[number * 1_000, number * 2_000]);
        world.write(&format!("{number}.jsonl"), log);
    }
    let table = world.ctx("replay . --html page.html").ok();
    let rows: Vec<&str> =
        table.lines().filter(|line| line.starts_with("shop     2026-12-01")).collect();
    assert!(
        rows.len() == 10
            && rows[0].contains("Fix n25 with")
            && table.contains("and 15 cheaper logs"),
        "{table}"
    );
    let (all, page) = (world.ctx("replay . --all").ok(), world.read("page.html"));
    assert_eq!((all.matches(".jsonl").count(), page.matches("<section").count()), (25, 10));
    let report = world.ctx("replay . --json").json();
    assert!([table, page, report.to_string()].iter().all(|shown| !shown.contains("k3Qz")));
    let parts: f64 =
        report["spending"].as_object().unwrap().values().filter_map(Value::as_f64).sum();
    assert!((parts - report["withoutCtx"]["dollars"].as_f64().unwrap()).abs() < 1e-9);
}

#[test]
fn a_model_with_no_list_price_has_the_default_and_is_marked() {
    let world = World::new();
    world.write("a.jsonl", codex("house-model"));
    let table = world.ctx("replay a.jsonl").ok();
    assert!(table.contains("*$0.0338") && table.contains("at $3 for a million"), "{table}");
}

/// The sample, with its recorded prompts at this many times their size.
fn resized(times: f64) -> String {
    let resize = |line: &str| {
        let mut entry: Value = serde_json::from_str(line).unwrap();
        for key in ["input", "cacheRead", "cacheWrite"] {
            if let Some(count) = entry.pointer_mut(&format!("/message/usage/{key}")) {
                *count = (count.as_f64().unwrap() * times).round().into();
            }
        }
        format!("{entry}\n")
    };
    sample::log(120).lines().map(resize).collect()
}

#[test]
fn the_saving_follows_the_recorded_sizes_and_trimmed_prompts_are_pointed_out() {
    let world = World::new();
    let [trimmed, plain, dense] = [1.0 / 3.0, 1.0, 1.8].map(|times| {
        world.write("log.jsonl", resized(times));
        world.ctx("replay log.jsonl --json --tariff output=0").json()
    });
    let bill = |report: &Value| report["bill"].as_f64().unwrap();
    assert!((bill(&dense) - bill(&plain)).abs() < 0.03 && bill(&trimmed) >= bill(&plain));
    let is_trimmed = [trimmed, plain, dense].map(|report| report["logs"][0]["trimmed"] == true);
    assert_eq!(is_trimmed, [true, false, false]);
}

#[test]
fn one_bad_file_does_not_stop_the_rest() {
    let world = World::new();
    world.write("logs/a.jsonl", "{\"not\": \"a log\"}\n");
    world.write("logs/deep/b.JSONL", sample::log(1));
    let report =
        world.ctx("replay logs logs/deep --json").says(0, "a.jsonl: not a session log").json();
    assert_eq!(report["logs"].as_array().unwrap().len(), 1);
    assert_eq!(report["skipped"].as_array().unwrap().len(), 1);
    assert!(
        world
            .ctx("replay gone.jsonl logs/deep --all")
            .says(2, "gone.jsonl")
            .out
            .contains("b.JSONL")
    );
    assert_eq!(world.ctx("replay logs/a.jsonl").says(2, "not a session log").out, "");
}

#[test]
fn the_thread_count_never_changes_the_bytes() {
    let world = World::new();
    (1..6).for_each(|n| world.write(&format!("{n}.jsonl"), sample::log(70 - 10 * n)));
    let with =
        |threads| Ran::of(world.command("replay . --json").env("RAYON_NUM_THREADS", threads));
    assert_eq!(with("1").ok(), with("8").ok());
}

#[test]
fn edits_depend_only_on_what_came_before_them() {
    let world = World::new();
    let log = sample::log(120);
    world.write("whole.jsonl", &log);
    let edits = |name: &str| -> Vec<Value> {
        let lines = world.ctx(&format!("replay {name} --tariff read=0.1 --edits")).ok();
        lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let mut all = edits("whole.jsonl");
    let stop = all[all.len() / 2]["request"].as_u64().unwrap();
    world.write("part.jsonl", log.split_inclusive('\n').take(stop as usize).collect::<String>());
    all.retain(|edit| edit["request"].as_u64() <= Some(stop));
    assert_eq!(edits("part.jsonl"), all);
}

#[test]
fn a_log_is_never_written_to() {
    let world = World::new();
    let log = sample::log(1);
    world.write("a.jsonl", &log);
    world.write("b.jsonl", &log);
    world.ctx("replay a.jsonl --html ./a.jsonl").says(2, "would overwrite a session log");
    world.ctx("replay --html b.jsonl a.jsonl").says(2, "would overwrite a session log");
    assert_eq!([world.read("a.jsonl"), world.read("b.jsonl")], [log.as_str(); 2]);
}

#[test]
fn bad_options_name_the_cause() {
    let world = World::new();
    world.ctx("replay --tariff raed=0.1").says(2, "`raed=0.1` is not one of");
    world.ctx("replay --html no/such/page.html").says(2, "cannot write no/such/page.html");
    world.ctx("replay .").says(2, "no .jsonl file in .");
}

#[test]
fn edits_and_pages_mask_all_that_a_live_run_would_know() {
    let world = World::new();
    world.write(".ctx.toml", "mask.terms = ['Initech']");
    let [learned, variable] = [1, 2].map(|seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        (0..24).map(|_| rng.alphanumeric()).collect::<String>()
    });
    let mut lines = vec![json!({"type": "session", "version": 3, "id": "s", "cwd": "/w"})];
    let mut say = |message: Value| {
        let (id, parent) =
            (lines.len().to_string(), (lines.len() > 1).then(|| (lines.len() - 1).to_string()));
        lines.push(json!({"type": "message", "id": id, "parentId": parent, "message": message}));
    };
    say(json!({"role": "user", "content": format!("API_KEY={learned}")}));
    for turn in 0..40 {
        let call = json!({"type": "toolCall", "id": "c", "name": "bash", "arguments": {"command": format!("x {learned}")}});
        say(json!({"role": "assistant", "content": [call], "timestamp": turn}));
        let output = format!("{}{turn} Initech {learned} {variable}", "all is well\n".repeat(900));
        say(json!({"role": "toolResult", "toolCallId": "c", "content": output, "timestamp": turn}));
    }
    world.write(
        "log.jsonl",
        lines.iter().flat_map(|line| [line.to_string(), "\n".into()]).collect::<String>(),
    );
    let edits = Ran::of(
        world.command("replay log.jsonl --edits --html page.html").env("MY_TOKEN", &variable),
    )
    .ok();
    for shown in [edits, world.read("page.html")] {
        assert!(shown.contains("CTX_SECRET_TERM_0000"), "{shown}");
        assert!(["Initech", &learned, &variable].iter().all(|private| !shown.contains(private)));
    }
    assert!(!world.path("home").exists(), "a replay makes no key");
}
