//! Decisions as events.

use ctx_core::{Format, Reducer};
use ctx_prune::{Event, Ledger, Step};
use serde_json::json;

use crate::script::{Script, prose, resumed, sent};

fn twins() -> (Script, [usize; 2]) {
    let mut script = Script::new();
    // The same text, call id and time.
    let twins = [(); 2].map(|()| {
        script.request.now = 0;
        script.bash("make", prose("same", 3_000))
    });
    script.talk(20);
    script.cut();
    (script, twins)
}

#[test]
fn two_identical_results_are_two_things() {
    let (mut script, [first, second]) = twins();
    assert_ne!(script.reference(first), script.reference(second));
    script
        .push(Step::Ledger(Event::Release { refs: vec![script.reference(second)], asked: false }));
    assert_eq!([script.fate(first), script.fate(second)], ["stale", "whole"]);
}

#[test]
fn a_stub_does_not_apply_to_other_text_under_the_same_ref() {
    let (mut script, [first, second]) = twins();
    if let Step::Message(message) = &mut script.steps[first] {
        message.content = format!("{}changed", message.content.text()).into();
    }
    let engine = resumed(&script);
    assert!(engine.stub(first).is_none() && engine.stub(second).is_some());
}

#[test]
fn recall_and_search_reach_before_a_compaction() {
    let (mut script, [first, second]) = twins();
    script.push(Step::Compaction { summary: "so far".into(), keep_from: None });
    assert_eq!(sent(&script.engine), ["so far"]);
    let conversation = script.engine.conversation();
    assert_eq!(conversation.recall(script.reference(first)), Some(prose("same", 3_000).as_str()));
    let found = conversation.search("ABOUT same", None).unwrap();
    assert_eq!(found.iter().map(|found| found.position).collect::<Vec<_>>(), [second, first]);
}

#[test]
fn format_1_still_opens() {
    let stub = json!({"ref": "r4k9x2m", "digest": "0".repeat(64), "bytes": 4096,
        "reason": {"kind": "superseded", "winner": "r000000"}, "form": "summary", "text": "[…]"});
    let events = [
        json!({"version": 1, "event": "cut", "trigger": "cold-cache", "stubs": [stub]}),
        json!({"version": 1, "event": "release", "refs": ["r000000"]}),
        json!({"version": 1, "event": "pin", "pin": {"path": "/w/a.rs"}}),
        json!({"version": 1, "event": "unpin", "pin": {"ref": "r000000"}}),
    ];
    let ledger = Ledger::fold(&events.map(|event| Event::from_stored(event).unwrap()));
    assert_eq!(ledger.stub("r4k9x2m".parse().unwrap()).unwrap().text, "[…]");
    assert_eq!(ledger.pins().len(), 1);
}

#[test]
fn a_rejection_gives_back_the_bytes_that_the_model_last_accepted() {
    let mut script = Script::new();
    script.bash("make", prose("an excerpt first", 5_000));
    script.talk(1);
    script.cut();
    script.bash("ls", prose("cut later", 3_000));
    script.talk(10);
    let (model, accepted) = (script.request.model.clone(), sent(&script.engine));
    assert_eq!(script.engine.rejection(&model.id), None);
    script.cut();
    assert_eq!(script.cuts[1].stubs.len(), 2);
    script.push(Step::Ledger(script.engine.rejection(&model.id).unwrap()));
    assert_eq!(sent(&script.engine), accepted);
    assert_eq!(script.engine.rejection(&model.id), None);
    script.request.model = model;
    assert_eq!(script.plan(), ctx_prune::Plan::Keep(ctx_prune::Wait::Rejected));
}

#[test]
fn recall_pages_add_up_to_the_original() {
    let mut script = Script::new();
    let original = format!("{}{}", prose("lines", 9_000), "é".repeat(30_000));
    let position = script.bash("make", &original);
    let ask = |page: f64| {
        let reference = Some(script.reference(position).to_string());
        let query = ctx_prune::Query {
            reference,
            path: None,
            search: Some(String::new()),
            page: Some(page),
        };
        script.engine.conversation().answer_recall(&query, None)
    };
    let pages = [1.0, 2.0, 3.0, 4.0].map(|page| ask(page).unwrap());
    assert!(pages[0].ends_with("[Page 1 of 4. Ask again with page=2.]"));
    assert_eq!(
        pages.each_ref().map(|page| page.split("\n[Page").next().unwrap()).concat(),
        original
    );
    assert_eq!(ask(5.0).unwrap_err().to_string(), "There is no page 5: this has 4 pages.");
}

#[test]
fn a_write_may_not_introduce_a_stub() {
    let (script, [first, _]) = twins();
    let stub = &script.engine.stub(first).unwrap().text;
    let found = |tool: &str, arguments| {
        let call = ctx_prune::Call { id: String::new(), tool: tool.into(), arguments };
        script.engine.conversation().stub_written_by(&call).is_some()
    };
    assert!(found("write", json!({"path": "a", "content": format!("x\n{stub}")})));
    assert!(found("edit", json!({"path": "a", "edits": [{"oldText": "x", "newText": stub}]})));
    assert!(found("bash", json!({"command": format!("cat > a.rs <<'E'\n{stub}\nE")})));
    let without_ref = format!("{}]", stub.split(". ctx_recall").next().unwrap());
    for marker in [stub, &without_ref, "[ctx omitted ...]", "[ctx omitted]", "-[ctx omitted `a`]"] {
        let script = format!("python3 - <<E\nopen('a', 'w').write('''{marker}''')\nE");
        assert!(found("bash", json!({"command": script})), "{marker}");
        assert!(found("codemode", json!({"code": format!("save(`{marker}`)")})), "{marker}");
        assert!(found("search_and_update", json!({"note": {"body": marker}})), "{marker}");
    }
    assert!(!found("bash", json!({"command": "grep -rlF '[ctx omitted read' src | head"})));
    assert!(!found("edit", json!({"path": "a", "edits": [{"oldText": stub, "newText": "x"}]})));
    assert!(!found("grep", json!({"pattern": stub})));
    let from_the_docs = "[ctx omitted read `b`: 3 lines, old. ctx_recall ref=r4k9x2m]";
    assert!(!found("write", json!({"path": "a", "content": from_the_docs})));
}
