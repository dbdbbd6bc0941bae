//! The values that the user says are not secrets, or lets a project use. The settings store only
//! stand-ins and names, never a value.

use std::path::{Path, PathBuf};

use ctx_egress::Vault;
use ctx_home::{Home, Settings, SettingsError};

/// Why a value could not be added to, or removed from, the allowed values.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum AllowError {
    #[error("no such value is masked in this conversation")]
    NotMasked,
    #[error("no such value is marked as not a secret")]
    NotAllowed,
    #[error("this project has no such permission")]
    NotGranted,
    #[error("{0} is no project: it is your home folder, or above it")]
    NoProject(String),
    #[error(transparent)]
    Settings(#[from] SettingsError),
}

pub(crate) fn allow(home: &Home, vault: &Vault, typed: &str) -> Result<String, AllowError> {
    let value = value_of(vault, typed);
    let masked = vault.masked().find(|(stand_in, _)| vault.value(stand_in) == Some(value));
    let (stand_in, _) = masked.ok_or(AllowError::NotMasked)?;
    let mut allowed = home.settings()?.mask.allow;
    allowed.push(stand_in.into());
    home.save_list("mask", "allow", &allowed)?;
    Ok(stand_in.into())
}

pub(crate) fn disallow(home: &Home, vault: &Vault, typed: &str) -> Result<(), AllowError> {
    let mut allowed = home.settings()?.mask.allow;
    let before = allowed.len();
    allowed.retain(|entry| value_of(vault, entry.trim()) != value_of(vault, typed));
    if allowed.len() == before {
        return Err(AllowError::NotAllowed);
    }
    Ok(home.save_list("mask", "allow", &allowed)?)
}

/// The names that `settings` grant to the project that `cwd` is in. A repository nested in a
/// project counts as another project.
pub(crate) fn granted_in(settings: &Settings, cwd: &str) -> Vec<String> {
    if settings.restore.is_empty() {
        return Vec::new();
    }
    let project = project_of(cwd);
    let is_own = |folder: &str| {
        let folder = ctx_home::expand_tilde(folder.as_ref());
        folder.and_then(|folder| folder.canonicalize().ok()).is_some_and(|folder| folder == project)
    };
    let own = settings.restore.iter().filter(|(folder, _)| is_own(folder));
    own.flat_map(|(_, names)| names.iter().map(|name| name.trim().to_owned())).collect()
}

pub(crate) fn grant_in(
    home: &Home,
    cwd: &str,
    name: &str,
    is_granted: bool,
) -> Result<String, AllowError> {
    let project = project_of(cwd);
    let folder = project.to_string_lossy().into_owned();
    if holds_home(&project) {
        return Err(AllowError::NoProject(folder));
    }
    let mut names = home.settings()?.restore.remove(&folder).unwrap_or_default();
    if !is_granted && !names.iter().any(|own| own == name) {
        return Err(AllowError::NotGranted);
    }
    names.retain(|own| own != name);
    if is_granted {
        names.push(name.into());
    }
    home.save_list("restore", &folder, &names)?;
    Ok(folder)
}

/// The root of the repository that `cwd` is in, or else `cwd` itself.
pub fn project_of(cwd: &str) -> PathBuf {
    let cwd = Path::new(cwd).canonicalize().unwrap_or_else(|_| cwd.into());
    let is_root =
        |folder: &&Path| folder.join(".git/HEAD").exists() || folder.join(".git").is_file();
    // A dotfiles repository in the home folder must not make all the user's files one project.
    cwd.ancestors().find(is_root).filter(|root| !holds_home(root)).unwrap_or(&cwd).into()
}

fn holds_home(folder: &Path) -> bool {
    std::env::home_dir().is_some_and(|home| home.starts_with(folder))
}

/// The value that `typed` refers to. The user may type a stand-in or the value itself.
fn value_of<'a>(vault: &'a Vault, typed: &'a str) -> &'a [u8] {
    vault.value(typed).unwrap_or(typed.as_bytes())
}
