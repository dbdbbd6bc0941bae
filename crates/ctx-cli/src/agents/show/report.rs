//! What `ctx show` prints.

use ctx_core::text::counted;
use ctx_home::Home;
use ctx_logs::Host;
use ctx_session::snapshot::{Figures, Snapshot};
use ctx_store::{Place, Store};
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::{BOLD, DIM, plain, plain_lines};
use crate::pick::{PickedConversation, id_in};

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    pub(super) agent: Host,
    pub(super) id: String,
    /// The conversation's working folder.
    folder: String,
    /// Whether the conversation has passed through ctx. If not, the report shows what ctx would
    /// find when the conversation is resumed.
    is_through_ctx: bool,
    #[serde(flatten)]
    pub(super) snapshot: Snapshot,
    /// The conversation's subagents, the oldest first. The main figures do not include them.
    pub(super) subagents: Vec<Subagent>,
    /// With `--text`, the messages as they are sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) text: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Subagent {
    pub(super) id: String,
    #[serde(skip)]
    pub(super) place: Place,
    #[serde(flatten)]
    pub(super) figures: Figures,
}

impl Report {
    pub(super) fn of(home: &Home, picked: &PickedConversation) -> Self {
        let session = picked.session();
        let name = picked.name();
        let places = Store::at(home).places_since(i64::MIN).unwrap_or_default();
        let subagent = |place: Place| {
            let is_own = place.parent.as_ref() == Some(&name);
            let figures = is_own.then(|| Figures::stored(home, &place.name))??;
            Some(Subagent { id: id_in(&place.name).into(), place, figures })
        };
        let folder = session.engine().conversation().cwd();
        let mut snapshot = session.snapshot();
        if picked.is_without_ctx() {
            snapshot.figures.context.without_ctx = snapshot.figures.context.with_ctx;
        } else if picked.path().is_some() {
            let is_current = |live: &Figures| live.requests == snapshot.figures.requests;
            if let Some(live) = Figures::stored(home, &name).filter(is_current) {
                snapshot.correct_by(live);
            }
        }
        Self {
            agent: picked.host,
            id: picked.id.clone(),
            folder: session.vault().masker().mask(folder).text.into_owned(),
            is_through_ctx: !picked.is_without_ctx(),
            snapshot,
            subagents: places.into_iter().rev().filter_map(subagent).collect(),
            text: None,
        }
    }

    /// The report's lines. They list at most `listed` pieces of each state, and at most `listed`
    /// subagents.
    pub(super) fn lines(&self, listed: usize) -> Vec<String> {
        let mut lines = self.snapshot.lines(listed);
        if !self.is_through_ctx {
            lines.insert(0, "It has not passed through ctx, so nothing was cut or masked. This is how ctx would find it.".into());
        }
        if !self.subagents.is_empty() {
            let count = counted(self.subagents.len(), "subagent");
            lines.push(format!("Others   {count}, with bills of their own"));
            let latest = &self.subagents[self.subagents.len().saturating_sub(listed)..];
            let line = |subagent: &Subagent| {
                format!(
                    "  {}: {}; {}",
                    subagent.id,
                    subagent.figures.counts(),
                    subagent.figures.saving()
                )
            };
            lines.extend(latest.iter().map(line));
        }
        lines
    }

    pub(super) fn styled(&self, listed: usize) -> String {
        let Self { agent, id, folder, .. } = self;
        let [id, folder] = [id, folder].map(plain);
        let lines = plain_lines(&self.lines(listed).join("\n"));
        let hint =
            "--all lists every ref, --text prints what is sent, and `ctx recall REF` an original.";
        format!("{BOLD}{agent}{BOLD:#} {id} in {folder}\n\n{lines}\n{DIM}{hint}{DIM:#}\n")
    }
}
