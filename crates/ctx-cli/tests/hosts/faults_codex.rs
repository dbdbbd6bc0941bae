//! The ways around ctx that only Codex has.

use std::fs;
use std::net::TcpListener;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client};
use serde_json::Value;

use crate::installed::{CONFIG, Installed, installed, key, sent, with_key};
use crate::rig::{CTX, Rig, last, stand_in};

const FIX: &str = "ctx install codex";

fn add_hook_above(client: &Client, event: &str) {
    let header = format!("[[hooks.{event}]]\n");
    let own = format!("{header}hooks = [{{ type = 'command', command = 'true' }}]\n\n{header}");
    client.edit(CONFIG, |text| text.replacen(&header, &own, 1));
}

/// The table of a provider at the scripted one's `path`.
fn provider(client: &Client, name: &str, path: &str) -> String {
    let url = client.provider.url();
    format!(
        "\n[model_providers.{name}]\nname = 'Own'\nbase_url = '{url}/{path}'\nenv_key = 'CODEX_API_KEY'\n"
    )
}

/// The answer that writes `.env` anew, with `stand_in` in it.
fn rewrite(stand_in: &str) -> Answer {
    let patch =
        format!("*** Begin Patch\n*** Add File: .env\n+KEY={stand_in}\n+DEBUG=1\n*** End Patch");
    Answer::in_codex("apply_patch", patch.into())
}

#[tokio::test]
async fn a_hook_above_the_restoring_one_stops_calls_with_stand_ins_until_the_next_install() {
    let client = installed(Agent::Codex).await;
    add_hook_above(&client, "PreToolUse");
    client.assert_refused(
        &client.edit_session(&[], vec![]).await,
        &["was stopped", "added above it", FIX],
    );
    client.assert_status_says(&["not trusted", FIX]);
    let probe: Value =
        serde_json::from_slice(&client.try_ctx(&["probe", "codex", "--json"]).stdout).unwrap();
    let states: Vec<_> =
        probe["features"].as_array().unwrap().iter().map(|feature| &feature["state"]).collect();
    assert_eq!(states, ["present", "present", "present", "missing"], "{probe}");
    client.ctx(&["install", "codex"]);
    client.assert_works().await;
    client.ctx(&["uninstall", "codex"]);
    assert!(
        !client.read(CONFIG).contains("trusted_hash")
            && client.read(CONFIG).contains("command = 'true'")
    );
}

#[tokio::test]
async fn the_first_call_of_a_process_is_restored_only_if_that_process_runs_the_hook() {
    for model in [&[][..], &["--model", "gpt-5.5"]] {
        let client = installed(Agent::Codex).await;
        let first =
            client.run(&[model, &["Look."]].concat(), [client.shell("cat .env")]).await.unwrap();
        let name = stand_in(last(&first));
        let hook = format!("{}:pre_tool_use:0:0", client.sandbox.path(CONFIG).display());
        let off = format!("hooks.state={{'{hook}'={{enabled=false}}}}");
        let resume = [model, &["resume", &first.id, "Debug."]].concat();
        let without =
            client.run(&[&["-c", &off], &resume[..]].concat(), [rewrite(&name)]).await.unwrap();
        client.assert_refused(&without, &["was stopped", FIX]);
        let with = client.run(&resume, [rewrite(&name)]).await.unwrap();
        client.assert_worked(&with);
        assert!(!sent(&with, "hook_check") && last(&with).extends(last(&without)));
    }
}

#[tokio::test]
async fn without_any_hook_nothing_is_sent_even_in_a_thread_that_had_them() {
    let client = installed(Agent::Codex).await;
    let first = client.turn(None, "Hello.", []).await.unwrap();
    for options in [&["--disable", "hooks"][..], &["--disable", "hooks", "resume", &first.id]] {
        let turn = client.edit_session(options, vec![]).await;
        client.assert_refused(&turn, &["its hooks do not run", FIX]);
        assert!(!turn.succeeded && turn.requests.is_empty());
    }
}

#[tokio::test]
async fn hooks_above_the_others_leave_it_working_while_one_reports_each_turn() {
    let client = installed(Agent::Codex).await;
    add_hook_above(&client, "UserPromptSubmit");
    add_hook_above(&client, "Stop");
    client.assert_worked(&client.edit_session(&[], vec![]).await);
}

#[tokio::test]
async fn a_recall_server_that_is_switched_off_fails_status() {
    let client = installed(Agent::Codex).await;
    client.edit(CONFIG, |text| text.replace("enabled = true", "enabled = false"));
    client.assert_worked(&client.edit_session(&[], vec![]).await);
    client.assert_status_says(&["recall tool is missing or off", FIX]);
    client.ctx(&["install", "codex"]);
    client.assert_works().await;
}

