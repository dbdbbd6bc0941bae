//! A thread's answers to the recall tool.

use std::collections::HashMap;

use ctx_prune::Query;
use serde_json::Value;

use super::stored::Thread;
use crate::store::Entry;
use crate::wire::recall_tool;

impl Thread {
    /// The text for a call with these `arguments`, or the reason why there is none.
    pub(crate) fn recall(&self, arguments: Value) -> Result<String, String> {
        let query: Query = serde_json::from_value(arguments).map_err(|error| error.to_string())?;
        self.session.recall(&query).map_err(|error| error.to_string())
    }

    /// A subagent with its own list of tools is lent the recall tool, and Claude Code answers each
    /// call of it with an error. This puts the real answer in the place of each such error in `said`.
    pub(super) fn answer_unserved_recalls(&self, said: &mut [Entry]) {
        let mut arguments = HashMap::new();
        let messages = said.iter_mut().filter_map(|entry| match entry {
            Entry::Said { pieces, .. } => Some(pieces),
            _ => None,
        });
        for piece in messages.flatten() {
            if piece["name"] == *self.session.engine().conversation().profile().recall_tool {
                arguments.insert(piece["id"].to_string(), piece["input"].clone());
            } else if recall_tool::is_unserved(piece)
                && let Some(arguments) = arguments.remove(&piece["tool_use_id"].to_string())
            {
                let (Ok(answer) | Err(answer)) = self.recall(arguments);
                piece["content"] = answer.into();
                piece["is_error"] = false.into();
            }
        }
    }
}
