//! The boxes and arrows of a draw.io file.

use std::collections::{BTreeMap, HashMap};
use std::io::Read;
use std::ops::Range;

use base64::Engine as _;
use ctx_core::text::{Lines, clip};
use roxmltree::{Document, Node};

use super::layout::Place;
use super::{CheckError, MAX_FILE_BYTES, Problem};

/// What a diagram says, over all its pages.
#[derive(Debug, Default)]
pub struct Diagram {
    file: String,
    /// The line of each box.
    pub(super) boxes: BTreeMap<String, usize>,
    /// The position of each box that has a geometry.
    pub(super) places: BTreeMap<String, Place>,
    /// The line of each arrow.
    pub(super) arrows: BTreeMap<(String, String), usize>,
    pub(super) problems: Vec<Problem>,
}

impl Diagram {
    /// Reads `text`, which messages call `file`.
    pub fn parse(file: &str, text: &str) -> Result<Self, CheckError> {
        let invalid = |line, why: String| CheckError::Invalid(Problem::new(file, line, why));
        // XML allows nothing before its declaration, and people paste a blank line there.
        let xml = text.trim_start();
        let lines = Lines::of(text);
        let skipped = text.len() - xml.len();
        let line_of = |node: Node| lines.at(skipped + node.range().start);
        let document = Document::parse(xml).map_err(|error| {
            let line = lines.at(skipped) + error.pos().row as usize - 1;
            invalid(line, format!("it is not draw.io's XML: {error}"))
        })?;
        let mut diagram = Self { file: file.into(), ..Self::default() };
        let mut pages = document.descendants().filter(|node| is_page(*node)).peekable();
        if pages.peek().is_none() {
            return Err(invalid(1, "it has no draw.io page; save it as .drawio".into()));
        }
        let mut room = 8 * MAX_FILE_BYTES;
        for page in pages {
            if page.has_tag_name("mxGraphModel") {
                diagram.read_page(page, &line_of);
                continue;
            }
            let line = line_of(page);
            let damaged = |why| invalid(line, format!("cannot read this compressed page: {why}"));
            let xml = inflate(page.text().unwrap_or_default(), &mut room).map_err(damaged)?;
            let inner = Document::parse(&xml).map_err(|error| damaged(error.to_string()))?;
            diagram.read_page(inner.root(), &|_| line);
        }
        diagram.drop_loose_arrows();
        Ok(diagram)
    }

    pub(super) fn problem(&self, line: usize, message: String) -> Problem {
        Problem::new(&self.file, line, message)
    }

    fn read_page(&mut self, page: Node, line_of: &dyn Fn(Node) -> usize) {
        let mut named = HashMap::new();
        let cells: HashMap<_, _> =
            page.descendants().filter_map(|cell| Some((cell.attribute("id")?, cell))).collect();
        for (node, name) in cells_with(page, "concept") {
            self.boxes.entry(name.into()).or_insert(line_of(node));
            if let Some(place) = place_of(node, &cells) {
                self.places.insert(name.into(), place);
            }
            if let Some(id) = node.attribute("id") {
                named.insert(id, name);
            }
        }
        for (node, assoc) in cells_with(page, "assoc") {
            let line = line_of(node);
            let shown = clip(assoc, 200);
            let Some((from, to)) = ends_of(assoc) else {
                self.problems.push(self.problem(line, format!("{shown:?} is not FROM->TO")));
                continue;
            };
            let cell = node.children().find(|child| child.has_tag_name("mxCell")).unwrap_or(node);
            let end = |side, meant| {
                cell.attribute(side).and_then(|id| named.get(id)).map_or(meant, |n| *n)
            };
            let (source, target) = (end("source", from), end("target", to));
            if (source, target) != (from, to) {
                let message = format!("the arrow {shown} is drawn from {source} to {target}");
                self.problems.push(self.problem(line, message));
            }
            self.arrows.entry((from.into(), to.into())).or_insert(line);
        }
    }

    fn drop_loose_arrows(&mut self) {
        for ((from, to), line) in std::mem::take(&mut self.arrows) {
            if let Some(end) = [&from, &to].into_iter().find(|end| !self.boxes.contains_key(*end)) {
                let message = format!("the arrow {from}->{to} has no box for {end}");
                self.problems.push(self.problem(line, message));
            } else {
                self.arrows.insert((from, to), line);
            }
        }
    }
}