#[tokio::test]
async fn a_port_that_is_taken_or_an_address_that_is_damaged_is_refused_until_the_next_install() {
    const ADDRESS: &str = "home/.codex/ctx/gateway/address.json";
    let client = installed(Agent::Codex).await;
    let address: Value = client.read(ADDRESS).parse().unwrap();
    let _other = TcpListener::bind(format!("127.0.0.1:{}", address["port"])).unwrap();
    let turn = client.edit_session(&[], vec![]).await;
    client.assert_refused(&turn, &["cannot listen on port", FIX]);
    assert!(!turn.succeeded);
    client.assert_status_says(&["another program has the gateway's port"]);
    client.sandbox.write(ADDRESS, "").unwrap();
    client.assert_refused(&client.edit_session(&[], vec![]).await, &["address is damaged", FIX]);
    client.ctx(&["install", "codex"]);
    client.assert_works().await;
}

#[tokio::test]
async fn every_provider_and_profile_is_covered_and_one_that_comes_later_is_refused() {
    let mut client = with_key(Agent::Codex).await;
    client.edit(CONFIG, |text| text + &provider(&client, "cheap", "cheap"));
    let own = format!("model_provider = 'own'\n{}", provider(&client, "own", "own"));
    let profiles = [("cheap", "model_provider = 'cheap'\n"), ("own", &own)];
    let path = |name: &str| format!("home/.codex/{name}.config.toml");
    profiles.iter().for_each(|(name, text)| client.sandbox.write(&path(name), text).unwrap());
    client.ctx(&["install", "codex"]);
    for (name, _) in profiles {
        let turn = client.edit_session(&["--profile", name], vec![]).await;
        client.assert_worked(&turn);
        assert_eq!(last(&turn).provider, name);
    }

    client.sandbox.write(&path("late"), own.replace("own", "late")).unwrap();
    let direct = format!("openai_base_url='{}/direct'", client.provider.url());
    for options in [["-p", "late"], ["-c", &direct]] {
        let turn = client.edit_session(&options, vec![]).await;
        client.assert_refused(&turn, &["would go out unmasked", FIX, "CTX_MASK=off"]);
        assert!(!turn.succeeded);
    }
    client.assert_status_says(&["the profile late goes around", FIX]);
    client.variables.push(("CTX_MASK".into(), "off".into()));
    assert!(client.run(&["-p", "late", "Hello."], []).await.unwrap().succeeded);
    client.ctx(&["uninstall", "codex"]);
    assert!(profiles.iter().all(|(name, text)| client.read(&path(name)) == *text));
}

#[tokio::test]
async fn settings_that_were_copied_from_another_machine_are_refused_and_can_be_undone_or_taken_over()
 {
    let origin = with_key(Agent::Codex).await;
    let before = origin.read(CONFIG);
    origin.ctx(&["install", "codex"]);
    let (synced, provider) = (origin.read(CONFIG), origin.provider.url());
    drop(origin);
    let mut client = with_key(Agent::Codex).await;
    let here = |text: &str, client: &Client| text.replace(&provider, &client.provider.url());
    client.sandbox.write(CONFIG, here(&synced, &client)).unwrap();
    let turn = client.edit_session(&[], vec![]).await;
    client.assert_refused(&turn, &["missing or damaged", FIX]);
    assert!(!turn.succeeded);
    client.assert_status_says(&[FIX]);
    client.through = Some(CTX.into());
    client.assert_worked(&client.edit_session(&[], vec![]).await);

    client.through = None;
    for installs_first in [false, true] {
        client.sandbox.write(CONFIG, here(&synced, &client)).unwrap();
        if installs_first {
            client.ctx(&["install", "codex"]);
            client.assert_works().await;
        }
        client.ctx(&["uninstall", "codex"]);
        let after = client.read(CONFIG);
        assert!(after.starts_with(&here(&before, &client)) && !after.contains("hooks"), "{after}");
    }
}

#[tokio::test]
async fn a_provider_that_is_renamed_keeps_working_and_gets_its_base_url_back() {
    let client = with_key(Agent::Codex).await;
    client.edit(CONFIG, |text| {
        format!("model_provider = 'old'\n{text}{}", provider(&client, "old", "own"))
    });
    let renamed = |text: String| text.replace("'old'", "'new'").replace(".old]", ".new]");
    let expected = renamed(client.read(CONFIG));
    client.ctx(&["install", "codex"]);
    client.edit(CONFIG, renamed);
    let edited = client.read(CONFIG);
    client.ctx(&["install", "codex"]);
    assert_eq!(client.read(CONFIG), edited);
    client.assert_works().await;
    fs::remove_dir_all(client.sandbox.path("ctx")).unwrap();
    client.ctx(&["uninstall", "codex"]);
    assert!(
        client.read(CONFIG).starts_with(&expected)
            && !client.sandbox.path("home/.codex/ctx").exists()
    );
}

