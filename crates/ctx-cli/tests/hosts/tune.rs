//! `ctx tune` on the real hosts' logs, and what its settings do to their requests.

use std::io::Write as _;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client, Received};
use serde_json::{Value, json};

use crate::clock::set_forward;
use crate::rig::{CTX, Rig, bare, in_both, printing};

in_both!(what_was_never_used_goes_and_saves_within_a_fifth_of_what_was_predicted);

const SERVER: &str = "require('readline').createInterface({input: process.stdin}).on('line', (line) => {
  const {id, method} = JSON.parse(line);
  const tools = [1, 2, 3, 4, 5, 6].map((number) => ({name: `find${number}`,
    description: 'Finds a ticket by its words. '.repeat(40), inputSchema: {type: 'object'}}));
  const result = method === 'tools/list' ? {tools} : {protocolVersion: '2025-06-18', capabilities: {tools: {}},
    serverInfo: {name: 'tracker', version: '1'}, instructions: 'Use the tracker for tickets. '.repeat(30)};
  if (id !== undefined) console.log(JSON.stringify({jsonrpc: '2.0', id, result}));
});";

fn settings_file(client: &Client) -> &'static str {
    if client.agent == Agent::Claude {
        "home/.claude/settings.json"
    } else {
        "home/.codex/config.toml"
    }
}

fn add_unused_server(client: &Client) {
    client.sandbox.write("home/tracker.cjs", SERVER).unwrap();
    let script = client.sandbox.path("home/tracker.cjs");
    let settings = if client.agent == Agent::Claude {
        let servers = json!({"mcpServers": {"tracker.app": {"command": "node", "args": [script]}}});
        client.sandbox.write("home/.claude.json", servers.to_string()).unwrap();
        let skill = format!(
            "---\nname: deploy\ndescription: {}\n---\nDo it.",
            "Deploys the site. ".repeat(40)
        );
        client.sandbox.write("home/.claude/skills/deploy/SKILL.md", skill).unwrap();
        "{\r\n\t\"cleanupPeriodDays\":   40\r\n}\r\n".into()
    } else {
        let table = format!(
            "\n[mcp_servers.tracker] # mine\ncommand = 'node'\nargs = [{}]\n",
            json!(script)
        );
        client.read(settings_file(client)) + &table
    };
    client.sandbox.write(settings_file(client), settings).unwrap();
}

/// A new conversation of 34 requests, whose calls start no process.
async fn converse(client: &Client) -> Vec<Arc<Received>> {
    client.sandbox.write("work/note.txt", "A note.").unwrap();
    let step = |step: usize| match client.agent {
        Agent::Claude => {
            Answer::call("Read", json!({"file_path": client.sandbox.path("work/note.txt")}))
        }
        Agent::Codex => Answer::call("exec", format!("text({step})").into()),
    };
    client.turn(None, "Work.", (0..33).map(step)).await.unwrap().requests
}

fn report(client: &Client) -> Value {
    client.ctx(&["tune", "--json"]).parse().unwrap()
}

fn offered(report: &Value) -> Vec<&Value> {
    let findings = report["agents"][0]["findings"].as_array().unwrap();
    findings
        .iter()
        .filter(|finding| finding["isWellFounded"] == true && finding["setting"].is_object())
        .collect()
}

