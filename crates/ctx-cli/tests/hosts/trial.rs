//! `ctx trial` through Claude Code and Codex.

use std::time::Duration;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client, Marks, Rules};
use serde_json::json;

use crate::rig::{CTX, Rig, bare, in_both, with_rules};
use crate::trials::{Model, Stage};

in_both!(three_models_are_told_apart);

fn stage(client: &Client) -> Stage<'_> {
    let common = Stage {
        sandbox: &client.sandbox,
        provider: &client.provider,
        ctx: Box::new(|| client.command(CTX.as_ref())),
        agent: client.agent.name(),
        arguments: &["--allowedTools", "Bash", "--permission-mode", "dontAsk"],
        shell: |line| Answer::call("Bash", json!({"command": line})),
        recall: |arguments| Answer::call("mcp__plugin_ctx_ctx__ctx_recall", arguments),
    };
    match client.agent {
        Agent::Claude => common,
        Agent::Codex => Stage {
            arguments: &["--sandbox", "danger-full-access"],
            shell: |line| Answer::in_codex("exec_command", json!({"cmd": line})),
            recall: |arguments| Answer::call("mcp__ctx.ctx_recall", arguments),
            ..common
        },
    }
}

async fn three_models_are_told_apart(agent: Agent) {
    stage(&bare(agent).await).assert_three_models_are_told_apart().await;
}

#[tokio::test]
async fn each_assumption_gets_a_yes_or_a_no_in_claude_code() {
    let client =
        with_rules(Agent::Claude, Rules { window: 1_000_000, binds_reasoning: true }).await;
    assert_eq!(stage(&client).assumptions(true).await, [true, true, true]);
    client.provider.treat_marks(Marks::Ignored);
    assert_eq!(stage(&client).assumptions(false).await, [true, false, false]);
}

#[tokio::test]
async fn a_model_without_reasoning_does_not_show_that_a_fold_is_accepted_with_it() {
    assert_eq!(stage(&bare(Agent::Codex).await).assumptions(true).await, [false, true, true]);
}

#[tokio::test]
async fn a_trial_asks_first_stops_at_its_cap_and_goes_on_after_an_interruption() {
    let client = bare(Agent::Claude).await;
    let stage = stage(&client);
    stage.set_tasks(1);
    let unasked = stage.command(&["--tasks", "tasks.toml"]).output().unwrap();
    assert!(!unasked.status.success() && String::from_utf8_lossy(&unasked.stderr).contains("$20"));
    assert!(client.provider.requests().is_empty());

    // A model that never ends.
    client.provider.reset((0..500).map(|_| client.shell("sleep 0.2")));
    let (status, capped) = stage.trial(&["--tasks", "tasks.toml", "--cap", "0.15"]).await;
    let spent = capped["dollars"].as_f64().unwrap();
    assert!(
        status == 2 && capped["isComplete"] == false && (0.15..0.3).contains(&spent),
        "{capped:#}"
    );

    stage.play(Model::GoesOn);
    let mut running = stage.command(&["--tasks", "tasks.toml", "--yes"]).spawn().unwrap();
    let ended_runs = || client.read("work/ctx-trial/state.json").matches("isSolved").count();
    while ended_runs() == 0 {
        assert!(running.try_wait().unwrap().is_none());
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    std::process::Command::new("kill").args(["-INT", &running.id().to_string()]).status().unwrap();
    let status = tokio::task::spawn_blocking(move || running.wait()).await.unwrap().unwrap();
    assert!(!status.success() && ended_runs() == 1);

    stage.play(Model::GoesOn);
    client.provider.take_requests();
    let (status, report) = stage.trial(&["--tasks", "tasks.toml"]).await;
    assert!(status == 0 && report["pairs"].as_array().unwrap().len() == 1, "{report:#}");
    assert_eq!(report["pairs"][0]["with"]["requests"], client.provider.requests().len());
}

#[tokio::test]
async fn a_run_that_the_provider_refuses_counts_for_neither_arm() {
    let client = bare(Agent::Claude).await;
    let stage = stage(&client);
    stage.set_tasks(1);
    let refusals = (0..20).map(|_| Answer::Fail(400, "credit balance is too low".into()));
    client.provider.reset([client.shell("true")].into_iter().chain(refusals));
    let command = stage.command(&["--tasks", "tasks.toml", "--yes"]);
    let output = tokio::process::Command::from(command).output().await.unwrap();
    assert!(
        output.status.code() == Some(2)
            && String::from_utf8_lossy(&output.stderr).contains("does not count"),
        "{output:?}"
    );
    assert!(!client.read("work/ctx-trial/state.json").contains("isSolved"));
}
