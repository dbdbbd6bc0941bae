//! Remembers a Ctrl-C that comes between two commands, so that no further run is paid for.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::TrialError;

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Fails if this process has been asked to stop since the first call.
pub(crate) fn check() -> Result<(), TrialError> {
    static WATCH: Once = Once::new();
    WATCH.call_once(|| drop(std::thread::spawn(watch)));
    if IS_INTERRUPTED.load(Ordering::Relaxed) { Err(TrialError::Interrupted) } else { Ok(()) }
}

fn watch() -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(ctx_process::interruption())?;
    IS_INTERRUPTED.store(true, Ordering::Relaxed);
    Ok(())
}
