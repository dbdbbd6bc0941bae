//! The `ctx` binary, as a user runs it.

mod architecture;
#[cfg(unix)]
mod bare_values;
#[cfg(unix)]
mod checks;
mod choosing;
mod classifier;
#[cfg(unix)]
mod commit_check;
mod compile;
#[cfg(unix)]
mod evidence;
mod gateway;
#[cfg(unix)]
mod gathering;
#[cfg(unix)]
mod host;
mod install;
mod languages;
mod lift;
#[cfg(target_os = "linux")]
mod limits;
mod log;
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
mod responses;
#[cfg(unix)]
mod review;
#[cfg(unix)]
mod review_bundle;
#[cfg(unix)]
mod stored;
#[cfg(unix)]
mod tool_reports;
mod trial;
#[cfg(unix)]
mod verdicts;
#[path = "../world/mod.rs"]
mod world;
