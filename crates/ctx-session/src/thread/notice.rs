//! What the user of a thread should hear of.

use ctx_store::StoreError;
use ctx_wire::Fault;

use crate::outbox::Notice;

/// Something that has happened to a thread, for its adapter to put into words.
#[derive(Debug)]
pub enum ThreadNotice {
    /// A notice from the thread's session.
    Session(Notice),
    /// The conversation began elsewhere, or its record has been deleted.
    NoRecord,
    /// Nothing is cut, since a settings file is not valid, as this message says.
    InvalidSettings(String),
    /// The user has switched masking off for the conversation, maybe long ago.
    MaskingOff,
    /// Nothing is cut, since the model is not offered the recall tool.
    NoRecallTool,
    /// A request was sent without a cut, because the cut would have caused this fault.
    CutLeftOut(Fault),
    /// No new cut is made, since storing failed with this error.
    NotStored(StoreError),
}