#[tokio::test]
async fn a_base_url_that_leads_to_an_unknown_gateway_is_never_forwarded_to() {
    let client = with_key(Agent::Codex).await;
    let gateway = format!("http://localhost:20001/ctx-{}", "0".repeat(32));
    client
        .edit(CONFIG, |text| text.replace(&format!("{}/openai", client.provider.url()), &gateway));
    for arguments in [&["install", "codex"][..], &["run", "codex", "--", "exec", "Hello."]] {
        let said = String::from_utf8(client.try_ctx(arguments).stderr).unwrap();
        assert!(said.contains("leads to a gateway of ctx's"), "{said}");
    }
}

#[tokio::test]
async fn a_provider_that_is_edited_into_the_base_url_is_refused_until_the_next_install() {
    let client = installed(Agent::Codex).await;
    client.edit(CONFIG, |text| text.replace("/openai/", "/edited/"));
    client.assert_refused(&client.edit_session(&[], vec![]).await, &["If you have edited it", FIX]);
    client.ctx(&["install", "codex"]);
    client.assert_works().await;
}

#[tokio::test]
async fn a_secret_that_codexs_settings_give_to_commands_is_masked() {
    let client = installed(Agent::Codex).await;
    let token = ["Wm3Kx8Rq", "5Zt2Lv9Nc"].concat();
    client.edit(CONFIG, |text| {
        format!("{text}\n[shell_environment_policy.set]\nSHOP_TOKEN = '{token}'\n")
    });
    client.sandbox.write("work/show.sh", "echo \"it is $SHOP_TOKEN now\"").unwrap();
    let turn = client.turn(None, "Show it.", [client.shell("sh show.sh")]).await.unwrap();
    assert!(sent(&turn, "it is CTX_SECRET_") && !sent(&turn, &token));
}

#[tokio::test]
async fn a_codex_that_a_run_starts_is_covered_by_the_installation() {
    let mut client = installed(Agent::Codex).await;
    let codex = client.with_arguments(&[]).get_program().display().to_string();
    client.through = Some(CTX.into());
    let nested = client
        .shell(&format!("{codex} exec --skip-git-repo-check \"Is $(cat .env) set?\" </dev/null"));
    let turn = client.turn(None, "Ask.", [nested, Answer::text("It is.")]).await.unwrap();
    assert!(sent(&turn, "Is KEY=CTX_SECRET_") && !sent(&turn, &key()), "{}", turn.printed);
}

/// `tests/stored/v2/codex-install` has what ctx 0.2.0 wrote.
#[tokio::test]
async fn an_installation_by_an_earlier_ctx_is_undone_or_upgraded_and_never_guessed_at() {
    const FILES: [(&str, &str); 3] = [
        ("config.toml", CONFIG),
        ("address.json", "ctx/gateway/codex/address.json"),
        ("receipt.json", "ctx/gateway/codex/receipt.json"),
    ];
    let client = with_key(Agent::Codex).await;
    let own_url = format!("{}/own", client.provider.url());
    let lay_out = |count: usize| {
        for (sample, path) in &FILES[..count] {
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/stored/v2/codex-install");
            let text = fs::read_to_string(format!("{folder}/{sample}")).unwrap();
            let text = text.replace("/sample", client.sandbox.root().to_str().unwrap());
            client
                .sandbox
                .write(path, text.replace("https://llm.example.test/v1", &own_url))
                .unwrap();
        }
    };
    let own_hook = "[[hooks.PreToolUse]]\nhooks = [{ type = \"command\", command = \"true\" }]\n";
    for upgrades in [false, true] {
        lay_out(3);
        if upgrades {
            client.ctx(&["install", "codex"]);
            client.assert_works().await;
        }
        client.ctx(&["uninstall", "codex"]);
        let after = client.read(CONFIG);
        assert!(
            after.starts_with(&format!("# Mine.\nopenai_base_url = \"{own_url}\"\n\n{own_hook}")),
            "{after}"
        );
        assert!(
            !after.contains("trusted_hash") && !client.sandbox.path("ctx/gateway/codex").exists()
        );
    }
    lay_out(1);
    let said = String::from_utf8(client.try_ctx(&["uninstall", "codex"]).stderr).unwrap();
    assert!(said.contains("no record of what openai_base_url was"), "{said}");
}

#[tokio::test]
async fn a_codex_that_has_another_base_url_than_its_settings_is_found_out_at_its_first_call() {
    let client = installed(Agent::Codex).await;
    let (path, routed) = (client.sandbox.path(CONFIG), client.read(CONFIG));
    let url = routed.lines().next().unwrap();
    client.sandbox.write("tmp/routed.toml", &routed).unwrap();
    // The settings change as Codex starts its servers, which is after it has read them.
    let swap =
        format!("cp {} {}", client.sandbox.path("tmp/routed.toml").display(), path.display());
    let direct = format!("openai_base_url = '{}/direct'", client.provider.url());
    let config = routed.replace(url, &direct).replace(r#"'''"$0""#, &format!(r#"'''{swap}; "$0""#));
    client.sandbox.write(CONFIG, config).unwrap();
    let turn = client.run(&["Look."], [client.shell("cat .env")]).await.unwrap();
    client.assert_refused(&turn, &["may have gone out unmasked", "Start it again"]);
}
