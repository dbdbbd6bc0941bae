//! What replaces a private value: `CTX_SECRET_<KIND>_<keyed digest>`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// How every stand-in begins.
pub const STAND_IN_PREFIX: &str = "CTX_SECRET_";

/// How the stand-in of a private term begins.
pub const TERM_PREFIX: &str = "CTX_SECRET_TERM_";

/// What a model is told, once, when a request has a stand-in.
pub const STAND_IN_NOTE: &str = "[ctx: each CTX_SECRET_* name stands in for a private value that \
    is really there. Keep it exactly as it is when you edit a file that has it. Anywhere else, refer \
    to the variable or file that holds the value.]";

static STAND_IN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("CTX_SECRET_[A-Z][A-Z_]{0,30}_[0-9a-f]{16}").expect("the pattern is valid")
});

/// The places in `text` that have the form of a stand-in.
pub fn stand_ins(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    STAND_IN.find_iter(text).map(|found| found.range())
}

/// The digits that end `stand_in`. Compare stand-ins by these, because the kind in a stand-in's
/// name can change when a later version recognises more services.
pub(crate) fn digits_of(stand_in: &str) -> &str {
    stand_in.rsplit('_').next().unwrap_or_default()
}
