//! The places in a history that a cache mark can have.

use ctx_prune::STUB_PREFIX;
use serde_json::Value;

/// What one block of an item is to a cache mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    /// Text or a call that the model wrote.
    Reply,
    /// A recap. It can carry a mark.
    Recap,
    /// Anything else that can carry a mark, and that a later fold leaves where it is.
    Markable,
    /// A block that comes between two replies, and cannot carry a mark.
    Unmarkable,
    /// A block that neither begins nor ends a reply, such as reasoning.
    Other,
}

impl Slot {
    /// The slot of a `block` in the user's role.
    pub(super) fn of_users(block: &Value) -> Self {
        let is_recap = block["text"].as_str().is_some_and(|text| text.starts_with(STUB_PREFIX));
        if is_recap { Self::Recap } else { Self::Markable }
    }
}

/// One block of a history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Place {
    /// The index of the block's item.
    pub(super) item: usize,
    /// The block's index in that item.
    pub(super) block: usize,
}
