//! What the engine needs to know of Pi.

use ctx_prune::{Profile, RECALL_TOOL};

/// Pi's `keepRecentTokens` by default, and about what its summary takes.
const KEPT_TOKENS: u64 = 20_000;
const SUMMARY_TOKENS: u64 = 2_000;

/// Pi's tools, and what its compaction leaves.
pub fn profile() -> Profile {
    Profile {
        recall_tool: RECALL_TOOL.into(),
        shells_that_flag_failure: vec!["bash".into()],
        edit_tools: vec!["edit".into()],
        guidance_tools: Vec::new(),
        replaceable_notes: Vec::new(),
        silent_read_limit: None,
        left_by_compaction: KEPT_TOKENS + SUMMARY_TOKENS,
    }
}
