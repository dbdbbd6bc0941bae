//! One conversation gives the same cuts, masked strings and bill through Pi, the gateway and a replay.

use ctx_gateway::Agent;
use regex::Regex;

use crate::alike::{Cut, assert_same_bill, commands, cuts_replayed, cuts_sent, secret_and_command};
use crate::driver::Gateway;
use crate::rig::*;

const KEY: &str = "ctx/keys/mask.json";
const RECALL_IN_CLAUDE_CODE: &str = "mcp__plugin_ctx_ctx__ctx_recall";

/// Gives the requests and the log.
async fn converse(host: &'static str, with_ctx: bool) -> (Rig, Requests, String) {
    let model = json!({"id": "claude-sonnet-4-5"});
    let rig = Rig::with(host, Setup { model, with_ctx, ..Setup::default() }).await;
    let mut pi = rig.start(&[]);
    let mut requests = Vec::new();
    for task in 0..4 {
        let commands = [secret_and_command().1].into_iter().chain(commands(task));
        requests.extend(rig.turn(&mut pi, commands.map(|command| Answer::bash(&command))).await);
    }
    let log = session_file(&mut pi).await;
    (rig, requests, log)
}

/// Sends `requests` through a gateway that has this `key`, with the recall tool among their tools.
/// It gives what the provider has received, and the status afterwards.
async fn through_gateway(requests: &Requests, key: String) -> (Requests, String) {
    let provider = Provider::start().await.unwrap();
    let gateway = Gateway::start(Agent::Claude, &provider.url());
    gateway.sandbox.write(KEY, key).unwrap();
    for (request, next) in requests.iter().zip(requests.iter().skip(1).map(Some).chain([None])) {
        let mut body = request.json();
        body["tools"].as_array_mut().unwrap().push(json!({"name": RECALL_IN_CLAUDE_CODE}));
        // The answer is as long as the one that Pi got.
        let reply = next.map(|next| {
            next.json()["messages"][body["messages"].as_array().unwrap().len()].clone()
        });
        provider.queue(reply.and_then(|reply| {
            Some(Answer::bash(reply["content"][0]["input"]["command"].as_str()?))
        }));
        let sent = gateway
            .post("/v1/messages")
            .header("x-claude-code-session-id", "one")
            .body(body.to_string());
        sent.send().await.unwrap().error_for_status().unwrap().text().await.unwrap();
    }
    (provider.take_requests(), gateway.ctx(&["status", "--json"]))
}

/// Pi's refs come from the times of its messages, which no two runs share and no request shows.
fn without_refs(cuts: Vec<Cut>) -> Vec<Cut> {
    let reference = Regex::new(r"(?m)(ref=[fr]|^m|^- .* r)[0-9a-z]{6}").unwrap();
    let plain =
        |text: &str| reference.replace_all(text, "$1").replace(RECALL_IN_CLAUDE_CODE, "ctx_recall");
    cuts.into_iter().map(|cut| Cut { text: plain(&cut.text), ..cut }).collect()
}

on_each_host! {
    async fn pi_the_gateway_and_a_replay_do_the_same(host) {
        let (live, in_pi, live_log) = converse(host, true).await;
        let (recorded, without, log) = converse(host, false).await;
        let (in_gateway, gateway_status) = through_gateway(&without, live.read(KEY)).await;

        assert_eq!(cuts_replayed(&live_log, &live.ctx(&["replay", &live_log, "--edits"])), cuts_sent(&in_pi));
        let cuts = without_refs(cuts_sent(&in_pi));
        assert_eq!(without_refs(cuts_sent(&in_gateway)), cuts);
        assert_eq!(without_refs(cuts_replayed(&log, &recorded.ctx(&["replay", &log, "--edits"]))), cuts);

        assert_has(&in_pi[1].results()[0], "used CTX_SECRET_");
        for (in_pi, in_gateway) in in_pi.iter().zip(&in_gateway) {
            assert_eq!(in_pi.results(), in_gateway.results());
        }
        let report = recorded.ctx(&["replay", &log, "--json"]);
        assert_same_bill(&report, &live.ctx(&["status", "--json"]), "pi", [&in_pi, &without]);
        assert_same_bill(&report, &gateway_status, "claude", [&in_gateway, &without]);
    }
}
