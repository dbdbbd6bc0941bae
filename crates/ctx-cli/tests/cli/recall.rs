//! `ctx recall`.

use ctx_logs::sample;
use serde_json::Value;

use crate::world::World;

/// A world with a log, and the ref and original of a source file that was cut from it.
fn with_a_cut_read() -> (World, String, String) {
    let (world, log) = (World::new(), sample::log(60));
    world.write("log.jsonl", &log);
    let edits = world.ctx("replay log.jsonl --edits --stubs-only").ok();
    let edit: Value =
        serde_json::from_str(edits.lines().find(|l| l.contains("Outline")).unwrap()).unwrap();
    let line = log.lines().nth(edit["result"].as_u64().unwrap() as usize - 1).unwrap();
    let entry: Value = serde_json::from_str(line).unwrap();
    let original = entry["message"]["content"][0]["text"].as_str().unwrap();
    (world, edit["ref"].as_str().unwrap().into(), original.into())
}

#[test]
fn it_prints_the_original_or_the_lines_asked_for() {
    let (world, reference, original) = with_a_cut_read();
    let recall =
        |options: &str| world.ctx(&format!("recall {reference} --session log.jsonl {options}"));
    let lines: Vec<&str> = original.split_inclusive('\n').collect();
    assert_eq!(recall("").ok(), original);
    assert_eq!(recall("--json").json()["text"], original);
    assert_eq!(recall("--offset 2 --limit 2").ok(), lines[1..3].concat());
    assert_eq!(recall("--grep ^import.*logger").ok(), format!("2:{}", lines[1]));
    recall("--grep nowhere").says(1, "nothing selected");
    recall("--offset 9999").says(1, &format!("has {} lines", lines.len()));
}

#[test]
fn search_gives_refs_that_recall() {
    let (world, reference, _) = with_a_cut_read();
    let found = world.ctx("recall --search PLATFORM/logger --session log.jsonl --json").json();
    assert!(found["results"].as_array().unwrap().iter().any(|hit| hit["ref"] == reference));
    world
        .ctx("recall --search nowhere( --session log.jsonl")
        .says(1, "nothing on the active branch");
}

#[test]
fn a_miss_is_final_and_a_typo_is_named() {
    let (world, ..) = with_a_cut_read();
    world.ctx("recall r000000 --session log.jsonl").says(1, "Originals never expire");
    world.ctx("recall 57 --session log.jsonl").says(2, "a ref looks like `r4k9x2m`");
}
