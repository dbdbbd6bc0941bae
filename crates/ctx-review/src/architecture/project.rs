//! Finds a project by its configuration, and checks its working tree.

use std::path::{Path, PathBuf};

#[cfg(feature = "imports")]
use super::code;
use super::config::Config;
#[cfg(not(feature = "imports"))]
use super::without_parsers as code;
use super::{CONFIG, Check, CheckError, Diagram, file, rules};
use crate::Repository;

/// The nearest folder with a [`CONFIG`], from `folder` up to the root of its repository.
pub fn project(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let root = Repository::containing(&folder).map_or(folder.clone(), |found| found.root().into());
    let mut folders = folder.ancestors().take_while(|folder| folder.starts_with(&root));
    folders.find(|folder| folder.join(CONFIG).exists()).map(Path::to_path_buf)
}

/// Checks the working tree of the [`project`] that `folder` is in, unless the check is off.
pub fn check(folder: &Path) -> Result<Option<Check>, CheckError> {
    project(folder).map_or(Ok(None), |project| check_project(&project))
}

pub(super) fn check_project(project: &Path) -> Result<Option<Check>, CheckError> {
    let Some(config) = Config::parse(&file::read(project, CONFIG)?)? else { return Ok(None) };
    let drawing = file::read(project, &config.diagram)?;
    let diagram = Diagram::parse(&config.diagram, &drawing)?;
    let code = code::read(project, &config, &diagram, false)?.unless_empty(&config.root)?;
    Ok(Some(Check { drawing, ..rules::judge(&config, &diagram, code) }))
}
