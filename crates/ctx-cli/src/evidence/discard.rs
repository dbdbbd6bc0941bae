//! `ctx evidence discard`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use ctx_evidence::Desk;
use schemars::JsonSchema;
use serde::Serialize;

use super::reply::Reply;
use crate::output::{Outcome, plain};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Discarded {
    goal: String,
    /// The run's folder, if it was finished and so is kept.
    bundle: Option<PathBuf>,
}

pub(super) fn run(desk: &Desk) -> Result<Reply> {
    let run = desk.open_on_this_branch()?.context("this branch has no open run")?;
    // An unreadable log must not stop the discard: such a run is just what a user wants to be rid
    // of.
    let goal = desk.criteria(&run).map(|(goal, _)| goal).unwrap_or_default();
    let bundle = run.is_finished().then(|| run.folder().to_owned());
    desk.discard(&run)?;
    let text = match &bundle {
        Some(folder) => format!(
            "Closed the run {:?}. Its bundle stays in {}\n",
            plain(&goal),
            plain(folder.display())
        ),
        None => format!("Discarded the run {:?}.\n", plain(&goal)),
    };
    Reply::new(text, &Discarded { goal, bundle }, Outcome::Yes)
}
