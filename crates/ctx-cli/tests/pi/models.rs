//! Prices, caches and reasoning, by the model that answers.

use std::time::Duration;

use crate::checker::assert_checked;
use crate::rig::*;

/// Leaves a little stale text in a large prompt, which only a cold cache makes worth cutting.
async fn barely_stale(rig: &Rig, pi: &mut Pi) {
    let mut answers = rig.reads(1, 4_000);
    answers.extend((0..7).map(|_| Answer::bash("true")));
    answers.push(Answer::Text(file(0, 60_000)));
    assert_eq!(edits(&rig.turn(pi, answers).await), 0);
}

async fn is_cut_after(rig: &Rig, pi: &mut Pi, seconds: u64) -> bool {
    tokio::time::sleep(Duration::from_secs(seconds)).await;
    !rig.ask(pi).await.omissions().is_empty()
}

async fn reasoning(host: &'static str, model: Value) -> (Rig, Pi, Requests) {
    let rig = Rig::with(host, Setup { binds_reasoning: true, model, ..Setup::default() }).await;
    let mut pi = rig.start(&["--thinking", "medium"]);
    let mut requests = Vec::new();
    for _ in 0..9 {
        requests.extend(rig.turn(&mut pi, rig.reads(4, 3_000)).await);
    }
    assert_checked(&mut pi, &requests).await;
    (rig, pi, requests)
}

on_each_host! {
    async fn a_pause_is_cold_only_when_the_lifetime_is_known(host) {
        for (model, is_cold) in [(json!({"promptCache": {"short": 6}}), true), (json!({}), false)] {
            let rig = Rig::with(host, Setup { model, ..Setup::default() }).await;
            let mut pi = rig.start(&[]);
            barely_stale(&rig, &mut pi).await;
            assert_eq!(is_cut_after(&rig, &mut pi, 7).await, is_cold);
        }
    }

    async fn a_model_switch_is_a_cold_cache(host) {
        let rig = Rig::new(host).await;
        let mut pi = rig.start(&[]);
        barely_stale(&rig, &mut pi).await;
        pi.call(json!({"type": "set_model", "provider": "two", "modelId": "model"})).await.unwrap();
        assert!(is_cut_after(&rig, &mut pi, 0).await);
    }

    async fn a_virtual_model_is_priced_by_the_one_that_answers(host) {
        let rig = Rig::with(host, Setup { window: 80_000, ..Setup::default() }).await;
        let mut pi = rig.start(&["-e", &other("router"), "--model", "router/auto"]);
        let requests = rig.turn(&mut pi, rig.reads(40, 3_000)).await;
        assert!(requests.iter().all(|r| r.provider == "two" && r.status == 200 && !r.is_summary()));
        assert!((1..6).contains(&edits(&requests)));
        assert_has(status(&mut pi).await, "Model: two/model (observed, not attested), cache read 0.1× and write 1.25× input,");
    }

    async fn a_rejected_cut_is_released_and_the_run_goes_on(host) {
        let (rig, mut pi, requests) = reasoning(host, json!({"reasoning": true})).await;
        let rejected: Vec<_> = requests.iter().filter(|request| request.status == 400).collect();
        assert_eq!(rejected.len(), 1, "{:?}", pi.notices());
        assert!(!rejected[0].omissions().is_empty());
        let accepted: Requests = requests.iter().filter(|r| r.status == 200).cloned().collect();
        assert_eq!((accepted.len(), edits(&accepted)), (45, 0));
        assert_has(pi.notices().join("\n"), "stops cutting for this model");

        let mut pi = rig.start(&["--session", &session_file(&mut pi).await]);
        assert!(rig.ask(&mut pi).await.extends(accepted.last().unwrap()));
        assert_has(status(&mut pi).await, "rejected a cut");
    }

    async fn a_model_that_is_known_to_reject_is_cut_between_tasks_without_its_reasoning(host) {
        let (.., requests) = reasoning(host, json!({"id": "claude-opus-5-5", "reasoning": true})).await;
        let cuts = cuts(&requests);
        assert!(all_accepted(&requests) && !cuts.is_empty());
        assert!(cuts.iter().all(|&at| at % 5 == 0 && !requests[at].body.contains("signature")), "{cuts:?}");
    }

    async fn where_reasoning_is_dropped_cuts_come_at_the_start_of_a_turn(host) {
        let model = json!({"reasoning": true, "compat": {"supportsMidConvoEffort": true}});
        let (.., requests) = reasoning(host, model).await;
        let cuts = cuts(&requests);
        assert!(all_accepted(&requests) && requests.last().unwrap().dropped_reasoning > 0);
        assert!(!cuts.is_empty() && cuts.iter().all(|at| at % 5 == 0), "{cuts:?}");
    }
}

#[tokio::test]
async fn a_cache_that_pi_is_warming_is_not_cold() {
    // Pi warms only a cache that would be dear to lose.
    let cost = json!({"input": 100, "output": 500, "cacheRead": 5, "cacheWrite": 125});
    let model = json!({"promptCache": {"short": 13}, "cost": cost});
    let rig = Rig::with(NEWEST, Setup { model, ..Setup::default() }).await;
    rig.set("cacheWarming", "idle".into());
    let mut pi = rig.start(&[]);
    barely_stale(&rig, &mut pi).await;
    rig.ask(&mut pi).await;
    assert!(!is_cut_after(&rig, &mut pi, 14).await);
    assert_has(std::fs::read_to_string(session_file(&mut pi).await).unwrap(), "cache_warm");
}

on_each_host! {
    async fn a_cut_that_was_not_to_blame_is_forgiven(host) {
        let rig = Rig::new(host).await;
        let mut pi = rig.start(&[]);
        barely_stale(&rig, &mut pi).await;
        rig.write("ctx/settings.toml", "prune.auto = false");
        rig.turn(&mut pi, rig.reads(22, 3_000)).await;
        assert_has(pi.command("/ctx-prune").await.unwrap(), "Folded ");
        let failed = rig.turn(&mut pi, (0..4).map(|_| Answer::Fail(400, "bad image".into()))).await;
        assert_eq!(failed.iter().map(|request| request.omissions().is_empty()).collect::<Vec<_>>(), [false, false, false, true]);
        assert_has(pi.command("/ctx-prune").await.unwrap(), "Folded ");
    }

    async fn releasing_stubs_under_bound_reasoning_never_gives_a_400(host) {
        let model = json!({"id": "claude-opus-5-5", "reasoning": true});
        let rig = Rig::with(host, Setup { binds_reasoning: true, model, ..Setup::default() }).await;
        let other = json!({"type": "set_model", "provider": "two", "modelId": "claude-opus-5-5"});
        let mut pi = rig.start(&["--thinking", "medium"]);
        rig.turn(&mut pi, rig.reads(22, 3_000)).await;
        pi.call(other).await.unwrap();
        assert!(!rig.ask(&mut pi).await.omissions().is_empty());
        pi.command("/ctx-reset").await.unwrap();
        let after = rig.turn(&mut pi, rig.reads(2, 100)).await;
        assert!(all_accepted(&after) && after[0].omissions().is_empty() && edits(&after) == 0);
    }
}
