//! What one conversation comes to, in terms that are the same on every path through ctx.

use std::collections::BTreeSet;
use std::sync::Arc;

use ctx_preflight::Received;
use ctx_prune::Step;
use regex::Regex;
use serde_json::Value;

/// A secret, and a command that shows it by its name, inside a URL and bare.
pub(crate) fn secret_and_command() -> (String, String) {
    let secret = ["k3Qz", "9vXw", "7bLp", "2mRd"].concat();
    let (start, end) = secret.split_at(8);
    let command = format!(
        "printf 'API_KEY=%s%s\\npostgres://app:%s%s@db/app\\nused %s%s\\n' {}",
        format!("{start} {end} ").repeat(3)
    );
    (secret, command)
}

/// The commands of one task. Each prints about 2,500 tokens that no other does. A replay only
/// estimates the size of a cut prompt, so a cut that barely pays could fall a request apart.
pub(crate) fn commands(task: usize) -> impl Iterator<Item = String> {
    (0..15).map(move |step| format!("seq -f 'task {task} step {step} printed line %g of it' 270"))
}

#[derive(Debug, PartialEq)]
pub(crate) struct Cut {
    /// The number of the request that first has it, from 1.
    pub(crate) request: usize,
    pub(crate) text: String,
}

/// Each stub and recap in `requests`. A replay has a key of its own, so stand-ins lose their digits.
pub(crate) fn cuts_sent(requests: &[Arc<Received>]) -> Vec<Cut> {
    let mut seen = BTreeSet::new();
    let mut cuts = Vec::new();
    for (request, received) in (1..).zip(requests) {
        let new = received.omissions().into_iter().filter(|text| seen.insert(text.clone()));
        cuts.extend(new.map(|text| Cut { request, text: without_key(&text) }));
    }
    assert!(!cuts.is_empty(), "nothing was cut");
    cuts
}

/// The same from the `edits` that a replay of `log` has printed. Those name a request by its reply's line.
pub(crate) fn cuts_replayed(log: &str, edits: &str) -> Vec<Cut> {
    let reply_line = |step| match step {
        Step::Message(message) => message.reply().map(|_| message.origin as u64),
        _ => None,
    };
    let steps = ctx_logs::Log::open(log.as_ref()).unwrap().steps;
    let lines: Vec<u64> = steps.into_iter().filter_map(reply_line).collect();
    let cut = |edit: Value| {
        let request = 1 + lines.iter().position(|&line| edit["request"] == line).unwrap();
        Cut { request, text: without_key(edit["text"].as_str().unwrap()) }
    };
    let edits = edits.lines().map(|line| line.parse::<Value>().unwrap());
    edits.filter(|edit| edit.get("mark").is_none()).map(cut).collect()
}

fn without_key(text: &str) -> String {
    let text = text.replace(&format!("\n\n{}", ctx_egress::STAND_IN_NOTE), "");
    Regex::new("(CTX_SECRET_[A-Z_]+)[0-9a-f]{16}").unwrap().replace_all(&text, "$1").into()
}

/// Asserts that a replay's `report` has the bill that a live run's `status` shows for `agent`, and
/// the tokens that the provider counted `with` ctx, over those `without`.
#[track_caller]
pub(crate) fn assert_same_bill(
    report: &str,
    status: &str,
    agent: &str,
    [with, without]: [&[Arc<Received>]; 2],
) {
    let [report, status] = [report, status].map(|json| json.parse::<Value>().unwrap());
    let row = status["agents"].as_array().unwrap().iter().find(|row| row["agent"] == agent);
    let week = |figure: &str| row.unwrap()["lastWeek"][figure].as_f64().unwrap();
    let tokens = |requests: &[Arc<Received>]| {
        requests.iter().map(|request| request.prompt as f64).sum::<f64>()
    };
    for (figure, live) in [
        ("bill", week("dollars") / week("unprunedDollars")),
        ("tokens", tokens(with) / tokens(without)),
    ] {
        let replayed = report[figure].as_f64().unwrap();
        assert!((replayed - live).abs() < 0.02, "{figure}: {replayed} replayed, and {live} live");
    }
}
