//! `ctx uninstall codex`. It needs nothing but Codex's own files.

use std::path::PathBuf;

use ctx_home::Home;
use ctx_home::install::{self, Changes};
use serde_json::Value;

use super::edit::{keep_comments, remove};
use super::file::{ConfigFile, remove_if_there};
use super::install::{made_config_marker, program_folder};
use super::keys::{SERVER, has_installed_server};
use super::{env_file, hooks, routes, trust};
use crate::address::{FORMER_INSTALL, installed_folder};
use crate::setup::context::{Context, text_of};
use crate::setup::error::SetupError;

pub(in crate::setup) fn uninstall(context: &Context) -> Result<Changes, SetupError> {
    let home = &context.home;
    let mut user = ConfigFile::user()?;
    let former = former_install(home, &user);
    let made_file =
        made_config_marker().exists() || former.as_ref().is_some_and(|former| former.made_file);
    let mut changes =
        Changes { folder: installed_folder().display().to_string(), ..Changes::default() };

    let mut lost = Vec::new();
    for mut profile in ConfigFile::profiles() {
        lost.extend(routes::put_back(home, &mut profile, true)?);
        save(&profile, &mut changes)?;
    }
    let before = user.document.to_string();
    lost.extend(routes::put_back(home, &mut user, false)?);
    take_out_keys(context, &mut user);
    keep_comments(&mut user.document, &before);
    save(&user, &mut changes)?;
    if made_file && user.document.to_string().trim().is_empty() {
        remove_if_there(&user.path)?;
    }
    if let Some(path) = env_file::remove_exception()? {
        changes.removed.push(format!("its line from {}", path.display()));
    }

    if install::program_in(&program_folder()).exists() {
        changes.removed.push("its copy of ctx".into());
    }
    // Only ctx's own files are removed, since the user could have had a folder of this name
    // already.
    for path in [program_folder(), installed_folder().join("gateway"), made_config_marker()] {
        remove_if_there(&path)?;
    }
    let _ = std::fs::remove_dir(installed_folder());
    if let Some(former) = former {
        remove_if_there(&former.folder)?;
    }
    if lost.is_empty() {
        return Ok(changes);
    }
    let cause = format!(
        "ctx is uninstalled, but has no record of what {} was before; set it to your provider's base \
         URL, or remove it to get the default",
        lost.join(" and ")
    );
    Err(SetupError::Settings { path: user.path, cause })
}

fn take_out_keys(context: &Context, user: &mut ConfigFile) {
    // Without Codex, the trust in a hook that has been moved is left behind. It does no harm.
    let codex = context.program().ok().filter(|_| hooks::has_own(&user.document));
    let known = codex.and_then(|codex| trust::installed_hooks(&codex).ok()).unwrap_or_default();
    if has_installed_server(&user.document) {
        remove(&mut user.document, &SERVER);
    }
    hooks::take_out(user, |_, _| false);
    hooks::remove_stale_trust(&mut user.document, &known, &[]);
}

fn save(file: &ConfigFile, changes: &mut Changes) -> Result<(), SetupError> {
    if file.is_changed() {
        file.save()?;
        changes.removed.push(format!("its keys from {}", file.path.display()));
    }
    Ok(())
}

/// An installation by ctx 0.2, which kept its program and a receipt in the data folder.
struct FormerInstall {
    folder: PathBuf,
    made_file: bool,
}

fn former_install(home: &Home, user: &ConfigFile) -> Option<FormerInstall> {
    let folder = home.data_path(FORMER_INSTALL);
    let receipt: Value = text_of(&folder.join("receipt.json")).ok()??.parse().ok()?;
    let is_of_this_file = receipt["file"].as_str() == user.path.to_str();
    is_of_this_file.then(|| FormerInstall { folder, made_file: receipt["madeFile"] == true })
}
