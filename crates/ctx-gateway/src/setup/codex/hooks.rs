//! ctx's hooks in the user's file, and Codex's trust in them.

use toml_edit::{DocumentMut, Item};

use super::config::lookup;
use super::edit::{add_hook, hooks_for, remove, remove_hook, remove_trust, set};
use super::file::ConfigFile;
use super::keys::{EVENTS, Keys, is_installed_hook, trusted};
use super::trust::Hook;

/// ctx 0.2 had a hook for this event too.
const FORMER_EVENT: &str = "SessionStart";

pub(super) fn has_own(document: &DocumentMut) -> bool {
    EVENTS.iter().any(|event| {
        hooks_for(document, event).iter().any(|(_, command)| is_installed_hook(command))
    })
}

/// Makes the hooks of `keys` ctx's only ones. A hook that is there already stays in its place,
/// since Codex trusts a hook by its position.
pub(super) fn put_in(file: &mut ConfigFile, keys: &Keys) -> Option<()> {
    take_out(file, |event, command| EVENTS.contains(&event) && command == keys.hook_command(event));
    for event in EVENTS {
        if !hooks_for(&file.document, event).iter().any(|(_, command)| is_installed_hook(command)) {
            add_hook(&mut file.document, event, keys.hook_group(event))?;
        }
    }
    Some(())
}

/// Removes ctx's hooks and the trust in them, but for those that `stays` picks by event and
/// command.
pub(super) fn take_out(file: &mut ConfigFile, stays: impl Fn(&str, &str) -> bool) {
    let paths = file.path_spellings();
    for event in EVENTS.into_iter().chain([FORMER_EVENT]) {
        let hooks = hooks_for(&file.document, event).into_iter();
        let going =
            hooks.filter(|(_, command)| is_installed_hook(command) && !stays(event, command));
        let places: Vec<_> = going.map(|(place, _)| place).collect();
        // The last goes first, so that the places of the others stay true.
        for place in places.into_iter().rev() {
            remove_hook(&mut file.document, event, place);
            for path in &paths {
                // A hook's TOML key under `hooks.state` is `FILE:pre_tool_use:GROUP:HOOK`.
                let prefix = format!("{}:{}:", path.display(), snake_case(event));
                remove_trust(&mut file.document, &prefix, place);
            }
        }
    }
}

/// Trusts and enables these `hooks` of ctx's.
pub(super) fn trust(document: &mut DocumentMut, hooks: &[Hook]) {
    for hook in hooks.iter().filter(|hook| !hook.is_active()) {
        set(document, &["hooks", "state", &hook.key], trusted(&hook.current_hash).into());
    }
}

/// Removes the trust that was given to one of the `known` hooks of ctx's in another place than
/// that of a `current` one: before it was moved, or on another machine.
pub(super) fn remove_stale_trust(document: &mut DocumentMut, known: &[Hook], current: &[Hook]) {
    let states = lookup(document, &["hooks", "state"]).and_then(Item::as_table_like);
    let is_stale = |(key, state): &(&str, &Item)| {
        let hash = state.get("trusted_hash").and_then(Item::as_str);
        known.iter().chain(current).any(|hook| Some(hook.current_hash.as_str()) == hash)
            && current.iter().all(|hook| hook.key != *key)
    };
    let states = states.into_iter().flat_map(|states| states.iter());
    let keys: Vec<String> = states.filter(is_stale).map(|(key, _)| key.into()).collect();
    for key in keys {
        remove(document, &["hooks", "state", &key]);
    }
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
