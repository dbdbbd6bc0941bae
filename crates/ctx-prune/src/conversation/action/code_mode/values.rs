//! JavaScript's operations on the values that are known of a script. An unknown one is `null`.

use oxc_ast::ast::BinaryOperator;
use serde_json::{Value, json};

/// The most times that one loop is followed.
pub(super) const MOST_ITERATIONS: usize = 64;
/// The placeholder for an unknown part of a string. The shell parser takes it for a variable.
const UNKNOWN: &str = "${…}";

pub(super) fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => UNKNOWN.into(),
    }
}

/// The items that a loop over `list` visits. A loop over an unknown or empty list runs once.
pub(super) fn iterations(list: Value) -> impl Iterator<Item = Value> {
    let items = match list {
        Value::Array(items) if !items.is_empty() => items,
        _ => vec![Value::Null],
    };
    items.into_iter().take(MOST_ITERATIONS)
}

pub(super) fn combined(left: &Value, operator: BinaryOperator, right: &Value) -> Value {
    match (operator, left.as_i64().zip(right.as_i64())) {
        (BinaryOperator::Addition, Some((left, right))) => left.checked_add(right).into(),
        (BinaryOperator::Addition, None) if left.is_string() || right.is_string() => {
            (as_text(left) + &as_text(right)).into()
        }
        (BinaryOperator::LessThan, Some((left, right))) => (left < right).into(),
        (BinaryOperator::LessEqualThan, Some((left, right))) => (left <= right).into(),
        _ => Value::Null,
    }
}

pub(super) fn part_of(mut whole: Value, key: &Value) -> Value {
    let part = match (&mut whole, key) {
        (Value::Array(items), Value::String(name)) if name == "length" => {
            return items.len().into();
        }
        (Value::Array(items), index) => index.as_u64().and_then(|at| items.get_mut(at as usize)),
        (Value::Object(fields), Value::String(name)) => fields.get_mut(name),
        _ => None,
    };
    part.map(Value::take).unwrap_or_default()
}

/// Evaluates the few methods with which scripts build their commands. Any other gives `null`.
pub(super) fn result_of_method(object: Value, method: &str, arguments: &[Value]) -> Value {
    match (object, method, arguments) {
        (Value::Array(items), "join", [Value::String(separator)]) if separator.len() < 64 => {
            items.iter().map(as_text).collect::<Vec<_>>().join(separator).into()
        }
        (Value::String(text), "trim", []) => text.trim().into(),
        (_, "entries", [Value::Object(fields)]) => {
            fields.iter().map(|(name, value)| json!([name, value])).collect()
        }
        (_, "values", [Value::Object(fields)]) => fields.values().cloned().collect(),
        (_, "stringify", [text @ Value::String(_)]) => text.to_string().into(),
        _ => Value::Null,
    }
}

/// The approximate cost in fuel of copying `value`.
pub(super) fn weight(value: &Value) -> usize {
    const PER_ITEM: usize = 16;
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(|item| PER_ITEM + weight(item)).sum(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| PER_ITEM + name.len() + weight(field)).sum()
        }
        _ => 0,
    }
}
