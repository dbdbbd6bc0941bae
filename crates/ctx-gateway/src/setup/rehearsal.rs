//! Copies the user's settings for a probe, so that the probe fails where their own sessions would.
//!
//! The copy has the settings that decide whether ctx works. It leaves out whatever could reach
//! another machine or have an effect: credentials, base URLs, proxies, other MCP servers and the
//! commands of other hooks.

use std::path::{Path, PathBuf};

use ctx_home::{FileError, Home, create_private_folder, write_private};
use toml_edit::DocumentMut;

use super::context::text_of;
use super::error::SetupError;

/// The folders of a probe.
pub struct ProbeFolders {
    /// The host's folder of settings. It may hold the probe's own settings already.
    pub host_folder: PathBuf,
    /// The working folder.
    pub work_folder: PathBuf,
    /// ctx's home.
    pub home: Home,
}

/// Copies ctx's own settings, and those of the nearest project.
pub(super) fn copy_own_settings(home: &Home, stage: &ProbeFolders) -> Result<(), SetupError> {
    if let Some(text) = text_of(&home.settings_path())? {
        // A classifier is a model, and may cost money.
        let without_classifier = |mut settings: DocumentMut| {
            settings.remove("classifier");
            settings.to_string()
        };
        put(&stage.home.settings_path(), &text.parse().map_or(text.clone(), without_classifier))?;
    }
    let cwd = std::env::current_dir().unwrap_or_default();
    let project =
        cwd.ancestors().map(|folder| folder.join(".ctx.toml")).find(|file| file.is_file());
    if let Some(text) = project.map_or(Ok(None), |file| text_of(&file))? {
        put(&stage.work_folder.join(".ctx.toml"), &text)?;
    }
    Ok(())
}

pub(super) fn put(path: &Path, text: &str) -> Result<(), FileError> {
    path.parent().map(create_private_folder).transpose()?;
    write_private(path, text.as_bytes())
}
