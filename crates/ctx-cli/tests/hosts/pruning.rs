//! Cuts, recall and their commands.

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client, Received, Rules, Turn};
use serde_json::{Value, json};

use crate::installed::{Installed, installed, key};
use crate::rig::{CTX, Rig, bare, in_both, last, printing, through_ctx, with_rules};

in_both!(
    a_run_of_110_requests_bills_at_most_three_quarters,
    cuts_and_recall_outlast_a_restart_and_a_fork,
    a_rejected_cut_is_taken_back_before_the_host_hears_of_it,
    an_old_picture_is_cut_and_a_recall_brings_it_back,
    reset_and_pin_work_from_the_shell,
    a_conversation_that_began_without_ctx_is_cut,
    the_ref_of_a_live_fold_is_known_to_the_hosts_log,
    a_conversation_that_its_host_does_not_keep_is_cut_and_leaves_no_text_on_disk,
);

/// Five prompts of 22 requests each.
async fn long_run(client: &Client) -> Vec<Turn> {
    let mut turns: Vec<Turn> = Vec::new();
    for prompt in 0..5 {
        let answers =
            (0..21).map(|step| client.shell(&printing(100 * prompt + step).replace("330", "200")));
        let id = turns.first().map(|turn| turn.id.as_str());
        turns.push(client.turn(id, &format!("Do part {prompt}."), answers).await.unwrap());
    }
    turns
}

fn bill(turns: &[Turn]) -> f64 {
    let requests: Vec<_> = turns.iter().flat_map(|turn| &turn.requests).collect();
    assert!(
        requests.len() == 110 && requests.iter().all(|it| it.status == 200),
        "{}",
        requests.len()
    );
    requests.iter().map(|request| request.cost()).sum()
}

async fn a_run_of_110_requests_bills_at_most_three_quarters(agent: Agent) {
    let client = through_ctx(agent).await;
    let turns = long_run(&client).await;
    let ratio = bill(&turns) / bill(&long_run(&bare(agent).await).await);
    assert!(ratio <= 0.75, "{ratio}");
    let prompts = last(&turns[4]).prompts();
    assert!((0..5).all(|part| prompts.iter().any(|it| it.contains(&format!("Do part {part}.")))));

    let status: Value = client.ctx(&["status", "--json"]).parse().unwrap();
    let row = status["agents"].as_array().unwrap().iter().find(|it| it["agent"] == agent.name());
    let week = &row.unwrap()["lastWeek"];
    let prompt: u64 = turns.iter().flat_map(|turn| &turn.requests).map(|it| it.prompt).sum();
    assert!(week["requests"] == 110 && week["prompt"] == prompt && week["cuts"] != 0, "{week}");
    assert!(week["dollars"].as_f64() < week["unprunedDollars"].as_f64(), "{week}");
}

async fn a_conversation_that_began_without_ctx_is_cut(agent: Agent) {
    let mut client = bare(agent).await;
    let first = client.turn(None, "Hello.", []).await.unwrap();
    client.through = Some(CTX.into());
    let work = client.turn(Some(&first.id), "Print it.", client.until_cut((0..100).map(printing)));
    let recall = client.recall(json!({"ref": first_ref(last(&work.await.unwrap()))}));
    let turn = client.turn(Some(&first.id), "And the first?", [recall]).await.unwrap();
    assert!(last(&turn).results().pop().unwrap().contains("step 0 printed line 170 "));
}

async fn the_ref_of_a_live_fold_is_known_to_the_hosts_log(agent: Agent) {
    let client = through_ctx(agent).await;
    let work = client.work_until_cut().await;
    let mut files = walkdir::WalkDir::new(client.sandbox.path("home")).into_iter().flatten();
    let name = format!("{}.jsonl", work.id);
    let log = files.find(|file| file.file_name().to_string_lossy().ends_with(&name)).unwrap();
    let reference = first_ref(last(&work));
    let printed = client.ctx(&["recall", &reference, "--session", log.path().to_str().unwrap()]);
    assert!(reference.starts_with('f') && printed.contains("step 0 printed line 170 "));
}

