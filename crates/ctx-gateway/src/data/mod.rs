//! Removes what ctx has stored: when it has expired, and when the user asks.

mod private_data;
mod sweep;

pub use private_data::PrivateData;
pub(crate) use sweep::{remove, sweep};
