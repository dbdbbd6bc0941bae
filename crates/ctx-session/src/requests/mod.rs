//! The request log: a signed record of each request that leaves, with none of its content.

mod event;
mod files;
mod gap_file;
mod log;
mod summary;
mod usage;

pub use event::{FigureChange, Gap, RequestEnd, RequestEvent, RunningTotals, SentRequest};
pub use files::{files_before, latest, logs_since, name_of_log};
pub use gap_file::unwritten;
pub use log::{LogError, RequestLog, Ticket};
pub use summary::{ConversationUse, Obstacles, UsageTotals};
pub use usage::{UsageError, sum_up_in_background, used_since};
