//! ctx inside real Pi, judged by the bytes that a scripted provider receives. `cargo xtask pi`.

mod adapters;
#[path = "../world/parity.rs"]
mod alike;
mod audit;
mod branches;
mod carried;
mod checker;
mod classifier;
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
mod standby;
mod verify;
