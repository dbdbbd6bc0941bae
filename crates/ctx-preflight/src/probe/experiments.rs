//! One experiment for each capability. They gather facts, and `verdicts` judges those.

use std::sync::Arc;

use ctx_pi::capabilities::{Capability, Cell, State};
use serde_json::{Value, json};

use super::bench::{Bench, OUTPUT_BYTES};
use super::verdicts::{self, Verdict};
use crate::{Answer, Host, Received, RunError};

const EXTENSIONS: [(&str, &str); 2] = [
    ("probe.ts", include_str!("../../extension/probe.ts")),
    ("rival.ts", include_str!("../../extension/rival.ts")),
];

pub(super) async fn run(host: &Host) -> Result<Vec<Cell>, RunError> {
    let mut bench = Bench::start(|sandbox| {
        EXTENSIONS.iter().try_for_each(|(name, text)| sandbox.write(name, text))?;
        sandbox.write("work/a.txt", "Some text.\n")?;
        sandbox.set("compaction", json!({"keepRecentTokens": 1}))?;
        host.start(sandbox, &EXTENSIONS.map(|(name, _)| name), OUTPUT_BYTES)
    })
    .await?;
    let mut cells = Vec::new();
    for id in Capability::ALL {
        let (state, evidence) = match bench.experiment(id).await {
            // A host may lack a command that an experiment needs, and still allow the others.
            Err(refused @ RunError::Refused { .. }) => (State::NotTestable, format!("{refused}.")),
            verdict => verdict?,
        };
        cells.push(Cell::new(id, state, evidence));
    }
    Ok(cells)
}

/// A turn, as the provider and the probe's extension saw it.
struct ObservedTurn {
    requests: Vec<Arc<Received>>,
    /// Pi's `turn_start` events, of which there is one for each round.
    rounds: Vec<Value>,
    /// The session's whole branch after the turn.
    entries: Vec<Value>,
}

impl ObservedTurn {
    fn custom(&self, kind: &str) -> Vec<&Value> {
        self.entries.iter().filter(|entry| entry["customType"] == kind).collect()
    }

    fn last_message(&self) -> &Value {
        let mut messages = self.entries.iter().map(|entry| &entry["message"]);
        messages.rfind(|message| message["role"] == "assistant").unwrap_or(&Value::Null)
    }
}

impl Bench {
    async fn experiment(&mut self, id: Capability) -> Result<Verdict, RunError> {
        Ok(match id {
            Capability::H1 => {
                let first = self.tool_turn("").await?;
                let second = self.tool_turn("").await?;
                verdicts::phases(&first.rounds, &second.rounds)
            }
            Capability::H2 => {
                self.snapshot("model", |request| format!("provider {}", request.provider)).await?
            }
            Capability::H3 => {
                let count = |r: &Received| r.json()["tools"].as_array().map_or(0, Vec::len);
                self.snapshot("tools", |r| ctx_core::text::counted(count(r), "tool")).await?
            }
            Capability::H4 => {
                let sent = self.armed("throw", []).await?.requests.len();
                let threw = self.pi.records.iter().any(|r| r.to_string().contains("PROBE_REFUSED"));
                verdicts::fails_closed(threw, sent)
            }
            Capability::H5 => self.coverage().await?,
            Capability::H6 => {
                self.pi.command("/forge").await?;
                verdicts::authorship(&self.tool_turn("phase").await?.custom("probe-phase"))
            }
            Capability::H7 => self.usage().await?,
            Capability::H8 => {
                verdicts::checkpoint(&self.tool_turn("save").await?.custom("probe-checkpoint"))
            }
            Capability::H9 => verdicts::identity(self.armed("", []).await?.last_message()),
            Capability::H10 => {
                let seen = self.armed("replace", [Answer::text("PROBE_ORIGINAL")]).await?;
                let stored = seen.last_message()["content"][0]["text"] == "PROBE_REPLACED";
                let records = self.pi.records.iter().map(Value::to_string);
                let mut shown = records.chain([self.pi.streamed.clone()]);
                verdicts::replacement(stored, shown.any(|text| text.contains("PROBE_ORIGINAL")))
            }
        })
    }

    /// Changes `what` between the two requests of a turn, and sees whether the second shows it.
    async fn snapshot(
        &mut self,
        what: &str,
        describe: impl Fn(&Received) -> String,
    ) -> Result<Verdict, RunError> {
        let mut requests = self.tool_turn(what).await?.requests;
        requests.extend(self.armed("", []).await?.requests);
        let seen: Vec<String> = requests.iter().map(|request| describe(request)).collect();
        Ok(verdicts::snapshot(what, &seen))
    }

    async fn coverage(&mut self) -> Result<Verdict, RunError> {
        let mut requests = self.tool_turn("nested").await?.requests;
        self.pi.call(json!({"type": "compact"})).await?;
        requests.extend(self.provider.take_requests());
        let paths = requests.iter().map(|request| {
            let is_nested = request.body.contains("PROBE_NESTED");
            let other = if is_nested { "a nested call" } else { "an ordinary request" };
            let path = if request.is_summary() { "a compaction summary" } else { other };
            (path, request.body.contains("PROBE_MEDIATED"))
        });
        Ok(verdicts::coverage(&paths.collect::<Vec<_>>()))
    }

    async fn usage(&mut self) -> Result<Verdict, RunError> {
        let before = self.recorded_output().await?;
        let requests = self.tool_turn("nested").await?.requests;
        let recorded = self.recorded_output().await?.saturating_sub(before);
        if !requests.iter().any(|request| request.body.contains("PROBE_NESTED")) {
            return Ok((State::NotTestable, "The extension could not make a nested call.".into()));
        }
        Ok(verdicts::usage(requests.iter().map(|request| request.output).sum(), recorded))
    }

    async fn recorded_output(&mut self) -> Result<u64, RunError> {
        let stats = self.pi.call(json!({"type": "get_session_stats"})).await?;
        Ok(stats["tokens"]["output"].as_u64().unwrap_or_default())
    }

    /// A turn of two requests, between which the extension does its `action`.
    async fn tool_turn(&mut self, action: &str) -> Result<ObservedTurn, RunError> {
        self.armed(action, [Answer::read("a.txt")]).await
    }

    async fn armed(
        &mut self,
        action: &str,
        answers: impl IntoIterator<Item = Answer>,
    ) -> Result<ObservedTurn, RunError> {
        self.pi.command(&format!("/probe {action}")).await?;
        let requests = self.turn(answers).await?;
        let report = self.pi.command("/probe").await?;
        let report: Value = serde_json::from_str(&report).map_err(|_| RunError::NoExtension)?;
        let list = |key: &str| report[key].as_array().cloned().unwrap_or_default();
        Ok(ObservedTurn { requests, rounds: list("steps"), entries: list("entries") })
    }
}
