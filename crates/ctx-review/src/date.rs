//! Times, as reports show them.

/// The Unix time `seconds`, as in `2026-03-01 14:05 UTC`.
pub fn date(seconds: i64) -> String {
    let time = jiff::Timestamp::from_second(seconds).unwrap_or_default();
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
