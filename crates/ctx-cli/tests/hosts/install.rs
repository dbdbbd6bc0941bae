//! `ctx install`, for a host that is started without ctx.

use ctx_gateway::Agent;
use serde_json::json;

use crate::installed::Installed;
use crate::rig::{CTX, Rig, bare, in_both, last};

in_both!(
    an_installed_ctx_works_and_conversations_outlast_it,
    a_run_where_ctx_is_installed_has_it_once
);

async fn an_installed_ctx_works_and_conversations_outlast_it(agent: Agent) {
    let client = bare(agent).await;
    let key = format!("KEY=ghp_{}\n", "Vb7LkT4nWc9ZsD1fHj6YpA3eGu5NoKR8mQ2x");
    client.sandbox.write("work/.env", &key).unwrap();
    let before = client.turn(None, "Before ctx.", []).await.unwrap();
    client.ctx(&["install", agent.name()]);
    client.ctx(&["install", agent.name()]);
    let health = client.health();
    assert!(health["installed"] == true && health["problems"] == json!([]), "{health}");

    let edit =
        [client.shell("cat .env"), client.edit_env(), client.recall(json!({"search": "Before"}))];
    let with = client.turn(Some(&before.id), "With ctx.", edit).await.unwrap();
    assert_eq!(client.read("work/.env"), format!("{key}DEBUG=1\n"));
    assert!(
        !last(&with).body.contains(key.trim())
            && last(&with).results().pop().unwrap().contains("Before")
    );
    client.work_until_cut().await;

    client.ctx(&["uninstall", agent.name()]);
    assert_eq!(client.health()["installed"], false);
    let after = client.turn(Some(&before.id), "After ctx.", []).await.unwrap();
    assert!(last(&after).body.contains("With ctx.") && last(&after).body.contains(key.trim()));
}

async fn a_run_where_ctx_is_installed_has_it_once(agent: Agent) {
    let mut client = bare(agent).await;
    client.ctx(&["install", agent.name()]);
    client.through = Some(CTX.into());
    let value = ["Zq81mKd0", "PwLx93Hb"].concat();
    client.variables.push(("MY_API_TOKEN".into(), value.clone()));
    let turn = client.turn(None, &format!("My note is {value}."), []).await.unwrap();
    assert!(!last(&turn).body.contains(&value));
    assert_eq!(last(&turn).body.matches("Prefer this to rerunning").count(), 1);
    client.ctx(&["uninstall", agent.name()]);
}

#[tokio::test]
async fn uninstalling_from_codex_leaves_what_the_user_wrote_before_and_since() {
    const FILE: &str = "home/.codex/config.toml";
    let client = bare(Agent::Codex).await;
    let own = "\n[[hooks.PreToolUse]]\nhooks = [{ type = 'command', command = 'true' }] # mine\n";
    let clean = format!("# Mine.\n{}{own}\n# None yet.\n[mcp_servers]\n", client.read(FILE));
    for before in [format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean.clone()] {
        client.sandbox.write(FILE, &before).unwrap();
        client.ctx(&["install", "codex"]);
        client.ctx(&["uninstall", "codex"]);
        assert_eq!(client.read(FILE), before);
    }
    client.ctx(&["install", "codex"]);
    let since = "\n[mcp_servers.mine]\ncommand = 'true'\n";
    client.sandbox.write(FILE, client.read(FILE).replace("# Mine.", "# Ours.") + since).unwrap();
    client.ctx(&["uninstall", "codex"]);
    assert_eq!(client.read(FILE), clean.replace("# Mine.", "# Ours.") + since);
}

#[tokio::test]
async fn status_names_the_fix_when_codexs_hooks_have_lost_their_trust() {
    const FILE: &str = "home/.codex/config.toml";
    let client = bare(Agent::Codex).await;
    client.ctx(&["install", "codex"]);
    client.sandbox.write(FILE, client.read(FILE).replace("sha256:", "sha256:0")).unwrap();
    assert!(
        client.health()["problems"][0]
            .as_str()
            .unwrap()
            .contains("not trusted; run `ctx install codex`")
    );
    client.ctx(&["install", "codex"]);
    assert_eq!(client.health()["problems"], json!([]));
    let profile = format!("openai_base_url = '{}/other'", client.provider.url());
    client.sandbox.write("home/.codex/work.config.toml", profile).unwrap();
    assert!(
        client.health()["problems"][0].as_str().unwrap().contains("the profile work goes around")
    );
}
