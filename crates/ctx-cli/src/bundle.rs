//! `ctx verify` of an evidence bundle.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ctx_core::PublicKey;
use ctx_core::text::counted;
use ctx_evidence::Verdict;
use ctx_evidence::bundle::{Bundle, MANIFEST, is_own_file};

use crate::verification::{Report, Standing};

/// The bundle's folder, if `file` is the manifest, the log or a report of a bundle.
pub(crate) fn containing(file: &Path) -> Option<PathBuf> {
    let folder = std::path::absolute(file).ok()?.parent()?.to_owned();
    (file.is_file() && folder.join(MANIFEST).exists() && is_own_file(file)).then_some(folder)
}

/// Checks the bundle in `folder` against `key`. With `must_be_fresh`, a stale bundle fails.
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
    if bundle.verdict != Verdict::Verified {
        report.problems.push(format!("the run that it records is {}", bundle.verdict));
    }
    let (tree, fresh) = bundle.freshness(folder, ".".as_ref()).unzip();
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
