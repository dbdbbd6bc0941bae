//! The `verify_*` tools of the Pi extension. Each is a subcommand of `ctx evidence`, with JSON for
//! its arguments, so that what a model may ask for and see is decided here.

use std::path::PathBuf;

use anyhow::{Result, bail};
use ctx_evidence::{CriterionId, Desk, EvidenceId, Kind, Support};
use serde::Deserialize;
use serde_json::{from_str, json};

use super::reply::Reply;
use super::{finish, judge, start, take};
use crate::output::{self, Outcome};
use crate::timed_command::TimedCommand;

#[derive(clap::Args)]
pub(super) struct Args {
    name: String,
    input: String,
    /// The shell that Pi runs commands in
    shell: String,
}

#[derive(Deserialize)]
struct StartInput {
    goal: String,
    #[serde(default)]
    criteria: Vec<CriterionInput>,
}

#[derive(Deserialize)]
struct CriterionInput {
    #[serde(rename = "type")]
    kind: Kind,
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EvidenceInput {
    criterion: CriterionId,
    #[serde(rename = "type")]
    kind: Option<Kind>,
    /// The shell command. If this is absent, the command is read from standard input, and the reply
    /// is plain text.
    command: Option<String>,
    expected_exit_code: Option<i32>,
    junit: Option<PathBuf>,
    summary: Option<String>,
    timeout: Option<u64>,
}

#[derive(Deserialize)]
struct ReviewInput {
    evidence: EvidenceId,
    verdict: Support,
    notes: String,
}

pub(super) fn run(desk: &mut Desk, Args { name, input, shell }: &Args) -> Result<Outcome> {
    let mut report = None;
    let reply = match name.as_str() {
        "verify_start" => {
            let StartInput { goal, criteria } = from_str(input)?;
            let criteria =
                criteria.into_iter().map(|criterion| (criterion.kind, criterion.text)).collect();
            start::run(desk, start::Args { goal, criteria })?
        }
        "verify_add_evidence" => add_evidence(desk, from_str(input)?, shell)?,
        "verify_attach" => take::attach(desk, &from_str(input)?)?,
        "verify_review" => {
            let ReviewInput { evidence, verdict, notes } = from_str(input)?;
            judge::run(desk, &judge::Args { evidence, verdict, notes })?
        }
        "verify_finish" => {
            let (reply, markdown) = finish::finish(desk, from_str(input)?, None)?;
            let bundle = desk.current()?.folder().display().to_string();
            report = Some(format!("{markdown}\nThe bundle is {bundle}. `ctx preview` opens it."));
            reply
        }
        other => bail!("there is no tool {other:?}"),
    };
    let text = anstream::adapter::strip_str(&reply.text).to_string();
    if name == "verify_add_evidence" && from_str::<EvidenceInput>(input)?.command.is_none() {
        return output::exact(text.as_bytes()).map(|()| Outcome::Yes);
    }
    output::json(&json!({"text": text, "report": report})).map(|()| Outcome::Yes)
}

fn add_evidence(desk: &mut Desk, input: EvidenceInput, shell: &str) -> Result<Reply> {
    let EvidenceInput { criterion, kind, command, expected_exit_code, junit, summary, timeout } =
        input;
    let command = command.map_or_else(
        || crate::input::text(None, 1 << 20).map(|(_, text)| text.trim_end().into()),
        Ok,
    )?;
    let run = desk.current()?;
    if desk.criteria(&run)?.1.iter().any(|listed| listed.id == criterion && listed.check.is_some())
    {
        let record = desk.run_check(&run, criterion)?.record;
        return take::describe(desk, record);
    }
    // Without pipefail, `npm test | tail` passes whatever the tests do.
    let words = [shell, "-o", "pipefail", "-c", &command].map(String::from).into();
    let command = TimedCommand { words, timeout: timeout.unwrap_or(1_800).clamp(1, 86_400) };
    take::run(
        desk,
        take::RunArgs {
            criterion,
            kind,
            expect_exit: expected_exit_code.unwrap_or(0),
            junit: junit.into_iter().collect(),
            summary,
            command,
        },
    )
}
