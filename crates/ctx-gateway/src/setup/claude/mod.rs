//! Claude Code. One plugin brings the mod and the recall tool, for a run and for good.

mod environment;
mod health;
mod install;
mod plugin;
mod rehearsal;
mod run;
mod switches;

pub(crate) use environment::{BASE_URL, Environment};
pub(super) use health::{is_installed, problems};
pub(super) use install::{install, uninstall};
pub(super) use rehearsal::copy_to;
pub(super) use run::{command, command_without_ctx};
pub(crate) use switches::Switches;
