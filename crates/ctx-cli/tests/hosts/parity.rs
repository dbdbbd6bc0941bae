//! One conversation gives the same cuts, refs, masked strings and bill through the gateway and in a replay.

use std::sync::Arc;

use ctx_gateway::Agent;
use ctx_preflight::{Client, Received};

use crate::alike::{assert_same_bill, commands, cuts_replayed, cuts_sent, secret_and_command};
use crate::rig::{Rig, bare, in_both, through_ctx};

in_both!(a_replay_of_a_run_without_ctx_does_what_the_gateway_does);

async fn converse(client: &Client) -> Vec<Arc<Received>> {
    let (mut id, mut requests) = (None, Vec::new());
    for task in 0..4 {
        let commands = [secret_and_command().1].into_iter().chain(commands(task));
        let answers = commands.map(|command| client.shell(&command));
        let turn = client.turn(id.as_deref(), &format!("Do task {task}."), answers).await.unwrap();
        requests.extend(turn.requests);
        id = Some(turn.id);
    }
    requests
}

async fn a_replay_of_a_run_without_ctx_does_what_the_gateway_does(agent: Agent) {
    let routed = through_ctx(agent).await;
    let live = converse(&routed).await;
    let recorded = bare(agent).await;
    let without = converse(&recorded).await;
    assert!(live.iter().all(|request| !request.body.contains(&secret_and_command().0)));
    let report = recorded.ctx(&["replay", "--json"]);
    let log = report.parse::<serde_json::Value>().unwrap()["logs"][0]["path"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(cuts_replayed(&log, &recorded.ctx(&["replay", &log, "--edits"])), cuts_sent(&live));
    assert_same_bill(&report, &routed.ctx(&["status", "--json"]), agent.name(), [&live, &without]);
}
