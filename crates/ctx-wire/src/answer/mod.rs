//! Reads the usage and the calls of an answer on its way to the host, and reads saved answers.

mod reader;
mod report;
mod saved;

pub use reader::{Judge, Reader};
pub use report::Report;
pub use saved::{NoReply, Reply};
