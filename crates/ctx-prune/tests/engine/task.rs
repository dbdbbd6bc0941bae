//! What stays whole because the work depends on it: the task's own statement, and reports.

use ctx_prune::*;
use serde_json::{Value, json};

use crate::script::{Script, prose};

/// What becomes of the result of one call that follows `prompt`.
fn fate(prompt: &str, tool: &str, arguments: Value, tokens: usize) -> String {
    let mut script = Script::folding();
    script.say(Role::User, prompt);
    let result = script.call(tool, arguments, prose("the task", tokens));
    script.bash("make", prose("make", 3_000));
    script.say(Role::User, "Go on.");
    script.talk(70);
    script.cut();
    script.fate(result)
}

fn bash(command: &str) -> (&'static str, Value) {
    ("bash", json!({"command": command}))
}

fn read(path: &str) -> (&'static str, Value) {
    ("read", json!({"path": path}))
}

#[test]
fn what_a_prompt_points_to_stays() {
    for (prompt, (tool, arguments)) in [
        ("Implement @docs/Sync.MD.", read("/w/docs/sync.md")),
        ("Follow the spec.", bash("sed -n 1,200p SPEC.md")),
        ("Do 412, please.", read("tickets/412.txt")),
        ("Fix #88.", bash("cd /w && gh issue view 88 --comments")),
        ("Review this PR.", bash("gh pr view --json title,body")),
        ("Do SHOP-7.", ("mcp__jira__get_issue", json!({"key": "SHOP-7"}))),
        (
            "See <https://example.com/rfc/9>.",
            ("WebFetch", json!({"url": "https://example.com/rfc/9/"})),
        ),
        ("See https://example.com/rfc/9.", bash("curl -sL https://example.com/rfc/9")),
        (
            "Fix #88.",
            (
                "exec",
                json!(
                    "for (const n of [88]) await tools.exec_command({cmd: `gh issue view ${n}`})"
                ),
            ),
        ),
        ("Audit it.", ("Agent", json!({"prompt": "Audit the refunds."}))),
    ] {
        assert_eq!(fate(prompt, tool, arguments, 1_500), "whole", "{prompt}");
    }
}

#[test]
fn source_code_other_documents_and_a_whole_manual_go() {
    for (prompt, (tool, arguments), tokens) in [
        ("Fix src/cart.rs.", read("src/cart.rs"), 1_500),
        ("Implement docs/sync.md.", read("docs/other.md"), 1_500),
        ("Fix #88.", bash("gh issue view 90"), 1_500),
        ("Merge PR 88.", bash("gh pr view 88 --json statusCheckRollup"), 1_500),
        ("Use https://example.com/lib.", bash("git clone https://example.com/lib"), 1_500),
        ("Look at the page.", ("mcp__agent-browser__snapshot", json!({})), 1_500),
        ("Read manual.md.", read("manual.md"), 20_000),
    ] {
        assert_eq!(fate(prompt, tool, arguments, tokens), "folded", "{prompt}");
    }
}

#[test]
fn a_statement_outlasts_a_later_copy_and_an_edit_until_its_round_is_over() {
    let mut script = Script::folding();
    script.say(Role::User, "Work through steps.md, and tick each off.");
    let first = script.read("steps.md", prose("steps", 1_500));
    script.edit("steps.md");
    script.read("steps.md", prose("ticked steps", 1_500));
    script.talk(70);
    script.cut();
    assert_eq!(script.fate(first), "whole");
}

#[test]
fn a_document_may_be_read_after_a_question_and_its_answer() {
    let mut script = Script::folding();
    script.say(Role::User, "Implement sync.md.");
    script.bash("ls", "sync.md");
    script.reply("Shall I begin?", &[]);
    script.say(Role::User, "Yes.");
    let read = script.read("sync.md", prose("sync", 10_000));
    script.talk(70);
    script.cut();
    assert_eq!(script.fate(read), "whole");
}

#[test]
fn the_largest_statement_gives_way_when_there_is_no_room_for_a_new_one() {
    let mut script = Script::folding();
    let reads = [("a.md", 500), ("b.md", 9_000), ("c.md", 9_000)].map(|(file, tokens)| {
        script.say(Role::User, format!("Implement {file}."));
        script.read(file, prose(file, tokens))
    });
    script.talk(70);
    script.cut();
    assert_eq!(reads.map(|read| script.fate(read)), ["whole", "folded", "whole"]);
}
