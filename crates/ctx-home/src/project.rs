//! A project's `.ctx.toml`. It comes with the code, so it can tighten privacy and do nothing else.

use std::path::{Path, PathBuf};

use ctx_core::Classification;
use ctx_egress::{Network, Private};
use serde::Deserialize;

use crate::settings::{check_rules, parse, read};
use crate::{Home, Settings, SettingsError};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Project {
    #[serde(rename = "version")]
    _version: Option<i64>,
    mask: Mask,
    egress: Egress,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Mask {
    terms: Vec<String>,
    patterns: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Egress {
    network: Option<Network>,
    clearance: Option<Classification>,
}

/// The `.ctx.toml` files in `folder` and above it.
pub(crate) fn files(folder: &Path) -> Vec<PathBuf> {
    folder
        .ancestors()
        .map(|folder| folder.join(".ctx.toml"))
        .filter(|path| path.is_file())
        .collect()
}

impl Project {
    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, SettingsError> {
        let project: Self = parse(path, text)?;
        let Mask { terms, patterns } = project.mask.clone();
        check_rules(path, text, &Private { terms, patterns, allow: Vec::new() })?;
        Ok(project)
    }

    pub(crate) fn tighten(&self, settings: &mut Settings) {
        settings.mask.terms.extend_from_slice(&self.mask.terms);
        settings.mask.patterns.extend_from_slice(&self.mask.patterns);
        let policy = &mut settings.egress;
        policy.network = policy.network.max(self.egress.network.unwrap_or(policy.network));
        policy.clearance = policy.clearance.min(self.egress.clearance.unwrap_or(policy.clearance));
    }
}

impl Home {
    /// The user's settings, tightened by the projects that `folder` is in.
    pub fn settings_in(&self, folder: &Path) -> Result<Settings, SettingsError> {
        self.settings_in_each(&[folder])
    }

    /// As [`Self::settings_in`], for the projects of several folders at once.
    pub fn settings_in_each(&self, folders: &[&Path]) -> Result<Settings, SettingsError> {
        let mut settings = self.settings()?;
        for path in folders.iter().flat_map(|folder| files(folder)) {
            Project::parse(&path, &read(&path)?)?.tighten(&mut settings);
        }
        Ok(settings)
    }
}
