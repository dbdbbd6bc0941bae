//! The `ctx` binary, as a user runs it.

mod architecture;
#[cfg(unix)]
mod checks;
mod classifier;
mod compile;
#[cfg(unix)]
mod evidence;
mod gateway;
#[cfg(unix)]
mod gathering;
#[cfg(unix)]
mod host;
mod install;
mod lift;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(unix)]
mod manual;
mod mask;
#[path = "../world/ollama.rs"]
mod ollama;
mod prices;
mod question;
mod recall;
mod redraw;
mod replay;
mod repo;
#[cfg(unix)]
mod review;
#[cfg(unix)]
mod stored;
#[cfg(unix)]
mod tool_reports;
mod trial;
#[cfg(unix)]
mod verdicts;
#[path = "../world/mod.rs"]
mod world;
