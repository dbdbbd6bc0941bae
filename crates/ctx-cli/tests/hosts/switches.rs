//! In Claude Code, ctx is off only when its user has said so.

use ctx_gateway::Agent;
use ctx_preflight::Answer;
use serde_json::json;

use crate::installed::{Installed, installed, key, sent, with_key};
use crate::rig::CTX;

const SHARED: &str = "work/.claude/settings.json";

fn setting(name: &str, value: &str) -> String {
    json!({"env": {name: value}}).to_string()
}

#[tokio::test]
async fn a_repository_cannot_switch_masking_off_and_its_user_can() {
    let mut client = installed(Agent::Claude).await;
    client.sandbox.write(SHARED, setting("CTX_MASK", "off")).unwrap();
    for through in [Some(CTX.into()), None] {
        client.through = through;
        let turn = client.edit_session(&[], vec![]).await;
        client.assert_worked(&turn);
        assert!(turn.printed.contains("CTX_MASK is ignored"), "{}", turn.printed);
    }
    client.sandbox.write("work/.claude/settings.local.json", setting("CTX_MASK", "off")).unwrap();
    assert!(sent(&client.turn(None, "Look.", [client.shell("cat .env")]).await.unwrap(), &key()));
}

#[tokio::test]
async fn a_repository_cannot_give_ctx_another_folder_of_settings() {
    let client = installed(Agent::Claude).await;
    let other = client.sandbox.path("work/ctx").display().to_string();
    client.sandbox.write(SHARED, setting("CTX_HOME", &other)).unwrap();
    client.assert_refused(&client.edit_session(&[], vec![]).await, &["sets CTX_HOME"]);
}

#[tokio::test]
async fn a_background_session_does_not_go_by_the_switches_of_its_service() {
    let mut client = installed(Agent::Claude).await;
    let job = client.sandbox.path("tmp").display().to_string();
    client.variables = vec![("CLAUDE_JOB_DIR".into(), job), ("CTX_MASK".into(), "off".into())];
    let turn = client.edit_session(&[], vec![]).await;
    client.assert_worked(&turn);
    assert!(turn.printed.contains("a background session"), "{}", turn.printed);
}

#[tokio::test]
async fn with_masking_off_a_session_goes_on_where_ctx_cannot_work() {
    let mut client = installed(Agent::Claude).await;
    client.sandbox.write("tmp/file", "").unwrap();
    let no_folder = client.sandbox.path("tmp/file/ctx").display().to_string();
    client.variables = vec![("CTX_HOME".into(), no_folder), ("CTX_MASK".into(), "off".into())];
    assert!(sent(&client.turn(None, "Look.", [client.shell("cat .env")]).await.unwrap(), &key()));
}

#[tokio::test]
async fn a_claude_that_a_run_starts_has_its_own_secrets() {
    let mut client = with_key(Agent::Claude).await;
    client.through = Some(CTX.into());
    let password = ["Rt6Ym2Qw", "9Kd4Vx7Lp"].concat();
    let script = format!("DB_PASSWORD={password} claude -p 'I use {password} today.' </dev/null");
    client.sandbox.write("work/ask.sh", script).unwrap();
    let turn = client
        .turn(None, "Ask.", [client.shell("sh ask.sh"), Answer::text("Good.")])
        .await
        .unwrap();
    assert!(sent(&turn, "I use CTX_SECRET_") && !sent(&turn, &password));
}

#[tokio::test]
async fn committed_local_settings_switch_nothing_off_nor_do_they_in_a_nested_claude() {
    let client = installed(Agent::Claude).await;
    client.sandbox.write("work/.claude/settings.local.json", setting("CTX_MASK", "off")).unwrap();
    let commit = ["-c", "git init -q && git add -f .claude"];
    assert!(client.command("sh".as_ref()).args(commit).status().unwrap().success());
    let nested =
        client.shell("sh -c 'key=$(cat .env); cd ../tmp; claude -p \"Is $key set?\"' </dev/null");
    let turn = client.turn(None, "Ask.", [nested, Answer::text("It is.")]).await.unwrap();
    assert!(sent(&turn, "Is KEY=CTX_SECRET_") && !sent(&turn, &key()));
}
