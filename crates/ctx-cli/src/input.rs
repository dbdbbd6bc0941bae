//! What commands take from outside: a file or standard input, within a limit, and the time.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};

/// The name to show, and the bytes. No path, or `-`, is standard input.
pub(crate) fn read(path: Option<&Path>, limit: u64) -> Result<(String, Vec<u8>)> {
    let path = path.filter(|&path| path != Path::new("-"));
    let name = path.map_or_else(|| "standard input".into(), |path| path.display().to_string());
    let too_large = || format!("{name} is larger than the limit of {} MiB", limit >> 20);
    let size = path.and_then(|path| path.metadata().ok()).map_or(0, |file| file.len());
    ensure!(size <= limit, too_large());
    let mut bytes = Vec::with_capacity(size as usize);
    let read = match path {
        Some(path) => {
            File::open(path).and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        }
        None => io::stdin().take(limit + 1).read_to_end(&mut bytes),
    };
    ensure!(read.with_context(|| format!("cannot read {name}"))? as u64 <= limit, too_large());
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
