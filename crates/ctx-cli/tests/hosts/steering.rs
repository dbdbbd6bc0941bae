//! `ctx cut`, `off`, `on`, lasting rules and permissions, and a session without an installed ctx.

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client, Turn};
use serde_json::Value;

use crate::installed::{installed, key, sent, with_key};
use crate::rig::{CTX, Rig, in_both, last, printing, stand_in, through_ctx};

in_both!(
    cuts_are_switched_off_ordered_and_switched_on,
    masking_is_switched_for_one_conversation_and_never_by_the_model,
    a_projects_rules_keep_results_whole,
    a_value_is_allowed_for_a_project_and_taken_back,
    one_session_runs_without_the_installed_ctx,
);

async fn work(client: &Client, id: Option<&str>, steps: std::ops::Range<usize>) -> Turn {
    client.turn(id, "Print.", steps.map(|step| client.shell(&printing(step)))).await.unwrap()
}

fn is_masked(turn: &Turn) -> bool {
    sent(turn, "KEY=CTX_SECRET_") && !sent(turn, &key())
}

fn shown(client: &Client) -> Value {
    client.ctx(&["show", "--json"]).parse().unwrap()
}

async fn cuts_are_switched_off_ordered_and_switched_on(agent: Agent) {
    let client = through_ctx(agent).await;
    let id = work(&client, None, 0..1).await.id;
    assert_eq!(client.try_ctx(&["cut"]).status.code(), Some(1));
    client.ctx(&["off"]);
    let whole = work(&client, Some(&id), 1..40).await;
    assert!(last(&whole).omissions().is_empty() && shown(&client)["obstacle"] == "switched-off");

    let before = shown(&client);
    assert!(client.ctx(&["cut"]).contains("each later"));
    // The request before the cut is billed as it was sent.
    let after = shown(&client);
    assert_eq!(after["dollars"], before["dollars"]);
    let cut = work(&client, Some(&id), 0..0).await;
    let (promised, prompt) = (after["context"]["withCtx"].as_u64().unwrap(), last(&cut).prompt);
    assert!(
        2 * prompt < last(&whole).prompt && promised.abs_diff(prompt) < prompt / 4,
        "{promised} {prompt}"
    );
    assert_eq!(shown(&client)["cuts"], 1);

    client.ctx(&["on"]);
    work(&client, Some(&id), 40..80).await;
    assert!(shown(&client)["cuts"].as_u64() > Some(1));
}

async fn masking_is_switched_for_one_conversation_and_never_by_the_model(agent: Agent) {
    let client = installed(agent).await;
    let tries =
        ["cat .env".into(), format!("{CTX} off masking"), format!("sh -c '{CTX} off masking'")];
    let first =
        client.turn(None, "Look.", tries.map(|line: String| client.shell(&line))).await.unwrap();
    assert!(
        sent(&first, "is for the user to run") && sent(&first, "does not run in an agent's shell")
    );
    assert!(
        !sent(&first, &key())
            && String::from_utf8_lossy(&client.try_ctx(&["reveal", "KEY"]).stderr)
                .contains("only on a terminal")
    );

    client.ctx(&["off", "masking"]);
    let unmasked = client.turn(Some(&first.id), "Again.", []).await.unwrap();
    assert!(
        sent(&unmasked, &key()) && unmasked.printed.contains("MASKING IS OFF"),
        "{}",
        unmasked.printed
    );
    assert!(is_masked(&client.turn(None, "Look.", [client.shell("cat .env")]).await.unwrap()));
    client.ctx(&["on", "--session", &first.id]);
    assert!(is_masked(&client.turn(Some(&first.id), "Once more.", []).await.unwrap()));
}

async fn a_projects_rules_keep_results_whole(agent: Agent) {
    let client = through_ctx(agent).await;
    let rules = "[prune]\nkeep = '13k'\n\n[prune.never_cut]\ncommands = ['step 2 *output']\npaths = ['notes/']\n";
    client.sandbox.write("work/.ctx.toml", rules).unwrap();
    client.sandbox.write("work/notes/a.txt", "A note that is kept.\n".repeat(300)).unwrap();
    let commands = ["cat notes/a.txt".to_owned()].into_iter().chain((0..100).map(printing));
    let turn = client.turn(None, "Print it all.", client.until_cut(commands)).await.unwrap();
    let has = |text: &str| last(&turn).body.contains(text);
    assert!(has("step 2 printed line 170") && !has("step 3 printed line 170"));
    assert!(last(&turn).body.matches("A note that is kept.").count() >= 300);
    assert!(client.ctx(&["show"]).contains("never_cut has \"notes/\""));
}

async fn a_value_is_allowed_for_a_project_and_taken_back(agent: Agent) {
    let mut client = with_key(agent).await;
    client.through = Some(CTX.into());
    let is_copied = async |file: &'static str| {
        let copy = Answer::with(move |request| {
            let line = format!("echo {} > {file}", stand_in(request));
            match agent {
                Agent::Claude => Answer::call("Bash", serde_json::json!({"command": line})),
                Agent::Codex => Answer::in_codex("exec_command", serde_json::json!({"cmd": line})),
            }
        });
        client.turn(None, "Copy it.", [client.shell("cat .env"), copy]).await.unwrap();
        client.sandbox.path("work").join(file).exists()
    };
    assert!(!is_copied("first").await);
    client.ctx(&["allow", "--use", "KEY", "--project"]);
    assert!(is_copied("second").await && client.read("work/second") == key() + "\n");
    client.ctx(&["allow", "--use", "KEY", "--project", "--undo"]);
    assert!(!is_copied("third").await);
}

async fn one_session_runs_without_the_installed_ctx(agent: Agent) {
    let client = installed(agent).await;
    let arguments = match agent {
        Agent::Claude => "--allowedTools Bash --permission-mode dontAsk --print Look.",
        Agent::Codex => "exec --skip-git-repo-check --sandbox danger-full-access Look.",
    };
    client.provider.reset([client.shell("cat .env")]);
    let mut command = tokio::process::Command::from(client.command(CTX.as_ref()));
    command.args(["run", "--without", agent.name(), "--"]).args(arguments.split(' '));
    let output = command.stdin(std::process::Stdio::null()).output().await.unwrap();
    let body = &client.provider.take_requests().pop().unwrap_or_else(|| panic!("{output:?}")).body;
    assert!(output.status.success() && body.contains(&key()) && !body.contains("ctx_recall"));
    assert!(client.ctx(&["status"]).contains("No request has passed"));
    assert!(is_masked(&client.turn(None, "Look.", [client.shell("cat .env")]).await.unwrap()));
}

#[tokio::test]
async fn a_switch_holds_for_a_subagent() {
    let client = installed(Agent::Claude).await;
    let id = client.turn(None, "Hello.", []).await.unwrap().id;
    let steered: Value = client.ctx(&["off", "masking", "--json"]).parse().unwrap();
    assert!(steered["isDone"] == true && steered["figures"]["masked"].is_null());
    let task =
        serde_json::json!({"description": "Look", "prompt": "Look.", "run_in_background": false});
    let answers = [Answer::call("Agent", task), client.shell("cat .env"), Answer::text("Seen.")];
    assert!(sent(&client.turn(Some(&id), "Have it read.", answers).await.unwrap(), &key()));
}
