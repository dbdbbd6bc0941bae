//! The plugin's files.

use std::path::{Path, PathBuf};

use ctx_home::install::{self, Changes};
use serde_json::json;

use crate::setup::error::SetupError;

/// What Claude Code calls the plugin's MCP server.
pub(super) const SERVER: &str = "plugin:ctx:ctx";

pub(super) struct Plugin(Vec<(&'static str, String)>);

impl Plugin {
    /// The plugin that runs `program`. Its recall server keeps the `gateway` of that name running.
    pub(super) fn new(program: &Path, gateway: Option<&str>) -> Self {
        let program = std::path::absolute(program).unwrap_or_else(|_| program.into());
        let program = json!(program.to_string_lossy());
        let description =
            "Prunes old work, keeps it retrievable, and keeps secrets out of requests";
        let manifest = json!({"name": "ctx", "version": env!("CARGO_PKG_VERSION"), "description": description});
        let mut arguments = vec!["mcp".to_owned()];
        if let Some(name) = gateway {
            arguments.push(format!("--gateway={name}"));
        }
        let servers = json!({"mcpServers": {"ctx": {"command": program, "args": arguments}}});
        let hook = json!([{"hooks": [{"type": "command", "command": program, "args": ["hook", "claude"]}]}]);
        let hooks = json!({"modules": ["./register.ts"], "hooks": {"UserPromptSubmit": hook, "SessionEnd": hook}});
        Self(vec![
            ("hooks/program.ts", format!("export const CTX: string = {program};\n")),
            ("hooks/register.ts", include_str!("../../../plugin/hooks/register.ts").into()),
            ("hooks/hooks.json", hooks.to_string()),
            (".mcp.json", servers.to_string()),
            // The manifest is written last, so that Claude Code never loads half of the plugin.
            (".claude-plugin/plugin.json", manifest.to_string()),
        ])
    }

    /// The plugin that has its own copy of ctx in `folder`.
    pub(super) fn installed_in(folder: &Path) -> Self {
        Self::new(&install::program_in(folder), None)
    }

    pub(super) fn texts(&self) -> Vec<(&str, &str)> {
        self.0.iter().map(|(name, text)| (*name, text.as_str())).collect()
    }

    /// Writes the plugin into `folder`, with a copy of `ctx` if that is given.
    pub(super) fn write(&self, folder: &Path, ctx: Option<&Path>) -> Result<Changes, SetupError> {
        Ok(install::install(folder, ctx, &self.texts())?)
    }
}

/// In Claude Code's `skills` folder, a plugin loads with no change to any setting.
pub(super) fn installed_folder() -> Result<PathBuf, SetupError> {
    Ok(config_folder()?.join("skills").join("ctx"))
}

pub(super) fn config_folder() -> Result<PathBuf, SetupError> {
    ctx_logs::claude_folder().ok_or(SetupError::NoHome)
}
