//! The formats that ctx masks and does not edit, such as Chat Completions, Google's and Bedrock's.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::edit::Edit;
use crate::format::Format;
use crate::outline::{Fault, Outline};
use crate::part::Part;

/// Any request that is a JSON object. Its text can be masked, and edits leave it as it is.
#[derive(Clone, Copy, Debug)]
pub struct AnyFormat;

impl Format for AnyFormat {
    fn history_fields(&self) -> &'static [&'static str] {
        &["messages", "input", "contents"]
    }

    fn splits_replies(&self) -> bool {
        true
    }

    fn pieces(&self, item: Value) -> Vec<Value> {
        vec![item]
    }

    fn part(&self, _: Value, _: &[&str]) -> Part {
        Part::Silent
    }

    fn edited(&self, items: Vec<Value>, _: &[Edit]) -> Vec<Value> {
        items
    }

    fn faults(&self, _: &[&Outline]) -> BTreeSet<Fault> {
        BTreeSet::new()
    }
}
