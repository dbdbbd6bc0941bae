//! Codex's part of the copy for a probe.

use toml_edit::{DocumentMut, Item};

use super::config::{Config, lookup};
use super::edit::{disarm_hook, hooks_for, remove, set};
use super::file::ConfigFile;
use super::invocation::Invocation;
use super::keys::{SERVER, has_installed_server, is_installed_hook};
use crate::address::{Address, INSTALLED};
use crate::agent::Agent;
use crate::setup::context::Context;
use crate::setup::error::SetupError;
use crate::setup::rehearsal::ProbeFolders;

const COPIED: [&str; 4] = ["model", "model_context_window", "tools", "hooks"];

/// Copies Codex's settings to `stage`, whose file has the scripted provider's base URL already.
pub(in crate::setup) fn copy_to(context: &Context, stage: &ProbeFolders) -> Result<(), SetupError> {
    let user = ConfigFile::user()?;
    let mut copy = ConfigFile::read(stage.host_folder.join("config.toml"))?;
    for key in COPIED {
        if let Some(item) = user.document.get(key) {
            copy.document.insert(key, item.clone());
        }
    }
    let features = user.document.get("features").and_then(Item::as_table_like);
    for (name, value) in features.into_iter().flat_map(|features| features.iter()) {
        // The stage has switched off those that would connect to something.
        if let (None, Some(is_on)) = (lookup(&copy.document, &["features", name]), value.as_bool())
        {
            set(&mut copy.document, &["features", name], is_on.into());
        }
    }
    let server = lookup(&user.document, &SERVER).filter(|_| has_installed_server(&user.document));
    if let Some(Ok(server)) = server.cloned().map(Item::into_value) {
        set(&mut copy.document, &SERVER, server);
    }
    disarm_other_hooks(&mut copy.document);
    move_trust(&user, &mut copy);
    if is_led_through_gateway(context, &user)? {
        let scripted = Config::new([copy.document.clone()])?.base_url("openai");
        let address = Address::new(Agent::Codex, scripted.clone()).map_err(SetupError::Gateway)?;
        let address = Address { name: INSTALLED.into(), ..address };
        address.save_in(&stage.host_folder.join("ctx/gateway"))?;
        set(&mut copy.document, &["openai_base_url"], address.url_for(scripted).into());
    }
    copy.save()
}

fn is_led_through_gateway(context: &Context, user: &ConfigFile) -> Result<bool, SetupError> {
    let Ok(address) = Address::load(&context.home, INSTALLED) else { return Ok(false) };
    let config = Config::new([user.document.clone()])?;
    Ok(Invocation::with(Vec::new()).bypass_reason(&config, &address, None).is_none())
}

/// Replaces the user's other hooks with ones that do nothing. They keep their places, since Codex's
/// trust in ctx's hooks goes by position.
fn disarm_other_hooks(document: &mut DocumentMut) {
    let hooks = document.get("hooks").and_then(Item::as_table_like);
    let events: Vec<String> =
        hooks.into_iter().flat_map(|hooks| hooks.iter()).map(|(event, _)| event.into()).collect();
    for event in events {
        let others = hooks_for(document, &event)
            .into_iter()
            .filter(|(_, command)| !is_installed_hook(command));
        for place in others.map(|(place, _)| place).collect::<Vec<_>>() {
            disarm_hook(document, &event, place);
        }
    }
}

/// Carries the trust in hooks over to `copy`. The key of a hook's state starts with the path of its
/// file.
fn move_trust(user: &ConfigFile, copy: &mut ConfigFile) {
    let states = lookup(&user.document, &["hooks", "state"]).and_then(Item::as_table_like);
    let paths = user.path_spellings();
    for (key, _) in states.into_iter().flat_map(|states| states.iter()) {
        let place = paths.iter().find_map(|path| key.strip_prefix(path.to_str()?));
        let state = remove(&mut copy.document, &["hooks", "state", key]).map(Item::into_value);
        if let (Some(place), Some(Ok(state))) = (place, state) {
            let moved = format!("{}{place}", copy.path.display());
            set(&mut copy.document, &["hooks", "state", &moved], state);
        }
    }
}
