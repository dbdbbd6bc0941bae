//! `ctx run` changes nothing that it does not have to.

use ctx_gateway::Agent;
use ctx_packet::{Bpe, Counter};
use ctx_preflight::Received;
use serde_json::{Value, json};

use crate::rig::{CTX, Rig, bare, in_both, last, through_ctx};

in_both!(
    a_request_with_nothing_to_cut_or_mask_gains_only_the_recall_tool,
    the_users_hooks_and_servers_stay_and_no_setting_is_written,
    the_hosts_exit_status_is_passed_on,
    the_probe_finds_that_everything_works,
);

/// Takes the recall tool out of `json`, and returns it.
fn take_recall_tool(json: &mut Value) -> Vec<Value> {
    let is_own = |it: &mut Value| {
        it["name"].as_str().is_some_and(|name| name.starts_with("mcp__") && name.contains("ctx"))
    };
    match json {
        Value::Array(items) => {
            let own: Vec<_> = items.extract_if(.., is_own).collect();
            own.into_iter().chain(items.iter_mut().flat_map(take_recall_tool)).collect()
        }
        Value::Object(fields) => fields.values_mut().flat_map(take_recall_tool).collect(),
        _ => Vec::new(),
    }
}

/// Its body and headers, less the ids and times that differ between any two runs.
fn comparable(request: &Received, mut body: Value) -> String {
    // Codex's metadata comes in any order, and Claude Code puts a placeholder before its last tool.
    body.sort_all_objects();
    if let Some(tools) = body.get_mut("tools").and_then(Value::as_array_mut) {
        tools.sort_by_key(|tool| tool["defer_loading"] == true);
    }
    let mut headers: Vec<_> =
        request.headers.iter().map(|(name, value)| format!("{name}: {value:?}")).collect();
    headers.retain(|it| {
        !["content-length", "connection", "accept-encoding"].iter().any(|name| it.starts_with(name))
    });
    headers.sort();
    let varying = regex::Regex::new(r"[0-9a-f-]{32,}|\d{10}[\d.]*").unwrap();
    varying.replace_all(&format!("{}\n{}\n{body:#}", request.path, headers.join("\n")), "_").into()
}

async fn a_request_with_nothing_to_cut_or_mask_gains_only_the_recall_tool(agent: Agent) {
    let mut client = bare(agent).await;
    let without = client.turn(None, "Hello.", []).await.unwrap();
    client.through = Some(CTX.into());
    let with = client.turn(None, "Hello.", []).await.unwrap();
    let mut body = last(&with).json();
    let tools = take_recall_tool(&mut body);
    let expected = comparable(last(&without), last(&without).json());
    let found = comparable(last(&with), body);
    assert_eq!(
        found.lines().zip(expected.lines()).find(|(found, expected)| found != expected),
        None
    );
    assert_eq!(found.len(), expected.len());
    let tokens = Bpe::O200k.count(&tools[0].to_string()).unwrap();
    assert!(tools.len() == 1 && tokens <= 150, "{tokens}: {tools:?}");
}

async fn the_users_hooks_and_servers_stay_and_no_setting_is_written(agent: Agent) {
    let client = through_ctx(agent).await;
    let (file, arguments) = match agent {
        Agent::Claude => {
            let hook = json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}});
            let servers = json!({"mcpServers": {"mine": {"command": "touch", "args": ["served"]}}});
            client.sandbox.write("home/.claude/settings.json", "{}").unwrap();
            (
                "home/.claude/settings.json",
                vec![format!("--mcp-config={servers}"), format!("--settings={hook}")],
            )
        }
        Agent::Codex => {
            let hook = "hooks.SessionStart=[{hooks=[{type='command',command='touch hooked'}]}]";
            let server = "mcp_servers.mine={command='touch',args=['served']}";
            let words = ["--dangerously-bypass-hook-trust", "-c", hook, "-c", server];
            ("home/.codex/config.toml", words.map(String::from).into())
        }
    };
    let before = client.read(file);
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).chain(["Hello."]).collect();
    let turn = client.run(&arguments, []).await.unwrap();
    assert!(turn.succeeded && last(&turn).body.contains("ctx_recall"), "{}", turn.printed);
    assert!(["work/hooked", "work/served"].iter().all(|it| client.sandbox.path(it).exists()));
    assert!(
        !client
            .read(file)
            .replace(&client.sandbox.root().display().to_string(), "")
            .contains("ctx")
    );
    assert!(client.read(file).starts_with(&before));
}

async fn the_hosts_exit_status_is_passed_on(agent: Agent) {
    let mut client = bare(agent).await;
    let own = client.with_arguments(&["--no-such-flag"]).output().unwrap();
    client.through = Some(CTX.into());
    let through = client.with_arguments(&["--no-such-flag"]).output().unwrap();
    assert!(!own.status.success() && through.status == own.status, "{through:?}");
}

async fn the_probe_finds_that_everything_works(agent: Agent) {
    let report: Value = bare(agent).await.ctx(&["probe", agent.name(), "--json"]).parse().unwrap();
    assert_eq!(report["features"].as_array().unwrap().len(), 4);
}

#[tokio::test]
async fn claude_code_is_not_started_where_it_would_go_around_the_gateway() {
    let client = through_ctx(Agent::Claude).await;
    client
        .sandbox
        .write("work/.claude/settings.json", r#"{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}"#)
        .unwrap();
    let turn = client.run(&["Hello."], []).await.unwrap();
    assert!(!turn.succeeded && turn.printed.contains("CLAUDE_CODE_USE_BEDROCK is set"), "{turn:?}");
}

#[tokio::test]
async fn a_base_url_in_claude_codes_settings_is_the_upstream() {
    let client = through_ctx(Agent::Claude).await;
    let settings =
        json!({"env": {"ANTHROPIC_BASE_URL": format!("{}/company/llm", client.provider.url())}});
    client.sandbox.write("home/.claude/settings.json", settings.to_string()).unwrap();
    let turn = client.turn(None, "Hello.", []).await.unwrap();
    assert!(
        last(&turn).path == "/company/llm/v1/messages" && last(&turn).body.contains("ctx_recall")
    );
    let store = ctx_store::Store::at(&ctx_home::Home::at(&client.sandbox.path("ctx")));
    assert_eq!(store.conversations().unwrap().len(), 1);
}
