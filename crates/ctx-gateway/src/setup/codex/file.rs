//! One of Codex's files of settings, written back in the form that the user keeps it in.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_home::{FileError, write_with_mode};
use toml_edit::DocumentMut;

use crate::setup::context::text_of;
use crate::setup::error::SetupError;

pub(super) struct ConfigFile {
    pub(super) path: PathBuf,
    /// The file's text when it was read, if the file existed.
    pub(super) original: Option<String>,
    pub(super) document: DocumentMut,
}

pub(super) fn codex_folder() -> Result<PathBuf, SetupError> {
    let folder = ctx_logs::codex_folder().ok_or(SetupError::NoHome)?;
    Ok(std::path::absolute(&folder).map_err(FileError::to("find", &folder))?)
}

impl ConfigFile {
    pub(super) fn user() -> Result<Self, SetupError> {
        Self::read(codex_folder()?.join("config.toml"))
    }

    pub(super) fn profile(name: &str) -> Result<Self, SetupError> {
        Self::read(codex_folder()?.join(format!("{name}.config.toml")))
    }

    /// The names of the user's profiles, in order.
    pub(super) fn profile_names() -> Vec<String> {
        let files = codex_folder().ok().and_then(|folder| folder.read_dir().ok());
        let name = |file: fs::DirEntry| {
            Some(file.file_name().to_str()?.strip_suffix(".config.toml")?.into())
        };
        let mut names: Vec<String> =
            files.into_iter().flatten().flatten().filter_map(name).collect();
        names.sort_unstable();
        names
    }

    /// The profiles that can be read. Codex does not start with any other.
    pub(super) fn profiles() -> Vec<Self> {
        Self::profile_names().iter().filter_map(|name| Self::profile(name).ok()).collect()
    }

    pub(super) fn read(path: PathBuf) -> Result<Self, SetupError> {
        let original = text_of(&path)?;
        let text = original.as_deref().unwrap_or_default();
        // The error's own message would quote the line, which may hold an API key.
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            let line = ctx_core::text::line_at(text, error.span().map_or(0, |span| span.start));
            let cause = format!("line {line}: {}", error.message().trim());
            SetupError::Settings { path: path.clone(), cause }
        })?;
        Ok(Self { path, original, document })
    }

    /// The paths that Codex may know the file by: as given, and with the links in its folder
    /// resolved.
    pub(super) fn path_spellings(&self) -> Vec<PathBuf> {
        let folder = self.path.parent().and_then(|folder| folder.canonicalize().ok());
        let real = folder.zip(self.path.file_name()).map(|(folder, name)| folder.join(name));
        [self.path.clone()].into_iter().chain(real.filter(|real| *real != self.path)).collect()
    }

    /// The document as text, with the line ends and the byte order mark that the file had.
    fn text(&self) -> String {
        let original = self.original.as_deref().unwrap_or_default();
        let mut text = self.document.to_string().replace("\r\n", "\n");
        if original.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if original.starts_with('\u{feff}') && !text.starts_with('\u{feff}') {
            text.insert(0, '\u{feff}');
        }
        // The printer ends the last line, and the user may not have.
        if !original.is_empty() && !original.ends_with('\n') {
            text.truncate(text.trim_end_matches(['\r', '\n']).len());
        }
        text
    }

    pub(super) fn is_changed(&self) -> bool {
        self.text() != self.original.as_deref().unwrap_or_default()
    }

    /// Writes the file, unless it has this text already. An open Codex is then not disturbed.
    pub(super) fn save(&self) -> Result<(), SetupError> {
        let text = self.text();
        if text_of(&self.path)?.unwrap_or_default() != text {
            write_keeping_mode(&self.path, &text)?;
        }
        Ok(())
    }

    /// Restores the file to what it was when it was read.
    pub(super) fn restore(&self) -> Result<(), FileError> {
        match &self.original {
            Some(text) => write_keeping_mode(&self.path, text),
            None => remove_if_there(&self.path),
        }
    }
}

pub(super) fn write_keeping_mode(path: &Path, text: &str) -> Result<(), FileError> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(FileError::to("create", folder))?;
    #[cfg(unix)]
    let mode = fs::metadata(path)
        .map_or(0o600, |file| std::os::unix::fs::MetadataExt::mode(&file) & 0o777);
    #[cfg(not(unix))]
    let mode = 0o600;
    write_with_mode(path, text.as_bytes(), mode)
}

pub(super) fn remove_if_there(path: &Path) -> Result<(), FileError> {
    match crate::data::remove(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(FileError::to("remove", path)),
    }
}
