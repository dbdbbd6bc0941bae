//! From a request's body to the bytes that leave. Every host's requests go this way.

mod render;
mod segment;
mod writer;

pub(crate) use segment::{Additions, Draft};
pub use writer::{BodyWriter, Written};
