//! Where ctx keeps a user's files, and the settings and keys among them.
//!
//! ```
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let folder = tempfile::tempdir()?;
//!     let home = ctx_home::Home::at(folder.path());
//!     assert!(home.settings()?.prune.auto);
//!     home.save_setting("prune", "auto", false)?;
//!     assert!(!home.settings()?.prune.auto);
//!     Ok(())
//! }
//! ```

mod classifier;
mod environment;
mod files;
pub mod install;
mod keys;
mod project;
mod prune;
mod settings;
mod tariff;
mod watch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use classifier::{Classifier, OllamaModel};
pub use environment::Environment;
use etcetera::BaseStrategy;
pub use files::{
    FileError, create_private_folder, expand_tilde, path_from_env, write_private, write_with_mode,
};
pub use keys::KeyError;
pub use project::{ProjectRules, files as project_files, in_main_checkout};
pub use prune::{InvalidKeep, Keep, NeverCut, Prune};
use serde::{Deserialize, Serialize};
pub use settings::{Settings, SettingsError};
pub use tariff::{Bounded, OwnTariff};
pub use watch::SettingsWatch;

/// One user's folders, and the environment of the process that acts for them.
///
/// It can be serialised, so that a gateway can serve a conversation as its own host would.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Home {
    config: PathBuf,
    data: PathBuf,
    /// The `CTX_*` variables, which override the settings.
    overrides: BTreeMap<String, String>,
    /// The variables whose secrets are masked.
    environment: Environment,
}

/// Neither `CTX_HOME` nor the platform says where the user's files are.
#[derive(Debug, thiserror::Error)]
#[error("cannot find your home folder; set CTX_HOME")]
pub struct NoHome;

impl Home {
    /// The home that the environment names: `CTX_HOME`, or the platform's user folders.
    pub fn locate() -> Result<Self, NoHome> {
        let absolute = |folder: PathBuf| std::path::absolute(&folder).unwrap_or(folder);
        let named = std::env::var_os("CTX_HOME").filter(|folder| !folder.is_empty());
        let mut home = if let Some(folder) = named {
            Self::at(&absolute(folder.into()))
        } else {
            let base = etcetera::choose_base_strategy().map_err(|_| NoHome)?;
            Self { data: base.data_dir().join("ctx"), ..Self::at(&base.config_dir().join("ctx")) }
        };
        let variables = home.environment.iter().map(|(name, value)| (name, value.trim()));
        home.overrides = variables
            .filter(|(name, value)| name.starts_with("CTX_") && !value.is_empty())
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        Ok(home)
    }

    /// A home with everything in `folder`, and no overrides.
    pub fn at(folder: &Path) -> Self {
        Self {
            config: folder.into(),
            data: folder.into(),
            overrides: BTreeMap::new(),
            environment: Environment::current(),
        }
    }

    /// The same folders and secrets, for work that must not go by one session's switches.
    #[must_use]
    pub fn without_overrides(&self) -> Self {
        Self { overrides: BTreeMap::new(), ..self.clone() }
    }

    /// A copy of this home without the `CTX_*` variables that have these `names`.
    #[must_use]
    pub fn without(&self, names: &[&str]) -> Self {
        let mut home = self.clone();
        home.overrides.retain(|name, _| !names.contains(&name.as_str()));
        home
    }

    /// The `CTX_*` variables that apply to this home, each with its value.
    pub fn overrides(&self) -> impl Iterator<Item = (&str, &str)> {
        self.overrides.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// A copy of this home in which the secrets among these `variables` are masked too.
    #[must_use]
    pub fn with_variables<'a>(
        &'a self,
        variables: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let all = self.environment.iter().chain(variables);
        let environment = all.map(|(name, value)| (name.into(), value.into())).collect();
        Self { environment, ..self.clone() }
    }

    /// The variables of the process that this home was made in.
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// The variables that are set and change what is masked, cut or restored, each with its value.
    pub fn switches(&self) -> impl Iterator<Item = (&str, &str)> {
        let names = ["CTX_MASK", "CTX_PRUNE", "CTX_FOLD", "CTX_RESTORE"];
        names.into_iter().filter_map(|name| Some((name, self.variable(name)?)))
    }

    /// Whether the user has switched masking off with `CTX_MASK`.
    pub fn is_unmasked(&self) -> bool {
        matches!(self.switch("CTX_MASK"), Ok(Some(false)))
    }

    /// Whether the user has switched cuts off with `CTX_PRUNE`.
    pub fn forbids_cuts(&self) -> bool {
        matches!(self.switch("CTX_PRUNE"), Ok(Some(false)))
    }

    /// The settings file, which need not exist.
    pub fn settings_path(&self) -> PathBuf {
        self.config.join("settings.toml")
    }

    /// Where [`Self::data_folder`] is, or would be.
    pub fn data_path(&self, name: &str) -> PathBuf {
        self.data.join(name)
    }

    /// The real paths of ctx's own files and folders, which are never anybody's sources.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        let folders = [
            "conversations",
            "evidence",
            "gateway",
            "keys",
            "last-valid",
            "requests",
            "residuals",
            "tune",
        ]
        .map(|name| self.data_path(name));
        folders
            .into_iter()
            .chain([self.settings_path()])
            .map(|path| path.canonicalize().unwrap_or(path))
            .collect()
    }

    /// A folder for ctx's own data, made if need be. Only its owner can enter it.
    pub fn data_folder(&self, name: &str) -> Result<PathBuf, FileError> {
        let folder = self.data.join(name);
        create_private_folder(&folder)?;
        Ok(folder)
    }

    /// The value of a `CTX_*` variable.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.overrides.get(name).map(String::as_str)
    }
}
