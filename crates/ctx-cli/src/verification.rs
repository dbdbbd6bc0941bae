//! The report that `ctx verify` prints, whatever it has checked.

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::Result;
use ctx_evidence::Verdict;
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::{self, BAD, GOOD, Outcome, plain};

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Report {
    /// Everything was checked, and nothing is wrong.
    verified: bool,
    /// What was checked, and found right.
    pub(crate) checked: Vec<String>,
    pub(crate) problems: Vec<String>,
    /// What could not be checked here.
    pub(crate) not_run: Vec<String>,
    /// What the checks do not show.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) scope: Option<String>,
    /// For an evidence bundle. It is `verified` only if its verdict is `VERIFIED`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) bundle: Option<Standing>,
}

impl Report {
    pub(crate) fn within(scope: &str) -> Self {
        Self { scope: Some(scope.into()), ..Self::default() }
    }

    pub(crate) fn show(mut self, json: bool) -> Result<Outcome> {
        self.verified = self.problems.is_empty() && self.not_run.is_empty();
        let (outcome, style, verdict) = match (self.problems.is_empty(), self.verified) {
            (false, _) => (Outcome::No, BAD, "NOT VERIFIED"),
            (true, false) => (Outcome::Incomplete, BAD, "NOT VERIFIED: some checks could not run"),
            (true, true) if self.bundle.is_some() => {
                (Outcome::Yes, GOOD, "The bundle is intact, and VERIFIED")
            }
            (true, true) => (Outcome::Yes, GOOD, "Verified"),
        };
        if json {
            return output::json(&self).map(|()| outcome);
        }
        let mut text = String::new();
        for (mark, lines) in
            [("ok", &self.checked), ("FAILED", &self.problems), ("not run", &self.not_run)]
        {
            lines.iter().try_for_each(|line| writeln!(text, "{mark:8}{}", plain(line)))?;
        }
        if let Some(bundle) = &self.bundle {
            writeln!(text, "Its signed verdict is {}. {}.", bundle.verdict, bundle.freshness())?;
        }
        self.scope.iter().try_for_each(|scope| writeln!(text, "{}", plain(scope)))?;
        output::styled(&format!("{text}{style}{verdict}{style:#}\n")).map(|()| outcome)
    }

    /// Records `problems` or, if there are none, records `what` as checked and right.
    pub(crate) fn note(
        &mut self,
        what: impl Into<String>,
        problems: impl IntoIterator<Item = impl ToString>,
    ) {
        let before = self.problems.len();
        self.problems.extend(problems.into_iter().map(|problem| problem.to_string()));
        if self.problems.len() == before {
            self.checked.push(what.into());
        }
    }
}

/// What an intact bundle says.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Standing {
    pub(crate) verdict: Verdict,
    /// Whether the working tree is still the one that the bundle describes. Null if neither the
    /// original checkout nor one that has the bundle's commit could be compared.
    pub(crate) fresh: Option<bool>,
    /// The working tree that was compared.
    pub(crate) tree: Option<PathBuf>,
}

impl Standing {
    fn freshness(&self) -> String {
        match self.fresh.zip(self.tree.as_ref().map(|tree| plain(tree.display()))) {
            Some((true, tree)) => format!("It is fresh: {tree} is as it was then"),
            Some((false, tree)) => {
                format!("It is stale: {tree} differs from the tree that it is about")
            }
            None => {
                "Whether it is fresh is unknown: run this in a checkout that has its commit".into()
            }
        }
    }
}
