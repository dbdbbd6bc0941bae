//! When results must go out whole.

use crate::compaction::{assert_compacted_first, past_the_window};
use crate::rig::*;

on_each_host! {
    async fn nothing_is_omitted_without_recall_or_beside_another_pruner(host) {
        let rig = Rig::new(host).await;
        let mut pi = rig.start(&[]);
        let first = reference(&rig.work_until_cut(&mut pi).await.omissions()[0]);
        let log = std::fs::read(session_file(&mut pi).await).unwrap();
        let (squatter, pruner) = (other("squatter"), other("pruner"));
        for (arguments, reason) in [
            (["--tools", "read"], "tool is not active"),
            (["-e", &squatter], "another extension owns the tool name"),
            (["-e", &pruner], "another context pruner is loaded (s1-compact)"),
        ] {
            rig.write("work/copy.jsonl", &log);
            pi = rig.start(&[arguments[0], arguments[1], "--session", "./copy.jsonl"]);
            let requests = rig.turn(&mut pi, rig.reads(2, 100)).await;
            assert!(requests.iter().all(|request| request.omissions().is_empty()), "{reason}");
            assert_eq!(pi.notices().iter().filter(|notice| notice.contains(reason)).count(), 1);
            assert_has(status(&mut pi).await, reason);
        }
        let recalled = rig.turn(&mut pi, [Answer::call("ctx_recall", json!({"ref": first}))]).await;
        assert_has(recalled[1].results().pop().unwrap(), &file(0, 3_000));
    }

    async fn a_shell_is_told_why_nothing_is_cut(host) {
        let rig = Rig::new(host).await;
        let mut pi = rig.start(&["--tools", "read"]);
        rig.turn(&mut pi, rig.reads(2, 100)).await;
        assert_has(status(&mut pi).await, "tool is not active");
        assert_has(rig.ctx(&["show"]), "No cut for now: the model is not offered the recall tool");
    }

    async fn losing_recall_between_runs_compacts_first(host) {
        let (rig, mut pi) = past_the_window(host).await;
        pi.command("/drop-recall").await.unwrap();
        assert_compacted_first(&rig.turn(&mut pi, []).await);
    }

    async fn losing_recall_in_the_middle_of_a_run_compacts_first(host) {
        let (rig, mut pi) = past_the_window(host).await;
        let requests = rig.turn(&mut pi, [Answer::call("drop_recall", json!({}))]).await;
        assert_compacted_first(&requests);
        assert!(requests[1].is_summary());
    }

    async fn standby_compacts_first(host) {
        let (rig, mut pi) = past_the_window(host).await;
        let mut pi = rig.start(&["-e", &other("pruner"), "--session", &session_file(&mut pi).await]);
        assert_compacted_first(&rig.turn(&mut pi, []).await);
    }
}

#[tokio::test]
#[ignore = "an older host: run `cargo xtask pi --older`"]
async fn an_old_host_gets_status_only_and_is_told_why() {
    let rig = Rig::new(OLD).await;
    let mut pi = rig.start(&[]);
    let requests = rig.turn(&mut pi, rig.reads(22, 3_000)).await;
    assert!(edits(&requests) == 0 && !requests[0].body.contains("ctx_recall"));
    assert_has(pi.notices()[0], "Upgrade Pi to 1.0");
    assert_has(status(&mut pi).await, "status only, since Pi 0.83.0");
}
