//! ctx with the real Claude Code and Codex, against a scripted provider. Run `cargo xtask hosts`.

#[path = "../world/parity.rs"]
mod alike;
mod caching;
mod carried;
#[path = "../world/clock.rs"]
mod clock;
mod faults;
mod faults_claude;
mod faults_codex;
mod install;
mod installed;
mod network;
mod own_hooks;
mod parity;
mod projects;
mod pruning;
mod replay;
mod rig;
mod running;
#[path = "../world/terminal.rs"]
mod screen;
mod secrets;
mod showing;
mod steering;
mod switches;
mod terminal;
mod trial;
#[path = "../world/trials.rs"]
mod trials;
mod tune;
