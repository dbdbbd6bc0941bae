//! Reads and edits the requests and answers of model providers. It knows no host, and touches no
//! disk, clock or network.
//!
//! A [`Format`] is the layout of a request: [`Messages`], [`Responses`], or [`AnyFormat`], which
//! can only be masked. A [`Dialect`] is how one program uses a format, and a [`Provider`] is who
//! bills it.
//!
//! ```
//! use ctx_wire::{Body, Edit, Format, Messages, json};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let request = r#"{"model": "claude-opus-5", "messages": [
//!         {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "1,000 lines"}]}
//!     ]}"#;
//!     let body = Body::parse(&Messages, request)?;
//!     let items = vec![json::parse(body.items()[0].json)?];
//!     let edited = Messages.edited(items, &[Edit::Replace("[omitted]".into())]);
//!
//!     let fields: Vec<&str> = body.fields().map(|(_, value)| value).collect();
//!     let sent = body.written_with(&fields, &[&edited[0].to_string()]);
//!     assert!(sent.contains("[omitted]") && !sent.contains("1,000 lines"));
//!     Ok(())
//! }
//! ```
//!
//! [`text`] finds what must be screened in any format, a [`CacheMarker`] adds cache marks, and
//! [`answer`] reads what comes back.

pub mod answer;
mod any_format;
mod body;
mod dialect;
mod edit;
mod fingerprint;
mod format;
mod history;
pub mod json;
mod marks;
pub mod messages;
mod options;
mod outline;
mod part;
mod piece;
mod provider;
pub mod responses;
pub mod text;
mod tools;
mod usage;

pub use any_format::AnyFormat;
pub use body::{Body, RawItem, Unreadable};
pub use dialect::Dialect;
pub use edit::Edit;
pub use fingerprint::Fingerprint;
pub use format::{Format, MarkStyle};
pub use history::{History, HistoryItem, MessageSpan, PieceCache};
pub use marks::{CacheMarker, asks_for_an_hour};
pub use messages::Messages;
pub use options::RequestOptions;
pub use outline::{Fault, Outline};
pub use part::Part;
pub use piece::{Piece, PieceKind};
pub use provider::Provider;
pub use responses::Responses;
pub use tools::offers_recall;
pub use usage::{ReportedUsage, multiple_of_tier};
