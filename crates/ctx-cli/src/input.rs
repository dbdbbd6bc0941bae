//! What commands take from outside: a file or standard input, within a limit, and the time.

use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ctx_core::{read_within, take_within};

/// The working folder, for libraries that take it as an argument.
pub(crate) fn working_folder() -> &'static Path {
    Path::new(".")
}

/// Reads at most `limit` bytes from `path`. Returns the name to show in messages, and the bytes. No
/// path, or `-`, means standard input.
pub(crate) fn read(path: Option<&Path>, limit: u64) -> Result<(String, Vec<u8>)> {
    let path = path.filter(|&path| path != Path::new("-"));
    let name = path.map_or_else(|| "standard input".into(), |path| path.display().to_string());
    let bytes =
        path.map_or_else(|| take_within(io::stdin(), limit), |path| read_within(path, limit));
    let bytes = bytes.with_context(|| format!("cannot read {name}"))?;
    Ok((name, bytes))
}

/// As [`read`], as text.
pub(crate) fn text(path: Option<&Path>, limit: u64) -> Result<(String, String)> {
    let (name, bytes) = read(path, limit)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!is_malformed, "{name} is not UTF-8");
    Ok((name, text.into_owned()))
}

/// The present in Unix seconds, or the time that `SOURCE_DATE_EPOCH` gives.
pub(crate) fn now() -> Result<i64> {
    let Some(seconds) = std::env::var("SOURCE_DATE_EPOCH").ok().filter(|s| !s.is_empty()) else {
        return Ok(jiff::Timestamp::now().as_second());
    };
    let time = seconds.trim().parse().ok().filter(|&s| jiff::Timestamp::from_second(s).is_ok());
    time.with_context(|| format!("SOURCE_DATE_EPOCH is {seconds:?}, and not a count of seconds"))
}

/// The clock's time in Unix milliseconds, whatever `SOURCE_DATE_EPOCH` says.
pub(crate) fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
