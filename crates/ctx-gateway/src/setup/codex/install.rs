//! `ctx install codex`. It brings each part up to date, and leaves alone the parts that already
//! are.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ctx_home::install::{self, Changes};
use ctx_home::write_private;
use toml_edit::Item;

use super::config::{Config, lookup};
use super::edit::{keep_comments, set};
use super::file::{ConfigFile, remove_if_there};
use super::keys::{EVENTS, Keys, SERVER, has_installed_server};
use super::{env_file, hooks, routes, trust};
use crate::address::{Address, INSTALLED, installed_folder};
use crate::agent::Agent;
use crate::base_url::{BaseUrl, Upstream};
use crate::setup::context::Context;
use crate::setup::error::SetupError;

/// The folder of the installed copy of ctx.
pub(super) fn program_folder() -> PathBuf {
    installed_folder().join("program")
}

/// This file says that Codex had no `config.toml` before ctx was installed.
pub(super) fn made_config_marker() -> PathBuf {
    installed_folder().join("made-config")
}

pub(in crate::setup) fn install(context: &Context) -> Result<Changes, SetupError> {
    let Context { home, ctx, .. } = context;
    let codex = context.program()?;
    let mut user = ConfigFile::user()?;
    let mut profiles = ConfigFile::profiles();
    let config = Config::new([user.document.clone()])?;
    routes::upstream_of(home, &config, &config.provider())?;

    let mut address = address_for(context, &user)?;
    address.chatgpt_url = config.text(&["chatgpt_base_url"]);
    routes::lead_through(home, &mut address, &mut user.document, None)?;
    for profile in &mut profiles {
        routes::lead_through(home, &mut address, &mut profile.document, Some(&user.document))?;
    }
    let earlier_hooks = if hooks::has_own(&user.document) {
        trust::installed_hooks(&codex).unwrap_or_default()
    } else {
        Vec::new()
    };
    let program = install::program_in(&program_folder());
    add_keys(&mut user, &Keys { ctx: &program, gateway: INSTALLED })?;

    // The program and the address are written first, so that the settings never name a missing
    // file.
    let was_installed = installed_folder().exists();
    ctx_home::create_private_folder(&installed_folder())?;
    let mut changes = install::install(&program_folder(), Some(ctx), &[])?;
    save_address(context, &address)?;
    if user.original.is_none() {
        write_private(&made_config_marker(), b"")?;
    }
    if let Err(error) = save_and_trust(&mut user, &codex, &earlier_hooks) {
        user.restore()?;
        if !was_installed {
            remove_if_there(&installed_folder())?;
        }
        return Err(error);
    }
    for file in profiles.iter().chain([&user]).filter(|file| file.is_changed()) {
        file.save()?;
        changes.written.push(file.path.display().to_string());
    }
    if env_file::has_proxy(home.environment()) {
        changes.written.push(env_file::add_exception()?.display().to_string());
    }
    Ok(changes)
}

/// The address to install. An open Codex has the old port and token, so they are kept if they can
/// be.
fn address_for(context: &Context, user: &ConfigFile) -> Result<Address, SetupError> {
    let Context { home, ctx, .. } = context;
    let new = Address {
        name: INSTALLED.into(),
        ..Address::new(Agent::Codex, None).map_err(SetupError::Gateway)?
    };
    let in_settings = || {
        let urls = routes::gateway_urls(&user.document).into_iter();
        let url = urls
            .filter_map(|(_, url)| BaseUrl::parse(&url))
            .find(|url| url.upstream != Upstream::Unnamed)?;
        Some(Address { port: url.port, token: url.token, ..new.clone() })
    };
    // The settings come first, so that two machines which share them do not take turns to change
    // them.
    let known = match (Address::load(home, INSTALLED).ok(), in_settings()) {
        (Some(saved), Some(named)) if (saved.port, &saved.token) != (named.port, &named.token) => {
            Some(named)
        }
        (saved, named) => saved.or(named),
    };
    let Some(known) = known.filter(|known| known.can_listen(home)) else { return Ok(new) };
    let is_upgrade = !install::has_program(&program_folder(), ctx);
    Ok(Address { made: if is_upgrade { new.made } else { known.made }, ..known })
}

/// Saves `address`. A gateway that is running under the old address exits by itself, and this waits
/// for that, so that the next session does not reach the old gateway.
fn save_address(Context { home, .. }: &Context, address: &Address) -> Result<(), SetupError> {
    const HANDOVER: Duration = Duration::from_millis(600);
    let is_changed = Address::load(home, INSTALLED).ok().as_ref() != Some(address);
    address.save(home)?;
    let start = Instant::now();
    while is_changed && address.is_running(home) && start.elapsed() < HANDOVER {
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}

fn add_keys(user: &mut ConfigFile, keys: &Keys) -> Result<(), SetupError> {
    let before = user.document.to_string();
    let server = lookup(&user.document, &SERVER);
    let is_taken = server.is_some() && !has_installed_server(&user.document);
    let is_current = server.is_some_and(|server| is_same(server, keys.recall_server().into()));
    let added = !is_taken
        && (is_current || set(&mut user.document, &SERVER, keys.recall_server().into()).is_some())
        && hooks::put_in(user, keys).is_some();
    keep_comments(&mut user.document, &before);
    let cause = "`mcp_servers.ctx` is taken, or `hooks` has a form that ctx does not know";
    if !added {
        return Err(SetupError::Settings { path: user.path.clone(), cause: cause.into() });
    }
    Ok(())
}

fn is_same(item: &Item, value: toml_edit::Value) -> bool {
    let text = |item: Item| item.into_value().ok().map(|value| value.decorated("", "").to_string());
    text(item.clone()) == text(value.into())
}

/// Saves the file, and then has Codex trust ctx's hooks. Only Codex knows the hash by which it
/// trusts a hook, and it reads the hook from the file, so the file is saved twice.
fn save_and_trust(
    user: &mut ConfigFile,
    codex: &Path,
    earlier_hooks: &[trust::Hook],
) -> Result<(), SetupError> {
    user.save()?;
    let lacks_hooks = |why: String| SetupError::NoHooks(Agent::Codex, why);
    let own = trust::installed_hooks(codex).map_err(|error| lacks_hooks(error.to_string()))?;
    if own.len() < EVENTS.len() {
        return Err(lacks_hooks("it does not load ctx's; `features.hooks` may be off in your config.toml, or in this project's .codex/config.toml".into()));
    }
    let own = trust::under_each_spelling(own, &user.path_spellings());
    hooks::remove_stale_trust(&mut user.document, earlier_hooks, &own);
    hooks::trust(&mut user.document, &own);
    user.save()
}
