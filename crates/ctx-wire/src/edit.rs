//! What a cut can do to a piece of history.

/// What becomes of one piece.
#[derive(Clone, Debug, Default, Hash, PartialEq, Eq)]
pub enum Edit {
    /// The piece is sent unchanged.
    #[default]
    Keep,
    /// A result is sent with this text.
    Replace(String),
    /// A result that the host gave as an error is sent as a success, with this text.
    Answer(String),
    /// This recap is sent in place of the piece.
    Recap(String),
    /// The piece is not sent.
    LeaveOut,
    /// The piece stays, and the reasoning that came with it does not.
    Unlink,
    /// A result whose call has been folded is sent as a message, with its stub's text if it has
    /// one.
    Detach(Option<String>),
}

impl Edit {
    /// Whether the piece is sent with its own text.
    pub fn keeps_text(&self) -> bool {
        matches!(self, Self::Keep | Self::Unlink)
    }

    /// Whether the piece is no longer in the request.
    pub fn removes_piece(&self) -> bool {
        matches!(self, Self::Recap(_) | Self::LeaveOut)
    }
}
