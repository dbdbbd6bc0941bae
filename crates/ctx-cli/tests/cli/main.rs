//! The `ctx` binary, as a user runs it.

mod architecture;
mod compile;
#[cfg(unix)]
mod evidence;
#[cfg(unix)]
mod host;
mod install;
mod lift;
mod mask;
mod recall;
mod replay;
mod repo;
#[cfg(unix)]
mod review;
#[path = "../world/mod.rs"]
mod world;
