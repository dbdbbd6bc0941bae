//! `/ctx`, and the commands that show Pi's conversations from outside.

use serde_json::Value;

use crate::rig::*;
use crate::screen::Terminal;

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

        let json = |arguments: &[&str]| rig.ctx(&[arguments, &["--json"]].concat()).parse::<Value>().unwrap();
        let (shown, log) = (json(&["show"]), session_file(&mut pi).await);
        let (status, replay) = (json(&["status", "--by", "project"]), json(&["replay", &log]));
        let with = shown["dollars"]["withCtx"].as_f64().unwrap();
        for figure in [&status["period"]["groups"][0]["dollars"], &replay["withCtx"]["dollars"]] {
            assert!((figure.as_f64().unwrap() - with).abs() < 1e-4, "{figure} {with}");
        }
        assert!(status["period"]["groups"][0]["name"].as_str().unwrap().ends_with("/work"));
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
