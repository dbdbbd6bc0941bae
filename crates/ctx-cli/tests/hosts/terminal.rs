//! Claude Code's dialog, and ctx's commands and lines, in a real terminal.

use std::time::Duration;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client};
use serde_json::json;

use crate::installed::{CONFIG, installed, key, kill, with_key};
use crate::rig::{CTX, Rig, in_both, printing, stand_in};
use crate::screen::Terminal;

/// The host's own terminal interface, ready for a prompt. `launcher` goes before its name.
async fn start<'a>(client: &'a Client, launcher: &str) -> Terminal<'a> {
    let (command, ready) = set_up(client);
    Terminal::start(|| client.command("tmux".as_ref()), &format!("{launcher} {command}"), ready)
        .await
}

/// Answers the host's first questions ahead. It gives the host's command, and what it shows once it is ready.
fn set_up(client: &Client) -> (&'static str, &'static str) {
    let work = client.sandbox.path("work");
    let work = work.to_str().unwrap();
    match client.agent {
        Agent::Claude => {
            let first_run = json!({
                "hasCompletedOnboarding": true,
                "projects": {work: {"hasTrustDialogAccepted": true}},
                "customApiKeyResponses": {"approved": ["made-up"], "rejected": []},
            });
            client.sandbox.write("home/.claude.json", first_run.to_string()).unwrap();
            ("claude --permission-mode default --allowedTools Bash", "❯")
        }
        Agent::Codex => {
            let trust = format!("\n[projects.{work:?}]\ntrust_level = 'trusted'\n");
            client.sandbox.write(CONFIG, client.read(CONFIG) + &trust).unwrap();
            let sign_in = json!({"auth_mode": "apikey", "OPENAI_API_KEY": "made-up"});
            client.sandbox.write("home/.codex/auth.json", sign_in.to_string()).unwrap();
            ("codex --sandbox danger-full-access --ask-for-approval never", "Ask Codex")
        }
    }
}

in_both!(ctx_is_seen_and_steered_in_the_agent_with_no_turn_of_the_model);

async fn ctx_is_seen_and_steered_in_the_agent_with_no_turn_of_the_model(agent: Agent) {
    let client = with_key(agent).await;
    let ctx = |words: &str| format!("{} {words}", agent.own_command());
    let work = (0..34).map(|step| client.shell(&printing(step)));
    client.provider.queue([client.shell("cat .env")].into_iter().chain(work));
    client.provider.queue([Answer::text("All is printed."), Answer::text("You are welcome.")]);
    let terminal = start(&client, &format!("{CTX} run")).await;
    let screen = terminal.ask("Print it all.", "All is printed.").await;
    let whole = terminal.tmux(&["capture-pane", "-p", "-J", "-S", "-"]);
    assert_eq!(whole.matches("to see what the model has").count(), 1, "{screen}");
    assert!(whole.contains("tokens, since the saving repays the rewrite"), "{whole}");

    let turns = || {
        client
            .provider
            .requests()
            .iter()
            .filter(|request| request.body.contains("ctx_recall"))
            .count()
    };
    let before = turns();
    let shown = terminal.ask(&ctx("show"), "recaps and stubs").await;
    assert!(shown.contains("Masked   KEY") && !shown.contains('\u{fffd}'), "{shown}");
    terminal.ask(&ctx("reveal KEY"), &key()).await;
    terminal.ask(&ctx("off"), "Cuts are off").await;
    terminal.ask(&ctx("cut"), "each later").await;
    assert_eq!(turns(), before);

    terminal.ask("Thanks.", "You are welcome.").await;
    for request in client.provider.requests() {
        for shown in [&key(), "Cuts are off", "recaps and stubs", "reveal KEY", "since the saving"]
        {
            assert!(!request.body.contains(shown), "{shown}");
        }
    }
    terminal.enter("/exit").await;
    let receipt = terminal.wait_for("Resume it through ctx: ctx run").await;
    let shown = client.ctx(&["show"]);
    let bill = shown.lines().find_map(|line| line.strip_prefix("Bill     ")).unwrap();
    assert!(bill.starts_with("net ") && receipt.contains(bill), "{bill}\n{receipt}");
}

#[tokio::test]
async fn the_line_is_claude_codes_status_line() {
    let client = installed(Agent::Claude).await;
    let own = json!({"statusLine": {"type": "command", "command": format!("{CTX} show --line")}});
    client.sandbox.write("home/.claude/settings.json", own.to_string()).unwrap();
    let terminal = start(&client, "").await;
    terminal.ask("Hello.", " · cache 4m").await;
}

