//! What stays, and what goes.

use ctx_prune::{Event, Form, Pin, Plan, RECALL_TOOL, Role, Step, Trigger};
use serde_json::json;

use crate::script::{Script, prose};

/// What becomes of a read of `a.rs` that was edited a moment ago, after `then`.
fn fate_of_a_read(then: impl FnOnce(&mut Script)) -> String {
    let mut script = Script::new();
    let read = script.read("a.rs", prose("a", 3_000));
    script.edit("a.rs");
    then(&mut script);
    script.talk(1);
    script.cut();
    script.fate(read)
}

#[test]
fn a_read_stays_while_its_file_is_in_use() {
    assert_eq!(fate_of_a_read(|_| {}), "whole");
    assert_eq!(fate_of_a_read(|s| s.talk(40)), "stale");
    let keep_editing = |s: &mut Script| {
        for _ in 0..10 {
            s.talk(10);
            s.edit("/w/./a.rs");
        }
    };
    assert_eq!(fate_of_a_read(keep_editing), "whole");
}

#[test]
fn talk_of_a_file_and_shell_work_on_it_are_use() {
    let after_a_while = |then: fn(&mut Script)| {
        fate_of_a_read(|s| {
            s.talk(40);
            then(s);
        })
    };
    assert_eq!(after_a_while(|s| _ = s.say(Role::User, "Now back to `a.rs`.")), "whole");
    assert_eq!(after_a_while(|s| _ = s.bash("sed -i s/a/b/ a.rs", "")), "whole");
    assert_eq!(after_a_while(|s| _ = s.bash("sed -i s/a/b/ b.rs", "")), "stale");
}

#[test]
fn a_whole_read_or_write_supersedes_a_read() {
    let newer = prose("b", 3_000);
    assert_eq!(fate_of_a_read(|s| _ = s.read("./a.rs", &newer)), "superseded");
    assert_eq!(fate_of_a_read(|s| _ = s.bash("cd /w && cat a.rs", &newer)), "superseded");
    assert_eq!(fate_of_a_read(|s| _ = s.read("a.rs", prose("a", 3_000))), "duplicate");
    let write = json!({"path": "a.rs", "content": "new"});
    assert_eq!(fate_of_a_read(|s| _ = s.call("write", write, "done")), "superseded");
}

#[test]
fn a_partial_or_failed_read_supersedes_nothing() {
    let newer = prose("b", 3_000);
    let from_the_middle = json!({"path": "a.rs", "offset": 40});
    assert_eq!(fate_of_a_read(|s| _ = s.call("read", from_the_middle, &newer)), "whole");
    let stopped = format!("{newer}\n[Showing lines 1-2000 of 4000. Use offset=2001 to continue.]");
    assert_eq!(fate_of_a_read(|s| _ = s.read("./a.rs", &stopped)), "whole");
    assert_eq!(fate_of_a_read(|s| _ = s.read("a.rs", &stopped)), "whole");
    assert_eq!(fate_of_a_read(|s| _ = s.bash("cat a.rs | head", &newer)), "whole");
    assert_eq!(fate_of_a_read(|s| _ = s.read("a.rs", "unchanged since the last read")), "whole");
    let failed_write = |s: &mut Script| {
        s.reply("", &[("write", json!({"path": "a.rs", "content": ""}))]);
        s.result(0, "read-only file system", true);
    };
    assert_eq!(fate_of_a_read(failed_write), "whole");
}

#[test]
fn only_a_successful_run_supersedes_a_command() {
    for (is_error, expected) in [(false, "superseded"), (true, "stale")] {
        let mut script = Script::new();
        let first = script.bash("make test", prose("first", 3_000));
        script.reply("", &[("bash", json!({"command": "make test"}))]);
        script.result(0, "short", is_error);
        script.talk(10);
        script.cut();
        assert_eq!(script.fate(first), expected);
    }
}

#[test]
fn protected_results_stay_however_old() {
    let mut script = Script::new();
    let text = |topic| prose(topic, 2_000);
    let image = crate::script::with_image(text("image"));
    let mut kept = vec![
        script.read("AGENTS.md", text("instructions")),
        script.bash("cat ~/.pi/agent/skills/deploy/SKILL.md", text("skill")),
        script.call("memory_search", json!({"query": "style"}), text("memory")),
        script.read("shot.png", image),
        script.read("docs/spec.md", text("pinned by path")),
        script.bash("date", text("pinned by ref")),
        script.result(7, text("no call"), false),
    ];
    script.push(Step::Ledger(Event::Pin { pin: Pin::Path("/w/docs".into()) }));
    script.push(Step::Ledger(Event::Pin { pin: Pin::Ref(script.reference(kept[5])) }));
    script.reply("", &[("bash", json!({"command": "make"}))]);
    kept.push(script.result(0, text("error"), true));
    let other = script.read("docs-old/spec.md", text("other"));
    script.talk(100);
    script.cut();
    assert_eq!(script.fate(other), "stale");
    assert!(kept.iter().all(|&position| script.fate(position) == "whole"));
}

