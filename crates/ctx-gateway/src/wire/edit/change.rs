//! What a cut can do to a piece of history.

use std::borrow::Cow;

/// What becomes of one piece.
#[derive(Clone, Debug, Default, Hash, PartialEq, Eq)]
pub(crate) enum Edit<'a> {
    #[default]
    Keep,
    /// A result is sent with this text.
    Replace(Cow<'a, str>),
    /// A result that the host gave as an error is sent as a success, with this text.
    Answer(&'a str),
    /// This digest is sent in its place.
    Digest(&'a str),
    LeaveOut,
    /// The piece stays, and the reasoning that came with it does not.
    Unlink,
    /// A result whose call has been folded is sent as a message, with its stub's text if it has one.
    Detach(Option<Cow<'a, str>>),
}
