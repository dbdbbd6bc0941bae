//! The time.

/// A day in milliseconds.
pub(crate) const DAY: i64 = 24 * 3_600_000;

/// Now, in Unix milliseconds.
pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
