//! Parses a script, in bounded time and stack.

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::SourceType;

use super::evaluate;
use crate::conversation::message::Call;

/// The longest code-mode script, in bytes, that ctx follows call by call. In a longer one it looks
/// only for literal commands and patches.
const MOST_SCRIPT_BYTES: usize = 32_768;
/// The parser recurses, and each byte of a script can open a level.
const STACK_PER_BYTE: usize = 4 << 10;
/// The parser tries some brackets in two ways, so its time grows faster than their depth.
const MOST_DEPTH: usize = 200;

/// The calls that `script` makes as `tools.name(…)`, in order, if it can be read.
pub(super) fn calls_of(script: &str) -> Option<Vec<Call>> {
    if script.len() > MOST_SCRIPT_BYTES || depth_of(script) > MOST_DEPTH {
        return None;
    }
    let stack = (128 << 10) + script.len() * STACK_PER_BYTE;
    stacker::maybe_grow(stack, stack, || {
        let allocator = Allocator::default();
        let options = ParseOptions {
            allow_return_outside_function: true,
            preserve_parens: false,
            ..ParseOptions::default()
        };
        let parsed =
            Parser::new(&allocator, script, SourceType::mjs()).with_options(options).parse();
        if parsed.panicked { None } else { evaluate::calls_of(&parsed.program) }
    })
}

/// The deepest that round brackets are nested, also in strings.
fn depth_of(script: &str) -> usize {
    let depths = script.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}
