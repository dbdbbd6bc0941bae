//! The tokens of a Rust file, without its comments and its tests. Paths are found among tokens and
//! not in the syntax tree, because a macro's arguments have no other structure.

use tree_sitter::{Node, Parser};

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    /// A string keeps its quotes, and an identifier loses its `r#`.
    pub(super) text: &'a str,
    pub(super) line: usize,
}

#[derive(Default)]
pub(super) struct Tokens<'a> {
    pub(super) code: Vec<Token<'a>>,
    /// The modules that are declared as `#[cfg(test)] mod name;`.
    pub(super) test_modules: Vec<&'a str>,
}

/// The tokens of `text`. The error is the line of a broken `use`, or of a broken comment that may
/// hide one.
pub(super) fn of(text: &str) -> Result<Tokens<'_>, usize> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_rust::LANGUAGE.into()).map_err(|_| 1_usize)?;
    let tree = parser.parse(text, None).ok_or(1_usize)?;
    let mut tokens = Tokens::default();
    let mut pending = vec![tree.root_node()];
    while let Some(node) = pending.pop() {
        let code = &text[node.byte_range()];
        let line = node.start_position().row + 1;
        if node.has_error() && matches!(node.kind(), "use_declaration" | "block_comment") {
            return Err(line);
        }
        if node.kind().ends_with("comment") || code.is_empty() {
            continue;
        }
        if node.child_count() == 0 || node.kind().ends_with("literal") {
            tokens.code.push(Token { text: code.strip_prefix("r#").unwrap_or(code), line });
        } else {
            let children = children_without_tests(node, text, &mut tokens.test_modules);
            pending.extend(children.into_iter().rev());
        }
    }
    Ok(tokens)
}

fn children_without_tests<'tree, 'a>(
    node: Node<'tree>,
    text: &'a str,
    test_modules: &mut Vec<&'a str>,
) -> Vec<Node<'tree>> {
    let mut kept = Vec::new();
    let mut is_next_a_test = false;
    let mut is_rest_tests = false;
    for child in node.children(&mut node.walk()) {
        match child.kind() {
            "attribute_item" if is_test_attribute(&text[child.byte_range()]) => {
                is_next_a_test = true
            }
            "inner_attribute_item" if is_test_attribute(&text[child.byte_range()]) => {
                is_rest_tests = true;
            }
            "attribute_item" | "line_comment" | "block_comment" if is_next_a_test => {}
            kind if child.is_named() && (is_next_a_test || is_rest_tests) => {
                is_next_a_test = false;
                if kind == "mod_item" && child.child_by_field_name("body").is_none() {
                    let name = child.child_by_field_name("name");
                    test_modules.extend(name.map(|name| &text[name.byte_range()]));
                }
            }
            _ => kept.push(child),
        }
    }
    kept
}

/// Whether `attribute` keeps its item out of every build but a test's.
fn is_test_attribute(attribute: &str) -> bool {
    let packed: String = attribute.split_whitespace().collect();
    let inside = packed.trim_start_matches(['#', '!', '[']).trim_end_matches(']');
    let name = inside.split('(').next().unwrap_or(inside);
    let needs_test = |conditions: &str| {
        let mut depth = 0;
        let is_separator = |c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ',' && depth == 0
        };
        conditions.split(is_separator).any(|condition| condition == "test")
    };
    let all = inside.strip_prefix("cfg(all(").and_then(|rest| rest.strip_suffix("))"));
    inside == "cfg(test)" || name.rsplit("::").next() == Some("test") || all.is_some_and(needs_test)
}
