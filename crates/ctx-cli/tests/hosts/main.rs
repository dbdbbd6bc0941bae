//! ctx with the real Claude Code and Codex, against a scripted provider. Run `cargo xtask hosts`.

mod carried;
mod install;
mod pruning;
mod replay;
mod rig;
mod running;
mod secrets;