#[test]
fn the_tail_holds_whole_batches_and_unseen_results() {
    let mut script = Script::new();
    let calls = ["a", "b", "c"].map(|command| ("bash", json!({"command": command})));
    script.reply("", &calls);
    let batch = [0, 1, 2].map(|call| script.result(call, prose(&call.to_string(), 9_000), false));
    script.say(Role::User, prose("a long paste", 9_000));
    assert!(matches!(script.cut(), Plan::Keep(_)), "the model has not seen them");
    script.reply(&prose("short", 11_000), &[]);
    assert!(matches!(script.cut(), Plan::Keep(_)), "the tail reaches into their batch");
    script.reply(&prose("more", 1_100), &[]);
    script.cut();
    assert_eq!(batch.map(|position| script.fate(position)), ["stale"; 3]);
}

#[test]
fn fresh_output_shrinks_to_an_excerpt_first() {
    let mut script = Script::new();
    let log = script.bash("make", prose("log", 5_000));
    script.talk(1);
    script.cut();
    assert_eq!(script.engine.stub(log).unwrap().form, Form::Excerpt);
    script.bash("ls", prose("more", 3_000));
    script.talk(10);
    script.cut();
    assert_eq!(script.engine.stub(log).unwrap().form, Form::Summary);
}

#[test]
fn what_was_fetched_again_stays_longer() {
    let mut script = Script::new();
    let first = script.read("a.rs", prose("a", 3_000));
    script.talk(7);
    script.cut();
    assert_eq!(script.fate(first), "stale");
    let recalled = script.call(RECALL_TOOL, json!({"ref": "r"}), prose("recalled", 3_000));
    let again = script.read("a.rs", prose("a", 3_000));
    script.talk(7);
    script.cut();
    assert_eq!([script.fate(again), script.fate(recalled)], ["whole"; 2]);
}

#[test]
fn a_file_that_was_read_again_stays_longer_even_after_a_compaction() {
    let (mut script, mut stays) = (Script::new(), Vec::new());
    for _ in 0..3 {
        let (read, mut rounds) = (script.read("a.rs", prose("a", 9_000)), 0);
        while script.fate(read) == "whole" && rounds < 30 {
            script.talk(1);
            script.cut();
            rounds += 1;
        }
        stays.push(rounds);
        script.push(Step::Compaction { summary: "So far.".into(), keep_from: None });
    }
    assert_eq!(stays, [5, 10, 10]);
}

#[test]
fn reading_stays_until_it_has_been_used_or_there_is_no_room() {
    let first_of = |files: usize, limit: Option<u64>, then: fn(&mut Script)| {
        let mut script = Script::new();
        script.request.limit = limit;
        let read = |at| script.read(&format!("{at}.rs"), prose(&format!("part {at}"), 4_000));
        let reads: Vec<_> = (0..files).map(read).collect();
        then(&mut script);
        script.cut();
        script.fate(reads[0])
    };
    assert_eq!(first_of(13, None, |_| {}), "whole");
    assert_eq!(first_of(13, None, |s| _ = s.bash("make > make.log; ls > /tmp/b.txt", "")), "whole");
    assert_eq!(first_of(13, None, |s| _ = s.reply("Here is the review.", &[])), "stale");
    assert_eq!(first_of(13, None, |s| s.edit("9.rs")), "stale");
    assert_eq!(first_of(39, None, |_| {}), "stale");
    assert_eq!(first_of(13, Some(55_000), |_| {}), "stale");
}

#[test]
fn a_stub_never_points_to_a_copy_that_is_gone() {
    let superseded = || {
        let mut script = Script::new();
        let reads = ["old", "new"].map(|topic| script.read("a.rs", prose(topic, 3_000)));
        script.talk(1);
        script.cut();
        assert_eq!(reads.map(|position| script.fate(position)), ["superseded", "whole"]);
        (script, reads)
    };
    let (mut script, reads) = superseded();
    script.talk(20);
    script.cut();
    assert_eq!(reads.map(|position| script.fate(position)), ["stale", "stale"]);

    let (mut script, reads) = superseded();
    script.talk(1);
    script.push(Step::HostEdit { target: reads[1], content: None });
    assert!(matches!(script.plan(), Plan::Cut(cut) if cut.trigger == Trigger::HistoryChanged));
    assert_eq!(script.fate(reads[0]), "stale");
}
