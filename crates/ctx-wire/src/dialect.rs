//! How one program uses a format.

use serde_json::Value;

use crate::format::Format;

/// The conventions of the program that makes the requests.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// The layout of the program's requests.
    pub format: &'static dyn Format,
    /// The prefixes of messages that the program writes itself and sends in the user's role.
    pub host_texts: &'static [&'static str],
    /// The prefix of the summary that replaces compacted history, if the summary is plain text.
    pub summary_start: Option<&'static str>,
    /// The working folder that a piece names, if the program wrote that piece.
    pub working_folder: fn(&Value) -> Option<String>,
    /// Whether a piece is the program's error for a call of the recall tool, which the program did
    /// not offer itself.
    pub is_unserved_recall: fn(&Value) -> bool,
}

impl Dialect {
    /// A program that has no conventions beyond its `format`.
    pub const fn plain(format: &'static dyn Format) -> Self {
        Self {
            format,
            host_texts: &[],
            summary_start: None,
            working_folder: |_| None,
            is_unserved_recall: |_| false,
        }
    }
}
