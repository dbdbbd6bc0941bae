//! What no stub or fold may touch. `check::protections` has its own reading of the same rules.

use crate::conversation::{Block, Conversation, Item, is_refusal};
use crate::edits::View;

/// Whether `item` must stay as it is, whatever edit is proposed.
pub(super) fn is_protected(item: &Item, conversation: &Conversation, view: &View) -> bool {
    item.content().blocks().any(|block| block == Block::Opaque)
        || (item.content().has_media() && item.result.is_none())
        || item.is_host_edited()
        || item.has_late_result
        || item
            .message
            .result()
            .is_some_and(|result| result.is_error && is_refusal(item.content().text()))
        || item.result.as_ref().is_some_and(|info| info.call.is_none() || info.action.guidance)
        || view.ledger().pins().iter().any(|pin| pin.holds(conversation, item))
        || view.never_cut.rule_for(conversation, item).is_some()
}
