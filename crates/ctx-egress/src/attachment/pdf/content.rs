//! Follows the operators of a page's content that paint text.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lopdf::content::{Content, Operation};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream};

use super::budget::Budget;
use super::font::Font;
use super::layout::{Lines, Matrix};
use super::lookup::{dictionary, name};
use crate::attachment::contents::Unreadable;

/// How deep forms may be inside forms, and how many states may be saved at once.
const DEEPEST: usize = 16;
const MOST_SAVED: usize = 1024;
/// The parser holds all the operands of one operator at once, at many times their size.
const MOST_CONTENT_BYTES: usize = 16 << 20;
/// What painting a form or a letter counts as, in bytes of the budget.
const FORM_COST: usize = 256;
const GLYPH_COST: usize = 8;
/// The parser stops silently at content that it cannot read. This operator is appended to the
/// content, and reaching it shows that everything was read.
const END_OPERATOR: &str = "ctxEnd";

/// What `q` saves and `Q` brings back.
#[derive(Clone, Default)]
struct State {
    page: Matrix,
    font: Rc<Font>,
    size: f32,
    letter_spacing: f32,
    word_spacing: f32,
    /// How much wider than usual letters are drawn, as a share.
    stretch: f32,
    leading: f32,
}

/// One page or form that is being painted.
#[derive(Default)]
struct Canvas<'a> {
    resources: Option<&'a Dictionary>,
    state: State,
    saved: Vec<State>,
    line_start: Matrix,
    cursor: Matrix,
}

pub(super) struct Painter<'a> {
    document: &'a Document,
    budget: &'a Budget,
    /// The fonts read so far, keyed by the address of their dictionaries, since a font need not
    /// have an id.
    fonts: BTreeMap<*const Dictionary, Rc<Font>>,
    painted: BTreeSet<ObjectId>,
    /// The forms that are being painted, the outermost first.
    open_forms: Vec<ObjectId>,
    lines: Lines,
    known_glyphs: usize,
    unknown_glyphs: usize,
}

impl<'a> Painter<'a> {
    pub(super) fn new(document: &'a Document, budget: &'a Budget) -> Self {
        Self {
            document,
            budget,
            fonts: BTreeMap::new(),
            painted: BTreeSet::new(),
            open_forms: Vec::new(),
            lines: Lines::default(),
            known_glyphs: 0,
            unknown_glyphs: 0,
        }
    }

    /// The text of `page`.
    pub(super) fn page(
        &mut self,
        page: ObjectId,
        resources: Option<&'a Dictionary>,
    ) -> Result<String, Unreadable> {
        let mut content = Vec::new();
        for id in self.document.get_page_contents(page) {
            let stream = self.document.get_object(id).and_then(Object::as_stream);
            content.extend(self.budget.unpack(stream.map_err(|_| Unreadable::Damaged)?)?);
            content.push(b'\n');
            self.painted.insert(id);
        }
        self.paint(&content, Canvas { resources, ..Canvas::default() })?;
        Ok(std::mem::take(&mut self.lines).text)
    }

    /// The text of a `stream` that is on no page, as far as its `content` can be followed.
    pub(super) fn loose_stream(
        &mut self,
        id: ObjectId,
        stream: &'a Stream,
        content: &[u8],
    ) -> Result<String, Unreadable> {
        self.painted.insert(id);
        let resources = dictionary(self.document, &stream.dict, b"Resources");
        let painted = self.paint(content, Canvas { resources, ..Canvas::default() });
        let text = std::mem::take(&mut self.lines).text;
        if painted == Err(Unreadable::TooLarge) { Err(Unreadable::TooLarge) } else { Ok(text) }
    }

    pub(super) fn has_painted(&self, stream: ObjectId) -> bool {
        self.painted.contains(&stream)
    }

    /// Whether too much of the text is unknown for the rest to show that the file is clean. Most
    /// documents have a few such glyphs, for bullets and formulas.
    pub(super) fn is_mostly_unknown(&self) -> bool {
        self.unknown_glyphs > 16 + self.known_glyphs / 4
    }

    fn paint(&mut self, content: &[u8], mut canvas: Canvas<'a>) -> Result<(), Unreadable> {
        if content.len() > MOST_CONTENT_BYTES {
            return Err(Unreadable::TooLarge);
        }
        let content = [content, b"\n", END_OPERATOR.as_bytes()].concat();
        let mut is_at_end = false;
        for operation in Content::decode_iter(&content) {
            let operation = operation.map_err(|_| Unreadable::Damaged)?;
            is_at_end = operation.operator == END_OPERATOR;
            self.follow(&operation, &mut canvas)?;
        }
        if is_at_end { Ok(()) } else { Err(Unreadable::Damaged) }
    }

    fn follow(&mut self, operation: &Operation, canvas: &mut Canvas<'a>) -> Result<(), Unreadable> {
        match (operation.operator.as_str(), &operation.operands[..]) {
            ("Tf", [Object::Name(font), size]) => {
                canvas.state.font = self.font(canvas.resources, font)?;
                canvas.state.size = size.as_float().unwrap_or(1.0);
            }
            ("Tj", shown) => self.show(shown, canvas)?,
            ("TJ", [Object::Array(shown)]) => self.show(shown, canvas)?,
            ("'" | "\"", [.., shown]) => {
                canvas.start_line(0.0, -canvas.state.leading);
                self.show(std::slice::from_ref(shown), canvas)?;
            }
            ("Do", [Object::Name(form)]) => self.form(form, canvas)?,
            (operator, operands) => canvas.follow(operator, &numbers(operands)),
        }
        Ok(())
    }

