//! The commands that put ctx into an agent, and that work beside one.

pub(crate) mod agent;
pub(crate) mod commands;
pub(crate) mod install;
mod receipt;
pub(crate) mod run;
pub(crate) mod serve;
pub(crate) mod show;
pub(crate) mod status;
mod steer;
mod usage;
mod usage_table;
mod values;
