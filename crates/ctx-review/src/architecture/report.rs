//! The result of a check.

use std::collections::BTreeMap;
use std::fmt;

use ctx_core::text::counted;
use ctx_egress::Masker;
use schemars::JsonSchema;
use serde::Serialize;

use super::Problem;
use super::diagram::with_pages_inflated;
use super::layout::Place;

/// A folder of code, a box in the diagram, or, as a rule, both.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Slice {
    /// The name of the slice.
    pub name: String,
    /// The diagram has a box for the slice.
    pub is_drawn: bool,
    /// The slice has code.
    pub has_code: bool,
    /// Where the slice's box is in the diagram.
    #[serde(skip)]
    pub place: Option<Place>,
}

/// A dependency in the code, an arrow in the diagram, or, as a rule, both.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Edge {
    /// The slice that imports.
    pub from: String,
    /// The slice that is imported.
    pub to: String,
    /// The diagram has this arrow.
    pub is_drawn: bool,
    /// The diagram allows the dependency, by that arrow or by a path of arrows.
    pub is_allowed: bool,
    /// How many imports there are.
    pub imports: usize,
    /// The edge is an arrow that no import needs, by itself or as a part of a path.
    #[serde(skip)]
    pub(super) is_unused: bool,
}

/// How a project compares with its diagram.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Check {
    /// How many source files and manifests were read.
    pub files: usize,
    /// How many source files under the root are in no slice, and so were not read.
    pub outside: usize,
    /// How many other files of code in the slices' folders were not read, keyed by extension.
    pub unread: BTreeMap<String, usize>,
    /// Every slice and box.
    pub slices: Vec<Slice>,
    /// Every dependency and arrow.
    pub edges: Vec<Edge>,
    /// What fails the check.
    pub problems: Vec<Problem>,
    /// The arrows that nothing uses. Under `strict` they are problems instead.
    pub unused: Vec<Problem>,
    /// The text of the diagram's file.
    #[serde(skip)]
    pub drawing: String,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slices = self.slices.iter().filter(|slice| slice.has_code).count();
        let problems = counted(self.problems.len(), "problem");
        let files = counted(self.files, "file");
        write!(f, "{problems} in {} ({files})", counted(slices, "slice"))?;
        if self.outside > 0 {
            write!(f, "; not checked: {} in no slice", counted(self.outside, "source file"))?;
        }
        for (at, (extension, count)) in self.unread.iter().enumerate() {
            let before = if at == 0 { "; not read:" } else { "," };
            write!(f, "{before} {}", counted(*count, &format!(".{extension} file")))?;
        }
        Ok(())
    }
}

impl Check {
    pub(crate) fn masked(mut self, masker: &Masker) -> Self {
        let names = self.slices.iter_mut().map(|slice| &mut slice.name);
        let ends = self.edges.iter_mut().flat_map(|edge| [&mut edge.from, &mut edge.to]);
        let problems = self.problems.iter_mut().chain(&mut self.unused);
        for text in names.chain(ends).chain(problems.flat_map(|p| [&mut p.file, &mut p.message])) {
            *text = masker.mask(text).text.into_owned();
        }
        // The masker cannot see into a compressed page.
        let drawing = with_pages_inflated(self.drawing.trim_start()).unwrap_or_default();
        self.drawing = masker.mask(&drawing).text.into_owned();
        self
    }
}
