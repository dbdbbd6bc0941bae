//! What the recall tool is asked, and why it may have no answer.

use ctx_core::text::counted;
use schemars::JsonSchema;
use serde::Deserialize;

/// The arguments of the recall tool. Models fill in the ones they don't need with empty values.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Query {
    /// The ref to return or, with `search`, to search in.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// A file's path, in place of a ref. This returns the file's newest copy or, with `search`,
    /// searches every message that shows or changes the file.
    pub path: Option<String>,
    /// Text or words to look for.
    pub search: Option<String>,
    /// Which page of a long answer, from 1.
    pub page: Option<f64>,
}

/// Why a recall has no answer. The messages are written for the model.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum RecallError {
    #[error("Give a ref from a stub or a recap, a file's path, or text to search for.")]
    EmptyQuery,
    #[error(
        "Nothing on this branch has that ref. This is final: do not retry it, search for the text instead."
    )]
    UnknownRef,
    #[error("No earlier round has read or changed that file. Read the file itself.")]
    UnknownPath,
    #[error("That text is too long to search for.")]
    SearchTooLong,
    #[error("There is no page {asked}: this has {}.", counted(*pages, "page"))]
    NoSuchPage { asked: usize, pages: usize },
}

impl Query {
    /// What the query names: a ref, or else a path. Models put either into either field.
    pub(super) fn target(&self) -> Option<&str> {
        given(self.reference.as_deref())
            .or(given(self.path.as_deref()))
            .map(|text| text.trim().trim_start_matches("ref="))
    }
}

pub(super) fn given(text: Option<&str>) -> Option<&str> {
    text.filter(|text| !text.trim().is_empty())
}
