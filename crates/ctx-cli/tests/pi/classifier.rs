//! The optional classifier, by way of Ollama and of Pi's registry.

use std::time::Duration;

use crate::ollama::{FAULTS, Ollama};
use crate::rig::*;

const HOST: &str = "1.11.0";
const ROUTES: [&str; 2] = ["ollama:nimble", "pi:judge/nimble"];

/// Both routes lead to `url`. Never to Ollama's default address.
fn place(rig: &Rig, url: &str, key: Option<&str>) {
    let mut models: Value = serde_json::from_str(&rig.read("agent/models.json")).unwrap();
    let model = json!({"id": "nimble", "type": "classifier", "api": "typesafe-system-one", "contextWindow": 8192,
        "cost": {"input": 10, "output": 0, "cacheRead": 0, "cacheWrite": 0}});
    models["providers"]["judge"] =
        json!({"baseUrl": url, "apiKey": key.unwrap_or("$ABSENT"), "models": [model]});
    rig.write("agent/models.json", models.to_string());
}

fn choose(rig: &Rig, id: &str, confirmed: &str, url: &str, more: &str) {
    let text = format!(
        "{more}\n[classifier]\nchoice = '{id}'\ndestination = '{confirmed}'\n\
        [classifier.ollama.nimble]\nurl = '{url}'\nprice = 10\n"
    );
    rig.write("ctx/settings.toml", text);
}

async fn chosen(id: &str) -> (Rig, Ollama) {
    let (rig, ollama) = (Rig::new(HOST).await, Ollama::start());
    place(&rig, &ollama.url, Some("judges-key"));
    choose(&rig, id, &ollama.url, &ollama.url, "");
    (rig, ollama)
}

