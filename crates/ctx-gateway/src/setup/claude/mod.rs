//! Sets ctx up in Claude Code, for one run or for good. One plugin brings the recall tool and the
//! *mod*: ctx's script that runs inside Claude Code, `register.ts`.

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
