//! Where definitions start, found with tree-sitter's grammars.

use std::ops::{ControlFlow, Range};

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser};

use crate::start::{LONG, SHORT, Start};

const MOST_BYTES: usize = 1 << 20;
const DEEPEST: usize = 6;
const LONGEST_HEADING: usize = 6;

fn language(extension: &str) -> Option<Language> {
    Some(match extension {
        "c" | "h" => tree_sitter_c::LANGUAGE.into(),
        "go" => tree_sitter_go::LANGUAGE.into(),
        "java" => tree_sitter_java::LANGUAGE.into(),
        "py" | "pyi" => tree_sitter_python::LANGUAGE.into(),
        "rs" => tree_sitter_rust::LANGUAGE.into(),
        // The TSX grammar reads all of these languages, except for TypeScript's old `<T>x` casts.
        "cjs" | "cts" | "js" | "jsx" | "mjs" | "mts" | "ts" | "tsx" => {
            tree_sitter_typescript::LANGUAGE_TSX.into()
        }
        _ => return None,
    })
}

/// The starts of the sections of `text`. Returns `None` for an unknown language, or for a text that
/// is too large or too broken.
pub(crate) fn starts(extension: &str, text: &str) -> Option<Vec<Start>> {
    let mut parser = Parser::new();
    parser.set_language(&language(extension).filter(|_| text.len() <= MOST_BYTES)?).ok()?;
    // A count of steps, unlike a deadline, gives the same result on every machine.
    let mut steps = 0..100 + text.len() / 20;
    let mut go_on =
        |_: &ParseState| steps.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()));
    let options = ParseOptions::new().progress_callback(&mut go_on);
    let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options))?;
    let mut starts = vec![Start::default()];
    add_children(
        tree.root_node(),
        Scope { parent: None, depth: 0, is_outlined: true },
        &mut starts,
    );
    (!tree.root_node().is_error()).then_some(starts)
}

#[derive(Clone, Copy)]
struct Scope {
    parent: Option<usize>,
    depth: usize,
    /// Whether the definitions in this scope appear in an outline. Those inside a function do not.
    is_outlined: bool,
}

fn add_children(node: Node, scope: Scope, starts: &mut Vec<Start>) {
    let mut lead = None;
    let mut follows_definition = false;
    for child in node.named_children(&mut node.walk()) {
        let (first, last) = (child.start_position().row, child.end_position().row);
        // Comments and attributes go with what follows them.
        let line = lead.take().unwrap_or(first);
        if ["comment", "attribute_item", "decorator"].iter().any(|kind| child.kind().contains(kind))
        {
            lead = Some(line);
            continue;
        }
        let latest = starts.len() - 1;
        let definition = definition_in(child);
        let is_due = line >= starts[latest].line + SHORT || last - first >= SHORT;
        let is_due = std::mem::replace(&mut follows_definition, definition.is_some()) || is_due;
        let body = body_of(definition.unwrap_or(child));
        let heading = definition
            .filter(|_| scope.is_outlined)
            .map_or(0..0, |definition| heading_of(definition, body));
        if line == 0 && starts[0].heading.is_empty() {
            starts[0].heading = heading;
        } else if line > starts[latest].line
            && line >= starts[latest].heading.end
            && (definition.is_some() || is_due)
        {
            starts.push(Start { line, heading, parent: scope.parent });
        }
        let holds_members = definition.is_some_and(|definition| {
            ["class", "impl", "trait", "mod", "interface"]
                .iter()
                .any(|kind| definition.kind().contains(kind))
        });
        if scope.depth < DEEPEST && (holds_members || last - first > LONG) {
            let is_outlined = scope.is_outlined && (holds_members || definition.is_none());
            let inner =
                Scope { parent: Some(starts.len() - 1), depth: scope.depth + 1, is_outlined };
            add_children(body.unwrap_or(child), inner, starts);
        }
    }
}

/// The definition that `node` is, or that it exports or decorates.
fn definition_in(node: Node) -> Option<Node> {
    let node = ["definition", "declaration"]
        .iter()
        .find_map(|field| node.child_by_field_name(field))
        .unwrap_or(node);
    let kinds = [
        "function_",
        "method_",
        "constructor_",
        "class",
        "impl_",
        "trait_",
        "struct_",
        "enum_",
        "interface_",
        "type_d",
        "type_alias",
        "type_item",
        "macro_d",
        "record_",
    ];
    let is_named = kinds.iter().any(|kind| node.kind().contains(kind));
    let holds_code = ["mod_item", "lexical_declaration", "field_definition", "module"]
        .iter()
        .any(|kind| node.kind().contains(kind));
    (is_named || (holds_code && body_of(node).is_some())).then_some(node)
}

/// The block of the definition `node`. In `const f = () => {}` the block is two levels down.
fn body_of(node: Node) -> Option<Node> {
    let holder =
        node.named_child(0).filter(|child| child.kind() == "variable_declarator").unwrap_or(node);
    holder.child_by_field_name("value").unwrap_or(holder).child_by_field_name("body")
}

fn heading_of(definition: Node, body: Option<Node>) -> Range<usize> {
    let first = definition
        .child_by_field_name("name")
        .map_or(definition.start_position(), |name| name.start_position())
        .row;
    // Python's block starts on the line after its signature.
    let opening = body.map(|body| {
        if body.child(0).is_some_and(|child| child.kind() == "{") {
            body
        } else {
            body.prev_sibling().unwrap_or(body)
        }
    });
    let last = opening.map_or(first, |opening| opening.start_position().row);
    first..last.clamp(first, first + LONGEST_HEADING - 1) + 1
}
