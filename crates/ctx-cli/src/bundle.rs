//! `ctx verify` of an evidence bundle.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ctx_core::PublicKey;
use ctx_core::text::counted;
use ctx_evidence::Verdict;
use ctx_evidence::bundle::{Bundle, MANIFEST};
use schemars::JsonSchema;
use serde::Serialize;

use crate::output::plain;
use crate::verify::Report;

/// What an intact bundle says.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Standing {
    pub(crate) verdict: Verdict,
    /// Whether the working tree is still the one that it is about. Null if that is not here.
    pub(crate) fresh: Option<bool>,
    /// That working tree.
    tree: Option<PathBuf>,
}

impl Standing {
    pub(crate) fn freshness(&self) -> String {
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

/// With `must_be_fresh`, a stale bundle fails.
pub(crate) fn check(folder: &Path, key: PublicKey, must_be_fresh: bool) -> Result<Report> {
    ensure!(
        folder.join(MANIFEST).exists(),
        "{} has no {MANIFEST}; `ctx evidence finish` writes it",
        folder.display()
    );
    let mut report = Report::default();
    let bundle = match Bundle::open(folder, key)? {
        Ok(bundle) => bundle,
        Err(error) => {
            report.problems.push(format!("{MANIFEST}: {error}"));
            return Ok(report);
        }
    };
    report.checked.push(format!("{MANIFEST} is signed by the key {}", key.id()));
    report.note(
        format!("its {} are intact", counted(bundle.files.len(), "file")),
        bundle.problems(folder),
    );
    let (tree, fresh) = bundle.freshness(".".as_ref()).unzip();
    let standing = Standing { verdict: bundle.verdict, fresh, tree };
    match standing.fresh {
        Some(false) if must_be_fresh => report.problems.push("the bundle is stale".into()),
        None if must_be_fresh => {
            report.not_run.push("there is no checkout here to compare it with".into())
        }
        _ => {}
    }
    report.bundle = Some(standing);
    Ok(report)
}
