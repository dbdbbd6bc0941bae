//! The `ctx` binary, as a user runs it.

mod compile;
#[cfg(unix)]
mod host;
mod install;
mod lift;
mod mask;
mod recall;
mod replay;
#[path = "../world/mod.rs"]
mod world;
