//! What the user of a thread should hear of.

use ctx_store::StoreError;
use ctx_wire::Fault;

use crate::outbox::Notice;

/// Something that has happened to a thread, for its adapter to put into words.
#[derive(Debug)]
pub enum ThreadNotice {
    /// It has happened in the thread's session.
    Session(Notice),
    /// The conversation began elsewhere, or its record has been deleted.
    NoRecord,
    /// Nothing is cut, since a settings file is not valid, as this message says.
    InvalidSettings(String),
    /// The user has switched masking off for the conversation, maybe long ago.
    MaskingOff,
    /// Nothing is cut, since the model is not offered the recall tool.
    NoRecallTool,
    /// A request went without a cut, which would have had this fault.
    CutLeftOut(Fault),
    /// Nothing new is cut, since it could not be stored.
    NotStored(StoreError),
}
