//! How deep a parser may have to recurse for a script. oxc has no limit of its own, and running out
//! of stack ends the process.

const MAX_BRACKETS: usize = 1_000;
const MAX_DEPTH: usize = 100_000;
/// A bracket takes the parser through every level of precedence.
const BRACKET: usize = 8;
const STACK_PER_DEPTH: usize = 4 << 10;

/// Counts the tokens within one pair of brackets that may each make the parser recurse once more.
#[derive(Default)]
struct Level {
    /// The number of tokens since the last `,` or `;`.
    run: usize,
    /// The depth from each `else` and each unclosed `<`, which go on nesting past a `,` or `;`.
    held: usize,
}

/// The bytes of stack that parsing `text` needs, or the offset where it is nested too deep. Strings
/// and comments are counted as code, which for real files only adds a little.
pub(super) fn stack_for(text: &str) -> Result<usize, (usize, String)> {
    let mut outer = Vec::new();
    let mut level = Level::default();
    let mut around = 0;
    let mut deepest = 0;
    let mut in_word = false;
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
            b'>' => {
                level.run += 1;
                level.held = level.held.saturating_sub(2);
            }
            b'e' if !in_word && text[at..].starts_with("else") => level.held += 1,
            _ if byte.is_ascii_whitespace() || (is_word && in_word) => {}
            _ => level.run += 1,
        }
        in_word = is_word;
        deepest = deepest.max(around + level.run + level.held);
        if outer.len() > MAX_BRACKETS {
            return Err((at, "brackets are nested over the limit of 1,000".into()));
        } else if deepest > MAX_DEPTH {
            return Err((at, "an expression is over the limit of 100,000 tokens".into()));
        }
    }
    Ok((256 << 10) + deepest * STACK_PER_DEPTH)
}
