//! The check of a commit. Its files are written to a temporary folder, so that it is the same
//! check as that of a working tree.

use std::fs;
use std::path::Path;

use ctx_git::{Blob, Tree};

#[cfg(feature = "imports")]
use super::code;
use super::config::Config;
#[cfg(not(feature = "imports"))]
use super::without_parsers as code;
use super::{CONFIG, Check, CheckError, MAX_FILE_BYTES, cargo, manifests};
use crate::{Repository, RepositoryError, paths};

pub(crate) fn check(repository: &Repository, tree: &Tree) -> Result<Option<Check>, CheckError> {
    let Some(project) = project(repository, tree)? else { return Ok(None) };
    let temporary =
        tempfile::tempdir().and_then(|folder| Ok((folder.path().canonicalize()?, folder)));
    let (top, _folder) = temporary.map_err(RepositoryError::reading(&std::env::temp_dir()))?;
    let in_project = |name: &str| format!("{project}{name}");
    write(repository, tree, &top, |name| name == in_project(CONFIG))?;
    let folder = top.join(project);
    let Some(config) = Config::parse(&super::file::read(&folder, CONFIG)?)? else {
        return Ok(None);
    };
    let diagram = in_project(&config.diagram);
    write(repository, tree, &top, |name| {
        let path = Path::new(name);
        let is_manifest = path.ends_with(cargo::MANIFEST)
            || path.ends_with(manifests::GO_MODULE)
            || path.extension() == Some("json".as_ref());
        // Files outside the root are not read, but imports must still be seen to lead to them.
        let is_code = code::is_source(name) || name.ends_with(".d.ts");
        name == diagram || is_manifest || (is_code && name.starts_with(project))
    })?;
    #[cfg(unix)]
    link_packages(tree, &top);
    super::project::check_project(&folder)
}

/// Links the repository's own packages as an install would, for a tsconfig that extends one.
#[cfg(unix)]
fn link_packages(tree: &Tree, top: &Path) {
    use super::manifests::{PACKAGE, package_name};
    for file in tree.keys().filter(|name| Path::new(name).ends_with(PACKAGE)) {
        let Some(name) = package_name(top, file).and_then(|name| paths::relative(&name)) else {
            continue;
        };
        let link = top.join("node_modules").join(name);
        // If two packages have one name, the first keeps the link. The check reports any import
        // that it then cannot resolve.
        let _ = fs::create_dir_all(link.parent().unwrap_or(top))
            .and_then(|()| std::os::unix::fs::symlink(top.join(file).with_file_name(""), link));
    }
}

/// The folder of the nearest configuration or, with none above the current folder, of the only one.
fn project<'a>(repository: &Repository, tree: &'a Tree) -> Result<Option<&'a str>, CheckError> {
    let here = paths::within(repository.root(), repository.folder()).unwrap_or_default() + "/";
    let folders = tree.keys().filter_map(|name| name.strip_suffix(CONFIG));
    let folders: Vec<_> = folders.filter(|f| f.is_empty() || f.ends_with('/')).collect();
    let nearest = folders.iter().filter(|&folder| here.starts_with(folder)).max_by_key(|f| f.len());
    match (nearest, &folders[..]) {
        (Some(folder), _) | (None, [folder]) => Ok(Some(folder)),
        (None, []) => Ok(None),
        (None, _) => Err(CheckError::Ambiguous(folders.len())),
    }
}

fn write(
    repository: &Repository,
    tree: &Tree,
    top: &Path,
    wanted: impl Fn(&str) -> bool,
) -> Result<(), RepositoryError> {
    // Git itself would refuse to check out a name that leaves the folder.
    let is_plain = |name: &str| paths::relative(name).is_some();
    let files = tree.iter().filter(|(name, blob)| blob.is_file() && wanted(name) && is_plain(name));
    let (large, small): (Vec<_>, Vec<(_, &Blob)>) = files.partition(|f| f.1.bytes > MAX_FILE_BYTES);
    let create = |name: &str, fill: &dyn Fn(&Path) -> std::io::Result<()>| {
        let path = top.join(name);
        let made = fs::create_dir_all(path.parent().unwrap_or(top)).and_then(|()| fill(&path));
        made.map_err(RepositoryError::reading(Path::new(name)))
    };
    // The check refuses a large file by its size alone, so the content is not written.
    for (name, _) in large {
        create(name, &|path| fs::File::create(path)?.set_len(MAX_FILE_BYTES + 1))?;
    }
    for batch in small.chunks(512) {
        let ids: Vec<_> = batch.iter().map(|(_, blob)| blob.id.as_str()).collect();
        for ((name, _), bytes) in batch.iter().zip(repository.git.blobs(&ids)?) {
            create(name, &|path| fs::write(path, &bytes))?;
        }
    }
    Ok(())
}
