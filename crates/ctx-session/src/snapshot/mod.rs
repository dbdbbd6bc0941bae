//! What a session can tell its user: what the model has, why, and what that has saved.
//!
//! Every command and host shows these values, in these words, so their figures agree.

mod contents;
mod figures;
mod text;
mod whole;

pub use contents::{Part, Piece, State};
pub use figures::{CacheTimes, Figures, Halted, WithAndWithout};
pub use whole::{MaskedValue, Snapshot};
