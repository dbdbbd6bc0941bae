//! Reads an answer on its way to the host, for its usage and its calls, or one that was saved.

mod reader;
mod report;
mod saved;

pub use reader::{Judge, Reader};
pub use report::Report;
pub use saved::{NoReply, Reply};
