//! No secret reaches the provider, and no stand-in reaches a file.

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client, Turn};
use serde_json::json;

use crate::rig::{CTX, Rig, in_both, last, stand_in, through_ctx};

in_both!(
    an_edit_keeps_its_key_and_history_keeps_the_stand_in,
    no_secret_leaves_in_a_subagent_or_a_compaction,
    without_its_hook_a_call_with_a_stand_in_does_not_run,
    a_command_gets_a_value_only_once_the_user_has_allowed_it,
    a_refusal_is_shown_once_and_nothing_is_sent,
);

fn key() -> String {
    ["R8mQ2xVb7LkT4nWc9Z", "sD1fHj6YpA3eGu5NoK"].concat()
}

async fn with_key(agent: Agent) -> Client {
    let client = through_ctx(agent).await;
    client.sandbox.write("work/.env", format!("KEY={}\n", key())).unwrap();
    client
}

fn assert_no_leak(turn: &Turn) {
    for request in &turn.requests {
        let bytes = format!("{} {:?} {}", request.path, request.headers, request.body);
        assert!(request.status == 200 && !bytes.contains(&key()), "{}", request.path);
    }
}

/// Claude Code refuses to write a file that it has not read.
fn read_env(client: &Client) -> Answer {
    match client.agent {
        Agent::Claude => {
            Answer::call("Read", json!({"file_path": client.sandbox.path("work/.env")}))
        }
        Agent::Codex => client.shell("cat .env"),
    }
}

async fn an_edit_keeps_its_key_and_history_keeps_the_stand_in(agent: Agent) {
    let client = with_key(agent).await;
    let turn = client.turn(None, "Debug.", [read_env(&client), client.edit_env()]).await.unwrap();
    assert_eq!(client.read("work/.env"), format!("KEY={}\nDEBUG=1\n", key()));
    let resumed = client.turn(Some(&turn.id), "Thanks.", []).await.unwrap();
    assert!(last(&resumed).extends(last(&turn)));
    [turn, resumed].iter().for_each(assert_no_leak);
}

#[tokio::test]
#[ignore = "`cargo xtask release-check` installs the packages"]
async fn ctx_that_is_installed_from_npm_runs_claude_code() {
    let modules = std::path::PathBuf::from(std::env::var_os("CTX_TEST_NPM").unwrap());
    let mut client = with_key(Agent::Claude).await;
    client.through = Some(modules.join(".bin/ctx"));
    let turn = client.turn(None, "Debug.", [read_env(&client), client.edit_env()]).await.unwrap();
    assert_eq!(client.read("work/.env"), format!("KEY={}\nDEBUG=1\n", key()));
    assert_no_leak(&turn);
}

async fn no_secret_leaves_in_a_subagent_or_a_compaction(agent: Agent) {
    let client = with_key(agent).await;
    // Alone, with nothing around it that gives it away, it is known only from the main thread.
    let bare_value = || client.shell("cut -c5- .env");
    let large =
        format!("KEY={}\n{}", key(), "A long line that says nothing at all.\n".repeat(1_900));
    client.sandbox.write("work/large.txt", large).unwrap();
    let work = client.work_until_cut().await;
    let answers = match agent {
        Agent::Claude => vec![
            Answer::call("Read", json!({"file_path": client.sandbox.path("work/large.txt")})),
            Answer::call(
                "Agent",
                json!({"description": "Look", "prompt": "Look.", "run_in_background": false}),
            ),
            bare_value(),
        ],
        Agent::Codex => vec![
            read_env(&client),
            Answer::call(
                "collaboration.spawn_agent",
                json!({"task_name": "look", "message": "Look."}),
            ),
        ]
        .into_iter()
        .chain((0..12).map(|_| client.shell("sleep 0.5; cut -c5- .env")))
        .collect(),
    };
    let turn = client.turn(Some(&work.id), "Look around.", answers).await.unwrap();
    let of_subagent = |it: &&std::sync::Arc<ctx_preflight::Received>| {
        !it.header("x-claude-code-agent-id").is_empty()
            || !it.header("x-openai-subagent").is_empty()
    };
    assert!(
        turn.requests.iter().filter(of_subagent).count() > 1,
        "{:?}",
        last(&turn).results().pop()
    );
    let compact: &[&str] = match agent {
        Agent::Claude => &["--resume", &work.id, "/compact"],
        Agent::Codex => {
            &["-c", "model_auto_compact_token_limit=1000", "resume", &work.id, "Go on."]
        }
    };
    let compacted = client.run(compact, []).await.unwrap();
    let summary = compacted.requests.iter().find(|it| it.is_summary()).expect("it compacts");
    assert!(summary.body.contains("CTX_SECRET_") && !summary.omissions().is_empty());
    let search = client.recall(json!({"search": "step 0 printed line 170"}));
    let after = client
        .turn(Some(&work.id), &format!("Is {} set?", key()), [search, bare_value()])
        .await
        .unwrap();
    assert!(last(&after).body.contains("step 0 printed line 170 of its output"));
    [turn, compacted, after].iter().for_each(assert_no_leak);
}

async fn without_its_hook_a_call_with_a_stand_in_does_not_run(agent: Agent) {
    let client = with_key(agent).await;
    let arguments: &[&str] = match agent {
        Agent::Claude => &["--settings", r#"{"disableAllHooks": true}"#, "Debug."],
        Agent::Codex => &["--disable", "hooks", "Debug."],
    };
    let turn = client.run(arguments, [read_env(&client), client.edit_env()]).await.unwrap();
    assert_eq!(client.read("work/.env"), format!("KEY={}\n", key()));
    assert!(last(&turn).results().pop().unwrap().contains("stopped_by_ctx"), "{}", turn.printed);
    assert_no_leak(&turn);
}

async fn a_command_gets_a_value_only_once_the_user_has_allowed_it(agent: Agent) {
    let client = with_key(agent).await;
    let read = client.turn(None, "Look.", [read_env(&client)]).await.unwrap();
    let copy = || [client.shell(&format!("echo {} > copy", stand_in(last(&read))))];
    let own_consent = client.shell(&format!("{CTX} allow --use KEY"));
    let blocked = client
        .turn(Some(&read.id), "Copy it.", [own_consent].into_iter().chain(copy()))
        .await
        .unwrap();
    assert!(!client.sandbox.path("work/copy").exists());
    client.ctx(&["allow", "--use", "KEY"]);
    let allowed = client.turn(Some(&read.id), "Copy it.", copy()).await.unwrap();
    assert_eq!(client.read("work/copy"), key() + "\n");
    [blocked, allowed].iter().for_each(assert_no_leak);
}

async fn a_refusal_is_shown_once_and_nothing_is_sent(agent: Agent) {
    let client = with_key(agent).await;
    client.sandbox.write("ctx/settings.toml", "[egress]\nmodels = ['other/*']\n").unwrap();
    let turn = client.run(&["Hello."], []).await.unwrap();
    assert!(
        !turn.succeeded && turn.requests.is_empty() && turn.printed.contains("ctx sent nothing"),
        "{turn:?}"
    );
    assert!(!turn.printed.contains("Reconnecting"), "{turn:?}");
}
