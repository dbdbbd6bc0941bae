//! The result of reading an attached file: its text, or why that cannot be read.

use memchr::memmem;

/// Why a file's text is not known. The messages are written for the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Unreadable {
    #[error("it is damaged")]
    Damaged,
    #[cfg(feature = "pdf")]
    #[error("it is encrypted")]
    Encrypted,
    #[cfg(feature = "pdf")]
    #[error("it is too large once it is unpacked")]
    TooLarge,
    #[cfg(feature = "pdf")]
    #[error("its fonts do not say which letters they draw")]
    UnknownLetters,
    #[cfg(not(feature = "pdf"))]
    #[error("this program was built without a reader for PDFs")]
    NoPdfReader,
    #[error("it is neither a PDF nor text")]
    UnknownFormat,
}

/// All the text in a file.
#[derive(Debug, Default)]
pub(super) struct Contents {
    /// What a reader sees.
    pub(super) visible: String,
    /// The other text in the file, such as scripts and earlier versions. This text is searched for
    /// secrets, and is never part of the replacement.
    pub(super) hidden: String,
}

/// Whether `bytes` are a PDF. PDF viewers accept a file that has other bytes before its header.
pub(super) fn is_pdf(bytes: &[u8]) -> bool {
    let has_header = memmem::find(&bytes[..bytes.len().min(1024)], b"%PDF-");
    has_header.is_some_and(|at| at == 0 || memmem::find(bytes, b"endobj").is_some())
}
