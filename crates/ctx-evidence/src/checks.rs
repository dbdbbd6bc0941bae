//! The checks that a repository has committed. Every run has them, and they need no judgement.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Kind;

/// The file that lists the checks, at the repository's root.
pub const CHECKS_FILE: &str = ".ctx-checks.toml";

pub(crate) const MAX_BYTES: u64 = 1 << 20;

/// One of a repository's own checks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommittedCheck {
    /// The check's name.
    pub name: String,
    /// What is run, in the repository's root.
    pub command: CommandLine,
    /// The type of evidence that the check gives. The default is `test`.
    #[serde(rename = "type", default = "a_test", deserialize_with = "in_any_case")]
    pub kind: Kind,
    /// The JUnit XML that the command writes.
    pub junit: Option<Patterns>,
    /// The coverage that the command writes: LCOV, a Go cover profile, Cobertura or JaCoCo XML.
    #[serde(alias = "coverage")]
    pub lcov: Option<Patterns>,
    /// How many seconds the command may take. The default is 1,800.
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
    /// A single pattern.
    One(PathBuf),
    /// A list of patterns.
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

/// The checks in the content of a [`CHECKS_FILE`], or what is wrong with it.
pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<CommittedCheck>, String> {
    if bytes.len() as u64 > MAX_BYTES {
        return Err("it is over the limit of 1 MiB".into());
    }
    // TOML keeps the line ends inside a string, and bash takes a carriage return for part of a
    // word.
    let text = encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n");
    let File { version, check: checks } = toml::from_str(&text).map_err(|error| {
        let line = ctx_core::text::line_at(&text, error.span().map_or(0, |span| span.start));
        format!("line {line}: {}", error.message().trim())
    })?;
    let is_repeated =
        |at: usize| checks[..at].iter().any(|earlier| earlier.name == checks[at].name);
    let is_invalid = |&at: &usize| {
        is_repeated(at) || checks[at].command.is_empty() || checks[at].name.trim().is_empty()
    };
    match (0..checks.len()).find(is_invalid) {
        _ if version > Some(1) => {
            Err("it has a newer version than this ctx reads; upgrade ctx".into())
        }
        Some(at) => Err(format!("check {} needs a command, and a name of its own", at + 1)),
        None => Ok(checks),
    }
}

/// One sentence for each check that was edited, removed or added between `before` and `now`.
pub(crate) fn edits(before: &[CommittedCheck], now: &[CommittedCheck]) -> Vec<String> {
    let named = |all: &[CommittedCheck], name: &str| all.iter().any(|check| check.name == name);
    let old = before
        .iter()
        .filter(|check| !now.contains(check))
        .map(|check| (if named(now, &check.name) { "edits" } else { "removes" }, check));
    let new = now.iter().filter(|check| !named(before, &check.name)).map(|check| ("adds", check));
    old.chain(new)
        .map(|(verb, check)| format!("The change itself {verb} the check {:?}.", check.name))
        .collect()
}
