//! Checks the crates against their diagram, with `ctx architecture`, and against the page that
//! describes them.

use anyhow::{Result, ensure};
use cargo_metadata::MetadataCommand;

use crate::shell::{ctx, run};

pub(crate) fn check() -> Result<()> {
    let page = std::fs::read_to_string("docs/architecture.md")?;
    for package in MetadataCommand::new().no_deps().exec()?.workspace_packages() {
        let name = &package.name;
        ensure!(
            page.contains(&format!("| `{name}` |")),
            "docs/architecture.md does not list {name}"
        );
    }
    // Without this file the check is off, and could not fail.
    ensure!(std::fs::exists(".pi/pi-verify.json")?, ".pi/pi-verify.json is missing");
    run(std::process::Command::new(ctx()?).arg("architecture"))
}
