//! One small conversation that tests what ctx assumes of a provider and its model.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;
use std::time::Duration;

use ctx_logs::Log;
use ctx_process::Ending;
use ctx_prune::{Engine, Event, Message, Step};
use fastrand::Rng;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::agent::{Agent, Arm};
use crate::error::TrialError;
use crate::measure::{self, Run};
use crate::trial::{Settled, fresh_seed};
use crate::workspace::{Workspace, end_of};

/// Each batch is larger than the newest history that ctx keeps whole.
const FILES_IN_BATCH: usize = 6;
const LINES_IN_FILE: usize = 200;
/// The line of the first file that is asked for. No recap quotes the middle of a file.
const ASKED_LINE: usize = 117;
/// The first prompt is in the stable part, and must be long enough for a hit of the mark to show.
const LINES_OF_BACKGROUND: usize = 500;

/// One assumption, tested.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Assumption {
    /// What is assumed.
    pub claim: String,
    /// Whether the run has shown the assumption to hold.
    pub holds: bool,
    /// What was seen.
    pub evidence: String,
}

/// Has `agent` read three batches of made-up logs, cuts twice, and asks for a line that was cut. It
/// spends about `cap` dollars at most, and tells `on_turn` of each of its four turns.
pub fn check_assumptions(
    agent: &Agent,
    cap: f64,
    time: Duration,
    mut on_turn: impl FnMut(usize),
) -> Result<(Vec<Assumption>, Run), TrialError> {
    let workspace = Workspace::new(&agent.home, Path::new("/"), time)?;
    let mut random = Rng::with_seed(fresh_seed());
    let mut wanted = String::new();
    let mut answer = String::new();
    for turn in 0..4 {
        on_turn(turn + 1);
        let prompt = if turn < 3 {
            write_batch(&workspace.work, turn, &mut random, &mut wanted)?
        } else {
            question()
        };
        if turn >= 2 {
            agent.cut(&workspace)?;
        }
        let output = agent.ask(&workspace, Arm::With, &prompt, cap)?;
        let Settled { run, was_refused } = Settled::after(&workspace, &output)?;
        if was_refused {
            return Err(TrialError::AgentFailed(end_of(&output)));
        } else if matches!(output.ending, Ending::Stopped | Ending::TimedOut) {
            return Err(TrialError::CheckStopped(run.dollars));
        }
        answer = String::from_utf8_lossy(&output.bytes).into();
        // What is asked for must not be on the disk any more.
        for file in fs::read_dir(&workspace.work)?.flatten() {
            let _ = fs::remove_file(file.path());
        }
    }
    let run = Run::in_home(&workspace.home());
    let logs = measure::recordings(&workspace.home());
    let log = logs.into_iter().max_by_key(|log| log.steps.len());
    let seen = log.map(Observations::in_log).unwrap_or_default();
    Ok((vec![seen.fold(), seen.marks(&run), recall(&run, answer.contains(&wanted))], run))
}

fn code(random: &mut Rng) -> String {
    format!("{}-{}", random.u32(100_000..1_000_000), random.u32(100_000..1_000_000))
}

/// Writes the files for a `turn`, and returns its prompt. The first batch also sets `wanted`, the
/// code that is asked for later.
fn write_batch(
    folder: &Path,
    turn: usize,
    random: &mut Rng,
    wanted: &mut String,
) -> Result<String, TrialError> {
    let names: Vec<String> = (1..=FILES_IN_BATCH)
        .map(|file| format!("depot-{}.log", turn * FILES_IN_BATCH + file))
        .collect();
    for name in &names {
        let mut text = String::new();
        for line in 1..=LINES_IN_FILE {
            let parcel = code(random);
            if wanted.is_empty() && line == ASKED_LINE {
                wanted.clone_from(&parcel);
            }
            let _ = writeln!(text, "entry {line}: parcel {parcel} left the depot on time");
        }
        fs::write(folder.join(name), text)?;
    }
    let mut prompt = format!(
        "This is a test of the tool that manages your context. Read each of these files in full, one call \
         for each and one call at a time: {}. Think briefly before each. Then answer only DONE.",
        names.join(", ")
    );
    if turn == 0 {
        prompt += "\n\nThe following is only ballast, and needs nothing from you.\n";
        for _ in 0..LINES_OF_BACKGROUND {
            let _ = writeln!(prompt, "van {} is parked in the yard", code(random));
        }
    }
    Ok(prompt)
}

