//! The `[prune]` table of the settings.

use std::path::Path;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is cut, and when.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "they are switches")]
pub struct Prune {
    /// Cut without being asked. `CTX_PRUNE=on` or `off` overrides it.
    pub auto: bool,
    /// Fold old rounds into recaps. With `false`, there are only stubs. `CTX_FOLD` overrides it.
    pub fold: bool,
    /// How many tokens of the newest history stay whole: 12000 or more.
    pub keep: Keep,
    /// A small context matters more than the bill, so cut also where that costs more.
    pub small_context: bool,
    /// Add cache marks to requests, where their provider takes them.
    pub cache_marks: bool,
    /// What is never cut. In each entry, `*` stands for any text.
    pub never_cut: NeverCut,
}

/// The results that stay whole, chosen by the tool, path or command of the call that gave them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NeverCut {
    /// The names of tools.
    pub tools: Vec<String>,
    /// Files and folders that are read or changed. An entry with no `/` before its end matches at
    /// any depth.
    pub paths: Vec<String>,
    /// Text anywhere in a shell command.
    pub commands: Vec<String>,
}

impl Prune {
    /// Merges in the `[prune]` table of the project in `folder`. A project can only have ctx change
    /// less.
    pub(crate) fn restrain(&mut self, project: &Self, folder: &Path) {
        self.auto &= project.auto;
        self.fold &= project.fold;
        self.cache_marks &= project.cache_marks;
        self.keep = self.keep.max(project.keep);
        let NeverCut { tools, paths, commands } = project.never_cut.clone();
        let from_folder = |path: String| {
            let is_anchored = path.trim().trim_end_matches('/').contains('/');
            let relative = path.trim().trim_start_matches('/');
            if is_anchored { folder.join(relative).to_string_lossy().into() } else { path }
        };
        self.never_cut.tools.extend(tools);
        self.never_cut.paths.extend(paths.into_iter().map(from_folder));
        self.never_cut.commands.extend(commands);
    }
}

impl Default for Prune {
    fn default() -> Self {
        Self {
            auto: true,
            fold: true,
            keep: Keep::default(),
            small_context: false,
            cache_marks: true,
            never_cut: NeverCut::default(),
        }
    }
}

/// A number of tokens, such as `20000` or `"20k"`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(into = "u64", try_from = "Typed")]
#[schemars(with = "u64", inline)]
pub struct Keep(u64);

#[derive(Deserialize)]
#[serde(untagged, expecting = "give a number of tokens from 12000, such as 20000")]
enum Typed {
    Number(u64),
    Text(String),
}

/// Too few tokens to keep, or no number of them.
#[derive(Debug, thiserror::Error)]
#[error("give a number of tokens from 12000, such as 20000")]
pub struct InvalidKeep;

impl Keep {
    /// The smallest value, in tokens, which is also the default.
    const LEAST: u64 = 12_000;

    /// The number of tokens.
    pub fn tokens(self) -> u64 {
        self.0
    }
}

impl Default for Keep {
    fn default() -> Self {
        Self(Self::LEAST)
    }
}

impl From<Keep> for u64 {
    fn from(keep: Keep) -> Self {
        keep.0
    }
}

impl FromStr for Keep {
    type Err = InvalidKeep;

    fn from_str(text: &str) -> Result<Self, InvalidKeep> {
        let text = text.trim().to_ascii_lowercase().replace('_', "");
        let (digits, unit) = text.strip_suffix('k').map_or((&*text, 1), |digits| (digits, 1_000));
        let tokens = digits.parse::<u32>().map(|number| u64::from(number) * unit);
        tokens.ok().filter(|&tokens| tokens >= Self::LEAST).map(Self).ok_or(InvalidKeep)
    }
}

impl TryFrom<Typed> for Keep {
    type Error = InvalidKeep;

    fn try_from(typed: Typed) -> Result<Self, InvalidKeep> {
        match typed {
            Typed::Number(number) => number.to_string().parse(),
            Typed::Text(text) => text.parse(),
        }
    }
}
