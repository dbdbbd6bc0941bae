//! Values in a PDF's dictionaries. One that is missing or of another type is taken as empty.

use lopdf::{Dictionary, Document, Object};

pub(super) fn dictionary<'a>(
    document: &'a Document,
    parent: &'a Dictionary,
    key: &[u8],
) -> Option<&'a Dictionary> {
    parent.get_deref(key, document).and_then(Object::as_dict).ok()
}

pub(super) fn array<'a>(
    document: &'a Document,
    parent: &'a Dictionary,
    key: &[u8],
) -> &'a [Object] {
    parent.get_deref(key, document).and_then(Object::as_array).map_or(&[], Vec::as_slice)
}

pub(super) fn name<'a>(parent: &'a Dictionary, key: &[u8]) -> &'a [u8] {
    parent.get(key).and_then(Object::as_name).unwrap_or_default()
}

pub(super) fn number(document: &Document, object: &Object) -> Option<f32> {
    document.dereference(object).ok()?.1.as_float().ok()
}
