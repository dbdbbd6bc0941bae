//! How one program uses a format.

use serde_json::Value;

use crate::format::Format;

/// The conventions of the program that makes the requests.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// The layout of its requests.
    pub format: &'static dyn Format,
    /// How the messages begin that it writes itself, and sends in the user's role.
    pub host_texts: &'static [&'static str],
    /// How the text begins that it puts in the place of compacted history, if that is plain text.
    pub summary_start: Option<&'static str>,
    /// The working folder that a piece names, if the program wrote that piece.
    pub working_folder: fn(&Value) -> Option<String>,
    /// Whether a piece is its error for a call of the recall tool, which it did not offer itself.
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
