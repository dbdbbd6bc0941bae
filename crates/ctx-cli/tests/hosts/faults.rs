//! The ways in which ctx can be absent, stale, damaged or outrun in either host. In each, a session
//! works, is refused with the cause and the fix, or is off because its user said so.

use std::fs;
use std::process::Command;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client};
use serde_json::Value;

use crate::installed::{Installed, installed, key, kill, sent, with_key};
use crate::rig::{CTX, Rig, in_both, last, stand_in};

in_both!(
    a_program_that_is_missing_or_damaged_is_refused_until_the_next_install,
    a_gateway_killed_in_mid_turn_is_back_with_the_hosts_secrets,
    a_gateway_killed_while_it_waits_for_an_answer_is_back_for_the_repeat,
    a_gateway_of_a_run_without_hooks_is_started_again_or_says_why_not,
    installing_again_or_upgrading_does_not_disturb_a_turn,
    an_uninstall_in_mid_turn_neither_leaks_a_key_nor_loses_it,
    a_data_folder_deleted_between_or_during_sessions_is_made_again,
    a_conversation_whose_record_is_gone_is_told_so,
    a_damaged_key_or_conversation_is_refused_with_its_file,
    a_full_disk_is_told_and_nothing_leaks,
    each_session_has_its_own_secrets_and_switches,
    a_blocked_call_is_told_to_a_user_without_a_terminal,
    an_uninstall_names_the_private_data_and_can_delete_it,
);

fn program(agent: Agent) -> &'static str {
    match agent {
        Agent::Claude => "home/.claude/skills/ctx/ctx",
        Agent::Codex => "home/.codex/ctx/program/ctx",
    }
}

fn resume(agent: Agent, id: &str) -> [&str; 2] {
    [if agent == Agent::Claude { "--resume" } else { "resume" }, id]
}

/// Gives the host a secret that only its environment shows, and returns it.
fn set_password(client: &mut Client, seed: &str) -> String {
    let password = format!(
        "Xk4{}",
        &ctx_core::Digest::of_bytes("password", seed.as_bytes()).to_string()[..17]
    );
    client.variables = vec![("DB_PASSWORD".into(), password.clone())];
    client.sandbox.write("work/connect.sh", "echo \"connected with $DB_PASSWORD\"").unwrap();
    password
}

async fn a_program_that_is_missing_or_damaged_is_refused_until_the_next_install(agent: Agent) {
    let client = installed(agent).await;
    let fix = format!("ctx install {}", agent.name());
    for bytes in [None, Some(""), Some("\u{7f}ELF\0\0")] {
        fs::remove_file(client.sandbox.path(program(agent))).ok();
        if let Some(bytes) = bytes {
            client.sandbox.write(program(agent), bytes).unwrap();
            Command::new("chmod")
                .arg("+x")
                .arg(client.sandbox.path(program(agent)))
                .status()
                .unwrap();
        }
        client
            .assert_refused(&client.edit_session(&[], vec![]).await, &["missing or damaged", &fix]);
        client.assert_status_says(&[&fix]);
    }
    client.ctx(&["install", agent.name()]);
    let turn = client.edit_session(&[], vec![]).await;
    client.assert_worked(&turn);
    assert!(sent(&turn, "ctx_recall"), "the host has not tried the recall server again");
}

async fn a_gateway_killed_in_mid_turn_is_back_with_the_hosts_secrets(agent: Agent) {
    let mut client = installed(agent).await;
    let password = set_password(&mut client, "one");
    let kill_all = |root: &str| ["mcp", "gateway"].into_iter().for_each(|word| kill(root, word));
    let turn = client
        .edit_session(&[], vec![client.meanwhile(kill_all), client.shell("sh connect.sh")])
        .await;
    client.assert_worked(&turn);
    assert!(sent(&turn, "connected with CTX_SECRET_") && !sent(&turn, &password));
}

async fn a_gateway_killed_while_it_waits_for_an_answer_is_back_for_the_repeat(agent: Agent) {
    let client = installed(agent).await;
    let root = client.sandbox.root().display().to_string();
    let lost = Answer::with(move |_| {
        kill(&root, "gateway");
        Answer::text("Nobody hears this.")
    });
    client.assert_worked(&client.edit_session(&[], vec![lost]).await);
}

