//! What a piece of history is in a conversation. Requests and logs hold the same pieces.

use ctx_prune::{Block, Call, Message};

/// One block or item of a history, in no format's own terms.
#[derive(Debug)]
pub enum Part {
    /// A part of what the model wrote. Consecutive parts of this kind are one reply.
    OfReply(Vec<Block>, Vec<Call>),
    /// Any other message.
    Message(Message),
    /// Something that has no text for the model, such as a change of settings.
    Silent,
}
