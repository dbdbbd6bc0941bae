//! `.pi/pi-verify.json`, which pi-verify reads too.

use serde::{Deserialize, Deserializer, de};

use super::{CONFIG, CheckError, Problem};
use crate::paths;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct File {
    architecture: Option<Config>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with a diagram and a root")]
pub(super) struct Config {
    #[serde(deserialize_with = "path")]
    pub(super) diagram: String,
    /// The folder that holds the slices. An empty path means the project's own folder.
    #[serde(deserialize_with = "path")]
    pub(super) root: String,
    #[serde(default = "every_folder", deserialize_with = "patterns")]
    slices: Vec<String>,
    #[serde(default)]
    pub(super) strict: bool,
    #[serde(default)]
    pub(super) transitive: bool,
}

impl Config {
    pub(super) fn parse(text: &str) -> Result<Option<Self>, CheckError> {
        let file: File = serde_json::from_str(text).map_err(|error| {
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            CheckError::Invalid(Problem::new(CONFIG, error.line(), cause))
        })?;
        Ok(file.architecture)
    }

    /// The slice of the file at `path` from the root: the folders that the first pattern matches.
    pub(super) fn slice_of<'a>(&self, path: &'a str) -> Option<&'a str> {
        self.slices.iter().find_map(|pattern| {
            let (end, _) = path.match_indices('/').nth(pattern.matches('/').count())?;
            let mut pairs = pattern.split('/').zip(path.split('/'));
            pairs.all(|(wanted, folder)| wanted == "*" || wanted == folder).then(|| &path[..end])
        })
    }
}

fn every_folder() -> Vec<String> {
    vec!["*".into()]
}

fn checked<E: de::Error>(typed: &str) -> Result<String, E> {
    let path = paths::relative(typed.trim()).filter(|_| !typed.trim().is_empty());
    path.ok_or_else(|| E::custom(format!("{typed:?} must be a relative path without `..`")))
}

fn path<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    checked(&String::deserialize(deserializer)?)
}

fn patterns<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let pattern = |typed: &String| {
        let pattern = checked(typed)?;
        let is_whole = |part: &str| part == "*" || !(part.is_empty() || part.contains('*'));
        let error = || de::Error::custom(format!("in {typed:?}, each part must be a name or `*`"));
        pattern.split('/').all(is_whole).then_some(pattern).ok_or_else(error)
    };
    match &Vec::<String>::deserialize(deserializer)?[..] {
        [] => Err(de::Error::custom("`slices` needs at least one pattern")),
        typed => typed.iter().map(pattern).collect(),
    }
}
