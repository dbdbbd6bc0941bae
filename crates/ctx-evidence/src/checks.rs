//! The checks that a repository has committed. Every run has them, and they need no judgement.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Kind;

/// Their file, at the repository's root.
pub const CHECKS_FILE: &str = ".ctx-checks.toml";

pub(crate) const MAX_BYTES: u64 = 1 << 20;

/// One of a repository's own checks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommittedCheck {
    /// What it is called.
    pub name: String,
    /// What is run, in the repository's root.
    pub command: CommandLine,
    /// Its type of evidence. The default is `test`.
    #[serde(rename = "type", default = "a_test", deserialize_with = "in_any_case")]
    pub kind: Kind,
    /// The JUnit XML that it writes.
    pub junit: Option<Patterns>,
    /// The coverage that it writes: LCOV, a Go cover profile, Cobertura or JaCoCo XML.
    #[serde(alias = "coverage")]
    pub lcov: Option<Patterns>,
    /// How many seconds it may take. The default is 1,800.
    pub timeout: Option<u32>,
}

impl CommittedCheck {
    pub(crate) fn junit(&self) -> &[PathBuf] {
        self.junit.as_ref().map_or(&[], Patterns::all)
    }

    pub(crate) fn coverage(&self) -> &[PathBuf] {
        self.lcov.as_ref().map_or(&[], Patterns::all)
    }

    /// Whether `other` passes when this does, and only then.
    pub(crate) fn tests_the_same(&self, other: &Self) -> bool {
        self.command.words() == other.command.words()
            && self.junit() == other.junit()
            && self.timeout == other.timeout
    }
}

/// Files, folders or globs, from the repository's root.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a report is named by a path or a glob, or by a list of them")]
pub enum Patterns {
    /// One.
    One(PathBuf),
    /// Several.
    Many(Vec<PathBuf>),
}

impl Patterns {
    fn all(&self) -> &[PathBuf] {
        match self {
            Self::One(pattern) => std::slice::from_ref(pattern),
            Self::Many(patterns) => patterns,
        }
    }
}

/// A command.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a command is a string, or a list of words")]
pub enum CommandLine {
    /// A line for `bash`, which runs it with `errexit` and `pipefail`.
    Shell(String),
    /// A program and its arguments.
    Words(Vec<String>),
}

fn a_test() -> Kind {
    Kind::Test
}

fn in_any_case<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Kind, D::Error> {
    String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
}

impl CommandLine {
    pub(crate) fn words(&self) -> Vec<String> {
        match self {
            Self::Shell(line) => {
                ["bash", "-e", "-o", "pipefail", "-c", line].map(String::from).into()
            }
            Self::Words(words) => words.clone(),
        }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Shell(line) => line.trim().is_empty(),
            Self::Words(words) => words.is_empty(),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: Option<u64>,
    #[serde(default)]
    check: Vec<CommittedCheck>,
}

/// The checks in such a file, or what is wrong with it.
pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<CommittedCheck>, String> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err("it is over the limit of 1 MiB".into());
    }
    // TOML keeps the line ends inside a string, and bash takes a carriage return for part of a word.
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
    let File { version, check: checks } = toml::from_str(&text).map_err(|error| {
        let line = ctx_core::text::line_at(&text, error.span().map_or(0, |span| span.start));
        format!("line {line}: {}", error.message().trim())
    })?;
    let is_repeated = |at: usize| checks[..at].iter().any(|it| it.name == checks[at].name);
    match (0..checks.len()).find(|&at| {
        is_repeated(at) || checks[at].command.is_empty() || checks[at].name.trim().is_empty()
    }) {
        _ if version > Some(1) => {
            Err("it has a newer version than this ctx reads; upgrade ctx".into())
        }
        Some(at) => Err(format!("check {} needs a command, and a name of its own", at + 1)),
        None => Ok(checks),
    }
}

/// What has become of the checks `before`, a sentence each.
pub(crate) fn edits(before: &[CommittedCheck], now: &[CommittedCheck]) -> Vec<String> {
    let named = |all: &[CommittedCheck], name: &str| all.iter().any(|it| it.name == name);
    let old = before
        .iter()
        .filter(|it| !now.contains(it))
        .map(|it| (if named(now, &it.name) { "edits" } else { "removes" }, it));
    let new = now.iter().filter(|it| !named(before, &it.name)).map(|it| ("adds", it));
    old.chain(new)
        .map(|(verb, it)| format!("The change itself {verb} the check {:?}.", it.name))
        .collect()
}
