//! A replay of a run without ctx makes the cuts that ctx makes in the same run.

use std::collections::BTreeSet;

use crate::rig::*;

/// For each request that was cut: its number, and the numbers of the messages at which its edits start.
type Cuts = Vec<(usize, BTreeSet<usize>)>;

struct Case {
    model: Value,
    thinks: bool,
    retention: &'static str,
}

/// Runs six tasks, and returns the cuts that `ctx replay` shows for the session.
async fn cuts(host: &'static str, case: &Case, with_ctx: bool) -> Cuts {
    let (model, binds_reasoning) = (case.model.clone(), case.thinks);
    let rig = Rig::with(host, Setup { binds_reasoning, model, with_ctx, ..Setup::default() }).await;
    let mut command = rig.command(&["--thinking", if case.thinks { "medium" } else { "off" }]);
    command.env("PI_CACHE_RETENTION", case.retention);
    let mut pi = Pi::start(command).unwrap();
    let requests = crate::saving::work(&rig, &mut pi, 6).await;
    let log = ctx_logs::Log::open(session_file(&mut pi).await.as_ref()).unwrap();

    let messages = log.steps.iter().filter_map(|step| match step {
        ctx_prune::Step::Message(message) => Some(message.origin),
        _ => None,
    });
    let messages: Vec<usize> = messages.collect();
    let replay = ctx_prune::Replayer::new(log.config()).run(log.steps).unwrap();
    let numbers = |request: &ctx_prune::Replayed| -> BTreeSet<usize> {
        let stubs = request.edits.iter().map(|edit| edit.origin);
        let origins = stubs.chain(request.folds.iter().map(|fold| fold.origins.0));
        origins.map(|origin| messages.binary_search(&origin).unwrap()).collect()
    };
    let cuts: Cuts =
        replay.requests.iter().map(numbers).enumerate().filter(|it| !it.1.is_empty()).collect();
    // With ctx on, a replay only reads the cuts back, and those are the ones that were sent.
    assert!(!with_ctx || crate::rig::cuts(&requests).iter().eq(cuts.iter().map(|it| &it.0)));
    cuts
}

on_each_host! {
    async fn a_replay_makes_the_cuts_of_a_live_run(host) {
        let managed = json!({"id": "claude-opus-5-5", "reasoning": true, "compat": {"supportsMidConvoEffort": true}});
        let mut seen = Vec::new();
        for case in [
            Case { model: json!({}), thinks: false, retention: "" },
            Case { model: json!({}), thinks: false, retention: "long" },
            Case { model: managed, thinks: true, retention: "" },
            Case { model: json!({"id": "claude-opus-5-5", "reasoning": true}), thinks: true, retention: "" },
        ] {
            let live = cuts(host, &case, true).await;
            assert_eq!(cuts(host, &case, false).await, live, "{} {}", case.model, case.retention);
            seen.push(live);
        }
        // The cases must make cuts, and not all the same ones, or they would show nothing.
        assert!(!seen.contains(&Vec::new()) && seen.iter().any(|cuts| *cuts != seen[0]));
    }
}
