//! `ctx trial` through Claude Code and Codex.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client, MarkHandling, Rules};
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
    client.provider.treat_marks(MarkHandling::Ignored);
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
async fn a_run_that_the_provider_breaks_off_counts_only_the_second_time() {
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

    let first_run = Arc::new(OnceLock::new());
    let answer = |_| {
        let first_run = Arc::clone(&first_run);
        Answer::with(move |request| {
            let run = request.body.split_once("(Run ").unwrap().1[..16].to_owned();
            match (*first_run.get_or_init(|| run.clone()) == run, request.results().len()) {
                (true, 0) => Answer::call("Bash", json!({"command": "true"})),
                (true, _) => Answer::Fail(400, "credit balance is too low".into()),
                (false, _) => Answer::text("Done."),
            }
        })
    };
    client.provider.reset((0..30).map(answer));
    let (status, report) = stage.trial(&["--tasks", "tasks.toml"]).await;
    let refusals =
        report["refusals"].as_array().unwrap().iter().map(|count| count.as_u64().unwrap());
    assert_eq!((status, refusals.sum()), (0, 2_u64), "{report:#}");
}

#[tokio::test]
async fn a_run_keeps_the_checkouts_own_rules_and_is_billed_whatever_the_hosts_settings_say() {
    let client = bare(Agent::Claude).await;
    let stage = stage(&client);
    stage.set_tasks(1);
    let write = |name, text: &str| client.sandbox.write(name, text).unwrap();
    write("work/.ctx.toml", "mask.terms = ['Zorblatt']");
    write("work/.claude/settings.local.json", r#"{"permissions": {"deny": ["Bash(cat:*)"]}}"#);
    let variables = json!({"CTX_HOME": client.sandbox.path("ctx"), "CTX_PRUNE": "off"});
    write("home/.claude/settings.json", &json!({"env": variables}).to_string());
    let mut worktree = client.command("git".as_ref());
    assert!(worktree.args(["worktree", "add", "-q", "../tree"]).status().unwrap().success());
    write("tree/tasks.toml", &client.read("work/tasks.toml"));

    let run = || {
        [
            client.shell("printf 'Zorb%s' latt"),
            client.shell("cat widget.txt"),
            Answer::text("Done."),
        ]
    };
    client.provider.reset(run().into_iter().chain(run()));
    let (_, report) = stage.trial(&["--tasks", "../tree/tasks.toml"]).await;
    let requests = client.provider.take_requests();
    let results: Vec<String> = requests.iter().flat_map(|request| request.results()).collect();
    assert!(results.iter().any(|result| result.contains("CTX_")), "{results:?}");
    assert!(
        !results.iter().any(|result| result.contains("Zorblatt") || result.contains("broken")),
        "{results:?}"
    );

    // The provider's own bill, had the cache been empty at the start of each run.
    let prices = ctx_prune::ListPrices::of(report["model"].as_str().unwrap());
    let charge = |(number, request): (usize, &Arc<ctx_preflight::Received>)| {
        let cached = if number % 3 == 0 { 0 } else { request.cached };
        let usage = ctx_prune::Usage { prompt: request.prompt, cached, output: request.output };
        prices.charge(usage, request.prompt - cached, 0)
    };
    let billed: f64 = requests.iter().enumerate().map(charge).sum();
    assert!(
        (report["dollars"].as_f64().unwrap() / billed - 1.0).abs() < 0.001,
        "{billed} and {report:#}"
    );
    assert!(client.ctx(&["tune"]).contains("no evidence"));
}
