//! Work that owns processes and folders, and must let go of them when the user interrupts it.

use anyhow::Result;

/// The work was stopped by a signal, and has been cleaned up.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub(crate) struct Interrupted;

/// Runs `work` to its end, or drops it at a signal.
pub(crate) fn run<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        // The signal is polled first, so that its handlers are in place before `work` starts
        // anything.
        tokio::select! {
            biased;
            signalled = ctx_process::interruption() => Err(signalled.map_or_else(Into::into, |()| Interrupted.into())),
            done = work => Ok(done),
        }
    })
}