/// The position of a box on its page. A box in a group has coordinates relative to that group, so
/// those of the enclosing groups are added.
fn place_of<'a>(node: Node<'a, 'a>, cells: &HashMap<&str, Node<'a, 'a>>) -> Option<Place> {
    let cell = |node: Node<'a, 'a>| {
        node.children().find(|child| child.has_tag_name("mxCell")).unwrap_or(node)
    };
    let number = |node: Node<'a, 'a>, name: &str| {
        let geometry = cell(node).children().find(|child| child.has_tag_name("mxGeometry"))?;
        geometry.attribute(name)?.parse::<f64>().ok().filter(|value| value.abs() < 1e6)
    };
    let parent_of = |&child: &Node<'a, 'a>| cells.get(cell(child).attribute("parent")?).copied();
    let groups = std::iter::successors(Some(node), parent_of).take(16);
    let sum = |name| groups.clone().filter_map(|group| number(group, name)).sum::<f64>();
    let (width, height) = (number(node, "width")?, number(node, "height")?);
    Some(Place::at(sum("x") + width / 2.0, sum("y") + height / 2.0, width))
}

/// The two names in an arrow's `FROM->TO`. The `>` may have been escaped twice.
pub(super) fn ends_of(assoc: &str) -> Option<(&str, &str)> {
    let (from, to) = assoc.split_once("->").or_else(|| assoc.split_once("-&gt;"))?;
    Some((from.trim(), to.trim()))
}

/// Whether `node` is a page: a graph model that is not inside another, or a compressed one.
pub(super) fn is_page(node: Node) -> bool {
    let holder = node.parent().filter(|parent| parent.is_root() || parent.has_tag_name("diagram"));
    let is_top = holder.is_some_and(|holder| holder.ancestors().nth(3).is_none());
    let is_packed = node.has_tag_name("diagram") && node.first_element_child().is_none();
    (node.has_tag_name("mxGraphModel") && is_top)
        || (is_packed && node.text().is_some_and(|text| !text.trim().is_empty()))
}

/// The cells that have `attribute`, with its value.
pub(super) fn cells_with<'a>(
    page: Node<'a, 'a>,
    attribute: &str,
) -> impl Iterator<Item = (Node<'a, 'a>, &'a str)> {
    let is_cell =
        |node: &Node| ["object", "UserObject", "mxCell"].contains(&node.tag_name().name());
    page.descendants().filter(is_cell).filter_map(move |node| {
        let found = node.attributes().find(|found| found.name().eq_ignore_ascii_case(attribute))?;
        Some((node, found.value().trim())).filter(|(_, value)| !value.is_empty())
    })
}

/// Decodes a compressed page, and subtracts its size from `room`. draw.io percent-encodes a page,
/// deflates that, and writes the result in base64.
fn inflate(text: &str, room: &mut u64) -> Result<String, String> {
    let packed =
        base64::prelude::BASE64_STANDARD.decode(text.split_whitespace().collect::<String>());
    let packed = packed.map_err(|error| error.to_string())?;
    let mut encoded = Vec::new();
    let read =
        flate2::read::DeflateDecoder::new(&packed[..]).take(*room + 1).read_to_end(&mut encoded);
    let left = room.checked_sub(read.map_err(|error| error.to_string())? as u64);
    *room = left.ok_or("the pages are over the limit of 64 MiB")?;
    Ok(percent_encoding::percent_decode(&encoded).decode_utf8_lossy().into())
}

/// Spans of a text, each with what replaces it.
pub(super) type Edits = Vec<(Range<usize>, String)>;

pub(super) fn edited(text: &str, mut edits: Edits) -> String {
    edits.sort_by_key(|(span, _)| std::cmp::Reverse(span.start));
    let mut text = text.to_owned();
    edits.into_iter().for_each(|(span, new)| text.replace_range(span, &new));
    text
}

/// Returns `text` with each compressed page replaced by its XML, which draw.io opens just as well.
pub(super) fn with_pages_inflated(text: &str) -> Option<String> {
    let document = Document::parse(text).ok()?;
    let mut room = 8 * MAX_FILE_BYTES;
    let packed =
        document.descendants().filter(|node| is_page(*node) && node.has_tag_name("diagram"));
    let edit =
        |page: Node| Some((page.first_child()?.range(), inflate(page.text()?, &mut room).ok()?));
    Some(edited(text, packed.map(edit).collect::<Option<_>>()?))
}
