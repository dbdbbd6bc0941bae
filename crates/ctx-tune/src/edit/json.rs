//! Edits of a JSON file that keep its comments and its layout.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

const OTHER_TYPE: &str = "a key on the way to the setting has another type of value";

fn root(text: &str) -> Result<CstRootNode, String> {
    CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string())
}

pub(super) fn parse(text: &str) -> Result<Value, String> {
    Ok(root(text)?.to_serde_value().unwrap_or_default())
}

/// Returns `text` with `value` set under `keys` or, if `is_added`, appended to the list there.
pub(super) fn put(
    text: &str,
    keys: &[String],
    value: &Value,
    is_added: bool,
) -> Result<String, String> {
    let root = root(text)?;
    let (last, objects) = objects_along(&root, keys).ok_or(OTHER_TYPE)?;
    let object = objects.last().ok_or(OTHER_TYPE)?;
    match object.get(last) {
        _ if is_added => {
            drop(object.array_value_or_create(last).ok_or(OTHER_TYPE)?.append(input(value)))
        }
        Some(property) => property.set_value(input(value)),
        None => drop(object.append(last, input(value))),
    }
    Ok(root.to_string())
}

/// Returns `text` without the value under `keys`, or without `element` in the list there. An object
/// or a list that becomes empty is removed too, unless its key is among the first `known_keys` of
/// `keys`.
pub(super) fn take_out(
    text: &str,
    keys: &[String],
    element: Option<&Value>,
    known_keys: usize,
) -> Result<String, String> {
    let root = root(text)?;
    let (last, objects) = objects_along(&root, keys).ok_or(OTHER_TYPE)?;
    let innermost = objects.last().ok_or(OTHER_TYPE)?;
    if let Some(element) = element {
        let list = innermost.array_value(last).ok_or(OTHER_TYPE)?.elements();
        let own = list.into_iter().rfind(|node| node.to_serde_value().as_ref() == Some(element));
        own.into_iter().for_each(jsonc_parser::cst::CstNode::remove);
    } else if let Some(property) = innermost.get(last) {
        property.remove();
    }
    for (object, key) in objects.iter().zip(keys).skip(known_keys).rev() {
        let is_empty = object.object_value(key).is_some_and(|inner| inner.properties().is_empty())
            || object.array_value(key).is_some_and(|inner| inner.elements().is_empty());
        if let Some(property) = object.get(key).filter(|_| is_empty) {
            property.remove();
        }
    }
    Ok(root.to_string())
}

/// The last key, and the object that holds each of the `keys`. Missing objects are created.
fn objects_along<'a>(root: &CstRootNode, keys: &'a [String]) -> Option<(&'a str, Vec<CstObject>)> {
    let (last, outer) = keys.split_last()?;
    let mut objects = vec![root.object_value_or_create()?];
    for key in outer {
        objects.push(objects.last()?.object_value_or_create(key)?);
    }
    Some((last, objects))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(list) => CstInputValue::Array(list.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, field)| (key.clone(), input(field))).collect(),
        ),
    }
}
