//! Finds secrets by their form, or by the name that they are given.
//!
//! Text is read as a [`Reading`] shows it. One pass finds every word that a secret could be near: a
//! token's prefix, a name such as `password`, the `://` of a URL. [`pair`] then ties values to
//! names, and [`mod@judge`] says which of those are secrets. Every look around a word is bounded,
//! so time is linear whatever the input.

mod anchors;
mod file;
mod judge;
mod pair;
mod pem;
mod reading;
mod search;
mod token_formats;
mod tokens;

use self::anchors::Anchor;
pub(crate) use self::file::file_at;
use self::judge::judge;
pub(crate) use self::judge::{Place, looks_random};
pub use self::judge::{is_distinctive, is_settings_file};
pub(crate) use self::pair::{Meaning, meaning};
pub(crate) use self::reading::Reading;
use crate::{Finding, Kind};

/// The secrets that the built-in rules find in `text`, in order. None overlaps another.
pub fn detect(text: &[u8]) -> Vec<Finding> {
    let reading = Reading::of(text);
    reading.in_original(reading.secrets(Place::Unknown))
}

/// The service that issued `value`, if the whole of `value` is one token.
pub(crate) fn service_of(value: &[u8]) -> Option<Kind> {
    let mut service = None;
    anchors::each(&value[..value.len().min(96)], |anchor, marker| {
        if let (Anchor::Token(rule), None) = (anchor, service) {
            let token = tokens::at(value, marker.start, rule, &mut 0);
            service = token.filter(|token| token.span == (0..value.len())).map(|token| token.kind);
        }
    });
    service
}

/// Whether an environment variable holds a secret.
pub(crate) fn is_secret_variable(name: &[u8], value: &[u8]) -> bool {
    let text = [name, b"=", value].concat();
    let pair = pair::variable(&text, name.len());
    pair.is_some_and(|pair| judge(&text, &pair, || Place::Settings).is_some())
}
