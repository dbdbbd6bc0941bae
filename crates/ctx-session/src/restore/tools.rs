//! What ctx must know of a host's tools to put real values in place of the stand-ins in a call.

use std::path::PathBuf;

use ctx_prune::Call;

/// A host's own tools.
pub trait HostTools {
    /// What `call` would do.
    fn effect<'a>(&self, call: &'a Call) -> Effect<'a>;
    /// The file that the host resolves a tool's `path` to.
    fn resolve(&self, path: &str) -> PathBuf;
}

/// What a tool call would do.
#[derive(Clone, Debug)]
pub enum Effect<'a> {
    /// The call changes one file.
    Changes {
        /// The path, as the model wrote it.
        path: &'a str,
        /// The change.
        text: NewText<'a>,
    },
    /// The call only reads local files.
    Looks,
    /// The call runs a script, and each call that the script makes is checked separately.
    Delegates,
    /// Anything else.
    Other,
}

/// What a call puts into a file.
#[derive(Clone, Debug)]
pub enum NewText<'a> {
    /// The file's whole new text.
    Whole(&'a str),
    /// Pairs of an old text and the new one for it, in order.
    Replacements(Vec<(&'a str, &'a str)>),
}
