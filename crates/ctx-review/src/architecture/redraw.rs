//! Adds and removes boxes and arrows in a draw.io file, and leaves every other byte as it is.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use roxmltree::{Document, Node};

use super::diagram::{Edits, cells_with, edited, ends_of, is_page, with_pages_inflated};
use super::layout::{BOX_HEIGHT, Layout, Place};
use super::{Check, Edge};

/// A diagram with nothing in it.
pub(super) const BLANK: &str = r#"<mxfile>
  <diagram name="Architecture">
    <mxGraphModel>
      <root>
        <mxCell id="0"/>
        <mxCell id="1" parent="0"/>
      </root>
    </mxGraphModel>
  </diagram>
</mxfile>
"#;

/// `text` with the boxes and arrows that `check` found to be missing, and without those that are
/// spare.
pub(super) fn redrawn(text: &str, check: &Check) -> Option<String> {
    let text = with_pages_inflated(text.trim_start())?;
    let document = Document::parse(&text).ok()?;
    let pages: Vec<Node> = document.descendants().filter(|node| is_page(*node)).collect();
    let parents: BTreeSet<_> =
        document.descendants().filter_map(|node| node.attribute("parent")).collect();
    // A box that holds other shapes stays for their sake, and only stops being a slice.
    let removed = |cell: Node| {
        let holds_others = cell.attribute("id").is_some_and(|id| parents.contains(id));
        let concept = cell.attributes().find(|found| found.name().eq_ignore_ascii_case("concept"));
        match concept {
            Some(concept) if holds_others => concept.range(),
            _ => with_its_line(&text, cell.range()),
        }
    };
    let mut edits: Edits =
        spare_cells(&pages, check).into_iter().map(|cell| (removed(cell), String::new())).collect();
    let root = pages.first()?.children().find(|child| child.has_tag_name("root"))?;
    let last = root.last_element_child()?;
    let indent = &text[with_its_line(&text, last.range()).start..last.range().start];
    let cells = new_cells(root, &text, check);
    edits.push((
        last.range().end..last.range().end,
        cells.iter().flat_map(|cell| [indent, cell]).collect(),
    ));
    Some(edited(&text, edits))
}

/// `span`, with the line break and the indentation before it.
fn with_its_line(text: &str, span: Range<usize>) -> Range<usize> {
    let before = text[..span.start].trim_end_matches([' ', '\t']);
    before.strip_suffix('\n').map_or(span.start, |rest| rest.trim_end_matches('\r').len())..span.end
}

fn spare_cells<'a>(pages: &[Node<'a, 'a>], check: &Check) -> Vec<Node<'a, 'a>> {
    let has_code =
        |name: &str| check.slices.iter().any(|slice| slice.name == name && slice.has_code);
    let is_spare = |assoc: &str| {
        let Some((from, to)) = ends_of(assoc) else { return false };
        !has_code(from)
            || !has_code(to)
            || check
                .edges
                .iter()
                .any(|edge| edge.is_unused && (&*edge.from, &*edge.to) == (from, to))
    };
    let of_page = |&page: &Node<'a, 'a>| {
        let boxes = cells_with(page, "concept").filter(|(_, name)| !has_code(name));
        let arrows = cells_with(page, "assoc").filter(|(_, assoc)| is_spare(assoc));
        boxes.chain(arrows).map(|(cell, _)| cell).collect::<Vec<_>>()
    };
    pages.iter().flat_map(of_page).collect()
}

/// The XML of the boxes and arrows that `check` found missing, for the page that has this `root`.
fn new_cells(root: Node, text: &str, check: &Check) -> Vec<String> {
    let layer = root
        .children()
        .find(|cell| cell.attribute("parent").is_some())
        .and_then(|cell| cell.attribute("id"));
    let layer = escaped(layer.unwrap_or("1"));
    let unused_id = |name: String| {
        (0..100)
            .map(|count| name.clone() + &"_".repeat(count))
            .find(|id| !text.contains(&format!(" id=\"{id}\"")))
            .unwrap_or(name)
    };
    let mut ids: BTreeMap<&str, String> = cells_with(root, "concept")
        .filter_map(|(cell, name)| Some((name, escaped(cell.attribute("id")?))))
        .collect();
    let layout = layout(check);
    let mut cells = Vec::new();
    for slice in check.slices.iter().filter(|slice| !slice.is_drawn) {
        let name = escaped(&slice.name);
        let id = unused_id(name.clone());
        let Place { x, y, width, .. } = layout.boxes[&*slice.name];
        let (x, y) = (x - width / 2.0, y - BOX_HEIGHT / 2.0);
        cells.push(format!(
            r#"<object id="{id}" label="{name}" concept="{name}"><mxCell style="rounded=1" vertex="1" parent="{layer}"><mxGeometry x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{BOX_HEIGHT}" as="geometry"/></mxCell></object>"#
        ));
        ids.insert(&slice.name, id);
    }
    for Edge { from, to, .. } in check.edges.iter().filter(|edge| !edge.is_allowed) {
        let end = |side, name: &str| {
            ids.get(name).map(|id| format!(r#" {side}="{id}""#)).unwrap_or_default()
        };
        let id = unused_id(escaped(&format!("{from}.{to}")));
        let assoc = escaped(&format!("{from}->{to}"));
        let ends = end("source", from) + &end("target", to);
        cells.push(format!(
            r#"<object id="{id}" assoc="{assoc}"><mxCell edge="1" parent="{layer}"{ends}><mxGeometry relative="1" as="geometry"/></mxCell></object>"#
        ));
    }
    cells
}

fn layout(check: &Check) -> Layout<'_> {
    let names: BTreeSet<&str> = check.slices.iter().map(|slice| &*slice.name).collect();
    let pairs = check.edges.iter().map(|edge| (&*edge.from, &*edge.to));
    let pairs = pairs.filter(|(from, to)| from != to).collect();
    let placed: BTreeMap<_, _> =
        check.slices.iter().filter_map(|slice| Some((&*slice.name, slice.place?))).collect();
    if placed.is_empty() {
        Layout::of(&names, &pairs)
    } else {
        Layout::around(&placed, &names, &pairs)
    }
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
