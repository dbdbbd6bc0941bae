//! `/ctx`, and the commands that show Pi's conversations from outside.

use serde_json::Value;

use crate::rig::*;
use crate::screen::Terminal;

fn json_of(rig: &Rig, arguments: &[&str]) -> Value {
    rig.ctx(&[arguments, &["--json"]].concat()).parse().unwrap()
}

/// The dollars of the latest conversation, with ctx and without.
fn bills(rig: &Rig) -> [f64; 2] {
    let shown = json_of(rig, &["show"]);
    ["withCtx", "withoutCtx"].map(|side| shown["dollars"][side].as_f64().unwrap())
}

on_each_host! {
    async fn the_footer_and_every_command_give_the_same_figures(host) {
        let rig = Rig::new(host).await;
        let mut pi = rig.start(&[]);
        rig.turn(&mut pi, rig.reads(44, 3_000)).await;
        let inside = pi.command("/ctx").await.unwrap();
        let bill = inside.lines().find(|line| line.starts_with("Bill     net saving")).unwrap();
        assert_has(rig.ctx(&["show"]), bill);
        let saving = bill.trim_start_matches("Bill").trim().split(" of ").next().unwrap();
        assert_has(rig.ctx(&["show", "--line"]), saving);
        assert_has(status(&mut pi).await, saving);

        let json = |arguments: &[&str]| json_of(&rig, arguments);
        let (shown, log) = (json(&["show"]), session_file(&mut pi).await);
        let (status, replay) = (json(&["status", "--by", "project"]), json(&["replay", &log]));
        let with = shown["dollars"]["withCtx"].as_f64().unwrap();
        for figure in [&status["period"]["groups"][0]["dollars"], &replay["withCtx"]["dollars"]] {
            assert!((figure.as_f64().unwrap() - with).abs() < 1e-4, "{figure} {with}");
        }
        assert!(status["period"]["groups"][0]["name"].as_str().unwrap().ends_with("/work"));
    }

    async fn a_log_with_no_cut_is_replayed_as_it_ran_and_one_without_ctx_says_so(host) {
        let rig = Rig::new(host).await;
        let mut pi = rig.start(&[]);
        rig.turn(&mut pi, rig.reads(2, 100)).await;
        let log = session_file(&mut pi).await;
        let replay = json_of(&rig, &["replay", &log]);
        let difference = replay["withCtx"]["dollars"].as_f64().unwrap() - bills(&rig)[0];
        assert!(difference.abs() < 1e-7, "{difference}");
        assert_eq!(json_of(&rig, &["show", "--session", &log])["isThroughCtx"], true);

        let mut command = rig.command(&[]);
        command.env("CTX_OFF", "1");
        let mut bare = Pi::start(command).unwrap();
        rig.turn(&mut bare, rig.reads(2, 100)).await;
        let log = session_file(&mut bare).await;
        assert_eq!(json_of(&rig, &["show", "--session", &log])["isThroughCtx"], false);
    }

    async fn the_rewrite_after_a_change_of_masking_counts_against_ctx(host) {
        for command in ["/ctx-allow STAND_IN", "/ctx off masking"] {
            let rig = Rig::new(host).await;
            let mut pi = rig.start(&[]);
            let secret = ["k3Qz9vXw", "7bLp2mRd"].concat();
            rig.sandbox.write("work/.env", format!("API_KEY={secret}\n")).unwrap();
            let work = [Answer::bash("cat .env")].into_iter().chain(rig.reads(4, 3_000));
            let result = rig.turn(&mut pi, work).await[1].results().pop().unwrap();
            let before = bills(&rig);
            let stand_in = ctx_egress::stand_ins(result.as_bytes()).next().unwrap();
            pi.command(&command.replace("STAND_IN", &result[stand_in])).await.unwrap();
            assert!(rig.ask(&mut pi).await.body.contains(&secret));
            let after = bills(&rig);
            assert!(after[0] - before[0] > 2.0 * (after[1] - before[1]), "{command}: {before:?} {after:?}");
        }
    }

    async fn cuts_are_switched_off_and_ordered_and_the_model_cannot_switch(host) {
        let rig = Rig::new(host).await;
        let mut pi = rig.start(&[]);
        assert_has(pi.command("/ctx off").await.unwrap(), "Cuts are off");
        assert_eq!(edits(&rig.turn(&mut pi, rig.reads(44, 3_000)).await), 0);
        assert_has(pi.command("/ctx").await.unwrap(), "you have switched cuts off");
        assert_has(pi.command("/ctx cut").await.unwrap(), "each later");
        let tried = rig.turn(&mut pi, [Answer::bash("ctx off masking")]).await;
        assert!(!tried[0].omissions().is_empty());
        assert_has(tried[1].results().last().unwrap(), "is for the user to run");
    }

    async fn a_variable_starts_pi_without_ctx(host) {
        let rig = Rig::new(host).await;
        let mut command = rig.command(&[]);
        command.env("CTX_OFF", "1");
        let mut pi = Pi::start(command).unwrap();
        assert!(!rig.ask(&mut pi).await.body.contains("ctx_recall"));
    }
}

#[tokio::test]
async fn a_cut_and_the_summary_are_on_pis_own_screen() {
    let rig = Rig::new("1.11.0").await;
    rig.provider.queue(rig.reads(44, 3_000).into_iter().chain([Answer::text("All is read.")]));
    let pi = rig.command(&[]);
    let words = std::iter::once(pi.get_program()).chain(pi.get_args());
    let line = shlex::try_join(words.map(|word| word.to_str().unwrap())).unwrap();
    let tmux = || {
        let mut tmux = rig.sandbox.command("tmux".as_ref());
        tmux.env("CTX_BINARY", CTX);
        tmux
    };
    let terminal = Terminal::start(tmux, &line, "ctx: ready").await;
    let screen = terminal.ask("Read it all.", "All is read.").await;
    assert_has(screen, " omitted, net ");
    assert_has(
        terminal.tmux(&["capture-pane", "-p", "-J", "-S", "-"]),
        "tokens, since the saving repays",
    );
    terminal.ask("/ctx show", "recaps and stubs").await;
}
