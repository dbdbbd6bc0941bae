//! The wording of sizes and counts, so that every part of ctx writes them alike.

use std::borrow::Cow;

/// `950`, `12.3K`, `310K`, `4.5M`.
pub fn compact(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        1_000..99_950 => format!("{:.1}K", number as f64 / 1e3),
        99_950..999_500 => format!("{:.0}K", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// `$12.30`, and `$0.0042` where cents would show nothing.
pub fn dollars(amount: f64) -> String {
    let decimals = if amount > 0.0 && amount < 0.095 { 4 } else { 2 };
    format!("${amount:.decimals$}")
}

/// `1 line`, `2 lines`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// At most `limit` bytes of `text`, and an ellipsis if there was more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}…", &text[..text.floor_char_boundary(limit)]).into()
}

/// The line of `text` that the byte at `offset` is on, from 1.
pub fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// As [`line_at`], for many offsets in one text.
#[derive(Debug)]
pub struct Lines(Vec<usize>);

impl Lines {
    /// The lines of `text`.
    pub fn of(text: &str) -> Self {
        Self(text.match_indices('\n').map(|(at, _)| at).collect())
    }

    /// The line that the byte at `offset` is on, from 1.
    pub fn at(&self, offset: usize) -> usize {
        self.0.partition_point(|&end| end < offset) + 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_round_into_the_right_unit() {
        let written = [999, 1_000, 99_960, 999_499, 999_500].map(compact);
        assert_eq!(written, ["999", "1.0K", "100K", "999K", "1.0M"]);
    }

    #[test]
    fn clipping_never_splits_a_character() {
        assert_eq!(clip("aéb", 2), "a…");
        assert_eq!(clip("aéb", 4), "aéb");
    }
}
