//! `ctx run claude`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;

use ctx_core::Digest;
use ctx_home::{FileError, write_private};
use serde_json::{Value, json};

use super::environment::{BASE_URL, Environment, PLUGIN_ID, Settings, parse, settings_at};
use super::plugin::Plugin;
use crate::address::{Address, without_gateway};
use crate::agent::Agent;
use crate::folders::RUNS;
use crate::setup::context::{Context, has_option, take_option};
use crate::setup::error::SetupError;

/// Through this variable, a `claude` that the session starts loads the plugin too.
const PLUGIN_FOLDERS: &str = "CLAUDE_CODE_PLUGIN_DIRS";
/// These options have the work done on another machine.
const REMOTE: [&str; 3] = ["--remote", "--cloud", "--environment"];
/// These options and commands hand the session to a process that outlives the run, or is there
/// already.
const DETACHING_OPTIONS: [&str; 4] = ["--bg", "--background", "--desktop", "--tmux"];
const DETACHING_COMMANDS: [&str; 3] = ["agents", "attach", "respawn"];

pub(in crate::setup) fn command(
    context: &Context,
    mut arguments: Vec<OsString>,
) -> Result<Command, SetupError> {
    let program = context.program()?;
    let given = take_settings(&mut arguments)?;
    let sources = take_option(&mut arguments.clone(), &["--setting-sources"]).pop();
    let environment = Environment::read(sources.as_deref(), given.as_ref())?;
    if let Some(why) = environment.bypass().or_else(|| leaves_the_run(&arguments)) {
        return Err(SetupError::Bypassed(Agent::Claude, why));
    }
    // Inside another run, the base URL is that run's gateway.
    let upstream = without_gateway(&context.home, environment.get(BASE_URL))?;
    let address = Address::new(Agent::Claude, upstream).map_err(SetupError::Gateway)?;
    let address = context.start(address, environment.for_gateway())?;

    let folder = address.files_of_run(&context.home);
    let plugin = folder.join("plugin");
    Plugin::new(&context.ctx, Some(address.name())).write(&plugin, None)?;
    let variables = environment.variables_for(&address);
    let path = folder.join("settings.json");
    let mut settings = given.unwrap_or_default();
    if let Some(own) = settings.entry("env").or_insert(json!({})).as_object_mut() {
        own.extend(variables.iter().map(|(name, value)| (name.clone(), json!(value))));
    }
    allow_recall(&mut settings);
    // `/bg` would hand the session to a process that outlives this run's files and gateway.
    if !["-p", "--print"].iter().any(|option| has_option(&arguments, option)) {
        settings.insert("disableAgentView".into(), true.into());
    }
    write_private(&path, Value::from(settings).to_string().as_bytes())?;

    let mut command = Command::new(program);
    command.envs(variables).env(PLUGIN_FOLDERS, plugin_folders(context, Some(&plugin)));
    command.arg("--settings").arg(path).arg("--plugin-dir").arg(plugin);
    command.args(arguments);
    Ok(command)
}

pub(in crate::setup) fn command_without_ctx(
    context: &Context,
    mut arguments: Vec<OsString>,
) -> Result<Command, SetupError> {
    let mut settings = take_settings(&mut arguments)?.unwrap_or_default();
    if let Some(plugins) = settings.entry("enabledPlugins").or_insert(json!({})).as_object_mut() {
        plugins.insert(PLUGIN_ID.into(), false.into());
    }
    // The user's settings may hold API keys, which must not stand on a command line.
    let json = Value::from(settings).to_string();
    let name = format!("without-ctx-{}.json", Digest::of_bytes("settings", json.as_bytes()));
    let path = context.home.data_folder(RUNS)?.join(name);
    write_private(&path, json.as_bytes())?;

    let mut command = Command::new(context.program()?);
    // Inside another run, the base URL is that run's gateway.
    match without_gateway(&context.home, std::env::var(BASE_URL).ok())? {
        Some(upstream) => command.env(BASE_URL, upstream),
        None => command.env_remove(BASE_URL),
    };
    command.env(PLUGIN_FOLDERS, plugin_folders(context, None));
    command.arg("--settings").arg(path).args(arguments);
    Ok(command)
}

/// Takes the user's `--settings` out of `arguments`. Claude Code reads only the last one, so the
/// user's and ctx's have to be merged.
fn take_settings(arguments: &mut Vec<OsString>) -> Result<Option<Settings>, SetupError> {
    take_option(arguments, &["--settings"]).pop().map(|value| given_settings(&value)).transpose()
}

/// The user's own plugin folders, and `plugin` in place of that of an outer run.
fn plugin_folders(context: &Context, plugin: Option<&Path>) -> OsString {
    let runs = context.home.data_path(RUNS);
    let given = std::env::var_os(PLUGIN_FOLDERS).unwrap_or_default();
    let mut folders: Vec<_> = std::env::split_paths(&given).collect();
    folders.retain(|folder| !folder.as_os_str().is_empty() && !folder.starts_with(&runs));
    folders.extend(plugin.map(Path::to_owned));
    std::env::join_paths(folders).unwrap_or(given)
}

/// Why the session that `arguments` ask for would not be this process's own, if it would not.
fn leaves_the_run(arguments: &[OsString]) -> Option<String> {
    if let Some(option) = REMOTE.iter().find(|option| has_option(arguments, option)) {
        return Some(format!("{option} is given"));
    }
    let option = DETACHING_OPTIONS.iter().find(|option| has_option(arguments, option));
    let first = arguments.first();
    let command =
        || DETACHING_COMMANDS.iter().find(|&command| first.is_some_and(|first| first == command));
    let word = option.or_else(command)?;
    Some(format!(
        "`{word}` hands the session to a background process, which outlives this run. Run `ctx \
         install claude`, and then `claude {word}` by itself"
    ))
}

/// Reads the value of `--settings`, which is JSON or the path of a file.
fn given_settings(value: &str) -> Result<Settings, SetupError> {
    if value.trim_start().starts_with('{') {
        return parse(value, Path::new("--settings"));
    }
    let missing = || FileError::to("read", Path::new(value))(ErrorKind::NotFound.into()).into();
    settings_at(Path::new(value))?.ok_or_else(missing)
}

/// Permits the recall tool in `settings`. ctx's script in Claude Code (`register.ts`) permits it
/// too, but Claude Code can be told to skip that.
fn allow_recall(settings: &mut Settings) {
    let permissions = settings.entry("permissions").or_insert(json!({}));
    let Some(permissions) = permissions.as_object_mut() else { return };
    if let Some(allowed) = permissions.entry("allow").or_insert(json!([])).as_array_mut() {
        allowed.push(Agent::Claude.host().profile().recall_tool.into());
    }
}