/// The ref in the first stub or recap.
fn first_ref(request: &Received) -> String {
    let omission = request.omissions().swap_remove(0);
    omission
        .split_once("ref=")
        .unwrap()
        .1
        .chars()
        .take_while(|&it| it.is_ascii_alphanumeric() || it == '-')
        .collect()
}

async fn cuts_and_recall_outlast_a_restart_and_a_fork(agent: Agent) {
    let client = through_ctx(agent).await;
    let work = client.work_until_cut().await;
    let recall = || [client.recall(json!({"ref": first_ref(last(&work))}))];
    let fork: &[&str] = match agent {
        Agent::Claude => &["--resume", &work.id, "--fork-session", "And the first?"],
        Agent::Codex => &["fork", &work.id, "And the first?"],
    };
    let forked = client.run(fork, recall()).await.unwrap();
    let resumed = client.turn(Some(&work.id), "And the first?", recall()).await.unwrap();
    for turn in [&forked, &resumed] {
        assert!(turn.requests[0].omissions().starts_with(&last(&work).omissions()[..1]));
        let recalled = last(turn).results().pop().unwrap();
        assert!(recalled.contains("step 0 printed line 170 of its output"), "{recalled}");
    }
    let other = client.turn(None, "What was done elsewhere?", recall()).await.unwrap();
    assert!(!last(&other).body.contains("printed line"));
}

async fn an_old_picture_is_cut_and_a_recall_brings_it_back(agent: Agent) {
    let client = through_ctx(agent).await;
    client.sandbox.write("work/shot.png", include_bytes!("../world/square.png")).unwrap();
    let path = client.sandbox.path("work/shot.png");
    let look = match agent {
        Agent::Claude => Answer::call("Read", json!({"file_path": path})),
        Agent::Codex => {
            let script =
                format!("image((await tools.view_image({})).image_url)", json!({"path": path}));
            Answer::call("exec", script.into())
        }
    };
    let first = client.turn(None, "Look at it.", [look]).await.unwrap();
    let has_picture = |request: &Received| request.body.contains("iVBORw0KGgo");
    assert!(has_picture(last(&first)), "{:?}", last(&first).results());

    let work = client.until_cut((0..100).map(printing));
    let cut = client.turn(Some(&first.id), "Print it all.", work).await.unwrap();
    assert!(!has_picture(last(&cut)));
    let recall = [client.recall(json!({"path": "shot.png"}))];
    let recalled = client.turn(Some(&first.id), "Look again.", recall).await.unwrap();
    assert!(has_picture(last(&recalled)), "{:?}", last(&recalled).results().pop());
}

async fn a_rejected_cut_is_taken_back_before_the_host_hears_of_it(agent: Agent) {
    let client = through_ctx(agent).await;
    let answers = (0..50).map(|step| {
        let command = client.shell(&printing(step));
        let refusal = Answer::Fail(400, "messages.3: invalid content".into());
        Answer::with(|request| if request.omissions().is_empty() { command } else { refusal })
    });
    let turn = client.turn(None, "Print it all.", answers).await.unwrap();
    let rejected: Vec<_> = turn.requests.windows(2).filter(|pair| pair[0].status == 400).collect();
    assert_eq!(rejected.len(), 1);
    // Claude Code would have repeated it without some of its betas and fields.
    let (first, repeat) = (&turn.requests[0], &rejected[0][1]);
    assert_eq!(repeat.header("anthropic-beta"), first.header("anthropic-beta"));
    assert!(repeat.status == 200 && repeat.extends(first) && last(&turn).omissions().is_empty());
}

