//! Puts the extension where Pi loads it, and takes exactly that away again.

use std::path::{Path, PathBuf};

use ctx_home::install;
pub use ctx_home::install::{Changes, InstallError};

/// What `pi install` calls ctx's package.
pub const NPM_SOURCE: &str = "npm:ctx-cli";

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../extension/", $name)))),*] };
}

/// The extension's files. `index.ts` is last, so that Pi never loads a part of them.
pub const FILES: &[(&str, &str)] = embed![
    "body.ts",
    "branch.ts",
    "capability.ts",
    "classify.ts",
    "commands.ts",
    "edits.ts",
    "folds.ts",
    "gate.ts",
    "host.ts",
    "journal.ts",
    "link.ts",
    "masking.ts",
    "protocol.ts",
    "prune.ts",
    "recall.ts",
    "sidecar.ts",
    "tools.ts",
    "verify.ts",
    "whole-messages.ts",
    "wrap.ts",
    "index.ts",
];

/// Writes the extension and a copy of `binary` into Pi's `agent` folder. It is safe to repeat.
pub fn install(agent: &Path, binary: &Path) -> Result<Changes, InstallError> {
    install::install(&folder(agent), Some(binary), FILES)
}

/// Removes the files that [`install()`] wrote, and the folders that it made if they are now empty.
pub fn uninstall(agent: &Path) -> Result<Changes, InstallError> {
    install::uninstall(&folder(agent))
}

/// Where the extension is, or would be, in Pi's `agent` folder.
pub fn folder(agent: &Path) -> PathBuf {
    agent.join("extensions").join("ctx")
}

/// Whether Pi's own settings in its `agent` folder have it load ctx's package from npm.
pub fn is_from_npm(agent: &Path) -> bool {
    let settings = ctx_logs::pi::settings_in(agent).unwrap_or_default();
    let packages = settings["packages"].as_array().into_iter().flatten();
    let mut sources =
        packages.filter_map(|package| package.as_str().or(package["source"].as_str()));
    sources.any(|source| source.split('@').next() == Some(NPM_SOURCE))
}
