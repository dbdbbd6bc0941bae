//! libFuzzer on the target that `CTX_FUZZ_TARGET` names. `cargo xtask fuzz` builds and runs this.
#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<ctx_fuzz::Target> = LazyLock::new(|| {
    let name = std::env::var("CTX_FUZZ_TARGET").unwrap_or_default();
    ctx_fuzz::TARGETS
        .iter()
        .find(|target| target.0 == name)
        .expect("CTX_FUZZ_TARGET names a target")
        .1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
