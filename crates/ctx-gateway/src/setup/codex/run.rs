//! `ctx run codex`.

use std::ffi::OsString;
use std::process::Command;

use toml_edit::{InlineTable, Value};

use super::config::{Config, base_url_key, lookup, of_override};
use super::invocation::Invocation;
use super::keys::{EVENTS, Keys, SERVER, is_installed_hook, trusted};
use super::trust::{self, Hook};
use super::{env_file, routes};
use crate::address::{Address, without_gateway};
use crate::agent::Agent;
use crate::base_url::BaseUrl;
use crate::network::{LOOPBACK, loopback_exceptions};
use crate::notices;
use crate::setup::context::{Context, take_option};
use crate::setup::error::SetupError;

/// These options have the work done on another machine, or by a provider that is built in.
const ELSEWHERE: [&str; 3] = ["--remote", "--cloud", "--oss"];

pub(in crate::setup) fn command(
    context: &Context,
    mut arguments: Vec<OsString>,
) -> Result<Command, SetupError> {
    let program = context.program()?;
    let invocation = Invocation::with(arguments.clone());
    if let Some(option) = ELSEWHERE.into_iter().find(|option| invocation.has(option)) {
        return Err(SetupError::Bypassed(Agent::Codex, format!("{option} is given")));
    }
    let (address, base_urls) = address_for(context, &invocation.config()?)?;
    let address = context.start(address, Vec::new())?;
    let keys = Keys { ctx: &context.ctx, gateway: address.name() };
    // The last of two overrides wins, so ctx's come after the user's and include their values.
    let mut overrides = take_option(&mut arguments, &["-c", "--config"]);
    let groups = EVENTS.map(|event| with_hook(&overrides, event, keys.hook_group(event)));
    overrides.extend(base_urls);
    overrides.push(format!("mcp_servers.ctx={}", keys.recall_server()));
    overrides.extend(groups);
    match trust::hooks(&program, &overrides) {
        Ok(hooks) => overrides.push(with_trust(&overrides, &hooks, Some(&keys))),
        Err(error) => {
            let notice = format!("stand-ins cannot be restored, since {error}.");
            notices::leave(&context.home, Agent::Codex, &notice);
        }
    }
    let mut command = Command::new(program);
    command.envs(proxy_exceptions(context));
    command.args(overrides.iter().flat_map(|text| ["-c", text])).args(arguments);
    Ok(command)
}

pub(in crate::setup) fn command_without_ctx(
    context: &Context,
    mut arguments: Vec<OsString>,
) -> Result<Command, SetupError> {
    let program = context.program()?;
    let config = Invocation::with(arguments.clone()).config()?;
    let mut overrides = take_option(&mut arguments, &["-c", "--config"]);
    for provider in config.providers().iter().filter(|name| !name.contains('.')) {
        let url = config.base_url(provider);
        if url.as_deref().and_then(BaseUrl::parse).is_some() {
            // Codex takes an empty base URL for none.
            let own = without_gateway(&context.home, url)?.unwrap_or_default();
            overrides.push(url_override(provider, own));
        }
    }
    if config.text(&[SERVER[0], SERVER[1], "command"]).is_some() {
        overrides.push("mcp_servers.ctx.enabled=false".into());
        // Hooks that cannot be listed cannot be switched off, and then refuse the first prompt.
        let hooks = trust::hooks(&program, &overrides).unwrap_or_default();
        overrides.push(with_trust(&overrides, &hooks, None));
    }
    let mut command = Command::new(program);
    command.args(overrides.iter().flat_map(|text| ["-c", text])).args(arguments);
    Ok(command)
}

fn url_override(provider: &str, url: String) -> String {
    format!("{}={}", base_url_key(provider).join("."), Value::from(url))
}

/// An address in front of every provider, and the overrides that lead each to it. A thread that is
/// resumed can have another provider than the one in use.
fn address_for(context: &Context, config: &Config) -> Result<(Address, Vec<String>), SetupError> {
    let in_use = config.provider();
    let upstream = routes::upstream_of(&context.home, config, &in_use)?;
    let mut address = Address::new(Agent::Codex, upstream).map_err(SetupError::Gateway)?;
    address.chatgpt_url = config.text(&["chatgpt_base_url"]);
    let mut overrides = vec![url_override(&in_use, address.url())];
    // An override cannot name a TOML key that has a dot in it.
    for provider in config.providers().iter().filter(|&name| *name != in_use && !name.contains('.'))
    {
        if let Ok(upstream) = routes::upstream_of(&context.home, config, provider) {
            overrides.push(url_override(provider, address.url_for(upstream.clone())));
            address.other_upstreams.push(upstream);
        }
    }
    Ok((address, overrides))
}

fn proxy_exceptions(context: &Context) -> Vec<(String, String)> {
    let environment = context.home.environment();
    // Only whether there is a proxy matters here, and Codex may take one from its own file.
    let from_file =
        |name: &str| (name == "HTTP_PROXY" && env_file::sets_proxy()).then_some(LOOPBACK);
    loopback_exceptions(|name| environment.get(name).or_else(|| from_file(name)).map(String::from))
}

/// What `overrides` set `hooks.NAME` to.
fn given(overrides: &[String], name: &str) -> Option<Value> {
    let value_in =
        |text: &String| lookup(&of_override(text), &["hooks", name])?.as_value().cloned();
    overrides.iter().rev().find_map(value_in)
}

fn with_hook(overrides: &[String], event: &str, group: InlineTable) -> String {
    let mut groups =
        given(overrides, event).and_then(|value| value.as_array().cloned()).unwrap_or_default();
    groups.push(group);
    format!("hooks.{event}={groups}")
}

/// Trusts the hooks of this run, and switches off the installed ones, which serve another gateway.
fn with_trust(overrides: &[String], hooks: &[Hook], keys: Option<&Keys>) -> String {
    let mut states = given(overrides, "state")
        .and_then(|value| value.as_inline_table().cloned())
        .unwrap_or_default();
    for hook in hooks {
        let is_own =
            |keys: &Keys| EVENTS.iter().any(|event| hook.command == keys.hook_command(event));
        if keys.is_some_and(is_own) {
            states.insert(&hook.key, trusted(&hook.current_hash).into());
        } else if is_installed_hook(&hook.command) {
            states.insert(&hook.key, InlineTable::from_iter([("enabled", false)]).into());
        }
    }
    format!("hooks.state={states}")
}
