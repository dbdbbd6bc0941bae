//! Where reports are written, and which was written last.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ctx_core::{MAX_STATE_BYTES, read_text_within};
use ctx_evidence::Desk;
use ctx_home::{write_private, write_with_mode};

/// The folder in a repository that reports go to by default.
pub(crate) const OWN: &str = ".ctx";
const LATEST: &str = "latest-report";

/// The repository's `.ctx` folder. It is created with a `.gitignore` that hides it from git.
pub(crate) fn own_folder(desk: &Desk) -> Result<PathBuf> {
    let folder = desk.repository.root().join(OWN);
    refuse_link(&folder)?;
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    if !folder.join(".gitignore").exists() {
        write(&folder.join(".gitignore"), "*\n")?;
    }
    Ok(folder)
}

pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    refuse_link(path)?;
    Ok(write_with_mode(path, text.as_bytes(), 0o644)?)
}

/// The code under review may have put a link at `path`, to make ctx overwrite another file.
fn refuse_link(path: &Path) -> Result<()> {
    ensure!(
        !path.is_symlink(),
        "{} is a link, and ctx writes no report through one",
        path.display()
    );
    Ok(())
}

/// Makes `page` the one that `ctx preview` opens.
pub(crate) fn remember(desk: &Desk, page: &Path) -> Result<()> {
    Ok(write_private(&desk.folder().join(LATEST), page.to_string_lossy().as_bytes())?)
}

/// The page that was last given to [`remember`].
pub(crate) fn latest(desk: &Desk) -> Option<PathBuf> {
    read_text_within(&desk.folder().join(LATEST), MAX_STATE_BYTES).ok().map(PathBuf::from)
}
