//! Reads an answer on its way to the host: its usage, and the calls in it.

mod reader;
mod report;

pub use reader::{Judge, Reader};
pub use report::Report;