async fn a_gateway_of_a_run_without_hooks_is_started_again_or_says_why_not(agent: Agent) {
    let mut client = with_key(agent).await;
    client.through = Some(CTX.into());
    let (options, told): (&[&str], _) = match agent {
        Agent::Claude => (&["--settings", r#"{"disableAllHooks": true}"#], "Done."),
        // Its recall server does not have Codex's environment, so the new gateway does not either.
        Agent::Codex => (&["--disable", "hooks"], "its hooks do not run in this Codex"),
    };
    let turn =
        client.edit_session(options, vec![client.meanwhile(|root| kill(root, "gateway"))]).await;
    client.assert_refused(&turn, &[told]);
}

async fn installing_again_or_upgrading_does_not_disturb_a_turn(agent: Agent) {
    let client = installed(agent).await;
    let other_version = client.sandbox.path("tmp/ctx");
    fs::copy(CTX, &other_version).unwrap();
    // A child writes it, since a file that this process has open cannot be run by another test.
    Command::new("sh").args(["-c", "echo >> $0"]).arg(&other_version).status().unwrap();
    let mut installs = [CTX.as_ref(), other_version.as_path()].map(|ctx| client.command(ctx));
    let install = client.meanwhile(move |_| {
        for install in &mut installs {
            assert!(install.args(["install", agent.name()]).output().unwrap().status.success());
        }
    });
    let wait = client.shell("until [ -e waited ]; do sleep 0.1; done; sleep 0.5");
    client.assert_worked(&client.edit_session(&[], vec![install, wait]).await);
    client.assert_status_says(&["another version"]);
}

async fn an_uninstall_in_mid_turn_neither_leaks_a_key_nor_loses_it(agent: Agent) {
    let client = installed(agent).await;
    let mut uninstall = client.command(CTX.as_ref());
    let uninstall = client.meanwhile(move |_| {
        assert!(uninstall.args(["uninstall", agent.name()]).output().unwrap().status.success());
    });
    let wait = client.shell("sleep 2; cat .env");
    let turn = client.edit_session(&[], vec![uninstall, wait]).await;
    let told = match agent {
        Agent::Claude => "Plugin directory does not exist",
        Agent::Codex => "start Codex again",
    };
    client.assert_refused(&turn, &[told]);
    assert!(sent(&turn, "stopped_by_ctx"));
}

async fn a_data_folder_deleted_between_or_during_sessions_is_made_again(agent: Agent) {
    let mut client = installed(agent).await;
    fs::remove_dir_all(client.sandbox.path("ctx")).unwrap();
    client.assert_works().await;
    for through in [None, Some(CTX.into())] {
        client.through = through;
        let delete = client.meanwhile(|root| {
            fs::rename(format!("{root}/ctx"), tempfile::tempdir().unwrap()).unwrap()
        });
        client.assert_worked(&client.edit_session(&[], vec![delete]).await);
    }
}

async fn a_conversation_whose_record_is_gone_is_told_so(agent: Agent) {
    const NOTICE: &str = "no record of this conversation";
    let client = installed(agent).await;
    let first = client.turn(None, "Hello.", []).await.unwrap();
    assert!(!client.turn(Some(&first.id), "Go on.", []).await.unwrap().printed.contains(NOTICE));
    fs::remove_dir_all(client.sandbox.path("ctx")).unwrap();
    let turn = client.turn(Some(&first.id), "Go on.", []).await.unwrap();
    assert!(turn.printed.contains(NOTICE), "{}", turn.printed);
}

async fn a_damaged_key_or_conversation_is_refused_with_its_file(agent: Agent) {
    let client = installed(agent).await;
    let first = client.turn(None, "Hello.", []).await.unwrap();
    let store = "ctx/conversations/store.sqlite";
    let tables = rusqlite::Connection::open(client.sandbox.path(store)).unwrap();
    // A gateway that has the conversation in memory reads it again when its branch has moved.
    tables.execute("UPDATE branches SET tip = zeroblob(32)", []).unwrap();
    let turn = client.edit_session(&resume(agent, &first.id), vec![]).await;
    client.assert_refused(
        &turn,
        &[store, "is damaged", &format!("ctx reset --session {}", first.id)],
    );
    assert!(!turn.succeeded);
    client.ctx(&["reset", "--session", &first.id]);
    client.assert_worked(&client.edit_session(&resume(agent, &first.id), vec![]).await);

    client.sandbox.write("ctx/keys/mask.json", "{").unwrap();
    client
        .assert_refused(&client.edit_session(&[], vec![]).await, &["keys/mask.json", "delete it"]);
    client.assert_status_says(&["keys/mask.json"]);
}

async fn a_full_disk_is_told_and_nothing_leaks(agent: Agent) {
    let client = installed(agent).await;
    let data = client.sandbox.path("ctx");
    let mount =
        Command::new("mount").args(["-t", "tmpfs", "-o", "size=2m", "none"]).arg(&data).status();
    assert!(mount.unwrap().success());
    let fill =
        |root: &str| assert!(fs::write(format!("{root}/ctx/filler"), vec![1; 4 << 20]).is_err());
    let more_text = client.shell("seq 3000");
    let turn = client.edit_session(&[], vec![client.meanwhile(fill), more_text]).await;
    client.assert_worked(&turn);
    assert!(turn.printed.contains("No space left"), "{}", turn.printed);
    client.assert_status_says(&["No space left", "make room"]);

    // A gateway's files go with it, and leave room.
    while client
        .sandbox
        .path("ctx/gateway/runs")
        .read_dir()
        .is_ok_and(|mut runs| runs.next().is_some())
    {
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    fill(client.sandbox.root().to_str().unwrap());
    let next = client.edit_session(&[], vec![]).await;
    match agent {
        // Each Claude Code needs a file for its gateway's address.
        Agent::Claude => client.assert_refused(&next, &["No space left"]),
        Agent::Codex => client.assert_worked(&next),
    }
    Command::new("umount").arg("--lazy").arg(&data).status().unwrap();
}

async fn each_session_has_its_own_secrets_and_switches(agent: Agent) {
    let mut client = installed(agent).await;
    client.variables.push(("CTX_MASK".into(), "off".into()));
    let first = client.turn(None, "Look.", [client.shell("cat .env")]).await.unwrap();
    assert!(sent(&first, &key()), "the user has said that it is off");
    let mut id = None;
    for seed in ["a new session", "the same one in another process"] {
        let password = set_password(&mut client, seed);
        let turn =
            client.turn(id.as_deref(), "Connect.", [client.shell("sh connect.sh")]).await.unwrap();
        assert!(last(&turn).results().pop().unwrap().contains("connected with CTX_SECRET_"));
        assert!(!sent(&turn, &password));
        id = Some(turn.id);
    }
}

async fn a_blocked_call_is_told_to_a_user_without_a_terminal(agent: Agent) {
    let client = installed(agent).await;
    let read = client.turn(None, "Look.", [client.shell("cat .env")]).await.unwrap();
    let name = stand_in(last(&read));
    let turn =
        client.turn(Some(&read.id), "Copy it.", [client.shell(&format!("echo {name} > copy"))]);
    let told = format!(
        "ctx: blocked giving KEY from .env to this command. To allow that, run `ctx allow --use {name}"
    );
    client.assert_refused(&turn.await.unwrap(), &[&told]);
}

async fn an_uninstall_names_the_private_data_and_can_delete_it(agent: Agent) {
    let client = installed(agent).await;
    client.assert_works().await;
    let holds_key = || {
        let files = walkdir::WalkDir::new(client.sandbox.path("ctx")).into_iter().flatten();
        files
            .filter_map(|file| fs::read(file.path()).ok())
            .any(|bytes| String::from_utf8_lossy(&bytes).contains(&key()))
    };
    let printed = client.ctx(&["uninstall", agent.name()]);
    assert!(
        printed.contains("Still there: 1 conversation of")
            && printed.contains("--purge")
            && holds_key()
    );
    let variable = if agent == Agent::Codex { "CODEX_HOME" } else { "CLAUDE_CONFIG_DIR" };
    let mut elsewhere = client.command(CTX.as_ref());
    elsewhere.env(variable, client.sandbox.path("tmp")).args([
        "uninstall",
        agent.name(),
        "--purge",
    ]);
    assert!(elsewhere.output().unwrap().status.success() && holds_key());
    let purged: Value =
        client.ctx(&["uninstall", agent.name(), "--purge", "--json"]).parse().unwrap();
    let remaining = purged["remaining"].as_array().unwrap();
    assert!(
        !holds_key()
            && remaining.len() == 1
            && remaining[0]["folder"].as_str().unwrap().ends_with("keys")
    );
}
