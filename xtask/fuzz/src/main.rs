//! libFuzzer on the target that `CTX_FUZZ_TARGET` names. `cargo xtask fuzz` builds and runs this.
#![no_main]

use std::sync::LazyLock;

use serde_json::{Value, json};

static TARGET: LazyLock<ctx_fuzz::Target> = LazyLock::new(|| {
    let name = std::env::var("CTX_FUZZ_TARGET").unwrap_or_default();
    ctx_fuzz::TARGETS
        .iter()
        .find(|target| target.0 == name)
        .expect("CTX_FUZZ_TARGET names a target")
        .1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

// Most formats here are lines of JSON, and changed bytes seldom leave an extreme value in valid JSON.
libfuzzer_sys::fuzz_mutator!(|bytes: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    match with_odd_value(&bytes[..size], &mut rng).filter(|new| new.len() <= most) {
        Some(new) if rng.bool() => {
            bytes[..new.len()].copy_from_slice(&new);
            new.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(bytes, size, most),
    }
});

/// `bytes` with one value on one line replaced.
fn with_odd_value(bytes: &[u8], rng: &mut fastrand::Rng) -> Option<Vec<u8>> {
    let mut lines: Vec<Vec<u8>> = bytes.split(|&byte| byte == b'\n').map(Into::into).collect();
    let line = rng.choice(&mut lines)?;
    let mut json: Value = serde_json::from_slice(line).ok()?;
    let odd =
        json!([0, -1, u64::MAX, i64::MAX, i64::MIN, 1e308, 1e-300, null, true, "", "é😀", [], {}]);
    *descend(&mut json, rng)? = rng.choice(odd.as_array()?)?.clone();
    *line = json.to_string().into();
    Some(lines.join(&b'\n'))
}

fn descend<'a>(value: &'a mut Value, rng: &mut fastrand::Rng) -> Option<&'a mut Value> {
    let inner = match value {
        _ if rng.u8(..16) == 0 => return Some(value),
        Value::Array(items) => rng.choice(items)?,
        Value::Object(fields) => rng.choice(fields.values_mut())?,
        leaf => return Some(leaf),
    };
    descend(inner, rng)
}
