//! The rules of privacy and of permission that hold in the user's own checkout, and that a commit
//! may lack.

use std::fs;
use std::path::{Path, PathBuf};

use ctx_core::{MAX_STATE_BYTES, read_within};
use ctx_git::Git;
use ctx_home::FileError;

use crate::error::TrialError;

pub(crate) const PROJECT_FILE: &str = ".ctx.toml";
/// The files that hold the rules, as git's pathspecs.
const RULES: [&str; 6] = [
    ":(glob)**/.ctx.toml",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".codex/config.toml",
    ".codex/rules",
    ".pi/settings.json",
];

/// Puts the files of rules into `copy` as they are now in `repository`, tracked or not. For a
/// worktree, those of its main checkout are copied too.
pub(crate) fn carry_over(repository: &Path, copy: &Path) -> Result<(), TrialError> {
    let main = ctx_home::in_main_checkout(repository).filter(|main| main.is_dir());
    for checkout in main.iter().map(PathBuf::as_path).chain([repository]) {
        let listing = [&["ls-files", "-z", "--cached", "--others", "--"], &RULES[..]].concat();
        for name in Git::at(checkout).text(&listing)?.split_terminator('\0') {
            let from = checkout.join(name);
            if from.is_file() {
                let bytes =
                    read_within(&from, MAX_STATE_BYTES).map_err(FileError::to("read", &from))?;
                put(&copy.join(name), &bytes)?;
            }
        }
    }
    Ok(())
}

/// Writes a file of a copy. A link that is there is replaced, and not followed.
pub(crate) fn put(path: &Path, bytes: &[u8]) -> Result<(), FileError> {
    let write = || {
        path.parent().map(fs::create_dir_all).transpose()?;
        if path.is_symlink() {
            fs::remove_file(path)?;
        }
        fs::write(path, bytes)
    };
    write().map_err(FileError::to("write to", path))
}