/// The classifier's line of the status, once no call is under way.
async fn settled(pi: &mut Pi) -> String {
    loop {
        let status = status(pi).await;
        let line = status.lines().find(|line| line.starts_with("Classifier: ")).unwrap();
        if !line.contains("waiting for an answer") {
            return line.into();
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Reads a file in each turn, and lets each call end before the next turn.
async fn work(rig: &Rig, pi: &mut Pi, files: usize) -> Requests {
    let mut requests = Vec::new();
    for _ in 0..files {
        requests.extend(rig.turn(pi, rig.reads(1, 3_000)).await);
        settled(pi).await;
    }
    requests
}

#[tokio::test]
async fn each_route_from_the_choice_to_the_cut_and_a_resume() {
    for id in ROUTES {
        let (rig, ollama) = chosen("none").await;
        ollama.score("File 0 says", 0.9);
        ollama.score("File 1 says", 0.5);
        let mut pi = rig.start(&[]);
        pi.picks.extend(["Classifier (now none)", id, "Save"].map(String::from));
        assert_has(pi.command("/ctx-settings").await.unwrap(), &format!("The classifier is {id}"));
        let asked =
            pi.records.iter().rfind(|record| record["method"] == "select").unwrap()["title"]
                .to_string();
        [&ollama.url, "may be billed", ":cloud"].iter().for_each(|part| assert_has(&asked, part));
        assert!(!rig.read("ctx/settings.toml").contains("judges-key"));

        let requests = work(&rig, &mut pi, 18).await;
        let last = requests.last().unwrap().results();
        assert_eq!(last[0], file(0, 3_000), "{}", status(&mut pi).await);
        assert_has(&last[1], "\nExcerpt:");
        assert_has(&recaps(requests.last().unwrap())[0], "read f2.txt");
        assert_eq!(ollama.authorization(), if id == ROUTES[0] { "" } else { "Bearer judges-key" });
        let calls = ollama.bodies().len();
        let line = settled(&mut pi).await;
        assert_has(&line, &format!("{calls} calls"));
        assert_has(&line, &ctx_core::text::dollars(calls as f64 * 0.01));

        let log = session_file(&mut pi).await;
        pi.close().await.unwrap();
        let logged = rig.ctx(&["log", "--json", "--last", "0"]);
        assert_eq!(logged.matches("/nimble\",\n        \"answering").count(), calls);
        let replayed: Value = serde_json::from_str(&rig.ctx(&["replay", &log, "--json"])).unwrap();
        assert!(replayed["cuts"] == edits(&requests) && ollama.bodies().len() == calls);
        let mut pi = rig.start(&["--session", &log]);
        assert!(rig.ask(&mut pi).await.extends(requests.last().unwrap()));
        settled(&mut pi).await;
        let mut asked = ollama.questions();
        asked.sort();
        assert!(asked.windows(2).all(|pair| pair[0] != pair[1]));

        // A run with ctx on can be tried with another classifier too.
        let tried =
            rig.ctx(&["replay", &log, "--json", "--classifier", &ollama.url, "--model", "other"]);
        let tried: Value = serde_json::from_str(&tried).unwrap();
        let whole = |report: &Value| report["withoutCtx"]["tokens"].as_f64().unwrap();
        assert!(tried["classifier"]["calls"].as_u64() > Some(0));
        assert!((whole(&tried) / whole(&replayed) - 1.0).abs() < 0.1);
    }
}

#[tokio::test]
async fn nothing_protected_private_or_thought_is_sent() {
    for id in ROUTES {
        let setup =
            Setup { binds_reasoning: true, model: json!({"reasoning": true}), ..Setup::default() };
        let (rig, ollama) = (Rig::with(HOST, setup).await, Ollama::start());
        place(&rig, &ollama.url, Some("key"));
        choose(&rig, id, &ollama.url, &ollama.url, "prune.auto = true\nmask.terms = ['fox']");
        let (key, long) = (secret(1), |word: &str| format!("{word} and so on\n").repeat(200));
        rig.write("work/held.txt", format!("{0}API_KEY={key}\n{0}", long("withheld")));
        rig.write("work/AGENTS.md", long("guidance"));
        rig.write("work/pinned.txt", long("pinned"));
        let mut pi = rig.start(&[]);
        pi.command("/ctx-pin pinned.txt").await.unwrap();
        rig.provider.queue(["held.txt", "AGENTS.md", "pinned.txt"].map(Answer::read));
        rig.provider.queue([Answer::bash("yes failure | head -500; exit 1")]);
        pi.prompt(&format!("Mend it with {key}")).await.unwrap();
        rig.turn(&mut pi, rig.reads(5, 3_000)).await;
        settled(&mut pi).await;
        let sent = ollama.bodies().concat();
        ["Mend it with CTX_SECRET_", "File 0 says"].iter().for_each(|part| assert_has(&sent, part));
        for part in
            [&key, "withheld", "guidance", "pinned", "failure", "Next:", "fox", "File 4 says"]
        {
            assert!(!sent.contains(part), "{part}");
        }
    }
}

#[tokio::test]
async fn no_request_waits_and_a_late_answer_is_dropped_but_paid_for() {
    for (id, change) in
        ROUTES.into_iter().flat_map(|id| ["task", "settings", "branch"].map(|c| (id, c)))
    {
        let (rig, ollama) = chosen(id).await;
        ollama.fail("hold");
        let mut pi = rig.start(&["-e", &other("helper")]);
        rig.work_until_cut(&mut pi).await;
        assert_has(status(&mut pi).await, "waiting for an answer");
        match change {
            "task" => drop(rig.ask(&mut pi).await),
            "settings" => choose(&rig, id, &ollama.url, &ollama.url, "mask.terms = ['Initech']"),
            _ => {
                let log = std::fs::read_to_string(session_file(&mut pi).await).unwrap();
                let result = log.lines().rfind(|line| line.contains("\"toolResult\"")).unwrap();
                let entry: Value = serde_json::from_str(result).unwrap();
                pi.command(&format!("/go-to {}", entry["id"].as_str().unwrap())).await.unwrap();
            }
        }
        ollama.fail("");
        assert_has(settled(&mut pi).await, "1 call scored 0 results with 1.0K tokens, and $0.0100");
    }
}

#[tokio::test]
async fn each_fault_pauses_it_and_pruning_by_rule_goes_on() {
    for id in ROUTES {
        let (rig, ollama) = chosen(id).await;
        rig.write(
            "ctx/settings.toml",
            rig.read("ctx/settings.toml").replace("[classifier]", "[classifier]\ntimeout = 3"),
        );
        let mut pi = rig.start(&[]);
        for (count, (fault, why)) in (1..).zip(FAULTS) {
            ollama.fail(fault);
            pi.command(&format!("/ctx-settings classifier {id} {}", ollama.url)).await.unwrap();
            rig.turn(&mut pi, rig.reads(6, 3_000)).await;
            let line = settled(&mut pi).await;
            assert!(line.contains("paused: ") && line.contains(why), "{fault}: {line}");
            rig.ask(&mut pi).await;
            assert_eq!(ollama.bodies().len(), count, "{fault}");
        }
        let first = reference(&rig.ask(&mut pi).await.omissions()[0]);
        let recalled = rig.turn(&mut pi, [Answer::call("ctx_recall", json!({"ref": first}))]).await;
        assert_has(recalled[1].results().pop().unwrap(), &file(0, 3_000));
    }
}

#[tokio::test]
async fn nothing_is_sent_to_a_place_that_was_not_confirmed() {
    let (rig, ollama) = chosen("none").await;
    let (here, elsewhere) = (&ollama.url, Ollama::start());
    let mut pi = rig.start(&[]);
    for (id, confirmed, more, why) in [
        (ROUTES[0], &*elsewhere.url, "", "its destination has changed"),
        (ROUTES[1], &elsewhere.url, "", "its destination has changed"),
        (ROUTES[1], "", "", "has not been confirmed"),
        ("pi:judge/absent", here, "", "has no classifier judge/absent"),
        (ROUTES[0], here, "egress.models = ['one/*']", "the egress policy denies"),
        (ROUTES[1], here, "egress.models = ['one/*']", "the egress policy denies"),
    ] {
        choose(&rig, id, confirmed, here, more);
        rig.turn(&mut pi, rig.reads(5, 3_000)).await;
        assert_has(settled(&mut pi).await, why);
    }
    place(&rig, here, None);
    choose(&rig, ROUTES[1], here, here, "");
    assert_has(settled(&mut rig.start(&[])).await, "Pi has no key for judge");
    assert!(ollama.bodies().is_empty() && elsewhere.bodies().is_empty());
}

#[tokio::test]
async fn a_saved_choice_beats_the_variables() {
    let (rig, saved) = (Rig::new(HOST).await, Ollama::start());
    let default = Ollama::start();
    let mut command = rig.command(&[]);
    command.env("CTX_CLASSIFIER", "ollama:nimble").env("CTX_CLASSIFIER_URL", &default.url);
    let mut pi = Pi::start(command).unwrap();
    assert_eq!(settled(&mut pi).await, format!("Classifier: ollama:nimble at {}", default.url));
    rig.write(
        "ctx/settings.toml",
        format!("[classifier]\nchoice = 'ollama:clef'\ndestination = '{}'", saved.url),
    );
    assert_eq!(settled(&mut pi).await, format!("Classifier: ollama:clef at {}", saved.url));
    pi.command("/ctx-settings classifier none").await.unwrap();
    rig.turn(&mut pi, rig.reads(6, 3_000)).await;
    assert!(settled(&mut pi).await == "Classifier: none" && default.bodies().is_empty());
}

#[tokio::test]
async fn the_task_outlasts_a_compaction_and_has_no_skill_in_it() {
    let (rig, ollama) = chosen(ROUTES[0]).await;
    rig.write(
        "agent/skills/fix/SKILL.md",
        "---\nname: fix\ndescription: Fixes\n---\nIts own words",
    );
    let mut pi = rig.start(&[]);
    rig.provider.queue(rig.reads(12, 3_000));
    pi.prompt("/skill:fix the login").await.unwrap();
    assert_has(&rig.provider.take_requests()[0].body, "Its own words");
    pi.call(json!({"type": "compact"})).await.unwrap();
    work(&rig, &mut pi, 2).await;
    assert!(ollama.bodies().iter().all(|body| body.contains("[\"the login\"")));
    assert_has(ollama.bodies().last().unwrap(), "Go on.");
}

#[tokio::test]
async fn a_call_that_is_open_at_the_end_is_in_the_bill() {
    let (rig, ollama) = chosen(ROUTES[0]).await;
    ollama.fail("hold");
    let mut pi = rig.start(&[]);
    rig.turn(&mut pi, rig.reads(5, 3_000)).await;
    let log = session_file(&mut pi).await;
    pi.close().await.unwrap();
    assert_has(settled(&mut rig.start(&["--session", &log])).await, "1 call scored 0 results");
}

#[tokio::test]
async fn a_replay_withholds_what_only_the_sessions_environment_showed_to_be_secret() {
    let ((rig, ollama), key) = (chosen("none").await, secret(1));
    rig.write("work/held.txt", format!("we used {key}\n{}", file(99, 1_000)));
    let mut command = rig.command(&[]);
    command.env("DEPLOY_TOKEN", &key);
    let mut pi = Pi::start(command).unwrap();
    rig.turn(&mut pi, [Answer::read("held.txt")].into_iter().chain(rig.reads(6, 3_000))).await;
    rig.ctx(&[
        "replay",
        &session_file(&mut pi).await,
        "--classifier",
        &ollama.url,
        "--model",
        "nimble",
    ]);
    let sent = ollama.bodies().concat();
    assert!(sent.contains("File 0 says") && !sent.contains("held.txt") && !sent.contains(&key));
}