async fn reset_and_pin_work_from_the_shell(agent: Agent) {
    let client = through_ctx(agent).await;
    let work = client.work_until_cut().await;
    let has =
        |turn: &Turn, step| last(turn).body.contains(&format!("step {step} printed line 170 "));
    assert!(!has(&work, 0));
    client.ctx(&["pin", &first_ref(last(&work))]);
    assert!(has(&client.turn(Some(&work.id), "Go on.", []).await.unwrap(), 0));
    client.ctx(&["reset"]);
    let turn = client.turn(Some(&work.id), "Go on.", []).await.unwrap();
    assert!(
        (0..work.requests.len() - 1).all(|step| has(&turn, step))
            && last(&turn).omissions().is_empty()
    );
}

#[tokio::test]
async fn claude_codes_bound_reasoning_is_never_refused() {
    let mut client =
        with_rules(Agent::Claude, Rules { window: 1_000_000, binds_reasoning: true }).await;
    client.through = Some(CTX.into());
    let turns = long_run(&client).await;
    assert!(bill(&turns) > 0.0 && !last(&turns[4]).omissions().is_empty());
}

#[tokio::test]
async fn a_subagent_of_claude_code_with_its_own_tools_is_cut_and_can_recall() {
    let client = through_ctx(Agent::Claude).await;
    let agent = "---\nname: printer\ndescription: Prints\ntools: Bash\n---\nPrint.\n";
    client.sandbox.write("work/.claude/agents/printer.md", agent).unwrap();
    let task = json!({"description": "Print", "prompt": "Print it.", "subagent_type": "printer", "run_in_background": false});
    let mut answers = vec![Answer::call("Agent", task)];
    answers.extend((0..44).map(|step| client.shell(&printing(step))));
    answers.extend([recall_first(Agent::Claude), client.shell("true")]);
    let requests = client.turn(None, "Have it printed.", answers).await.unwrap().requests;
    let [.., recalled, next, _] = &requests[..] else { panic!("too few requests") };
    assert!(
        recalled.results().pop().unwrap().contains("step 0 printed line 170 "),
        "{:?}",
        recalled.results().pop()
    );
    assert!(next.extends(recalled) && !next.body.contains(r#""is_error":true"#));
}

#[tokio::test]
async fn a_file_that_claude_code_read_after_a_cd_is_recalled_by_its_path() {
    let client = through_ctx(Agent::Claude).await;
    client.sandbox.write("work/api/util.py", "the api's own").unwrap();
    let commands = ["cd api", "cat util.py", "cd .."].map(|command| client.shell(command));
    let answers = commands.into_iter().chain([client.recall(json!({"path": "api/util.py"}))]);
    let recalled =
        last(&client.turn(None, "Look.", answers).await.unwrap()).results().pop().unwrap();
    assert!(recalled.contains("the api's own"), "{recalled}");
}

/// The answer that recalls the first omission of its request.
fn recall_first(agent: Agent) -> Answer {
    let tool = if agent == Agent::Claude {
        "mcp__plugin_ctx_ctx__ctx_recall"
    } else {
        "mcp__ctx.ctx_recall"
    };
    Answer::with(move |request| Answer::call(tool, json!({"ref": first_ref(request)})))
}

async fn a_conversation_that_its_host_does_not_keep_is_cut_and_leaves_no_text_on_disk(
    agent: Agent,
) {
    let client = installed(agent).await;
    let option = if agent == Agent::Claude { "--no-session-persistence" } else { "--ephemeral" };
    let mut answers = vec![client.shell("cat .env")];
    answers.extend((0..44).map(|step| client.shell(&printing(step))));
    answers.extend([recall_first(agent), client.edit_env()]);
    let turn = client.run(&[option, "Print it all."], answers).await.unwrap();
    client.assert_worked(&turn);
    assert!(!last(&turn).omissions().is_empty());
    assert!(last(&turn).body.contains("step 0 printed line 170 "));
    for file in walkdir::WalkDir::new(client.sandbox.path("ctx")).into_iter().flatten() {
        let bytes = std::fs::read(file.path()).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        assert!(!text.contains("printed line") && !text.contains(&key()), "{file:?}");
    }
}
