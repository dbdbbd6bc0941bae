//! What is kept on disk. A gateway, the recall tool and the commands all work from it, so a
//! gateway that is killed goes on where it was.

mod entry;
mod forks;
mod journal;
mod lines;
mod locks;
mod notices;
mod private_data;
pub(crate) mod recalls;
mod sweep;

pub(crate) use entry::{Answer, Entry, Header};
pub(crate) use forks::{note_history, threads_with_history};
pub use journal::StoreError;
pub(crate) use journal::{Journal, threads};
pub(crate) use locks::{Leases, is_running_in, lease, mark_running};
pub(crate) use notices::{leave_notice, peek_notices, take_notices};
pub use private_data::PrivateData;
pub(crate) use sweep::{remove, sweep};

/// The folder of journals.
pub(crate) const CONVERSATIONS: &str = "conversations";
/// The folder of everything else that gateways keep.
pub(crate) const GATEWAY: &str = "gateway";
/// It has a folder for each gateway that serves one process.
pub(crate) const RUNS: &str = "gateway/runs";
