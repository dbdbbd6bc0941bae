//! A log of what a gateway does, for finding faults. It has ids, sizes, statuses and times, and no
//! content.

use ctx_home::Home;
use tracing::level_filters::LevelFilter;
use tracing_appender::rolling::{Builder, Rotation};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const FOLDER: &str = "gateway/logs";
const DAYS_KEPT: usize = 7;

/// Starts the log of this process. A gateway works without one, so a failure is not reported.
pub(super) fn start(home: &Home) {
    let daily =
        Builder::new().rotation(Rotation::DAILY).filename_suffix("log").max_log_files(DAYS_KEPT);
    let Some(file) = home.data_folder(FOLDER).ok().and_then(|folder| daily.build(folder).ok())
    else {
        return;
    };
    // The HTTP libraries would log URLs and headers.
    let own_events = Targets::new().with_target(env!("CARGO_CRATE_NAME"), LevelFilter::INFO);
    let lines = tracing_subscriber::fmt::layer().with_writer(file).with_target(false);
    if tracing_subscriber::registry().with(lines).with(own_events).try_init().is_ok() {
        // A panic's message may quote a request.
        std::panic::set_hook(Box::new(|panic| {
            tracing::error!(place = panic.location().map(tracing::field::display), "panicked");
        }));
    }
}
