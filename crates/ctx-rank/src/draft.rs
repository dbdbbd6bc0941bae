//! A file while its lines are being chosen.

use crate::ranking::{File, Score};
use crate::sections::{Section, is_diff, sections};

/// What the line that marks a gap costs, in tokens.
pub(crate) const GAP: u64 = 8;
/// A file of at most this many tokens is not worth splitting into sections.
const SMALL: u64 = 800;
/// A section comes with this many lines on each side, as a hunk of a diff does.
const CONTEXT: usize = 5;

/// A file that may be included.
#[derive(Clone, Copy)]
pub struct Offer<'a> {
    /// The file.
    pub file: File<'a>,
    /// The file's score.
    pub score: &'a Score,
    /// How many tokens the whole file costs, with its frame.
    pub tokens: u64,
    /// Whether the file may be included in part.
    pub is_divisible: bool,
}

/// What to do with a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Choice {
    /// The whole file is included.
    Whole,
    /// For each line of the file, whether it is included.
    Lines(Vec<bool>),
    /// The file is not chosen. The caller may still include it if room is left over.
    Nothing,
}

/// A file, with the lines that have been taken so far.
pub(crate) struct Draft<'a> {
    pub(crate) offer: &'a Offer<'a>,
    pub(crate) lines: Vec<&'a str>,
    pub(crate) sections: Vec<Section>,
    /// The size in tokens of each section. The next two fields hold that of each line and of each
    /// section's heading.
    pub(crate) costs: Vec<u64>,
    line_costs: Vec<u64>,
    heading_costs: Vec<u64>,
    /// The tokens that it takes to name the file and mark its last gap.
    frame: u64,
    taken: Vec<bool>,
    pub(crate) spent: u64,
}

impl<'a> Draft<'a> {
    pub(crate) fn new(offer: &'a Offer<'a>, count: &dyn Fn(&str) -> u64) -> Self {
        let File { path, text, .. } = offer.file;
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let (taken, frame) = (vec![false; lines.len()], count(path) + 24 + GAP);
        let is_whole = !offer.is_divisible || offer.tokens <= SMALL;
        let whole = || vec![Section { lines: 0..lines.len(), heading: 0..0, parent: None }];
        let sections = if is_whole { whole() } else { sections(path, text, &lines) };
        let cost = |section: &Section| {
            if is_whole { offer.tokens } else { count(&lines[section.lines.clone()].concat()) }
        };
        let costs: Vec<u64> = sections.iter().map(cost).collect();
        let line_costs = sections
            .iter()
            .zip(&costs)
            .flat_map(|(section, &cost)| shared_out(cost, &lines[section.lines.clone()]))
            .collect();
        let heading_costs = sections
            .iter()
            .map(|section| count(&lines[section.heading.clone()].concat()))
            .collect();
        let frame = if is_whole { 0 } else { frame };
        Self { offer, lines, sections, costs, line_costs, heading_costs, frame, taken, spent: 0 }
    }

    /// For each section, whether it is one of the tests that Rust keeps beside the code.
    pub(crate) fn tests(&self) -> Vec<bool> {
        let is_mark = |line: &&str| matches!(line.trim(), "#[cfg(test)]" | "#[test]");
        let mut tests = Vec::new();
        for Section { lines, heading, parent } in &self.sections {
            let lead = &self.lines[lines.start..heading.start.clamp(lines.start, lines.end)];
            tests.push(parent.is_some_and(|parent| tests[parent]) || lead.iter().any(is_mark));
        }
        tests
    }

    /// Subtracts `cost` from `room` if it fits, and returns whether it did. The first payment also
    /// covers the file's frame.
    fn pay(&mut self, cost: u64, room: &mut u64) -> bool {
        let cost = cost + if self.spent == 0 { self.frame } else { 0 };
        let fits = cost <= *room;
        if fits {
            *room -= cost;
            self.spent += cost;
        }
        fits
    }

    /// Takes `section` and the headings of the sections that enclose it, if they fit in `room`.
    /// Returns whether they did.
    pub(crate) fn take(&mut self, section: usize, room: &mut u64) -> bool {
        let parents = std::iter::successors(self.sections[section].parent, |&index| {
            self.sections[index].parent
        });
        let is_missing =
            |&parent: &usize| self.taken[self.sections[parent].heading.clone()].contains(&false);
        let parents: Vec<usize> = parents.filter(is_missing).collect();
        let own = &self.sections[section].lines;
        // A few lines of the next hunk would show half of an edit.
        let context = if is_diff(self.offer.file.path) { 0 } else { CONTEXT };
        let lines = own.start.saturating_sub(context)..self.taken.len().min(own.end + context);
        let cost: u64 =
            lines.clone().filter(|&line| !self.taken[line]).map(|line| self.line_costs[line]).sum();
        let touches = self.taken
            [lines.start.saturating_sub(1)..self.taken.len().min(lines.end + 1)]
            .contains(&true);
        let gap = if touches || self.sections.len() == 1 { 0 } else { GAP };
        let headings: u64 = parents.iter().map(|&parent| self.heading_costs[parent] + GAP).sum();
        let fits = self.pay(cost + gap + headings, room);
        if fits {
            self.taken[lines].fill(true);
            parents
                .iter()
                .for_each(|&parent| self.taken[self.sections[parent].heading.clone()].fill(true));
        }
        fits
    }

    /// Takes the file's headings, the outermost first, until more than `most` tokens are spent. A
    /// small file without headings is taken whole.
    pub(crate) fn outline(&mut self, room: &mut u64, most: u64) {
        let tests = self.tests();
        let mut headed: Vec<usize> = (0..self.sections.len())
            .filter(|&section| self.heading_costs[section] > 0 && !tests[section])
            .collect();
        if headed.is_empty() && self.offer.tokens <= most.min(2 * SMALL) {
            return self.make_whole(room);
        }
        headed.sort_by_key(|&section| self.sections[section].parent.is_some());
        for section in headed {
            if self.spent > most || !self.pay(self.heading_costs[section] + GAP, room) {
                return;
            }
            self.taken[self.sections[section].heading.clone()].fill(true);
        }
    }

    pub(crate) fn make_whole(&mut self, room: &mut u64) {
        if let Some(left) = (*room + self.spent).checked_sub(self.offer.tokens) {
            *room = left;
            self.spent = self.offer.tokens;
            self.taken.fill(true);
        }
    }

    pub(crate) fn choice(self) -> Choice {
        match self.spent {
            0 => Choice::Nothing,
            spent if spent >= self.offer.tokens || !self.taken.contains(&false) => Choice::Whole,
            _ => Choice::Lines(self.taken),
        }
    }
}

/// Divides `cost` among `lines` in proportion to their lengths. The shares add up to exactly
/// `cost`.
fn shared_out<'a>(cost: u64, lines: &'a [&str]) -> impl Iterator<Item = u64> + use<'a> {
    let all = lines.iter().map(|line| line.len() as u64).sum::<u64>().max(1);
    let mut before = 0;
    lines.iter().map(move |line| {
        let paid = cost * before / all;
        before += line.len() as u64;
        cost * before / all - paid
    })
}
