//! Real values, and putting them in place of their stand-ins.

use std::collections::BTreeMap;

use ctx_egress::{Vault, stand_ins};
use ctx_prune::each_string;
use serde_json::Value;

/// Real values, keyed by their stand-ins.
pub(super) type Values = BTreeMap<String, String>;

pub(super) fn values_in(vault: &Vault, arguments: &Value) -> Values {
    let mut values = Values::new();
    each_string(arguments, &mut |text| {
        for name in stand_ins(text.as_bytes()).map(|span| &text[span]) {
            values.extend(
                vault.value(name).map(|value| (name.into(), String::from_utf8_lossy(value).into())),
            );
        }
    });
    values
}

pub(super) fn replace(text: &str, values: &Values) -> String {
    let mut restored = String::new();
    let mut copied = 0;
    for span in stand_ins(text.as_bytes()) {
        if let Some(value) = values.get(&text[span.clone()]) {
            restored.extend([&text[copied..span.start], value]);
            copied = span.end;
        }
    }
    restored + &text[copied..]
}

pub(super) fn substitute(arguments: &mut Value, values: &Values) {
    match arguments {
        Value::String(text) => *text = replace(text, values),
        Value::Array(items) => items.iter_mut().for_each(|item| substitute(item, values)),
        Value::Object(fields) => fields.values_mut().for_each(|item| substitute(item, values)),
        _ => {}
    }
}
