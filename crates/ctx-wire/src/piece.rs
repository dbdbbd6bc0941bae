//! One piece of a history: a block of a message, or an item.
//!
//! A program can move its cache mark, turn a lone block into a string, and merge messages. Only the
//! pieces stay the same from one request to the next.

use ctx_core::Digest;
use serde_json::Value;

use crate::dialect::Dialect;
use crate::text::is_by_model;
use crate::tools::adds_recall;

/// Who wrote a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PieceKind {
    /// The model's reasoning.
    Reasoning,
    /// Anything else that the model wrote.
    OfReply,
    /// What the user, a tool or the host wrote.
    Other,
}

/// What is remembered of a piece, so that its bytes need not be parsed again.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The digest of the piece's content.
    pub key: Digest,
    /// Who wrote the piece.
    pub kind: PieceKind,
    /// The call's id, if the piece is a tool call.
    pub call: Option<String>,
    /// The id of the call that the piece answers, if it is a result that can come at any time after
    /// that call.
    pub answers: Option<String>,
    /// See [`Dialect::is_unserved_recall`].
    pub is_unserved_recall: bool,
    /// The piece is a summary of history that the host has compacted.
    pub is_summary: bool,
    /// The piece declares tools, and the recall tool is among them.
    pub offers_recall: bool,
    /// The working folder that the host names in the piece.
    pub folder: Option<String>,
}

impl Piece {
    pub(crate) fn of(dialect: &Dialect, piece: &Value) -> Self {
        let type_name = piece["type"].as_str().unwrap_or_default();
        let kind = match type_name {
            "thinking" | "redacted_thinking" | "reasoning" => PieceKind::Reasoning,
            _ if piece.as_object().is_some_and(is_by_model) => PieceKind::OfReply,
            _ => PieceKind::Other,
        };
        let call_id = piece[if type_name == "tool_use" { "id" } else { "call_id" }].as_str();
        let text = piece["text"].as_str().unwrap_or_default();
        Self {
            key: Digest::of_bytes("piece", piece.to_string().as_bytes()),
            kind,
            call: call_id.filter(|_| kind == PieceKind::OfReply).map(String::from),
            answers: call_id.filter(|_| kind == PieceKind::Other).map(String::from),
            is_unserved_recall: (dialect.is_unserved_recall)(piece),
            is_summary: type_name == "compaction"
                || dialect.summary_start.is_some_and(|start| text.starts_with(start)),
            offers_recall: adds_recall(piece),
            folder: (dialect.working_folder)(piece),
        }
    }

    /// Whether the model wrote the piece.
    pub fn is_of_reply(&self) -> bool {
        self.kind != PieceKind::Other
    }
}
