//! The files that name a package of scripts, or a Go module.

use std::path::Path;

pub(super) const PACKAGE: &str = "package.json";
pub(super) const GO_MODULE: &str = "go.mod";

pub(super) fn package_name(project: &Path, manifest: &str) -> Option<String> {
    let json: serde_json::Value =
        serde_json::from_str(&super::file::read(project, manifest).ok()?).ok()?;
    json["name"].as_str().map(String::from)
}
