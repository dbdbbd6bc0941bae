//! Turns letters at positions into lines. A PDF need not have any spaces or line breaks.

/// As shares of the font's size: the least gap between words, and between columns.
const WORD_GAP: f32 = 0.19;
const COLUMN_GAP: f32 = 2.0;
/// A letter that is further than this from the last one's baseline starts a line.
const LINE_GAP: f32 = 0.5;

/// A transformation of the plane, as a PDF writes it.
#[derive(Clone, Copy)]
pub(super) struct Matrix(pub(super) [f32; 6]);

impl Default for Matrix {
    fn default() -> Self {
        Self::moving(0.0, 0.0)
    }
}

impl Matrix {
    pub(super) fn moving(x: f32, y: f32) -> Self {
        Self([1.0, 0.0, 0.0, 1.0, x, y])
    }

    /// This transformation, and then `outer`.
    pub(super) fn then(self, outer: Self) -> Self {
        let [xx, xy, yx, yy, x, y] = self.0;
        let transform =
            |x: f32, y: f32| (x * outer.0[0] + y * outer.0[2], x * outer.0[1] + y * outer.0[3]);
        let (xx, xy) = transform(xx, xy);
        let (yx, yy) = transform(yx, yy);
        let (x, y) = transform(x, y);
        Self([xx, xy, yx, yy, x + outer.0[4], y + outer.0[5]])
    }
}

/// The text of a page, in the order in which it is painted.
#[derive(Default)]
pub(super) struct Lines {
    pub(super) text: String,
    /// Where the last letter ended.
    end: Option<(f32, f32)>,
}

impl Lines {
    /// Adds the `letters` of one glyph. `place` takes the glyph's own square onto the page.
    pub(super) fn add(&mut self, letters: &str, place: Matrix, width: f32) {
        let [run, rise, _, _, x, y] = place.0;
        if let Some((end_x, end_y)) = self.end {
            let size_squared = run * run + rise * rise;
            let along = ((x - end_x) * run + (y - end_y) * rise) / size_squared;
            let across = ((y - end_y) * run - (x - end_x) * rise) / size_squared;
            self.separate(along, across, letters);
        }
        self.end = Some((x + width * run, y + width * rise));
        letters.chars().for_each(|letter| self.push(letter));
    }

    fn separate(&mut self, along: f32, across: f32, next: &str) {
        let has_space = self.text.ends_with(' ') || next.starts_with(' ');
        if across.abs() > LINE_GAP || along < -COLUMN_GAP {
            self.text.truncate(self.text.trim_end_matches(' ').len());
            self.text.push('\n');
        } else if along > COLUMN_GAP {
            self.text.push_str("  ");
        } else if along > WORD_GAP && !has_space {
            self.text.push(' ');
        }
    }

    /// Typesetting swaps some characters for others, which would hide a value that has them.
    fn push(&mut self, letter: char) {
        match letter {
            'ﬀ' => self.text.push_str("ff"),
            'ﬁ' => self.text.push_str("fi"),
            'ﬂ' => self.text.push_str("fl"),
            'ﬃ' => self.text.push_str("ffi"),
            'ﬄ' => self.text.push_str("ffl"),
            '\u{a0}' => self.text.push(' '),
            '\u{ad}' | '\u{2010}' | '\u{2011}' | '\u{2212}' => self.text.push('-'),
            '‘' | '’' => self.text.push('\''),
            '“' | '”' => self.text.push('"'),
            '\u{200b}' | '\u{feff}' => {}
            _ => self.text.push(letter),
        }
    }
}
