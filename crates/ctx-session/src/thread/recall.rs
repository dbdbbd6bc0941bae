//! A thread's answers to the recall tool.

use std::collections::HashMap;

use ctx_prune::{Conversation, Query, RecallError};
use ctx_store::{Journal, StoreError};
use ctx_wire::text::{Media, media_in};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::state::Thread;

/// An answer of the recall tool.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Recalled {
    /// One page of text, masked.
    pub text: String,
    /// The pictures and documents that accompany the text. They are screened when a request carries
    /// them.
    pub media: Vec<Media>,
}

impl Thread {
    /// The answer to a recall with these `arguments`, or the reason why there is none. Either text
    /// is written for the model.
    pub fn recall(&self, arguments: Value) -> Result<Recalled, String> {
        let query: Query = serde_json::from_value(arguments).map_err(|error| error.to_string())?;
        if self.check_intact().is_err() {
            return Err(
                "ctx cannot read all of its record of this conversation. Make this call once more."
                    .into(),
            );
        }
        let answer = match self.session.recall(&query) {
            Err(RecallError::UnknownRef) => self.recall_from_other_branches(&query),
            answer => answer,
        };
        let text = answer.map_err(|error| error.to_string())?;
        Ok(Recalled { text, media: self.media_for(&query).map_err(|error| error.to_string())? })
    }

    fn media_for(&self, query: &Query) -> Result<Vec<Media>, StoreError> {
        let positions = self.session.engine().conversation().media_for(query);
        let mut media = Vec::new();
        for digest in positions.iter().filter_map(|position| self.steps.with_media.get(position)) {
            let pieces =
                self.journal.message(*digest)?.ok_or_else(|| self.journal.lost_message())?;
            media.extend(pieces.iter().flat_map(media_in));
        }
        Ok(media)
    }

    /// Looks for the ref in the other branches. Another live branch may have made a request since
    /// the request that this call comes from.
    fn recall_from_other_branches(&self, query: &Query) -> Result<String, RecallError> {
        let branches = self.journal.other_branches().unwrap_or_default();
        let conversations = branches.iter().filter_map(|branch| self.conversation_of(branch));
        let mut answers =
            conversations.map(|conversation| self.session.recall_from(&conversation, query));
        answers
            .find(|answer| *answer != Err(RecallError::UnknownRef))
            .unwrap_or(Err(RecallError::UnknownRef))
    }

    /// The messages of `branch`, if all of them can be read.
    fn conversation_of(&self, branch: &Journal) -> Option<Conversation> {
        let steps = self.steps_of(branch)?;
        Some(Conversation::for_host(self.cwd(), self.host.profile.clone(), steps))
    }

    /// Replaces the host's errors for recall calls, among the pieces of `messages`, with the real
    /// answers. A host gives such an error when ctx added the recall tool to the request, since the
    /// host does not know the tool.
    pub(super) fn answer_unserved_recalls(&self, messages: &mut [Vec<Value>]) {
        let mut arguments_by_call = HashMap::new();
        for piece in messages.iter_mut().flatten() {
            if piece["name"] == self.host.profile.recall_tool {
                arguments_by_call.insert(piece["id"].to_string(), piece["input"].clone());
            } else if (self.host.dialect.is_unserved_recall)(piece)
                && let Some(arguments) = arguments_by_call.remove(&piece["tool_use_id"].to_string())
            {
                piece["content"] = self.recall(arguments).map_or_else(|why| why, text_alone).into();
                piece["is_error"] = false.into();
            }
        }
    }
}

/// The text of `recalled`, with a note if media are left out. An answer that replaces an error can
/// only be text.
fn text_alone(recalled: Recalled) -> String {
    let note = "\n[ctx cannot return a picture or a document to this agent. Make the original call again.]";
    recalled.text + if recalled.media.is_empty() { "" } else { note }
}
