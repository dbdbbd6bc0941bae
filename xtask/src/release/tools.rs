//! The programs that only the release check needs, at the versions that it is known to pass with.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{run, target_folder};

struct Tool {
    name: &'static str,
    version: &'static str,
    /// The command that builds the tool from source, without the version at its end.
    from_source: &'static str,
}

const CARGO_DENY: Tool = Tool {
    name: "cargo-deny",
    version: "0.19.0",
    from_source: "cargo install --locked cargo-deny@",
};

const ACTIONLINT: Tool = Tool {
    name: "actionlint",
    version: "1.7.12",
    from_source: "go install github.com/rhysd/actionlint/cmd/actionlint@v",
};

/// How to start each tool.
pub(super) struct Tools {
    pub(super) cargo_deny: PathBuf,
    pub(super) actionlint: PathBuf,
}

impl Tools {
    /// Finds the tools on `PATH` or in `target/tools`. If either tool is missing, micromamba
    /// installs both into `target/tools`.
    pub(super) fn get() -> Result<Self> {
        let folder = target_folder()?.join("tools");
        if let Some(tools) = Self::find(&folder) {
            return Ok(tools);
        }
        let advice = || {
            let missing = [CARGO_DENY, ACTIONLINT].into_iter();
            let commands: Vec<String> = missing
                .filter(|tool| tool.find(&folder).is_none())
                .map(|tool| format!("    {}{}", tool.from_source, tool.version))
                .collect();
            format!(
                "a pinned tool is missing. Put micromamba on PATH, or run:\n{}",
                commands.join("\n")
            )
        };
        install(&folder).with_context(advice)?;
        Self::find(&folder).with_context(advice)
    }

    fn find(folder: &Path) -> Option<Self> {
        Some(Self { cargo_deny: CARGO_DENY.find(folder)?, actionlint: ACTIONLINT.find(folder)? })
    }
}

impl Tool {
    fn find(&self, folder: &Path) -> Option<PathBuf> {
        let places = [PathBuf::from(self.name), folder.join("bin").join(self.name)];
        places.into_iter().find(|program| self.is_at(program))
    }

    /// Whether `program` starts, and has the pinned version.
    fn is_at(&self, program: &Path) -> bool {
        let Ok(output) = Command::new(program).arg("--version").output() else { return false };
        let printed = String::from_utf8_lossy(&output.stdout);
        printed.split_whitespace().any(|word| word.trim_start_matches('v') == self.version)
    }
}

fn install(folder: &Path) -> Result<()> {
    let mut micromamba = Command::new("micromamba");
    micromamba.args(["create", "--yes", "--quiet", "--channel", "conda-forge", "--prefix"]);
    micromamba.arg(folder);
    for tool in [CARGO_DENY, ACTIONLINT] {
        micromamba.arg(format!("{}=={}", tool.name, tool.version));
    }
    run(&mut micromamba)
}
