//! Claude Code's dialog and commands, in a real terminal.

use std::time::Duration;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client};
use serde_json::json;

use crate::installed::{installed, key, kill};
use crate::rig::{Rig, stand_in};

/// The host under tmux.
struct Terminal<'a>(&'a Client);

impl<'a> Terminal<'a> {
    async fn start(client: &'a Client) -> Self {
        let first_run = json!({
            "hasCompletedOnboarding": true,
            "projects": {client.sandbox.path("work").to_str().unwrap(): {"hasTrustDialogAccepted": true}},
            "customApiKeyResponses": {"approved": ["made-up"], "rejected": []},
        });
        client.sandbox.write("home/.claude.json", first_run.to_string()).unwrap();
        let terminal = Self(client);
        let command = "claude --permission-mode default --allowedTools Bash";
        terminal.tmux(&["new", "-d", "-x", "140", "-y", "50", command]);
        terminal.wait_for("for shortcuts").await;
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = self.0.command("tmux".as_ref());
        tmux.env("LANG", "C.UTF-8").arg("-S").arg(self.0.sandbox.path("tmp/tmux"));
        String::from_utf8(tmux.args(arguments).output().unwrap().stdout).unwrap()
    }

    async fn wait_for(&self, text: &str) {
        let screen = || self.tmux(&["capture-pane", "-p"]);
        for _ in 0..600 {
            tokio::time::sleep(Duration::from_millis(100)).await;
            if screen().contains(text) {
                // A dialog takes no keys at the moment that it opens.
                return tokio::time::sleep(Duration::from_millis(500)).await;
            }
        }
        panic!("{text:?} never came:\n{}", screen());
    }

    async fn enter(&self, text: &str) {
        self.tmux(&["send-keys", "-l", text]);
        self.wait_for(text).await;
        self.tmux(&["send-keys", "Enter"]);
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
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
    let terminal = Terminal::start(&client).await;
    terminal.enter("Copy the key.").await;
    terminal.wait_for("5. Type something").await;
    terminal.tmux(&["send-keys", "5"]);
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
    let terminal = Terminal::start(&client).await;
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
