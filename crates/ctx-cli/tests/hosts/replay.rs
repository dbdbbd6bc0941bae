//! A replay of the logs that the real hosts write gives the usage that their provider reported.

use ctx_gateway::Agent;
use ctx_preflight::{Answer, Client, Turn};
use serde_json::{Value, json};

use crate::rig::{Rig, bare, printing as command};

/// The replay of the user's own folders, which must have each request of these `turns` once.
fn replay_with_all_usage(rig: &Client, turns: &[Turn]) -> Value {
    let report: Value = serde_json::from_str(&rig.ctx(&["replay", "--json"])).unwrap();
    let requests = turns.iter().flat_map(|turn| &turn.requests);
    let requests: Vec<_> = requests.filter(|request| request.status == 200).collect();
    let sum = |count: fn(&ctx_preflight::Received) -> u64| {
        requests.iter().map(|it| count(it)).sum::<u64>()
    };
    let usage = json!({"prompt": sum(|it| it.prompt), "cached": sum(|it| it.cached), "output": sum(|it| it.output)});
    assert_eq!((&report["requests"], &report["usage"]), (&requests.len().into(), &usage));
    assert!(
        report["logs"].as_array().unwrap().iter().all(|log| log["notes"] == json!([])),
        "{report}"
    );
    assert!(report["priced"] == true && report["priceAssumed"] == false, "{report}");
    report
}

/// The first stub of a log's replay, whose original must come back.
fn first_stub(rig: &Client, report: &Value) -> String {
    let edits = rig.ctx(&["replay", "--tariff", "read=0.5", "--stubs-only", "--edits"]);
    let edit: Value = serde_json::from_str(edits.lines().next().expect("there is a cut")).unwrap();
    let log = edit["log"].as_str().or(report["logs"][0]["path"].as_str()).unwrap();
    let original = rig.ctx(&["recall", edit["ref"].as_str().unwrap(), "--session", log]);
    assert!(original.contains("printed line 170 of its output"), "{original}");
    edit["text"].as_str().unwrap().into()
}

#[tokio::test]
async fn claude_code_with_parallel_calls_a_subagent_and_a_fork() {
    let rig = bare(Agent::Claude).await;
    let bash = |step| ("Bash".to_owned(), json!({"command": command(step)}));
    let mut answers: Vec<_> = (0..6).map(|n| Answer::Calls(vec![bash(n), bash(n + 100)])).collect();
    let task =
        json!({"description": "Count", "prompt": "Count the lines.", "run_in_background": false});
    answers.extend([
        Answer::call("Agent", task),
        Answer::Calls(vec![bash(50)]),
        Answer::text("330."),
    ]);
    let first = rig.turn(None, "Print it all.", answers).await.unwrap();
    let fork = rig.run(&["--resume", &first.id, "--fork-session", "And now?"], []).await.unwrap();

    let report = replay_with_all_usage(&rig, &[first, fork]);
    let logs = report["logs"].as_array().unwrap();
    let mut counts: Vec<_> =
        logs.iter().map(|log| (log["requests"].as_u64(), log["copiedRequests"].as_u64())).collect();
    counts.sort_unstable();
    assert_eq!(counts, [(Some(1), Some(8)), (Some(2), Some(0)), (Some(8), Some(0))]);
    assert!(
        logs.iter().any(|log| log["firstPrompt"] == "Print it all." && log["host"] == "claude")
    );
    assert!(first_stub(&rig, &report).starts_with("[ctx omitted Bash `"));
}

#[tokio::test]
async fn codex_in_code_mode_with_a_resume_and_a_fork_that_points_to_its_history() {
    let rig = bare(Agent::Codex).await;
    let script = |line: String| {
        Answer::call(
            "exec",
            format!("text(await tools.exec_command({{cmd: {}}}))", json!(line)).into(),
        )
    };
    let mut answers = vec![script(command(99) + "; exit 3")];
    answers.extend((0..10).map(|step| script(command(step))));
    let first = rig.turn(None, "Print it all.", answers).await.unwrap();
    let second = rig.turn(Some(&first.id), "Thanks.", []).await.unwrap();
    let fork = rig.run(&["fork", &first.id, "And now?"], [script(command(20))]).await.unwrap();

    let report = replay_with_all_usage(&rig, &[first, second, fork]);
    let fork = &report["logs"][1];
    assert!(
        fork["requests"] == 2 && fork["copiedRequests"] == 13 && fork["firstPrompt"] == "And now?"
    );
    // The command that failed is the first, and stays whole.
    let stub = first_stub(&rig, &report);
    assert!(
        stub.contains("step 0 printed line 330 of its output") && !stub.contains("ok,"),
        "{stub}"
    );
}
