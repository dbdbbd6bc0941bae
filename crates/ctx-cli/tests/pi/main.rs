//! ctx inside real Pi, judged by the bytes that a scripted provider receives. `cargo xtask pi`.

mod adapters;
#[path = "../world/parity.rs"]
mod alike;
mod audit;
mod branches;
#[cfg(target_os = "linux")]
mod caching;
mod carried;
mod checker;
mod classifier;
#[cfg(target_os = "linux")]
#[path = "../world/clock.rs"]
mod clock;
mod commands;
mod compaction;
#[path = "../cli/gateway/driver.rs"]
mod driver;
mod failures;
mod folding;
mod gate;
mod install;
mod journal;
mod masking;
mod models;
#[path = "../world/ollama.rs"]
mod ollama;
mod parity;
mod replaying;
mod restoring;
mod rig;
mod saving;
#[path = "../world/terminal.rs"]
mod screen;
mod showing;
mod standby;
#[cfg(unix)]
mod trial;
#[cfg(unix)]
#[path = "../world/trials.rs"]
mod trials;
mod verify;
