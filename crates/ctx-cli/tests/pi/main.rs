//! ctx inside real Pi, judged by the bytes that a scripted provider receives. `cargo xtask pi`.

mod branches;
mod commands;
mod compaction;
mod failures;
mod install;
mod models;
mod rig;
mod saving;
mod standby;
