//! What the audits have found for each capability. `cargo xtask pi` fails if a probe of a pinned
//! host sees anything else.

use super::state::State::{self, Missing};

/// The versions that have been audited.
pub const AUDITED: [&str; 3] = ["0.83.0", "1.4.0", "1.11.0"];

type Finding = (State, &'static str);

const NO_TURN_ID: Finding = (
    Missing,
    "Probed: events number the rounds of a run, and name no user turn. Read: there is no API for \
     phases.",
);
const MODEL_MOVES: Finding =
    (Missing, "Probed: after an extension's setModel, the same turn goes on with the new model.");
const TOOLS_MOVE: Finding =
    (Missing, "Probed: after an extension's setActiveTools, the same turn declares the new tools.");
const FAILS_OPEN: Finding =
    (Missing, "Probed: when before_provider_request throws, the request is sent anyway.");
const BYPASSED: Finding =
    (Missing, "Probed: compaction summaries and nested calls bypass before_provider_request.");
const FORGEABLE: Finding =
    (Missing, "Probed: another extension can store an entry that differs in id and time alone.");
const USAGE_LOST: Finding =
    (Missing, "Probed: the usage of an extension's nested call is not recorded in the session.");
const UNBOUND: Finding =
    (Missing, "Probed: a stored entry names its parent on the branch, and no turn.");
const UNATTESTED: Finding = (
    Missing,
    "Read: a message holds the model's name as it was asked for or reported, unverified.",
);
const SHOWN_FIRST: Finding =
    (Missing, "Probed: message_end replaces what is stored, after the original has been streamed.");

/// The findings for H1 to H10. They are the same in all three audited versions, which differ only
/// in the hooks that ctx uses.
const FINDINGS: [Finding; 10] = [
    NO_TURN_ID,
    MODEL_MOVES,
    TOOLS_MOVE,
    FAILS_OPEN,
    BYPASSED,
    FORGEABLE,
    USAGE_LOST,
    UNBOUND,
    UNATTESTED,
    SHOWN_FIRST,
];

pub(super) fn find(version: &str) -> Option<&'static [Finding; 10]> {
    AUDITED.contains(&version).then_some(&FINDINGS)
}
