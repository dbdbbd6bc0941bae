//! Checks the imports between a project's slices against the arrows of a draw.io diagram.

mod cargo;
mod code;
mod committed;
mod config;
mod diagram;
mod nesting;
mod rules;
mod scripts;

use std::fmt;
use std::path::Path;

use ctx_core::text::counted;
use ctx_egress::Masker;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::committed::check as check_committed;
use self::config::Config;
pub use self::diagram::Diagram;
use crate::{Repository, RepositoryError};

/// The configuration's path within a project.
pub const CONFIG: &str = ".pi/pi-verify.json";
/// The most that is read of any one file.
pub const MAX_FILE_BYTES: u64 = 8 << 20;

/// Something wrong, and where. The path is from the folder that holds `.pi`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Problem {
    /// The file.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

impl Problem {
    fn new(file: &str, line: usize, message: impl Into<String>) -> Self {
        Self { file: file.into(), line, message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.message)
    }
}

/// A check that could not be made.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum CheckError {
    #[error("{0}")]
    Invalid(Problem),
    #[error("cannot read {file}: {cause}")]
    Unreadable { file: String, cause: String },
    #[error("{0} projects have a {CONFIG}; run this in the folder of one")]
    Ambiguous(usize),
    #[error(transparent)]
    Repository(#[from] RepositoryError),
}

impl CheckError {
    fn unreadable(file: &str, cause: &dyn fmt::Display) -> Self {
        Self::Unreadable { file: file.into(), cause: cause.to_string() }
    }
}

/// A folder of code, or a box, and mostly both.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Slice {
    /// Its name.
    pub name: String,
    /// The diagram has a box for it.
    pub is_drawn: bool,
    /// There is code in it.
    pub has_code: bool,
}

/// A dependency in the code, or an arrow, and mostly both.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Edge {
    /// The slice that imports.
    pub from: String,
    /// The slice that is imported.
    pub to: String,
    /// The diagram has this arrow.
    pub is_drawn: bool,
    /// The diagram allows it, by that arrow or by a path.
    pub is_allowed: bool,
    /// How many imports there are.
    pub imports: usize,
}

/// How a project compares with its diagram.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Check {
    /// How many source files and manifests were read.
    pub files: usize,
    /// Every slice and box.
    pub slices: Vec<Slice>,
    /// Every dependency and arrow.
    pub edges: Vec<Edge>,
    /// What fails the check.
    pub problems: Vec<Problem>,
    /// The arrows that nothing uses. Under `strict` they are problems instead.
    pub unused: Vec<Problem>,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slices = self.slices.iter().filter(|slice| slice.has_code).count();
        let (problems, files) =
            (counted(self.problems.len(), "problem"), counted(self.files, "file"));
        write!(f, "{problems} in {} ({files})", counted(slices, "slice"))
    }
}

impl Check {
    pub(crate) fn masked(mut self, masker: &Masker) -> Self {
        let names = self.slices.iter_mut().map(|slice| &mut slice.name);
        let ends = self.edges.iter_mut().flat_map(|edge| [&mut edge.from, &mut edge.to]);
        let problems = self.problems.iter_mut().chain(&mut self.unused);
        for text in names.chain(ends).chain(problems.flat_map(|p| [&mut p.file, &mut p.message])) {
            *text = masker.mask(text).text.into_owned();
        }
        self
    }
}

/// The nearest folder with a [`CONFIG`], from `folder` up to the root of its repository.
pub fn project(folder: &Path) -> Option<std::path::PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let root = Repository::containing(&folder).map_or(folder.clone(), |found| found.root().into());
    let mut folders = folder.ancestors().take_while(|folder| folder.starts_with(&root));
    folders.find(|folder| folder.join(CONFIG).exists()).map(Path::to_path_buf)
}

/// Checks the working tree of the [`project`] that `folder` is in, unless the check is off.
pub fn check(folder: &Path) -> Result<Option<Check>, CheckError> {
    project(folder).map_or(Ok(None), |project| check_project(&project))
}

fn check_project(project: &Path) -> Result<Option<Check>, CheckError> {
    let Some(config) = Config::parse(&read(project, CONFIG)?)? else { return Ok(None) };
    let diagram = Diagram::parse(&config.diagram, &read(project, &config.diagram)?)?;
    let code = code::read(project, &config, &diagram)?;
    Ok(Some(rules::judge(&config, &diagram, code)))
}

fn read(project: &Path, name: &str) -> Result<String, CheckError> {
    let bytes = ctx_core::read_within(&project.join(name), MAX_FILE_BYTES);
    let bytes = bytes.map_err(|cause| CheckError::unreadable(name, &cause))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}
