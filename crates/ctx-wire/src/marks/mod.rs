//! Cache marks: where they go in a request, and how each provider wants them written.

mod anthropic;
mod marker;
mod openai;
mod slot;

pub use anthropic::asks_for_an_hour;
pub use marker::CacheMarker;
