//! Claude Code's part of the copy for a probe.

use std::path::Path;

use ctx_home::install;
use serde_json::{Value, json};

use super::environment::{Environment, PLUGIN_ID, Settings, rules_against_recall, settings_at};
use super::plugin::{Plugin, config_folder, installed_folder};
use crate::agent::Agent;
use crate::network::is_network_variable;
use crate::setup::context::text_of;
use crate::setup::error::SetupError;
use crate::setup::rehearsal::{ProbeFolders, put};

const COPIED: [&str; 4] = ["model", "disableAllHooks", "allowedMcpServers", "deniedMcpServers"];
/// Only variables with these prefixes are copied. They are the switches of Claude Code and of ctx.
const SWITCHES: [&str; 5] = ["CLAUDE_CODE_", "CTX_", "DISABLE_", "ENABLE_", "MCP_"];
/// Words in a variable's name which show that the variable holds a credential, a place to connect
/// to, or the user's own folder.
const NOT_COPIED: [&str; 8] =
    ["TOKEN", "KEY", "SECRET", "URL", "TELEMETRY", "CLASSIFIER", "HOME", "DIR"];

pub(in crate::setup) fn copy_to(stage: &ProbeFolders) -> Result<(), SetupError> {
    // A Claude Code that bypasses the base URL would not reach the scripted provider.
    if let Some(why) = Environment::read(None, None)?.bypass() {
        return Err(SetupError::Bypassed(Agent::Claude, why));
    }
    copy_settings(
        &config_folder()?.join("settings.json"),
        &stage.host_folder.join("settings.json"),
    )?;
    for name in [".claude/settings.json", ".claude/settings.local.json"] {
        copy_settings(Path::new(name), &stage.work_folder.join(name))?;
    }
    // The copy of the plugin runs the installed program.
    let folder = installed_folder()?;
    if install::is_installed(&folder) {
        for (name, _) in Plugin::installed_in(&folder).texts() {
            if let Some(text) = text_of(&folder.join(name))? {
                put(&stage.host_folder.join("skills/ctx").join(name), &text)?;
            }
        }
    }
    Ok(())
}

fn copy_settings(from: &Path, to: &Path) -> Result<(), SetupError> {
    let Some(settings) = settings_at(from)? else { return Ok(()) };
    let mut copy: Settings = settings.clone();
    copy.retain(|key, _| COPIED.contains(&key.as_str()));
    let mut variables = settings.get("env").and_then(Value::as_object).cloned().unwrap_or_default();
    variables.retain(|name, _| {
        SWITCHES.iter().any(|start| name.starts_with(start))
            && !is_network_variable(name)
            && !NOT_COPIED.iter().any(|word| name.contains(word))
    });
    copy.insert("env".into(), variables.into());
    if let Some(is_enabled) =
        settings.get("enabledPlugins").and_then(|plugins| plugins.get(PLUGIN_ID))
    {
        copy.insert("enabledPlugins".into(), json!({PLUGIN_ID: is_enabled}));
    }
    let denied: Vec<&str> = rules_against_recall(&settings).collect();
    copy.insert("permissions".into(), json!({"deny": denied}));
    Ok(put(to, &Value::from(copy).to_string())?)
}
