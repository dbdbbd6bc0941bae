//! Detection and masking. Every secret here is made at run time.

mod binary;
mod forms;
mod printed;
mod quoted;
mod values;
mod wide;

use ctx_egress::{Key, Masker, Private, stand_ins};
use fastrand::Rng;

const ALNUM: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const HEX: &str = "0123456789abcdef";

fn random(rng: &mut Rng, alphabet: &str, length: usize) -> String {
    (0..length).map(|_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())])).collect()
}

fn masker(private: &Private) -> Masker {
    Masker::new(Key::new([1; 32]), private).unwrap()
}

fn mask_with(mut masker: Masker, text: &str) -> String {
    masker.learn_from(text.as_bytes());
    masker.mask(text).text.into()
}

fn mask(text: &str) -> String {
    mask_with(masker(&Private::default()), text)
}

/// `text` masked, with each stand-in as `#`.
fn shape(text: &str) -> String {
    shorten(mask(text))
}

fn shorten(mut masked: String) -> String {
    for span in stand_ins(masked.clone().as_bytes()).collect::<Vec<_>>().into_iter().rev() {
        masked.replace_range(span, "#");
    }
    masked
}
