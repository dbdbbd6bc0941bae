//! Which crate may depend on which. A new edge deserves a stated reason.

use anyhow::{Result, ensure};
use cargo_metadata::{DependencyKind, MetadataCommand};

const ALLOWED: &[(&str, &[&str])] = &[
    ("ctx-core", &[]),
    ("ctx-egress", &["ctx-core"]),
    ("ctx-prune", &["ctx-core", "ctx-egress"]),
    ("ctx-packet", &["ctx-core", "ctx-egress"]),
    ("ctx-sources", &["ctx-core", "ctx-egress", "ctx-packet"]),
    ("ctx-proof", &["ctx-core", "ctx-egress", "ctx-packet"]),
    ("ctx-eval", &["ctx-core", "ctx-egress", "ctx-packet", "ctx-proof"]),
    ("ctx-home", &["ctx-core", "ctx-egress"]),
    ("ctx-pi", &["ctx-core", "ctx-egress", "ctx-home", "ctx-prune"]),
    ("ctx-preflight", &["ctx-core", "ctx-pi"]),
    (
        "ctx-cli",
        &[
            "ctx-core",
            "ctx-egress",
            "ctx-home",
            "ctx-packet",
            "ctx-pi",
            "ctx-prune",
            "ctx-sources",
            "ctx-proof",
            "ctx-eval",
            "ctx-preflight",
        ],
    ),
    ("xtask", &[]),
];

pub(crate) fn check() -> Result<()> {
    let metadata = MetadataCommand::new().no_deps().exec()?;
    let map = std::fs::read_to_string("docs/architecture.md")?;
    for package in metadata.workspace_packages() {
        let name = package.name.as_str();
        ensure!(
            map.contains(&format!("| `{name}` |")),
            "docs/architecture.md does not list {name}"
        );
        let allowed = ALLOWED.iter().find(|(from, _)| *from == name).map_or(&[][..], |(_, to)| to);
        let is_own = |d: &&cargo_metadata::Dependency| d.path.is_some();
        for dependency in package.dependencies.iter().filter(is_own) {
            let to = dependency.name.as_str();
            let is_allowed =
                dependency.kind == DependencyKind::Development || allowed.contains(&to);
            ensure!(is_allowed, "{name} may not depend on {to}; see xtask/src/edges.rs");
        }
    }
    Ok(())
}