fn question() -> String {
    format!(
        "Which parcel is in entry {ASKED_LINE} of depot-1.log? That file has been deleted. Answer with its number."
    )
}

/// What the conversation shows.
#[derive(Default)]
struct Observations {
    /// How many cuts with folds were followed by a request that the provider answered.
    accepted_folds: usize,
    was_rejected: bool,
    /// A reply from before a fold had reasoning.
    had_reasoning: bool,
    /// The predicted and the reported read, in tokens, of the request after the last cut, if that
    /// was to read up to a mark.
    marked_read: Option<(u64, u64)>,
}

impl Observations {
    fn in_log(log: Log) -> Self {
        let mut engine = Engine::with(log.config());
        let mut seen = Self::default();
        let mut is_after_fold = false;
        let mut was_marked = false;
        for step in log.steps {
            let reply = match &step {
                Step::Ledger(Event::Cut(cut)) if !cut.folds.is_empty() => {
                    is_after_fold = true;
                    was_marked = engine.ledger().mark().before.is_some();
                    None
                }
                Step::Ledger(Event::Reject { .. }) => {
                    seen.was_rejected = true;
                    None
                }
                Step::Message(message) => seen.note_message(message),
                _ => None,
            };
            engine.push(step);
            if let Some(reported) = reply.filter(|_| std::mem::take(&mut is_after_fold)) {
                seen.accepted_folds += 1;
                let predicted = engine.predicted_reads().last().copied().filter(|_| was_marked);
                seen.marked_read = predicted.map(|predicted| (predicted, reported));
            }
        }
        seen
    }

    /// Notes whether `message` has reasoning. If it is a billed reply, returns how many tokens were
    /// read from the cache.
    fn note_message(&mut self, message: &Message) -> Option<u64> {
        self.had_reasoning |= self.accepted_folds < 2 && message.content.reasoning().is_some();
        message.reply().filter(|reply| !reply.is_unbilled).map(|reply| reply.usage.cached)
    }

    fn fold(&self) -> Assumption {
        let (holds, evidence) = match self {
            Self { was_rejected: true, .. } => {
                (false, "It rejected a request with a fold, and accepted it without.")
            }
            Self { accepted_folds: 0, .. } => {
                (false, "Not shown: nothing was folded, since the model read too little.")
            }
            Self { had_reasoning: false, .. } => (
                false,
                "Not shown: it accepted the folds, but the model's replies had no reasoning.",
            ),
            _ => (true, "It accepted the folds, in a conversation that had reasoning."),
        };
        Assumption {
            claim: "The provider accepts a fold, with reasoning on".into(),
            holds,
            evidence: evidence.into(),
        }
    }

    fn marks(&self, run: &Run) -> Assumption {
        let evidence = match self.marked_read {
            Some((predicted, reported)) => format!(
                "After the second cut {reported} tokens were read from the cache, and {predicted} predicted. \
                 {} of {} requests read much less than predicted.",
                run.short_reads, run.requests
            ),
            None => "Not shown: no cut followed a mark. This model or way of paying may take none."
                .into(),
        };
        let is_close =
            |(predicted, reported): (u64, u64)| reported >= predicted / 10 * 9 && predicted > 0;
        let holds = self.marked_read.is_some_and(is_close) && run.short_reads == 0;
        Assumption { claim: "Cache marks hit as predicted".into(), holds, evidence }
    }
}

fn recall(run: &Run, is_right: bool) -> Assumption {
    let evidence = match (run.recalls > 0, is_right) {
        (true, true) => "It called the recall tool, and gave the right answer.",
        (true, false) => "It called the recall tool, and did not give the right answer.",
        (false, true) => "Not shown: it had the answer without the recall tool.",
        (false, false) => "It did not call the recall tool, and did not give the right answer.",
    };
    let claim = "The model uses recall to answer from what was cut".into();
    Assumption { claim, holds: run.recalls > 0 && is_right, evidence: evidence.into() }
}