#[tokio::test]
async fn what_is_typed_into_the_dialog_reaches_the_model_and_a_value_can_be_called_no_secret() {
    let client = installed(Agent::Claude).await;
    let copy = |file: &'static str| {
        Answer::with(move |request| {
            Answer::call("Bash", json!({"command": format!("echo {} > {file}", stand_in(request))}))
        })
    };
    client.provider.queue([
        client.shell("cat .env"),
        copy("first"),
        copy("second"),
        Answer::text("It is copied."),
    ]);
    let terminal = start(&client, "").await;
    terminal.enter("Copy the key.").await;
    terminal.wait_for("5. Type something").await;
    terminal.tmux(&["send-keys", "5"]);
    terminal.wait_for("❯ 5.").await;
    terminal.enter("Use the other file.").await;
    terminal.wait_for("> second").await;
    terminal.wait_for("4. Not a secret").await;
    terminal.tmux(&["send-keys", "4"]);
    terminal.wait_for("It is copied.").await;

    let requests = client.provider.requests();
    assert!(
        requests
            .iter()
            .any(|request| request.body.contains("The user answered: Use the other file."))
    );
    assert!(
        !client.sandbox.path("work/first").exists() && client.read("work/second") == key() + "\n"
    );
    assert!(client.read("ctx/settings.toml").contains("allow = [\"CTX_SECRET_"));
}

#[tokio::test]
async fn a_command_between_turns_is_masked_after_an_edit_of_the_settings_or_a_kill() {
    let client = installed(Agent::Claude).await;
    let own_url = json!({"env": {"ANTHROPIC_BASE_URL": format!("{}/own", client.provider.url())}});
    client.sandbox.write("home/.claude/settings.json", own_url.to_string()).unwrap();
    client.sandbox.write("work/.claude/settings.local.json", "{}").unwrap();
    client.provider.queue([client.shell("cat .env"), Answer::text("It is read.")]);
    let terminal = start(&client, "").await;
    terminal.enter("Look.").await;
    terminal.wait_for("It is read.").await;

    let permission = json!({"permissions": {"allow": ["Bash(ls)"]}}).to_string();
    client.sandbox.write("work/.claude/settings.local.json", permission).unwrap();
    // Claude Code waits for a changed file to be at rest before it reads it.
    tokio::time::sleep(Duration::from_secs(3)).await;
    kill(client.sandbox.root().to_str().unwrap(), "gateway");
    terminal.enter("/compact now").await;
    terminal.wait_for("Compacted").await;
    let requests = client.provider.requests();
    assert!(requests.iter().any(|request| request.is_summary()));
    assert!(requests.iter().all(|request| !request.body.contains(&key())));
}

#[tokio::test]
async fn a_run_is_suspended_and_resumed_and_can_be_switched_before_its_first_request() {
    let client = with_key(Agent::Claude).await;
    client.provider.queue([client.shell("cat .env"), Answer::text("It is read.")]);
    let (command, _) = set_up(&client);
    let terminal =
        Terminal::start(|| client.command("tmux".as_ref()), "PS1='shell: ' bash --norc", "shell:")
            .await;
    terminal.ask(&format!("{CTX} run {command}"), "for shortcuts").await;
    terminal.tmux(&["send-keys", "C-z"]);
    terminal.wait_for("Stopped").await;
    terminal.ask("clear; fg", "for shortcuts").await;
    terminal.ask("/ctx off masking", "MASKING IS OFF").await;
    terminal.ask("Look.", "It is read.").await;
    assert!(client.provider.requests().iter().any(|request| request.body.contains(&key())));
}

#[tokio::test]
async fn a_command_in_the_middle_of_codexs_turn_lets_the_work_go_on() {
    let client = with_key(Agent::Codex).await;
    let waiting = client.shell("sleep 30");
    client.provider.queue([waiting, client.shell("echo more"), Answer::text("All is done.")]);
    let terminal = start(&client, &format!("{CTX} run")).await;
    terminal.ask("Work.", "sleep 30").await;
    let screen = terminal.ask(":ctx off", "All is done.").await;
    assert!(screen.contains("Cuts are off"), "{screen}");
    assert!(client.provider.requests().iter().all(|request| !request.body.contains(":ctx off")));
}

#[tokio::test]
async fn codex_says_in_every_turn_that_masking_is_off() {
    let client = with_key(Agent::Codex).await;
    client.provider.queue(["First.", "Second.", "Third."].map(Answer::text));
    let terminal = start(&client, &format!("{CTX} run")).await;
    terminal.ask(":ctx", "has made no request yet").await;
    terminal.ask(":ctx recall r4k9x2m", "`ctx recall r4k9x2m` in a shell").await;
    terminal.ask(":ctx off masking", "MASKING IS OFF").await;
    for (prompt, answer) in [("Begin.", "First."), ("Go on.", "Second."), ("End it.", "Third.")] {
        terminal.ask(prompt, answer).await;
    }
    // The last turn's notice may not be on the screen yet.
    let whole = terminal.tmux(&["capture-pane", "-p", "-J", "-S", "-"]);
    assert!(whole.matches("`ctx on` switches it on again").count() >= 2, "{whole}");
}
