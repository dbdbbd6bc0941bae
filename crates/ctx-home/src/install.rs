//! Puts a set of files into a folder of their own, and takes exactly those away again.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use ctx_core::{Format, FormatError, MAX_STATE_BYTES, read_within};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::files::{FileError, write_with_mode};

const RECEIPT: &str = "installed.json";

/// What an install or uninstall did.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Changes {
    /// The folder, which holds the files below.
    pub folder: String,
    /// Files that are new or were replaced.
    pub written: Vec<String>,
    /// Files that were up to date.
    pub unchanged: Vec<String>,
    /// Files that were deleted.
    pub removed: Vec<String>,
}

/// What has been written, so that uninstalling removes that and nothing else.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Receipt {
    files: Vec<String>,
    /// How many folders the install created, counted from its own folder upwards.
    created_folders: usize,
}

impl Format for Receipt {
    const NAME: &'static str = "install receipt";
    const VERSION: u64 = 1;
}

/// Why nothing, or not everything, was changed.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum InstallError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{} holds files that ctx did not put there; move it away first", .0.display())]
    Foreign(PathBuf),
    #[error("{}: {cause}. Delete the folder that it is in, and try again", path.display())]
    Receipt { path: PathBuf, cause: FormatError },
}

/// Where [`install`] puts its copy of the program.
pub fn program_in(folder: &Path) -> PathBuf {
    folder.join(program_name())
}

fn program_name() -> String {
    format!("ctx{}", std::env::consts::EXE_SUFFIX)
}

/// Whether the copy in `folder` is the same as `program`.
pub fn has_program(folder: &Path, program: &Path) -> bool {
    fs::read(program).is_ok_and(|own| has_content(&program_in(folder), &own))
}

/// Whether `folder` has each of these `texts`, as [`install`] would write them.
pub fn has_texts(folder: &Path, texts: &[(&str, &str)]) -> bool {
    texts.iter().all(|(name, text)| has_content(&folder.join(name), text.as_bytes()))
}

/// Whether [`install`] has written to `folder`.
pub fn is_installed(folder: &Path) -> bool {
    folder.join(RECEIPT).exists()
}

/// Writes a copy of `program`, if one is given, and then each of `texts` at its relative path. The
/// call is safe to repeat.
pub fn install(
    folder: &Path,
    program: Option<&Path>,
    texts: &[(&str, &str)],
) -> Result<Changes, InstallError> {
    let (folder, mut changes) = resolve_folder(folder)?;
    let old = match receipt(&folder)? {
        Some(receipt) => receipt,
        None if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) => {
            return Err(InstallError::Foreign(folder));
        }
        None => {
            let created_folders = folder.ancestors().take_while(|path| !path.exists()).count();
            Receipt { files: Vec::new(), created_folders }
        }
    };
    let program =
        program.map(|path| fs::read(path).map_err(FileError::to("read", path))).transpose()?;
    let program_name = program_name();
    let mut files = Vec::new();
    if let Some(bytes) = program.as_deref() {
        files.push((program_name.as_str(), bytes, 0o755));
    }
    files.extend(texts.iter().map(|&(name, text)| (name, text.as_bytes(), 0o644)));
    let names: Vec<String> = files.iter().map(|&(name, ..)| name.into()).collect();

    remove(&folder, old.files.iter().filter(|name| !names.contains(name)), &mut changes)?;
    // The receipt goes first, so that an install that stops half-way can be repeated or undone.
    let receipt = serde_json::json!(Receipt { files: names, ..old }.to_stored());
    let receipt = format!("{receipt:#}\n");
    for (name, bytes, mode) in std::iter::once((RECEIPT, receipt.as_bytes(), 0o644)).chain(files) {
        let path = folder.join(name);
        if has_content(&path, bytes) {
            changes.unchanged.push(name.into());
        } else {
            let parent = path.parent().unwrap_or(&folder);
            fs::create_dir_all(parent).map_err(FileError::to("create", parent))?;
            write_with_mode(&path, bytes, mode)?;
            changes.written.push(name.into());
        }
    }
    Ok(changes)
}

/// Removes the files that [`install`] wrote, and the folders that it made if they are now empty.
pub fn uninstall(folder: &Path) -> Result<Changes, InstallError> {
    let (folder, mut changes) = resolve_folder(folder)?;
    let Some(receipt) = receipt(&folder)? else { return Ok(changes) };
    remove(&folder, receipt.files.iter().rev().chain([&RECEIPT.into()]), &mut changes)?;
    // A folder that something else has moved into is not empty, and stays.
    let _ = folder.ancestors().take(receipt.created_folders).try_for_each(fs::remove_dir);
    Ok(changes)
}

fn resolve_folder(folder: &Path) -> Result<(PathBuf, Changes), FileError> {
    let folder = std::path::absolute(folder).map_err(FileError::to("find", folder))?;
    let changes = Changes { folder: folder.display().to_string(), ..Changes::default() };
    Ok((folder, changes))
}

/// Whether the file at `path` holds just `content`. A larger file is not read.
fn has_content(path: &Path, content: &[u8]) -> bool {
    read_within(path, content.len() as u64).is_ok_and(|found| found == content)
}

fn receipt(folder: &Path) -> Result<Option<Receipt>, InstallError> {
    let path = folder.join(RECEIPT);
    let bytes = match read_within(&path, MAX_STATE_BYTES) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        bytes => bytes.map_err(FileError::to("read", &path))?,
    };
    let receipt = Receipt::from_stored(serde_json::from_slice(&bytes).unwrap_or_default());
    receipt.map(Some).map_err(|cause| InstallError::Receipt { path, cause })
}

fn remove<'a>(
    folder: &Path,
    names: impl Iterator<Item = &'a String>,
    changes: &mut Changes,
) -> Result<(), FileError> {
    // Only files inside the folder are removed, even if the receipt has been edited to name others.
    let is_inside = |name: &&String| {
        Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
    };
    for name in names.filter(is_inside) {
        let path = folder.join(name);
        match fs::remove_file(&path) {
            Ok(()) => changes.removed.push(name.clone()),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(FileError::to("remove", &path)(error)),
        }
        let mut parents = path.ancestors().skip(1).take_while(|&parent| parent != folder);
        let _ = parents.try_for_each(fs::remove_dir);
    }
    Ok(())
}
