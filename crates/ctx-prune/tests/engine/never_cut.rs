//! The user's lasting rules, and the reasons that a result is whole.

use ctx_prune::*;
use serde_json::json;

use crate::script::{Script, prose};

/// Whether a rule with this `pattern` holds a read of `path`.
fn holds(pattern: &str, path: &str) -> bool {
    let mut script = Script::folding();
    script.engine.set_never_cut(NeverCut { paths: vec![pattern.into()], ..NeverCut::default() });
    let read = script.read(path, prose("text", 2_000));
    script.engine.why_whole(&script.request)[&read] == WhyWhole::NeverCut(pattern.into())
}

#[test]
fn a_path_fits_by_a_name_at_any_depth_or_from_the_folder() {
    for (pattern, path) in [
        ("*.proto", "a/b.proto"),
        ("spec/", "docs/spec/a.md"),
        ("./docs/spec", "docs/spec/a.md"),
        ("**/api/*.ts", "api/a.ts"),
    ] {
        assert!(holds(pattern, path), "{pattern} {path}");
    }
    for (pattern, path) in [
        ("spec", "inspect/a.md"),
        ("docs/spec", "old/docs/spec/a.md"),
        ("docs/spec", "docs/specs.md"),
    ] {
        assert!(!holds(pattern, path), "{pattern} {path}");
    }
}

#[test]
fn a_rule_keeps_its_results_through_a_cut_and_lets_them_go_when_it_is_removed() {
    let mut script = Script::folding();
    let rules = NeverCut {
        tools: vec!["MCP__tracker__*".into()],
        commands: vec!["make plan".into()],
        paths: Vec::new(),
    };
    script.engine.set_never_cut(rules);
    script.reply("", &[("mcp__tracker__get", json!({"id": 7}))]);
    let ticket = script.result(0, prose("ticket", 2_000), false);
    let plan = script.bash("cd infra && make plan", prose("plan", 2_000));
    let other = script.bash("make", prose("build", 2_000));
    for step in 0..40 {
        script.bash(&format!("step {step}"), prose(&step.to_string(), 2_000));
    }
    assert_eq!(script.engine.why_whole(&script.request)[&other], WhyWhole::Old);
    script.cut();
    assert_eq!(
        [ticket, plan, other].map(|result| script.fate(result)),
        ["whole", "whole", "folded"]
    );
    script.engine.set_never_cut(NeverCut::default());
    assert_eq!(script.engine.why_whole(&script.request)[&plan], WhyWhole::Old);
}
