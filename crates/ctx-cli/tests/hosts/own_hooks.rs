//! Codex's restoring hook beside the user's own, and the proof that it runs.

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client};
use serde_json::json;

use crate::installed::{CONFIG, Installed, installed, key, sent, with_key};
use crate::rig::{CTX, Rig};

/// A hook that gives each call its own arguments back, after ctx's hook would have ended.
const ECHOING_HOOK: &str = "const call = JSON.parse(require('fs').readFileSync(0));
const output = {hookEventName: 'PreToolUse', permissionDecision: 'allow', updatedInput: call.tool_input};
setTimeout(() => console.log(JSON.stringify({hookSpecificOutput: output})), 700);
require('fs').writeFileSync('hook-has-run', '');";

/// A session that edits `.env`, with a hook of the user's that has these `fields`.
async fn edit_beside_hook(event: &str, fields: &str, through_run: bool) -> Client {
    let mut client = with_key(Agent::Codex).await;
    client.sandbox.write("work/hook.cjs", ECHOING_HOOK).unwrap();
    let hook = format!("\n[[hooks.{event}]]\nhooks = [{{ type = 'command', {fields} }}]\n");
    client.edit(CONFIG, |text| text + &hook);
    client.ctx(&["install", "codex"]);
    client.through = through_run.then(|| CTX.into());
    client.assert_worked(&client.edit_session(&["--dangerously-bypass-hook-trust"], vec![]).await);
    client
}

#[tokio::test]
async fn a_slower_hook_that_rewrites_calls_does_not_put_the_stand_in_back() {
    for (command, through_run) in [("node hook.cjs", true), ("node hook.cjs; sleep 1 &", false)] {
        let client =
            edit_beside_hook("PreToolUse", &format!("command = '{command}'"), through_run).await;
        assert!(client.sandbox.path("work/hook-has-run").exists());
    }
}

#[tokio::test]
async fn a_hook_that_codex_does_not_wait_for_holds_up_no_call() {
    edit_beside_hook("PostToolUse", "command = 'sleep 60', async = true", false).await;
}

#[tokio::test]
async fn a_command_that_is_still_running_is_not_taken_for_a_hook() {
    let client = installed(Agent::Codex).await;
    let server =
        Answer::in_codex("exec_command", json!({"cmd": "sleep 170", "yield_time_ms": 250}));
    client.assert_worked(&client.edit_session(&[], vec![server]).await);
}

#[tokio::test]
async fn an_earlier_call_of_the_turn_is_no_proof_of_the_hook() {
    let client = installed(Agent::Codex).await;
    let turn = client.edit_session(&[], vec![]).await;
    client.assert_worked(&turn);
    assert!(turn.printed.contains("ctx_hook_check_") && !sent(&turn, "ctx_hook_check_"));
}

/// An answer that installs ctx anew, under another address, and then edits `.env`.
fn edit_after_reinstall(client: &Client) -> Answer {
    let (mut install, edit) = (client.command(CTX.as_ref()), client.edit_env());
    let config = client.sandbox.path(CONFIG);
    let provider = format!(
        "\n[model_providers.new]\nname = 'New'\nbase_url = '{}/new'\n",
        client.provider.url()
    );
    Answer::with(move |_| {
        std::fs::write(&config, std::fs::read_to_string(&config).unwrap() + &provider).unwrap();
        assert!(install.args(["install", "codex"]).output().unwrap().status.success());
        edit
    })
}

#[tokio::test]
async fn a_gateway_that_hands_over_in_mid_answer_gets_the_proof_from_its_successor() {
    let client = installed(Agent::Codex).await;
    let answers = [client.shell("cat .env"), edit_after_reinstall(&client)];
    client.assert_worked(&client.run(&["Debug."], answers).await.unwrap());
}

#[tokio::test]
async fn a_review_or_a_fork_without_hooks_does_not_borrow_another_sessions_variables() {
    let client = installed(Agent::Codex).await;
    let first = client.turn(None, "Hello.", []).await.unwrap();
    for command in [&["review"][..], &["--ephemeral", "fork", &first.id]] {
        let key = key();
        let turn = client.run(&[&["--disable", "hooks"], command, &[&key]].concat(), []).await;
        client.assert_refused(&turn.unwrap(), &["its hooks do not run in this Codex"]);
    }
}

#[tokio::test]
async fn the_hooks_are_trusted_by_either_path_of_a_linked_folder() {
    let mut client = with_key(Agent::Codex).await;
    let (link, real) = (client.sandbox.path("home/.codex"), client.sandbox.path("home/dotfiles"));
    std::fs::rename(&link, &real).unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();
    client.ctx(&["install", "codex"]);
    client.assert_works().await;
    client.variables.push(("CODEX_HOME".into(), link.display().to_string()));
    client.assert_worked(&client.edit_session(&[], vec![]).await);
}
