//! Puts ctx's entries into Codex's `config.toml` and takes them out, and leaves the rest as it is.

use toml_edit::{ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value};

/// The table at `key`, which is created if it is missing. `None` if something else is there.
fn table<'a>(
    document: &'a mut DocumentMut,
    key: &[impl AsRef<str>],
) -> Option<&'a mut dyn TableLike> {
    let mut table: &mut dyn TableLike = document.as_table_mut();
    for part in key {
        if !table.contains_key(part.as_ref()) {
            let mut new = Table::new();
            new.set_implicit(true);
            table.insert(part.as_ref(), new.into());
        }
        table = table.get_mut(part.as_ref())?.as_table_like_mut()?;
    }
    Some(table)
}

fn existing<'a>(document: &'a mut DocumentMut, key: &[impl AsRef<str>]) -> Option<&'a mut Item> {
    key.iter().try_fold(document.as_item_mut(), |item, part| {
        item.as_table_like_mut()?.get_mut(part.as_ref())
    })
}

/// Sets `key`. A comment beside its old value stays.
pub(super) fn set(
    document: &mut DocumentMut,
    key: &[impl AsRef<str>],
    mut value: Value,
) -> Option<()> {
    let (last, parents) = key.split_last()?;
    let table = table(document, parents)?;
    if let Some(old) = table.get_mut(last.as_ref()).and_then(Item::as_value_mut) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
    } else {
        // A table with a header reads better than an inline one. Under an inline parent, it becomes
        // inline again.
        let item = Item::from(value).into_table().map_or_else(|item| item, Item::Table);
        table.insert(last.as_ref(), item);
    }
    Some(())
}

/// Removes `key`, and the tables above it that are then empty and have no header of their own.
pub(super) fn remove(document: &mut DocumentMut, key: &[impl AsRef<str>]) -> Option<Item> {
    let (last, parents) = key.split_last()?;
    let parent = existing(document, parents)?;
    let is_implicit =
        parent.as_table().is_some_and(|table| table.is_implicit() || table.is_dotted());
    let parent = parent.as_table_like_mut()?;
    let removed = parent.remove(last.as_ref());
    if is_implicit && parent.is_empty() {
        remove(document, parents);
    }
    removed
}

pub(super) fn add_hook(document: &mut DocumentMut, event: &str, group: InlineTable) -> Option<()> {
    let hooks = table(document, &["hooks"])?;
    match hooks.get_mut(event) {
        Some(Item::ArrayOfTables(groups)) => groups.push(group.into_table()),
        Some(Item::Value(Value::Array(groups))) => groups.push(group),
        Some(_) => return None,
        None => drop(hooks.insert(event, ArrayOfTables::from_iter([group.into_table()]).into())),
    }
    Some(())
}

/// The position of a hook among those of its event.
#[derive(Clone, Copy)]
pub(super) struct Place {
    group: usize,
    hook: usize,
    /// The hook is the only one of its group, so removing it removes the group.
    is_alone: bool,
}

fn elements(list: &Item) -> impl Iterator<Item = &Item> {
    (0..).map_while(|at: usize| list.get(at))
}

/// The place and the command of each hook for `event`.
pub(super) fn hooks_for<'a>(document: &'a DocumentMut, event: &str) -> Vec<(Place, &'a str)> {
    let groups = document.get("hooks").and_then(|hooks| hooks.get(event));
    let mut found = Vec::new();
    for (group, item) in groups.into_iter().flat_map(elements).enumerate() {
        let Some(hooks) = item.get("hooks") else { continue };
        for (hook, item) in elements(hooks).enumerate() {
            let command = item.get("command").and_then(Item::as_str).unwrap_or_default();
            found.push((Place { group, hook, is_alone: hooks.get(1).is_none() }, command));
        }
    }
    found
}

/// Puts a hook that does nothing in the place of the one for `event` at `place`.
pub(super) fn disarm_hook(document: &mut DocumentMut, event: &str, place: Place) {
    let harmless = InlineTable::from_iter([("type", "command"), ("command", "true")]);
    let hook = document["hooks"][event][place.group]["hooks"][place.hook].as_table_like_mut();
    if let Some(hook) = hook {
        hook.clear();
        for (key, value) in harmless {
            hook.insert(&key, value.into());
        }
    }
}

/// Removes the hook for `event` at `place`.
pub(super) fn remove_hook(document: &mut DocumentMut, event: &str, place: Place) -> Option<()> {
    let groups = existing(document, &["hooks", event])?;
    let (list, index) = if place.is_alone {
        (&mut *groups, place.group)
    } else {
        (&mut groups[place.group]["hooks"], place.hook)
    };
    match list {
        Item::ArrayOfTables(tables) => drop(tables.remove(index)),
        other => drop(other.as_array_mut()?.remove(index)),
    }
    if groups.get(0).is_none() {
        remove(document, &["hooks", event]);
    }
    Some(())
}

/// Removes the trust in the hook that was at `place`. The TOML keys under `hooks.state` are
/// `prefix` and then a hook's position, so those of the user's later hooks are renumbered as the
/// hooks move up.
pub(super) fn remove_trust(document: &mut DocumentMut, prefix: &str, place: Place) {
    let state = existing(document, &["hooks", "state"]).and_then(|item| item.as_table_like());
    let numbers = |key: &str| {
        let (group, hook) = key.strip_prefix(prefix)?.split_once(':')?;
        Some((group.parse::<usize>().ok()?, hook.parse::<usize>().ok()?))
    };
    let mut all: Vec<_> =
        state.into_iter().flat_map(TableLike::iter).filter_map(|(key, _)| numbers(key)).collect();
    all.retain(|&(group, hook)| {
        (group, hook) >= (place.group, place.hook) && (place.is_alone || group == place.group)
    });
    all.sort_unstable();
    for (group, hook) in all {
        let trust = remove(document, &["hooks", "state", &format!("{prefix}{group}:{hook}")]);
        let moved = match place.is_alone {
            true if group > place.group => format!("{prefix}{}:{hook}", group - 1),
            false if hook > place.hook => format!("{prefix}{group}:{}", hook - 1),
            _ => continue,
        };
        if let Some(Ok(trust)) = trust.map(Item::into_value) {
            set(document, &["hooks", "state", &moved], trust);
        }
    }
}

/// Puts the comments that were in the text `before`, and have since been lost, at the end of
/// `document`. Removing a key or a table also removes the comment above it.
pub(super) fn keep_comments(document: &mut DocumentMut, before: &str) {
    let now = document.to_string();
    let is_lost = |line: &&str| line.trim_start().starts_with('#') && !now.contains(line);
    let lost: Vec<&str> = before.lines().filter(is_lost).flat_map(|line| [line, "\n"]).collect();
    document.set_trailing(lost.concat() + document.trailing().as_str().unwrap_or_default());
}
