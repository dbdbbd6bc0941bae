//! What differs from one layout of a request to another.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::edit::Edit;
use crate::outline::{Fault, Outline};
use crate::part::Part;

/// The layout of a request.
///
/// A history is a list of *items*, and each item has one or more *pieces*. An edit applies to a
/// piece.
pub trait Format: Sync {
    /// The names that the field with the history can have.
    fn history_fields(&self) -> &'static [&'static str];

    /// Whether one reply can be several items, which then depend on each other.
    fn splits_replies(&self) -> bool;

    /// The pieces of `item`, without what changes from one request to the next.
    fn pieces(&self, item: Value) -> Vec<Value>;

    /// Reads a piece. A user's message that starts with one of `host_texts` is the host's.
    fn part(&self, piece: Value, host_texts: &[&str]) -> Part;

    /// `items` with one edit applied to each of their pieces. `items` is either one kept reply, or
    /// a run with none.
    fn edited(&self, items: Vec<Value>, edits: &[Edit]) -> Vec<Value>;

    /// How the format's cache marks are written, if it has any.
    fn mark_style(&self) -> Option<MarkStyle> {
        None
    }

    /// The provider's rules for order and pairing that a whole history breaks.
    fn faults(&self, history: &[&Outline]) -> BTreeSet<Fault>;
}

/// How a format writes cache marks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkStyle {
    /// As `cache_control` on a block.
    Anthropic,
    /// As `prompt_cache_breakpoint` on a part.
    OpenAi,
}
