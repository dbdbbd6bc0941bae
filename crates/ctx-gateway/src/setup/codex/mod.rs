//! Sets ctx up in Codex, as a few entries of its configuration: on the command line for a run, or
//! in the user's `config.toml`.

mod config;
mod edit;
mod env_file;
mod file;
mod health;
mod hooks;
mod install;
mod invocation;
mod keys;
mod rehearsal;
mod routes;
mod run;
mod trust;
mod uninstall;

pub(super) use health::{is_installed, problems};
pub(super) use install::install;
pub(crate) use invocation::{Invocation, load_address, refusal};
pub(super) use rehearsal::copy_to;
pub(super) use run::{command, command_without_ctx};
pub(super) use uninstall::uninstall;
