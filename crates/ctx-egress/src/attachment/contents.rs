//! What reading a file comes to.

/// Why a file's text is not known. The messages are written for the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Unreadable {
    #[error("it is damaged")]
    Damaged,
    #[error("it is encrypted")]
    Encrypted,
    #[error("it is too large once it is unpacked")]
    TooLarge,
    #[error("its fonts do not say which letters they draw")]
    UnknownLetters,
    #[error("it is neither a PDF nor text")]
    UnknownFormat,
}

/// All the text in a file.
#[derive(Debug, Default)]
pub(super) struct Contents {
    /// What a reader sees.
    pub(super) visible: String,
    /// What else is in its bytes, such as scripts and earlier versions. It is searched, and never sent.
    pub(super) hidden: String,
}
