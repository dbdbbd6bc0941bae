//! Whether the installation in Codex works.

use ctx_home::install;

use super::config::{Config, lookup};
use super::file::ConfigFile;
use super::install::program_folder;
use super::invocation::Invocation;
use super::keys::{EVENTS, SERVER, has_installed_server};
use super::{env_file, hooks, routes, trust};
use crate::address::{Address, INSTALLED};
use crate::agent::Agent;
use crate::network::proxy_for;
use crate::setup::checks;
use crate::setup::context::Context;
use crate::setup::error::SetupError;

const FIX: &str = "run `ctx install codex`";

pub(in crate::setup) fn is_installed() -> bool {
    let has_part = |ConfigFile { document, .. }| {
        hooks::has_own(&document)
            || has_installed_server(&document)
            || !routes::gateway_urls(&document).is_empty()
    };
    program_folder().exists() || ConfigFile::user().is_ok_and(has_part)
}

/// What is wrong with the installation, if there is one.
pub(in crate::setup) fn problems(context: &Context) -> Result<Option<Vec<String>>, SetupError> {
    if !is_installed() {
        return Ok(None);
    }
    let user = ConfigFile::user()?;
    let Ok(address) = Address::load(&context.home, INSTALLED) else {
        return Ok(Some(vec![format!(
            "its files are missing, damaged or from an earlier version; {FIX}"
        )]));
    };
    let mut problems = bypass_problems(&address)?;
    let failed = parts(context, &user, &address).into_iter().filter(|(works, _)| !works);
    problems.extend(failed.map(|(_, what)| format!("{what}; {FIX}")));
    let fails = || checks::recall_server(Agent::Codex, &install::program_in(&program_folder()));
    problems.extend(context.other_version_in(&program_folder()).or_else(fails));
    let config = Config::new([user.document])?;
    if let Ok(upstream) = routes::upstream_of(&context.home, &config, &config.provider()) {
        if !address.forwards_to(upstream.as_deref()) {
            problems.push(format!("the provider in its base URL has been edited; {FIX}"));
        }
        problems.extend(checks::network(
            Agent::Codex,
            context.home.environment(),
            upstream.as_deref(),
        ));
    }
    Ok(Some(problems))
}

/// A problem for each kind of session that would bypass the gateway: all sessions, or those of some
/// profiles.
fn bypass_problems(address: &Address) -> Result<Vec<String>, SetupError> {
    let plain = Invocation::with(Vec::new());
    if let Some(why) = plain.bypass_reason(&plain.config()?, address, None) {
        return Ok(vec![format!("Codex goes around the gateway, since {why}")]);
    }
    let of_profile = |name: String| {
        let codex = Invocation::with(vec!["--profile".into(), name.as_str().into()]);
        let why = codex.bypass_reason(&codex.config().ok()?, address, None)?;
        Some(format!("the profile {name} goes around the gateway, since {why}"))
    };
    Ok(ConfigFile::profile_names().into_iter().filter_map(of_profile).collect())
}

/// For each part, whether it works, and what to say if it does not.
fn parts(context: &Context, user: &ConfigFile, address: &Address) -> [(bool, &'static str); 4] {
    let is_enabled = lookup(&user.document, &[SERVER[0], SERVER[1], "enabled"]);
    let is_enabled = is_enabled.and_then(toml_edit::Item::as_bool) != Some(false);
    // An editor brings its own Codex, and without one on the path nobody can say what it trusts.
    let has_hooks = context.program().map_or(hooks::has_own(&user.document), |codex| {
        let hooks = trust::installed_hooks(&codex).unwrap_or_default();
        hooks.iter().filter(|hook| hook.is_active()).count() >= EVENTS.len()
    });
    let is_proxied = address
        .url()
        .parse()
        .is_ok_and(|url| proxy_for(Agent::Codex, context.home.environment(), &url).is_some());
    [
        (
            has_installed_server(&user.document) && is_enabled,
            "the recall tool is missing or off, so nothing is cut",
        ),
        (has_hooks, "ctx's hooks are missing, off or not trusted"),
        (address.can_listen(&context.home), "another program has the gateway's port"),
        (
            env_file::has_exception() || !(is_proxied || env_file::sets_proxy()),
            "a proxy would get its requests before they are masked",
        ),
    ]
}
