//! `ctx install claude` and `ctx uninstall claude`.

use ctx_home::install::{self, Changes};

use super::environment::Environment;
use super::health::{disabled_plugin, forget_server_failure, obstacle};
use super::plugin::{Plugin, installed_folder};
use crate::setup::context::Context;
use crate::setup::error::SetupError;

pub(in crate::setup) fn install(context: &Context) -> Result<Changes, SetupError> {
    let environment = Environment::read(None, None)?;
    obstacle(context, &environment)?;
    let folder = installed_folder()?;
    let changes = Plugin::installed_in(&folder).write(&folder, Some(&context.ctx))?;
    forget_server_failure()?;
    // Claude Code can enable only a plugin that is there, so this comes last.
    match disabled_plugin(&environment) {
        Some(problem) => Err(SetupError::Inactive(problem)),
        None => Ok(changes),
    }
}

pub(in crate::setup) fn uninstall() -> Result<Changes, SetupError> {
    Ok(install::uninstall(&installed_folder()?)?)
}
