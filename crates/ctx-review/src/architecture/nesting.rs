//! How deep a parser may have to recurse for a script. oxc has no limit of its own, and running out
//! of stack ends the process.

const MAX_BRACKETS: usize = 1_000;
const MAX_DEPTH: usize = 100_000;
/// A bracket takes the parser through every level of precedence.
const BRACKET: usize = 8;
const STACK_PER_STEP: usize = 4 << 10;

/// Tokens that may each be a step deeper, within one pair of brackets.
#[derive(Default)]
struct Level {
    /// Since the last `,` or `;`.
    run: usize,
    /// Each `else`, and each `<` that is open, since those nest across both.
    held: usize,
}

/// The stack that `text` needs, or where it is nested too deep. It counts strings and comments as
/// code, which for real files only adds a little.
pub(super) fn stack_for(text: &str) -> Result<usize, (usize, String)> {
    let (mut outer, mut level) = (Vec::new(), Level::default());
    let (mut around, mut deepest, mut in_word) = (0, 0, false);
    for (at, byte) in text.bytes().enumerate() {
        let is_word = byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
        match byte {
            b'(' | b'[' | b'{' => {
                around += level.run + level.held + BRACKET;
                outer.push(std::mem::take(&mut level));
            }
            b')' | b']' | b'}' => {
                let Some(above) = outer.pop() else { continue };
                around -= above.run + above.held + BRACKET;
                level = Level { run: above.run + 1, ..above };
            }
            b',' | b';' => level.run = 0,
            b'<' => level.held += 2,
            b'>' => (level.run, level.held) = (level.run + 1, level.held.saturating_sub(2)),
            b'e' if !in_word && text[at..].starts_with("else") => level.held += 1,
            _ if byte.is_ascii_whitespace() || (is_word && in_word) => {}
            _ => level.run += 1,
        }
        (in_word, deepest) = (is_word, deepest.max(around + level.run + level.held));
        if outer.len() > MAX_BRACKETS {
            return Err((at, "brackets are nested over the limit of 1,000".into()));
        } else if deepest > MAX_DEPTH {
            return Err((at, "an expression is over the limit of 100,000 tokens".into()));
        }
    }
    Ok((256 << 10) + deepest * STACK_PER_STEP)
}