/// Runs `--apply`, and agrees to the changes whose text has one of these `words`.
fn apply(client: &Client, words: &[&str]) -> Vec<Value> {
    let report = report(client);
    let is_wanted =
        |finding: &Value| words.iter().any(|word| finding["what"].as_str().unwrap().contains(word));
    let answers: String = offered(&report)
        .into_iter()
        .map(|finding| if is_wanted(finding) { "y\n" } else { "n\n" })
        .collect();
    let mut ctx = client.command(CTX.as_ref());
    let mut ctx = ctx
        .args(["tune", "--apply"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    ctx.stdin.take().unwrap().write_all(answers.as_bytes()).unwrap();
    assert!(ctx.wait().unwrap().success());
    let applied: Vec<Value> =
        offered(&report).into_iter().filter(|finding| is_wanted(finding)).cloned().collect();
    assert_eq!(applied.len(), words.len(), "{report:#}");
    applied
}

#[track_caller]
fn assert_within_a_fifth(predicted: f64, seen: f64) {
    assert!(
        seen > 0.0 && (predicted / seen - 1.0).abs() < 0.2,
        "{predicted} predicted, {seen} seen"
    );
}

async fn what_was_never_used_goes_and_saves_within_a_fifth_of_what_was_predicted(agent: Agent) {
    let client = bare(agent).await;
    add_unused_server(&client);
    let original = client.read(settings_file(&client));
    let mut all = converse(&client).await;
    assert!(
        offered(&report(&client)).is_empty()
            && client.ctx(&["tune"]).contains("too little evidence")
    );
    all.extend(converse(&client).await);
    let mut before = converse(&client).await;
    all.extend(before.clone());

    let changes: &[&str] = match agent {
        Agent::Claude => &["server tracker", "skill deploy", "tool Workflow"],
        Agent::Codex => &["server tracker"],
    };
    for change in changes {
        let finding = apply(&client, &[change]).remove(0);
        let after = converse(&client).await;
        let less = before.last().unwrap().prompt - after.last().unwrap().prompt;
        assert_within_a_fifth(finding["tokens"].as_f64().unwrap(), less as f64);
        // What the provider has charged for so many tokens in the requests that had them.
        let prices = ctx_prune::ListPrices::of(after[0].json()["model"].as_str().unwrap());
        let charge = |request: &Arc<Received>| {
            let cached = if request.cached > request.prompt / 2 { less } else { 0 };
            prices.charge(ctx_prune::Usage { prompt: less, cached, output: 0 }, less - cached, 0)
        };
        assert_within_a_fifth(finding["dollars"].as_f64().unwrap(), all.iter().map(charge).sum());
        all.extend(after.clone());
        before = after;
    }
    let followed = &report(&client)["applied"][0];
    assert_within_a_fifth(
        followed["predicted"].as_f64().unwrap(),
        followed["saved"].as_f64().unwrap(),
    );
    assert!(client.ctx(&["tune", "--undo"]).contains("Undone"));
    assert_eq!(client.read(settings_file(&client)), original);
}

#[tokio::test]
async fn an_hour_is_offered_to_a_user_who_pauses_and_takes_effect() {
    let mut client = bare(Agent::Claude).await;
    for _ in 0..3 {
        let mut id = None::<String>;
        for prompt in 0..3 {
            client.variables.extend(set_forward(client.provider.advance(Duration::from_mins(10))));
            let answers = (0..11).map(|step| client.shell(&format!("echo {prompt} {step}")));
            id = Some(client.turn(id.as_deref(), "Go on.", answers).await.unwrap().id);
        }
    }
    apply(&client, &["last an hour"]);
    assert!(client.turn(None, "Hello.", []).await.unwrap().requests[0].long_writes > 0);
}

#[tokio::test]
async fn the_smaller_window_is_called_a_trade_and_takes_effect() {
    let client = bare(Agent::Claude).await;
    let largest_prompt = async || {
        let large = (0..27).map(|step| client.shell(&printing(step).replace("330", "700")));
        let small = (0..60).map(|step| client.shell(&format!("echo {step}")));
        let turn = client.turn(None, "Print it all.", large.chain(small)).await.unwrap();
        turn.requests.iter().map(|request| request.prompt).max().unwrap()
    };
    let before = largest_prompt().await;
    let report = report(&client);
    let findings = report["agents"][0]["findings"].as_array().unwrap();
    let window = findings.iter().find(|finding| finding["subject"] == "compaction-window").unwrap();
    assert!(window["trade"].as_str().unwrap().contains("QUALITY"));
    let Value::Array(keys) = &window["setting"]["keys"] else { panic!("{window}") };
    let settings = keys.iter().rfold(
        window["setting"]["value"].clone(),
        |value, key| json!({key.as_str().unwrap(): value}),
    );
    client.sandbox.write(settings_file(&client), settings.to_string()).unwrap();
    let after = largest_prompt().await;
    assert!(before > 195_000 && (150_000..175_000).contains(&after), "{before} and {after}");
}
