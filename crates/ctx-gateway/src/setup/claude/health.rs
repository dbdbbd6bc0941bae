//! Whether the installed plugin works. Claude Code skips a plugin or a server without saying so.

use std::path::{Path, PathBuf};

use ctx_home::{install, write_private};
use serde_json::Value;

use super::environment::{BASE_URL, Environment, PLUGIN_ID, settings_at};
use super::plugin::{Plugin, SERVER, config_folder, installed_folder};
use crate::address::without_gateway;
use crate::agent::Agent;
use crate::setup::checks;
use crate::setup::context::Context;
use crate::setup::error::SetupError;

/// The first version of Claude Code that loads mods: a plugin's scripts, such as ctx's
/// `register.ts`.
const FIRST_WITH_MODS: [u32; 3] = [2, 1, 287];
/// How long Claude Code leaves a server alone that has failed to start, in milliseconds.
const SERVER_PAUSE: i64 = 15 * 60_000;

pub(in crate::setup) fn is_installed() -> bool {
    installed_folder().is_ok_and(|folder| install::is_installed(&folder))
}

/// What is wrong with the installation, if there is one.
pub(in crate::setup) fn problems(context: &Context) -> Result<Option<Vec<String>>, SetupError> {
    if !is_installed() {
        return Ok(None);
    }
    let folder = installed_folder()?;
    let environment = Environment::read(None, None)?;
    let upstream = without_gateway(&context.home, environment.get(BASE_URL))?;
    let denied = |rule: &String| {
        format!(
            "the rule {rule} denies the recall tool, so nothing is cut; take it out of permissions.deny"
        )
    };
    let found = [
        obstacle(context, &environment).err().map(|error| error.to_string()),
        disabled_plugin(&environment),
        own_files(context, &folder),
        environment.rule_against_recall.as_ref().map(denied),
        recent_server_failure(),
        checks::network(Agent::Claude, &environment.variables(), upstream.as_deref()),
    ];
    let mut problems: Vec<String> = found.into_iter().flatten().collect();
    if problems.is_empty() {
        problems.extend(server_as_claude_sees_it(context));
    }
    Ok(Some(problems))
}

/// Fails if ctx's script in Claude Code (the mod, `register.ts`) would not take effect, and says
/// why.
pub(super) fn obstacle(context: &Context, environment: &Environment) -> Result<(), SetupError> {
    // An editor brings its own Claude Code, so there need not be one on the path.
    let version = printed_by(context, &["--version"]).and_then(|printed| version_in(&printed));
    match environment.bypass() {
        Some(why) => Err(SetupError::Bypassed(Agent::Claude, why)),
        None if environment.disables_hooks => Err(SetupError::Bypassed(
            Agent::Claude,
            "its settings have disableAllHooks; remove that, or use `ctx run claude`".into(),
        )),
        None if version.is_some_and(|version| version[..] < FIRST_WITH_MODS[..]) => {
            Err(SetupError::NoHooks(Agent::Claude, "mods came with 2.1.287".into()))
        }
        None => Ok(()),
    }
}

pub(super) fn disabled_plugin(environment: &Environment) -> Option<String> {
    let problem = format!(
        "its plugin is disabled, so nothing is masked or cut; run `claude plugin enable {PLUGIN_ID}`"
    );
    environment.disables_plugin.then_some(problem)
}

fn own_files(context: &Context, folder: &Path) -> Option<String> {
    let changed = || {
        let is_intact = install::has_texts(folder, &Plugin::installed_in(folder).texts());
        (!is_intact)
            .then(|| "its plugin has been changed or moved; run `ctx install claude`".into())
    };
    let fails = || checks::recall_server(Agent::Claude, &install::program_in(folder));
    context.other_version_in(folder).or_else(changed).or_else(fails)
}

fn failures_file() -> Result<PathBuf, SetupError> {
    Ok(config_folder()?.join("mcp-needs-auth-cache.json"))
}

fn recent_server_failure() -> Option<String> {
    let failures = settings_at(&failures_file().ok()?).ok()??;
    let failed_at = failures.get(SERVER)?["timestamp"].as_i64()?;
    let problem = "its recall server failed to start, and Claude Code will not try it for 15 \
        minutes, so nothing is cut; run `ctx install claude`";
    (crate::clock::now().saturating_sub(failed_at) < SERVER_PAUSE).then(|| problem.into())
}

/// Has Claude Code try the recall server again at its next start.
pub(super) fn forget_server_failure() -> Result<(), SetupError> {
    let path = failures_file()?;
    let Ok(Some(mut failures)) = settings_at(&path) else { return Ok(()) };
    if failures.shift_remove(SERVER).is_some() {
        write_private(&path, Value::from(failures).to_string().as_bytes())?;
    }
    Ok(())
}

/// Asks Claude Code whether it starts the recall server. Only Claude Code knows all of its reasons
/// not to load a plugin, such as an organisation's policy.
fn server_as_claude_sees_it(context: &Context) -> Option<String> {
    let printed = printed_by(context, &["mcp", "get", SERVER])?;
    let problem = format!(
        "Claude Code does not start ctx's recall server; `claude mcp get {SERVER}` and `claude \
         plugin list` say why, and /mcp switches it on"
    );
    // In a folder that the user has not trusted yet, Claude Code lists the server and does not
    // start it.
    let is_loaded = printed.contains("Connected") || printed.contains("Not checked");
    (!is_loaded).then_some(problem)
}

fn printed_by(context: &Context, arguments: &[&str]) -> Option<String> {
    checks::printed_by(&context.program().ok()?, arguments, "")
}

fn version_in(printed: &str) -> Option<Vec<u32>> {
    printed.split_whitespace().next()?.split('.').map(|part| part.parse().ok()).collect()
}
