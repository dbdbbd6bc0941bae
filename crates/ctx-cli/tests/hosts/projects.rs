//! A project's terms and limits hold for the rest of the conversation.

use std::fs;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client, Turn};
use serde_json::json;

use crate::installed::{installed, sent};
use crate::rig::{Rig, in_both, last};

in_both!(
    terms_outlast_their_file_a_restart_and_a_fork,
    a_fork_before_any_call_has_the_terms_too,
    a_folder_that_a_command_passes_through_adds_its_terms,
    a_limit_outlasts_its_file,
    a_worktree_has_the_terms_of_its_checkout,
);

const TERMS: &str = "mask.terms = ['Heron']";

async fn fork(client: &Client, parent: &Turn) -> Turn {
    let arguments: &[&str] = match client.agent {
        Agent::Claude => &["--resume", &parent.id, "--fork-session", "Heron again."],
        Agent::Codex => &["fork", &parent.id, "Heron again."],
    };
    client.run(arguments, []).await.unwrap()
}

async fn a_fork_before_any_call_has_the_terms_too(agent: Agent) {
    let client = installed(agent).await;
    client.sandbox.write("work/.ctx.toml", TERMS).unwrap();
    let first = client.turn(None, "Work on Heron.", []).await.unwrap();
    fs::remove_file(client.sandbox.path("work/.ctx.toml")).unwrap();
    let forked = fork(&client, &first).await;
    assert!(sent(&forked, "Work on CTX_SECRET_") && !sent(&forked, "Heron"));
}

async fn a_folder_that_a_command_passes_through_adds_its_terms(agent: Agent) {
    let client = installed(agent).await;
    client.sandbox.write("work/apps/my api/.ctx.toml", TERMS).unwrap();
    client.sandbox.write("work/apps/my api/note", "It is Heron.").unwrap();
    let read = client.shell("(cd apps && cd \"my api\" && cat note)");
    let turn = client.turn(None, "Look.", [read]).await.unwrap();
    assert!(sent(&turn, "It is CTX_SECRET_") && !sent(&turn, "Heron"));
}

async fn terms_outlast_their_file_a_restart_and_a_fork(agent: Agent) {
    let client = installed(agent).await;
    client.sandbox.write("work/.ctx.toml", TERMS).unwrap();
    let first = client.turn(None, "Work on Heron.", [client.shell("rm .ctx.toml")]).await.unwrap();
    client.ctx(&["uninstall", agent.name()]);
    client.ctx(&["install", agent.name()]);
    let resumed = client.turn(Some(&first.id), "And Heron?", []).await.unwrap();
    let forked = fork(&client, &first).await;
    for turn in [first, resumed, forked] {
        assert!(sent(&turn, "Work on CTX_SECRET_") && !sent(&turn, "Heron"));
    }
    assert!(sent(&client.turn(None, "A new Heron.", []).await.unwrap(), "Heron"));
}

async fn a_limit_outlasts_its_file(agent: Agent) {
    let client = installed(agent).await;
    let first = client.turn(None, "Hello.", []).await.unwrap();
    client.sandbox.write("work/.ctx.toml", "egress.network = 'no-egress'").unwrap();
    for _ in 0..2 {
        let refused = client.turn(Some(&first.id), "Go on.", []).await.unwrap_err().to_string();
        assert!(refused.contains("until you start a new conversation"), "{refused}");
        fs::remove_file(client.sandbox.path("work/.ctx.toml")).ok();
    }
    client.turn(None, "Hello.", []).await.unwrap();
}

async fn a_worktree_has_the_terms_of_its_checkout(agent: Agent) {
    let client = installed(agent).await;
    client.sandbox.write("checkout/.ctx.toml", TERMS).unwrap();
    fs::remove_file(client.sandbox.path("work/.env")).unwrap();
    let script = "cd ../checkout && git init -q && git -c user.name=a -c user.email=a@a.test commit -qm a --allow-empty && git worktree add -q ../work";
    assert!(client.command("sh".as_ref()).args(["-c", script]).status().unwrap().success());
    assert!(!sent(&client.turn(None, "Work on Heron.", []).await.unwrap(), "Heron"));
}

#[tokio::test]
async fn in_claude_code_each_folder_that_the_shell_has_been_in_counts_for_subagents_too() {
    let client = installed(Agent::Claude).await;
    client.sandbox.write("work/.ctx.toml", TERMS).unwrap();
    client.sandbox.write("work/api (old)/.ctx.toml", "mask.terms = ['Osprey']").unwrap();
    client.sandbox.write("work/api (old)/note", "Heron and Osprey").unwrap();
    let read = || client.shell("cat api*/note");
    let task = json!({"description": "Read", "prompt": "Read it.", "run_in_background": false});
    let answers = [
        client.shell("cd api*; cat note"),
        client.shell("cd .."),
        read(),
        Answer::call("Agent", task),
        read(),
    ];
    let turn = client.turn(None, "Look around.", answers).await.unwrap();
    assert!(turn.requests.len() == 7 && !sent(&turn, "Heron") && !sent(&turn, "Osprey"));
    assert!(last(&turn).extends(&turn.requests[1]));
}
