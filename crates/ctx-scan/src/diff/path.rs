//! The path of a file, from the ways in which a diff's header spells it.

/// No real path is this long. The limit keeps the search for the middle of a header short.
const LONGEST_HEADER: usize = 16 << 10;

/// The path in `a/PATH b/PATH`, whatever the two prefixes are, if the file has kept its name.
pub(super) fn from_both_names(names: &[u8]) -> Option<String> {
    if names.len() > LONGEST_HEADER {
        return None;
    }
    memchr::memchr_iter(b' ', names).find_map(|middle| {
        let old = unquoted(&names[..middle]);
        let new = unquoted(&names[middle + 1..]);
        if old == new {
            return Some(new);
        }
        let (_, old) = old.split_once('/')?;
        let (_, new) = new.split_once('/')?;
        (old == new).then(|| new.into())
    })
}

/// The path in the `---` and `+++` lines. For a deleted file, this is the old path.
pub(super) fn from_markers(old: &[u8], new: &[u8]) -> String {
    // A tab is followed by the file's time, or by nothing.
    let name = |marker: &[u8]| unquoted(marker.split(|&byte| byte == b'\t').next().unwrap_or(b""));
    let old = name(old);
    let new = name(new);
    match (old.strip_prefix("a/"), new.strip_prefix("b/")) {
        (Some(_), Some(path)) => path.into(),
        (None, Some(path)) if old == "/dev/null" => path.into(),
        (path, _) if new == "/dev/null" => path.unwrap_or(&old).into(),
        _ => new,
    }
}

/// A name without the quotes and escapes that git gives to an unusual one.
pub(super) fn unquoted(name: &[u8]) -> String {
    let [b'"', inside @ .., b'"'] = name else { return String::from_utf8_lossy(name).into() };
    let mut rest = inside;
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                ((high - b'0') * 64 + (middle - b'0') * 8 + (low - b'0'), 4)
            }
            [b'\\', letter, ..] => (escaped_by(letter), 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

fn escaped_by(letter: u8) -> u8 {
    let control = b"abtnvfr".iter().zip(7..).find(|(known, _)| **known == letter);
    control.map_or(letter, |(_, byte)| byte)
}