    fn font(
        &mut self,
        resources: Option<&'a Dictionary>,
        font: &[u8],
    ) -> Result<Rc<Font>, Unreadable> {
        let fonts = resources.and_then(|resources| dictionary(self.document, resources, b"Font"));
        let Some(font) = fonts.and_then(|fonts| dictionary(self.document, fonts, font)) else {
            return Ok(Rc::default());
        };
        let address = std::ptr::from_ref(font);
        if let Some(read) = self.fonts.get(&address) {
            return Ok(Rc::clone(read));
        }
        let read = Rc::new(Font::of(self.document, font, self.budget)?);
        self.fonts.insert(address, Rc::clone(&read));
        Ok(read)
    }

    /// `shown` has strings, and numbers that move the next one back by thousandths of the size.
    fn show(&mut self, shown: &[Object], canvas: &mut Canvas) -> Result<(), Unreadable> {
        let state = canvas.state.clone();
        // Text that has been given no size is in the file all the same.
        let size = if state.size == 0.0 { 1.0 } else { state.size };
        let square = Matrix([size * (1.0 + state.stretch), 0.0, 0.0, size, 0.0, 0.0]);
        for item in shown {
            canvas.advance(-item.as_float().unwrap_or(0.0) / 1000.0 * size);
            let string = item.as_str().unwrap_or_default();
            self.budget.spend(string.len() * GLYPH_COST)?;
            for glyph in state.font.glyphs(string) {
                let spacing =
                    state.letter_spacing + if glyph.is_space { state.word_spacing } else { 0.0 };
                let width = glyph.width + spacing / size;
                self.known_glyphs += usize::from(glyph.letters.is_some());
                self.unknown_glyphs += usize::from(glyph.letters.is_none());
                let letters = glyph.letters.as_deref().unwrap_or("\u{fffd}");
                self.lines.add(letters, square.then(canvas.cursor).then(state.page), width);
                canvas.advance(width * size);
            }
        }
        Ok(())
    }

    fn form(&mut self, form: &[u8], canvas: &Canvas<'a>) -> Result<(), Unreadable> {
        let Some((id, stream)) = self.form_called(form, canvas.resources) else { return Ok(()) };
        if self.open_forms.contains(&id) {
            return Ok(());
        }
        if self.open_forms.len() == DEEPEST {
            return Err(Unreadable::TooLarge);
        }
        self.budget.spend(FORM_COST)?;
        let content = self.budget.unpack(stream)?;
        let resources = dictionary(self.document, &stream.dict, b"Resources").or(canvas.resources);
        let mut inner = Canvas { resources, state: canvas.state.clone(), ..Canvas::default() };
        if let Ok(matrix) = stream.dict.get(b"Matrix").and_then(Object::as_array) {
            inner.follow("cm", &numbers(matrix));
        }
        self.painted.insert(id);
        self.open_forms.push(id);
        let painted = self.paint(&content, inner);
        self.open_forms.pop();
        painted
    }

    fn form_called(
        &self,
        form: &[u8],
        resources: Option<&'a Dictionary>,
    ) -> Option<(ObjectId, &'a Stream)> {
        let id = dictionary(self.document, resources?, b"XObject")?
            .get(form)
            .ok()?
            .as_reference()
            .ok()?;
        let stream = self.document.get_object(id).ok()?.as_stream().ok()?;
        (name(&stream.dict, b"Subtype") == b"Form").then_some((id, stream))
    }
}

impl Canvas<'_> {
    /// Follows an operator that only moves or scales what comes after it.
    fn follow(&mut self, operator: &str, operands: &[f32]) {
        let matrix = operands.try_into().map(Matrix).unwrap_or_default();
        match (operator, operands) {
            ("q", _) if self.saved.len() < MOST_SAVED => self.saved.push(self.state.clone()),
            ("Q", _) => self.state = self.saved.pop().unwrap_or_else(|| self.state.clone()),
            ("cm", _) => self.state.page = matrix.then(self.state.page),
            ("BT" | "Tm", _) => (self.line_start, self.cursor) = (matrix, matrix),
            ("Td", &[x, y]) => self.start_line(x, y),
            ("TD", &[x, y]) => {
                self.state.leading = -y;
                self.start_line(x, y);
            }
            ("T*", _) => self.start_line(0.0, -self.state.leading),
            ("TL", &[leading]) => self.state.leading = leading,
            ("Tc", &[spacing]) => self.state.letter_spacing = spacing,
            ("Tw", &[spacing]) => self.state.word_spacing = spacing,
            ("Tz", &[percent]) => self.state.stretch = percent / 100.0 - 1.0,
            _ => {}
        }
    }

    fn start_line(&mut self, x: f32, y: f32) {
        self.line_start = Matrix::moving(x, y).then(self.line_start);
        self.cursor = self.line_start;
    }

    fn advance(&mut self, distance: f32) {
        self.cursor = Matrix::moving(distance * (1.0 + self.state.stretch), 0.0).then(self.cursor);
    }
}

fn numbers(operands: &[Object]) -> Vec<f32> {
    operands.iter().filter_map(|operand| operand.as_float().ok()).collect()
}
