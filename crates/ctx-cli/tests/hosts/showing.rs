//! `ctx show`, the receipt, `ctx status` and `ctx replay` on one conversation.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client};
use serde_json::{Value, json};

use crate::installed::{key, with_key};
use crate::rig::{CTX, Rig, in_both, last, printing, through_ctx};

in_both!(
    every_command_gives_the_same_figures,
    a_replay_gives_the_figures_of_a_conversation_that_was_not_cut,
    a_fork_without_ctx_does_not_have_its_copies_billed_again,
    the_rewrite_after_masking_is_switched_off_counts_against_ctx,
    a_conversation_is_picked_by_folder_id_or_log
);

fn json_of(client: &Client, arguments: &[&str]) -> Value {
    client.ctx(&[arguments, &["--json"]].concat()).parse().unwrap()
}

async fn every_command_gives_the_same_figures(agent: Agent) {
    let mut client = with_key(agent).await;
    client.through = Some(CTX.into());
    let commands = ["cat .env".to_owned()].into_iter().chain((0..40).map(printing));
    let turn =
        client.turn(None, "Print it all.", commands.map(|line| client.shell(&line))).await.unwrap();

    let shown = json_of(&client, &["show"]);
    assert_eq!(shown["requests"], turn.requests.len());
    assert_eq!(shown["context"]["withCtx"], last(&turn).prompt);
    let list = |name: &str| shown[name].as_array().unwrap().iter();
    let parts: u64 = list("parts").map(|part| part["tokens"].as_u64().unwrap()).sum();
    assert_eq!(parts, last(&turn).prompt);
    let folded: Vec<&Value> = list("pieces").filter(|piece| piece["state"] == "folded").collect();
    let stubs = list("pieces").filter(|piece| piece["state"] == "stubbed").count();
    assert_eq!(
        folded.len() + stubs,
        last(&turn).omissions().len(),
        "{:#?}",
        last(&turn).omissions()
    );
    assert!(
        client.ctx(&["recall", folded[0]["ref"].as_str().unwrap()]).contains("printed line 170")
    );
    assert_eq!(shown["maskedValues"][0]["name"], "KEY");

    let [with, without] =
        ["withCtx", "withoutCtx"].map(|side| shown["dollars"][side].as_f64().unwrap());
    let status = &json_of(&client, &["status", "--by", "conversation"])["period"]["groups"][0];
    let replay = json_of(&client, &["replay"]);
    for (figure, expected) in [
        (&status["dollars"], with),
        (&status["unprunedDollars"], without),
        (&replay["withCtx"]["dollars"], with),
        (&replay["withoutCtx"]["dollars"], without),
    ] {
        assert!((figure.as_f64().unwrap() - expected).abs() < 1e-4, "{figure} {expected}");
    }
    assert!(
        status["cuts"] == shown["cuts"]
            && replay["cuts"] == shown["cuts"]
            && status["name"] == turn.id
    );
    let uncut: u64 =
        status["notCut"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
    assert_eq!(uncut + status["cuts"].as_u64().unwrap(), turn.requests.len() as u64);
    let saving = format!("net saving {}", ctx_core::text::dollars(without - with));
    for printed in [&turn.printed, &client.ctx(&["show", "--line"]), &client.ctx(&["show"])] {
        assert!(printed.contains(&saving), "{saving}: {printed}");
    }
    assert!(turn.printed.contains(&format!(
        "ctx run {} -- {}",
        agent.name(),
        agent.resume_arguments(&turn.id)
    )));

    let text = client.ctx(&["show", "--text"]);
    assert!(text.contains("=== recap f") && text.contains("step 39 printed line 170"));
    assert!(!text.contains("step 1 printed line 170"));
    client.ctx(&["show", "--html", "page.html"]);
    let page = client.read("work/page.html");
    assert!(page.contains("<polyline") && page.contains("How each message began"));
    assert!([text, page, shown.to_string()].iter().all(|printed| !printed.contains(&key())));
}

async fn a_replay_gives_the_figures_of_a_conversation_that_was_not_cut(agent: Agent) {
    let client = through_ctx(agent).await;
    // The second conversation finds the system prompt in the cache, which a model would not know.
    client.turn(None, "One.", []).await.unwrap();
    let second = client.turn(None, "Two.", [client.shell("echo two")]).await.unwrap();
    let shown = json_of(&client, &["show"]);
    let replay = json_of(&client, &["replay"]);
    let mut logs = replay["logs"].as_array().unwrap().iter();
    let log = logs.find(|log| log["path"].as_str().unwrap().contains(&second.id)).unwrap();
    for side in ["withCtx", "withoutCtx"] {
        let [replayed, live] =
            [&log[side]["dollars"], &shown["dollars"][side]].map(|it| it.as_f64().unwrap());
        assert!((replayed - live).abs() < 1e-6, "{side}: {replayed} {live}");
    }
}

async fn a_fork_without_ctx_does_not_have_its_copies_billed_again(agent: Agent) {
    let mut client = with_key(agent).await;
    client.through = Some(CTX.into());
    let first = client.turn(None, "One.", [client.shell("echo one")]).await.unwrap();
    client.through = None;
    let fork: &[&str] = match agent {
        Agent::Claude => &["--resume", &first.id, "--fork-session", "Two."],
        Agent::Codex => &["fork", &first.id, "Two."],
    };
    let second = client.run(fork, []).await.unwrap();
    assert!(second.succeeded, "{}", second.printed);
    let replay = json_of(&client, &["replay"]);
    assert_eq!(replay["requests"], first.requests.len() + second.requests.len());
}

async fn the_rewrite_after_masking_is_switched_off_counts_against_ctx(agent: Agent) {
    let mut client = with_key(agent).await;
    client.through = Some(CTX.into());
    let commands = ["cat .env".to_owned()].into_iter().chain((0..5).map(printing));
    let work = client.turn(None, "Print.", commands.map(|line| client.shell(&line))).await.unwrap();
    let bills = || {
        let shown = json_of(&client, &["show"]);
        ["withCtx", "withoutCtx"].map(|side| shown["dollars"][side].as_f64().unwrap())
    };
    let before = bills();
    client.ctx(&["off", "masking"]);
    client.turn(Some(&work.id), "Thanks.", []).await.unwrap();
    let after = bills();
    assert!(after[0] - before[0] > 2.0 * (after[1] - before[1]), "{before:?} {after:?}");
}

async fn a_conversation_is_picked_by_folder_id_or_log(agent: Agent) {
    let client = through_ctx(agent).await;
    let first = client.turn(None, "One.", []).await.unwrap();
    let second = client.turn(None, "Two.", []).await.unwrap();
    let picked = |options: &[&str]| json_of(&client, &[&["show"], options].concat())["id"].clone();
    assert_eq!(picked(&[]), second.id);
    assert_eq!(picked(&["--session", &first.id[..20].to_uppercase()]), first.id);
    let replay = json_of(&client, &["replay"]);
    let logs = replay["logs"].as_array().unwrap().iter().map(|log| log["path"].as_str().unwrap());
    let log = logs.into_iter().find(|log| log.contains(&first.id)).unwrap();
    assert_eq!(picked(&["--session", log]), first.id);
    assert_eq!(json_of(&client, &["replay", "--session", &first.id])["requests"], 1);

    let mut follower = client.command(CTX.as_ref());
    follower.args(["show", "--follow", "--json", "--session", &first.id]).stdout(Stdio::piped());
    let mut follower = follower.spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines();
    let mut requests =
        || lines.next().unwrap().unwrap().parse::<Value>().unwrap()["figures"]["requests"].clone();
    assert_eq!(requests(), 1);
    client.turn(Some(&first.id), "Three.", []).await.unwrap();
    assert_eq!(requests(), 2);
    follower.kill().unwrap();
    follower.wait().unwrap();

    let inside =
        client.turn(None, "Four.", [client.shell(&format!("{CTX} show --json"))]).await.unwrap();
    assert!(last(&inside).results()[0].contains(&inside.id));
}

#[tokio::test]
async fn a_subagent_has_figures_and_a_chart_of_its_own() {
    let client = through_ctx(Agent::Claude).await;
    let task = json!({"description": "Count", "prompt": "Count.", "run_in_background": false});
    let answers = [Answer::call("Agent", task), client.shell("seq 3"), Answer::text("3.")];
    let turn = client.turn(None, "Have it counted.", answers).await.unwrap();
    assert!(turn.printed.contains("And 1 subagent: 2 requests"), "{}", turn.printed);
    let shown = json_of(&client, &["show", "--html", "page.html"]);
    assert!(shown["requests"] == 2 && shown["subagents"][0]["requests"] == 2, "{shown}");
    assert_eq!(client.read("work/page.html").matches("<svg").count(), 4);
}

#[tokio::test]
async fn what_only_the_live_conversation_knew_to_be_private_is_counted_and_stays_off_its_pages() {
    let mut client = through_ctx(Agent::Claude).await;
    let (password, token, term) = (["plum", "Tiger", "8841zz"].concat(), key(), "Initech");
    client.variables.push(("SERVICE_TOKEN".into(), token.clone()));
    client.sandbox.write("work/.ctx.toml", format!("mask.terms = ['{term}']")).unwrap();
    client.sandbox.write("work/.env", format!("DB_PASSWORD={password}\n")).unwrap();
    client.sandbox.write("work/notes", format!("{password} and {token} at {term}\n")).unwrap();
    let task = json!({"description": "Look", "prompt": "Look.", "run_in_background": false});
    let mut answers =
        vec![Answer::call("Agent", task), client.shell("cat .env"), Answer::text("Seen.")];
    answers.extend(
        client.until_cut(["rev notes | rev".to_owned()].into_iter().chain((0..100).map(printing))),
    );
    let turn = client.turn(None, "Read it all.", answers).await.unwrap();
    assert!(turn.printed.contains("3 values masked"), "{}", turn.printed);

    client.variables.clear();
    std::fs::remove_file(client.sandbox.path("work/.ctx.toml")).unwrap();
    assert_eq!(json_of(&client, &["show", "--html", "shown.html"])["masked"], 3);
    client.ctx(&["replay", "--html", "replayed.html"]);
    for page in ["work/shown.html", "work/replayed.html"].map(|name| client.read(name)) {
        assert!(page.contains(" and CTX_SECRET_"));
        assert!([&password, &token, term].iter().all(|private| !page.contains(private)));
    }
    let resumed = client.turn(Some(&turn.id), "Thanks.", []).await.unwrap();
    assert!(resumed.printed.contains("3 values masked"), "{}", resumed.printed);
}

#[tokio::test]
async fn the_bill_is_the_providers_through_a_cut_a_compaction_and_a_reset() {
    let client = through_ctx(Agent::Claude).await;
    let work = (0..12).map(|step| client.shell(&printing(step)));
    let first = client.turn(None, "Print it all.", work).await.unwrap();
    let mut requests = first.requests.clone();
    for (command, prompt) in
        [("cut", "One."), ("reset", "Two."), ("show", "/compact"), ("show", "Three.")]
    {
        client.ctx(&[command]);
        requests.extend(client.turn(Some(&first.id), prompt, []).await.unwrap().requests);
    }
    requests.retain(|request| !request.is_summary());
    let billed: f64 = requests.iter().map(|request| request.cost_at(0.05)).sum();
    let shown = json_of(&client, &["show"]);
    assert!(
        (shown["cost"]["withCtx"].as_f64().unwrap() / billed - 1.0).abs() < 0.01,
        "{billed} {shown}"
    );
    // A reset changes history too.
    assert!(shown["requests"] == requests.len() && shown["cuts"] == 2, "{shown}");
}
