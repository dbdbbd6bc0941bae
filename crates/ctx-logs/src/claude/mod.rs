//! Claude Code's session format.

mod branch;
mod profile;
mod record;
mod reply;
mod routed;
mod steps;

use ctx_wire::json;
pub use profile::config_folder;
pub(crate) use profile::{log_folders, profile};
pub(crate) use record::is_own;
pub(crate) use routed::ROUTED;

use self::record::Record;
use crate::lines::Line;
use crate::notes::Notes;
use crate::time;
use crate::transcript::Transcript;

pub(crate) fn read(lines: impl Iterator<Item = Line>, notes: &mut Notes) -> Transcript {
    let mut nodes = Vec::new();
    let mut cwd = None;
    let mut started = None;
    notes.read_records(lines, |notes, line, record: Record| {
        started = started.or_else(|| time::milliseconds(&record.timestamp));
        cwd = cwd.take().or_else(|| json::string(record.cwd.clone()));
        nodes.extend(record.into_node(line, notes));
    });
    let all = branch::requests(&nodes);
    let conversations = branch::conversations(nodes);
    let rewound =
        all.saturating_sub(conversations.iter().map(|nodes| branch::requests(nodes)).sum());
    let mut transcripts = conversations.into_iter().map(|nodes| Transcript {
        cwd: cwd.clone(),
        started,
        steps: steps::of(nodes),
        ..Transcript::default()
    });
    let main = transcripts.next().unwrap_or_default();
    Transcript { rewound, subagents: transcripts.collect(), ..main }
}
