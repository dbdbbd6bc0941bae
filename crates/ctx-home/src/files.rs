//! Writing files so that a reader sees the old one or the new one, and never a part.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// A file operation that failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot {verb} {}: {cause}", path.display())]
pub struct FileError {
    verb: &'static str,
    path: PathBuf,
    cause: io::Error,
}

impl FileError {
    /// For `map_err`: the failure to `verb` the file at `path`.
    pub fn to(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self { verb, path: path.into(), cause }
    }
}

/// Makes `folder` and those above it, if need be. Only their owner can enter the new ones.
pub fn create_private_folder(folder: &Path) -> Result<(), FileError> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map_err(FileError::to("create", folder))
}

/// Replaces the file at `path` in one step. Only its owner can read the new one.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    write_with_mode(path, bytes, 0o600)
}

/// Replaces the file at `path` in one step, with these Unix permissions. A link stays a link.
pub fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<(), FileError> {
    let write = || -> io::Result<()> {
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut file =
            tempfile::NamedTempFile::new_in(target.parent().unwrap_or(path).canonicalize()?)?;
        file.write_all(bytes)?;
        #[cfg(unix)]
        file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode))?;
        #[cfg(not(unix))]
        let _ = mode;
        file.as_file().sync_all()?;
        file.persist(target)?;
        Ok(())
    };
    write().map_err(FileError::to("write", path))
}

/// The path in the environment variable `name`, as [`expand_tilde`] reads it.
pub fn path_from_env(name: &str) -> Option<PathBuf> {
    expand_tilde(Path::new(&std::env::var_os(name)?))
}

/// `path` with a leading `~` replaced by the home folder. An empty path gives `None`.
pub fn expand_tilde(path: &Path) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(rest) => Some(std::env::home_dir()?.join(rest)),
        Err(_) => (!path.as_os_str().is_empty()).then(|| path.into()),
    }
}
