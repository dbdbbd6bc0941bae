//! What the user of a thread should hear of.

use ctx_store::StoreError;

use crate::outbox::Notice;

/// Something that has happened to a thread, for its adapter to put into words.
#[derive(Debug)]
pub enum ThreadNotice {
    /// It has happened in the thread's session.
    Session(Notice),
    /// The conversation began elsewhere, or its record has been deleted.
    NoRecord,
    /// Nothing is cut, since the model is not offered the recall tool.
    NoRecallTool,
    /// Nothing new is cut, since it could not be stored.
    NotStored(StoreError),
}
