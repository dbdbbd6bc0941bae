//! Judges a packet from the conversation and the ledger alone.
//!
//! The checker shares no logic with selection: what is protected, and how large the tail is, are
//! worked out here a second time and in another way, so that a fault in selection cannot hide
//! itself.

mod folds;
mod packet;
mod protections;
mod rule;
mod settled;

pub(crate) use packet::check_cut;
pub use packet::{check, check_with_tail};
pub use rule::{Rule, Violation};
