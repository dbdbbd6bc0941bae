//! A conversation in one line. It reads the stored figures alone, so its time does not grow with
//! the history.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::Result;
use ctx_home::Home;
use ctx_session::snapshot::Figures;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::agents::agent::OFF;
use crate::input::{self, now_ms};
use crate::output::{self, Outcome};
use crate::pick::{PickedConversation, SessionOption};

const MAX_INPUT_BYTES: u64 = 1 << 20;
const POLL: Duration = Duration::from_millis(250);

/// What `--line` and `--follow` print as JSON.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Line {
    /// The line, as it is printed without `--json`.
    line: String,
    /// Null if no request of the conversation has passed through ctx.
    figures: Option<Figures>,
}

impl Line {
    fn of(figures: Option<Figures>) -> Self {
        let now = now_ms();
        let line =
            figures.as_ref().map_or("ctx: no request yet".into(), |figures| figures.line(now));
        Self { line, figures }
    }
}

pub(super) fn print(home: &Home, which: &SessionOption, as_json: bool) -> Result<Outcome> {
    if home.variable(OFF).is_some() && which.session.is_none() {
        let line = Line { line: "ctx: OFF".into(), figures: None };
        return write(&line, as_json);
    }
    let named = if which.session.is_none() { named_on_input()? } else { None };
    let figures = match named {
        Some(name) => Figures::stored(home, &name),
        None if which.log().is_some() => Some(which.open(home)?.session().figures()),
        None if which.session.is_some() => Figures::stored(home, &which.place(home)?.name),
        // A status bar is no place for an error.
        None => which.place(home).ok().and_then(|place| Figures::stored(home, &place.name)),
    };
    write(&Line::of(figures), as_json)
}

fn write(line: &Line, as_json: bool) -> Result<Outcome> {
    if as_json { output::json(line) } else { output::styled(&format!("{}\n", line.line)) }?;
    Ok(Outcome::Yes)
}

/// The conversation that Claude Code's JSON for a status line names, if that is on standard input.
fn named_on_input() -> Result<Option<String>> {
    if std::io::stdin().is_terminal() {
        return Ok(None);
    }
    let json: Value = input::text(None, MAX_INPUT_BYTES)?.1.parse().unwrap_or_default();
    Ok(json["session_id"].as_str().map(|id| format!("claude.{id}")))
}

/// Prints a line whenever the figures of `picked` change, and never returns unless that fails.
pub(super) fn follow(home: &Home, picked: &PickedConversation, as_json: bool) -> Result<()> {
    let mut shown: Option<Figures> = None;
    loop {
        if let Some(new) =
            Figures::stored(home, &picked.name()).filter(|new| Some(new) != shown.as_ref())
        {
            let was_cut = shown.as_ref().is_some_and(|old| new.cuts > old.cuts);
            let line = Line::of(Some(new.clone()));
            if as_json {
                output::json_line(&line)?;
            } else {
                let cut = if was_cut { " · CUT" } else { "" };
                let first = shown.as_ref().map_or(new.requests, |old| old.requests + 1);
                let requests = match new.requests {
                    last if first < last => format!("requests {first} to {last}"),
                    last => format!("request {last}"),
                };
                output::styled(&format!("{requests}: {}{cut}\n", line.line))?;
            }
            shown = Some(new);
        }
        std::thread::sleep(POLL);
    }
}
