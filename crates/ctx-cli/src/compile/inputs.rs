//! What `ctx compile` is to read: a recipe, or paths.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use ctx_sources::{MAX_RECIPE_BYTES, Recipe, Selection, Workspace, unquoted};

use crate::{input, output};

const MAX_LIST_BYTES: u64 = 64 << 20;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// Files, folders and globs. With -, a list of paths on standard input
    #[arg(default_value = ".", value_name = "PATH", conflicts_with = "recipe")]
    paths: Vec<PathBuf>,
    /// A file, folder or glob to leave out. Without a slash, it matches at any depth
    #[arg(long, value_name = "GLOB", conflicts_with = "recipe")]
    exclude: Vec<String>,
    /// Put a git diff first: from REV to the working tree, or A..B, or A...B
    #[arg(long, value_name = "REV", conflicts_with = "recipe")]
    diff: Option<String>,
    /// A file or folder that must go in whole
    #[arg(long, value_name = "PATH", conflicts_with = "recipe")]
    require: Vec<PathBuf>,
    /// Take the sources and limits from a TOML recipe
    #[arg(long, value_name = "FILE")]
    recipe: Option<PathBuf>,
    /// Where the recipe's paths start [default: the recipe's folder]
    #[arg(long, value_name = "DIR", requires = "recipe")]
    root: Option<PathBuf>,
    /// Let the recipe's commands run
    #[arg(long, requires = "recipe")]
    allow_commands: bool,
}

pub(super) struct Inputs {
    pub(super) recipe: Recipe,
    pub(super) workspace: Workspace,
    /// The paths from the command line. If present, they replace the recipe's sources.
    pub(super) selection: Option<Selection>,
    pub(super) recipe_file: Option<PathBuf>,
}

impl Args {
    pub(super) fn read(&self) -> Result<Inputs> {
        self.recipe.as_deref().map_or_else(|| self.without_recipe(), |path| self.with_recipe(path))
    }

    pub(super) fn reads_standard_input(&self) -> bool {
        self.paths.iter().chain(&self.recipe).any(|path| path == Path::new("-"))
    }

    fn with_recipe(&self, path: &Path) -> Result<Inputs> {
        let (name, text) = input::text(Some(path), MAX_RECIPE_BYTES)?;
        let mut recipe = Recipe::parse(&text).map_err(|error| anyhow!("{name}, {error}"))?;
        recipe
            .id
            .get_or_insert_with(|| path.file_stem().unwrap_or_default().to_string_lossy().into());
        let file = std::path::absolute(path)?;
        let mut workspace = Workspace::new(self.root.as_deref().or(file.parent()).unwrap_or(path))?;
        workspace.name = recipe.workspace.clone().unwrap_or(workspace.name);
        workspace.allows_commands = self.allow_commands;
        // The recipe lists the private terms, so a glob must not make it a source.
        workspace.excluded.extend(path.canonicalize());
        Ok(Inputs { recipe, workspace, selection: None, recipe_file: path.canonicalize().ok() })
    }

    fn without_recipe(&self) -> Result<Inputs> {
        let here = std::env::current_dir()?.canonicalize()?;
        let (dashes, paths): (Vec<PathBuf>, Vec<PathBuf>) =
            self.paths.iter().cloned().partition(|path| path == Path::new("-"));
        for path in
            paths.iter().filter(|path| !path.to_string_lossy().contains(['*', '?', '[', '{']))
        {
            path.symlink_metadata().with_context(|| format!("cannot read {}", path.display()))?;
        }
        let listed = if dashes.is_empty() { Vec::new() } else { list()? };
        let lists = [&paths, &listed, &self.require]
            .map(|list| list.iter().map(|path| locate(&here, path)).collect::<Vec<_>>());
        let workspace = Workspace::new(common_folder(&here, &lists.concat())?)?;
        let inside =
            |path: PathBuf| OsString::from(path.strip_prefix(&workspace.root).unwrap_or(&path));
        let [paths, listed, required] = lists.map(|list| list.into_iter().map(inside).collect());
        // A pattern with a slash starts from the working folder, which need not be the workspace.
        let excluded = |typed: &String| match locate(&here, typed.as_ref()) {
            path if typed.trim_end_matches('/').contains('/')
                && !typed.starts_with("**")
                && path.starts_with(&workspace.root) =>
            {
                format!("./{}", inside(path).display())
            }
            _ => typed.clone(),
        };
        let exclude = self.exclude.iter().map(excluded).collect();
        let selection = Selection {
            paths,
            listed,
            required,
            exclude,
            diff: self.diff.clone(),
            most_leading_bytes: 0,
        };
        let mut recipe = Recipe::default();
        recipe.id = Some("paths".into());
        Ok(Inputs { recipe, workspace, selection: Some(selection), recipe_file: None })
    }
}

/// The paths on standard input: a line each, as git prints them, or with NUL between them.
fn list() -> Result<Vec<PathBuf>> {
    let (_, text) = input::text(None, MAX_LIST_BYTES)?;
    let names: Vec<&str> =
        if text.contains('\0') { text.split('\0').collect() } else { text.lines().collect() };
    let names = names.into_iter().filter(|name| !name.trim().is_empty());
    let paths =
        names.map(|name| PathBuf::from(&*String::from_utf8_lossy(&unquoted(name.as_bytes()))));
    let (found, gone): (Vec<_>, Vec<_>) = paths.partition(|path| path.symlink_metadata().is_ok());
    if let Some(first) = gone.first() {
        output::note(format_args!(
            "{} of the listed paths do not exist, such as {}",
            gone.len(),
            first.display()
        ));
    }
    ensure!(!found.is_empty(), "standard input lists no path that exists");
    Ok(found)
}

/// The working folder or, if a path is outside it, the nearest folder that holds them all.
fn common_folder<'a>(here: &'a Path, paths: &'a [PathBuf]) -> Result<&'a Path> {
    let holds_all =
        |folder: &&Path| folder.is_dir() && paths.iter().all(|path| path.starts_with(folder));
    let others = paths.iter().take(1).flat_map(|path| path.ancestors());
    [here].into_iter().chain(others).find(holds_all).context("the paths have no folder in common")
}

/// `path` as an absolute path. Links under the working folder are left unresolved, so that a link
/// cannot move the workspace to the place that it points at.
fn locate(here: &Path, path: &Path) -> PathBuf {
    let joined: PathBuf = here.join(path).components().collect();
    let climbs = joined.components().any(|part| part == std::path::Component::ParentDir);
    // Only the leading folders of a glob exist, so the longest existing prefix is resolved.
    let real = |start: &Path| {
        Some(
            start
                .canonicalize()
                .ok()?
                .join(joined.strip_prefix(start).ok()?)
                .components()
                .collect(),
        )
    };
    if joined.starts_with(here) && !climbs { None } else { joined.ancestors().find_map(real) }
        .unwrap_or(joined)
}
