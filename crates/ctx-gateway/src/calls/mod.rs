//! Tool calls that hold a stand-in or a stub: what each host's tools do, and what becomes of a
//! call.

mod patch;
mod shell_patch;
mod shell_word;
mod tools;
mod verdict;

pub(crate) use verdict::{Verdict, escapes_hook, has_marker, judge, needs_no_hook};
