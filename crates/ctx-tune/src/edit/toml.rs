//! Edits of a TOML file that keep its comments and its layout.

use serde_json::Value;
use toml_edit::{DocumentMut, Item};

pub(super) fn parse(text: &str) -> Result<Value, String> {
    ::toml::from_str(text).map_err(|error| error.message().into())
}

/// Returns `text` with the boolean `switch` set under `keys` or, if there is none, with the last
/// key removed. The enclosing table must exist.
pub(super) fn set(text: &str, keys: &[String], switch: Option<&Value>) -> Result<String, String> {
    let mut document: DocumentMut =
        text.parse().map_err(|error: toml_edit::TomlError| error.message().to_owned())?;
    let (last, outer) = keys.split_last().ok_or("the setting has no key")?;
    let item = outer.iter().try_fold(document.as_item_mut(), |item, key| item.get_mut(key));
    let table = item.and_then(Item::as_table_like_mut).ok_or("the setting's table is missing")?;
    match switch.and_then(Value::as_bool) {
        Some(is_on) => {
            let slot = table.entry(last).or_insert(Item::None);
            let mut value = toml_edit::Value::from(is_on);
            if let Some(old) = slot.as_value() {
                *value.decor_mut() = old.decor().clone();
            }
            *slot = Item::Value(value);
        }
        None => drop(table.remove(last)),
    }
    let new = document.to_string().replace("\r\n", "\n");
    Ok(if text.contains("\r\n") { new.replace('\n', "\r\n") } else { new })
}
