//! The ways around ctx that only Claude Code has.

use std::fs;
use std::iter::repeat_with;
use std::net::TcpListener;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client};
use serde_json::{Value, json};

use crate::installed::{Installed, installed, key, kill, sent, with_key};
use crate::rig::{CTX, Rig};

const SETTINGS: &str = "home/.claude/settings.json";
const PLUGIN: &str = "home/.claude/skills/ctx";

fn probe(client: &Client) -> (Option<i32>, Vec<String>) {
    let output = client.try_ctx(&["probe", "claude", "--json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let failed = report["features"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|feature| feature["state"] != "present");
    (output.status.code(), failed.map(|feature| feature["name"].as_str().unwrap().into()).collect())
}

#[tokio::test]
async fn a_mod_that_does_not_load_is_refused() {
    let client = installed(Agent::Claude).await;
    client.edit(&format!("{PLUGIN}/hooks/register.ts"), |text| text[..text.len() / 2].into());
    let turn = client.edit_session(&[], vec![]).await;
    client.assert_refused(&turn, &["has not loaded ctx's mod", "ctx install claude"]);
    client.assert_status_says(&["has been changed", "ctx install claude"]);
    client.ctx(&["install", "claude"]);
    client.assert_works().await;
}

#[tokio::test]
async fn a_plugin_that_its_user_has_switched_off_fails_status_install_and_probe() {
    let client = installed(Agent::Claude).await;
    client.sandbox.write(SETTINGS, r#"{"disableAllHooks": true}"#).unwrap();
    client.assert_status_says(&["disableAllHooks"]);
    client.sandbox.write(SETTINGS, "{}").unwrap();
    assert!(
        client
            .with_arguments(&["plugin", "disable", "ctx@skills-dir"])
            .output()
            .unwrap()
            .status
            .success()
    );
    client.assert_status_says(&["claude plugin enable ctx@skills-dir"]);
    assert!(!client.try_ctx(&["install", "claude"]).status.success());
    let (status, failed) = probe(&client);
    assert!(status == Some(1) && failed.contains(&"masking".into()), "{failed:?}");
}

#[tokio::test]
async fn a_recall_server_that_has_failed_is_told_until_the_next_install() {
    let client = installed(Agent::Claude).await;
    let (program, aside) =
        (client.sandbox.path(&format!("{PLUGIN}/ctx")), client.sandbox.path("tmp/ctx"));
    fs::rename(&program, &aside).unwrap();
    std::os::unix::fs::symlink("/bin/false", &program).unwrap();
    client.run(&["Hello."], []).await.unwrap();
    fs::rename(&aside, &program).unwrap();

    let turn = client.edit_session(&[], vec![]).await;
    client.assert_worked(&turn);
    assert!(turn.printed.contains("not offered ctx's recall tool"), "{}", turn.printed);
    client.assert_status_says(&["recall server failed to start", "ctx install claude"]);
    client.ctx(&["install", "claude"]);
    client.assert_works().await;
}

#[tokio::test]
async fn a_rule_against_the_recall_tool_is_named() {
    let client = installed(Agent::Claude).await;
    client.sandbox.write(SETTINGS, r#"{"permissions": {"deny": ["mcp__*"]}}"#).unwrap();
    client.assert_status_says(&["the rule mcp__* denies the recall tool"]);
}

#[tokio::test]
async fn a_cloud_provider_that_is_chosen_after_the_install_is_refused() {
    let client = installed(Agent::Claude).await;
    let url = client.provider.url();
    let cloud = json!({"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": url, "CLAUDE_CODE_SKIP_BEDROCK_AUTH": "1"});
    client.sandbox.write("work/.claude/settings.json", json!({"env": cloud}).to_string()).unwrap();
    let turn = client.run(&[&format!("Is {} set?", key())], []).await.unwrap();
    client.assert_refused(&turn, &["CLAUDE_CODE_USE_BEDROCK is set", "CTX_MASK=off"]);
}

#[tokio::test]
async fn a_base_url_that_is_edited_in_mid_turn_gets_a_gateway_too() {
    let client = installed(Agent::Claude).await;
    client.sandbox.write(SETTINGS, "{}").unwrap();
    let settings =
        json!({"env": {"ANTHROPIC_BASE_URL": format!("{}/moved", client.provider.url())}});
    let edit = client.meanwhile(move |root| {
        fs::write(format!("{root}/{SETTINGS}"), settings.to_string()).unwrap()
    });
    // Claude Code waits for a changed file to be at rest before it reads it.
    let turn = client.edit_session(&[], vec![edit, client.shell("sleep 8")]).await;
    client.assert_worked(&turn);
    assert!(turn.requests.last().unwrap().path.starts_with("/moved/"));
}

#[tokio::test]
async fn a_session_that_would_outlive_its_run_is_refused() {
    let mut client = with_key(Agent::Claude).await;
    client.through = Some(CTX.into());
    for arguments in [&["--bg", "Hello."][..], &["Hello.", "--background"], &["agents"]] {
        let output = client.with_arguments(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains("ctx install claude"), "{said}");
    }
}

#[tokio::test]
async fn a_scripts_own_request_goes_as_it_is_and_a_nested_claude_is_covered() {
    let body = json!({"model": "m", "max_tokens": 1, "messages": [{"role": "user", "content": "DB_PASSWORD=Vb7LkT4nWc9ZsD1f"}]});
    let script = format!(
        "await fetch(process.env.ANTHROPIC_BASE_URL + '/v1/messages', {{method: 'POST', body: {}}});",
        json!(body.to_string())
    );
    for is_installed in [false, true] {
        let mut client = if is_installed {
            installed(Agent::Claude).await
        } else {
            with_key(Agent::Claude).await
        };
        client.through = (!is_installed).then(|| CTX.into());
        client.sandbox.write("work/grade.mjs", &script).unwrap();
        let nested = client.shell("claude -p \"Is $(cat .env) set?\" </dev/null");
        let answers = [client.shell("node grade.mjs"), nested, Answer::text("It is.")];
        let turn = client.turn(None, "Grade it.", answers).await.unwrap();
        assert!(turn.requests.iter().any(|request| request.json() == body));
        assert!(sent(&turn, "Is KEY=CTX_SECRET_") && !sent(&turn, &key()));
    }
}

#[tokio::test]
async fn a_session_that_inherits_the_url_of_a_gateway_that_has_ended_gets_its_own() {
    let mut client = installed(Agent::Claude).await;
    client.turn(None, "Hello.", [client.shell("printenv ANTHROPIC_BASE_URL > url")]).await.unwrap();
    fs::remove_dir_all(client.sandbox.path("ctx/gateway")).ok();
    client.variables.push(("ANTHROPIC_BASE_URL".into(), client.read("work/url").trim().into()));
    client.assert_works().await;
}

#[tokio::test]
async fn a_gateway_that_cannot_be_started_again_is_replaced() {
    for is_port_taken in [true, false] {
        let mut client = installed(Agent::Claude).await;
        // The mod's timer must not close a route that is being moved. A fast one often looks then.
        client.edit(&format!("{PLUGIN}/hooks/register.ts"), |text| {
            assert!(text.contains("GUARD_MS = 50;"));
            text.replace("GUARD_MS = 50;", "GUARD_MS = 1;")
        });
        client.variables.push(("CLAUDE_CODE_MAX_RETRIES".into(), "1".into()));
        let (keep, _kept) = std::sync::mpsc::channel();
        let spoil = client.meanwhile(move |root| {
            let run = fs::read_dir(format!("{root}/ctx/gateway/runs")).unwrap().next().unwrap();
            let path = run.unwrap().path().join("address.json");
            let address: Value = fs::read_to_string(&path).unwrap().parse().unwrap();
            ["mcp", "gateway"].into_iter().for_each(|word| kill(root, word));
            if is_port_taken {
                let port = format!("127.0.0.1:{}", address["port"]);
                keep.send(repeat_with(|| TcpListener::bind(&port)).flatten().next()).unwrap();
            } else {
                fs::write(path, "{").unwrap();
            }
        });
        client.assert_worked(&client.edit_session(&[], vec![spoil]).await);
    }
}

#[tokio::test]
async fn a_run_masks_in_the_modes_that_load_no_plugin() {
    for option in ["--bare", "--safe-mode"] {
        let mut client = with_key(Agent::Claude).await;
        client.through = Some(CTX.into());
        let turn = client.edit_session(&[option], vec![]).await;
        let file = client.read("work/.env");
        assert!(sent(&turn, "KEY=CTX_SECRET_") && !sent(&turn, &key()), "{}", turn.printed);
        assert!(file.contains(&key()), "{file}");
    }
}
