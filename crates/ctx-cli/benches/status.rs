//! `ctx status` and `ctx show --line` after a year of heavy use.
#![expect(clippy::print_stdout, reason = "it prints its figures")]

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use ctx_home::Home;
use ctx_session::snapshot::Figures;
use ctx_store::{Place, Store};
use serde_json::{Value, json};

const MINUTE: i64 = 60_000;
const DAYS: i64 = 365;
/// Those of subagents included.
const CONVERSATIONS_A_DAY: i64 = 40;
const REQUESTS_IN_EACH: i64 = 50;

fn main() {
    let folder = tempfile::tempdir().unwrap();
    write_a_year(folder.path());
    let input = folder.path().join("input");
    fs::write(&input, json!({"session_id": id_of(0)}).to_string()).unwrap();
    let time = |arguments: &str| {
        let (start, mut ctx) = (Instant::now(), Command::new(env!("CARGO_BIN_EXE_ctx")));
        ctx.args(arguments.split(' '))
            .env_clear()
            .env("HOME", folder.path())
            .env("CTX_HOME", folder.path());
        let output = ctx.stdin(File::open(&input).unwrap()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        (start.elapsed().as_secs_f64() * 1e3, String::from_utf8(output.stdout).unwrap())
    };
    let (first, printed) = time("status --since 400d");
    assert!(
        printed.contains(&(DAYS * CONVERSATIONS_A_DAY * REQUESTS_IN_EACH).to_string()),
        "{printed}"
    );
    println!("status-with-no-summaries {first:.0}");
    for (name, arguments) in [
        ("status-week", "status"),
        ("status-year", "status --since 400d --by day"),
        ("status-conversations", "status --since 400d --by conversation"),
        ("line", "show --line"),
    ] {
        let mut runs = [(); 11].map(|()| time(arguments).0);
        runs.sort_by(f64::total_cmp);
        println!("{name} {:.1}", runs[runs.len() / 2]);
    }
}

fn id_of(conversation: i64) -> String {
    format!("{conversation:08x}-0000-4000-8000-000000000000")
}

/// `ctx status` checks no signature, so the lines have none.
fn write_a_year(folder: &Path) {
    fs::create_dir(folder.join("requests")).unwrap();
    let (store, zeros) = (Store::at(&Home::at(folder)), "0".repeat(64));
    let begun = jiff::Timestamp::now().as_millisecond() - (DAYS + 1) * 24 * 60 * MINUTE;
    let mut logs = BTreeMap::<String, (BufWriter<File>, u64)>::new();
    for conversation in 0..DAYS * CONVERSATIONS_A_DAY {
        let start = begun + conversation * 24 * 60 * MINUTE / CONVERSATIONS_A_DAY;
        let month = jiff::Timestamp::from_millisecond(start).unwrap().strftime("%Y-%m.jsonl");
        let (log, number) = logs.entry(month.to_string()).or_insert_with_key(|name| {
            (BufWriter::new(File::create(folder.join("requests").join(name)).unwrap()), 0)
        });
        for request in 0..REQUESTS_IN_EACH {
            for event in events(&id_of(conversation), start + request * MINUTE, *number + 1) {
                *number += 1;
                let line = json!({"version": 1, "seq": number, "prev": zeros, "event": event, "sig": zeros});
                writeln!(log, "{line}").unwrap();
            }
        }
        let name = format!("claude.{}", id_of(conversation));
        let project = folder.join(format!("project{}", conversation % 30)).display().to_string();
        Figures::default()
            .keep(&store, &Place { name, folder: project, at: start, ..Place::default() });
    }
}

/// A request that has this `number` in its log, and its end.
fn events(id: &str, at: i64, number: u64) -> [Value; 2] {
    let obstacle = ["too-little-is-old", "would-not-pay", "more-is-coming"][(number % 3) as usize];
    let so_far = json!({"agent": "claude", "bill": 1, "unprunedBill": 2, "cuts": 1, "recalls": 0,
        "masked": 2, "isItemized": true, "obstacle": obstacle});
    [
        json!({"type": "sent", "at": at, "session": id, "body": "0".repeat(64),
            "chain": ctx_egress::ModelChain::direct("anthropic/model"), "host": "example.com", "omissions": 4,
            "omittedTokens": 50_000, "standIns": {}, "policyEvidence": null, "soFar": so_far}),
        json!({"type": "answered", "request": number, "outcome": "tool_use", "answering": null,
            "prompt": 80_000, "cached": 76_000, "output": 400,
            "added": {"bill": 40_000, "unprunedBill": 60_000, "spared": 50_000}}),
    ]
}
