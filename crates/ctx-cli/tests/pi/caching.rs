//! Cache marks and lifetimes, against a provider whose clock the test moves.

use std::time::Duration;

use crate::clock::set_forward;
use crate::rig::*;
use crate::saving::work;

/// A model that is priced and cached as Claude's newest are.
fn on_claude(with_ctx: bool) -> Setup {
    let cost = json!({"input": 4, "output": 20, "cacheRead": 0.2, "cacheWrite": 5});
    let model =
        json!({"id": "claude-opus-5", "cost": cost, "promptCache": {"short": 300, "long": 3600}});
    Setup { model, with_ctx, window: 1_000_000, ..Setup::default() }
}

/// Four sittings of three tasks, ten minutes apart.
async fn work_with_pauses(rig: &Rig, masking: &str) -> Requests {
    let mut requests = Vec::new();
    for sitting in 0..4 {
        let mut command = rig.command(if sitting == 0 { &[] } else { &["--continue"] });
        command
            .env("CTX_MASK", masking)
            .envs(set_forward(rig.provider.advance(Duration::from_mins(10))));
        requests.extend(work(rig, &mut Pi::start(command).unwrap(), 3).await);
    }
    requests
}

fn bill(requests: &Requests) -> f64 {
    requests.iter().map(|request| request.cost_at(0.05)).sum()
}

on_each_host! {
    async fn a_run_with_three_ten_minute_pauses_bills_at_most_65_percent_with_masking_on_or_off(host) {
        let without = work_with_pauses(&Rig::with(host, on_claude(false)).await, "on").await;
        for masking in ["on", "off"] {
            let rig = Rig::with(host, on_claude(true)).await;
            let with = work_with_pauses(&rig, masking).await;
            let ratio = bill(&with) / bill(&without);
            println!("{} requests, {} cuts, bill {ratio:.3}", with.len(), edits(&with));
            assert!(with.len() == without.len() && ratio <= 0.65);
            assert_eq!(with.iter().position(|request| request.long_writes > 0), Some(33));
            assert!(with[66].cached > 0 && with[99].cached > with[66].cached);
            assert_has(rig.ctx(&["status", "--json"]).replace(' ', ""), r#""shortReads":0"#);
        }
    }

    async fn marks_that_are_refused_are_left_out_and_the_cut_stays(host) {
        let rig = Rig::new(host).await;
        rig.provider.treat_marks(ctx_preflight::MarkHandling::Refused);
        let mut pi = rig.start(&[]);
        let requests = rig.turn(&mut pi, rig.reads(44, 3_000)).await;
        assert_eq!(requests.iter().filter(|request| request.status != 200).count(), 4);
        assert!(!requests.last().unwrap().omissions().is_empty());
        assert_has(rig.ctx(&["status"]), "cache marks were refused by one/model");
    }
}
