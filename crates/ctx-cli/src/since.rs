//! The value of `--since`.

use anyhow::{Context, Result};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// Unix milliseconds, from a date or a time in UTC, a time with its offset, or a span back from
/// now.
pub(crate) fn parse(text: &str) -> Result<i64> {
    let text = text.trim().to_ascii_lowercase();
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    let ago = || {
        let span = text.parse::<Span>().ok()?.abs();
        Some(Timestamp::now().to_zoned_datetime(TimeZone::UTC).checked_sub(span).ok()?.timestamp())
    };
    let time = text.parse::<Timestamp>().ok().or_else(in_utc).or_else(ago);
    Ok(time
        .context("give a date such as 2026-12-01, or a span such as 30d or 12h")?
        .as_millisecond())
}
