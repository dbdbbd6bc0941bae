//! Places boxes in rows, so that arrows point down and pass between the boxes on their way.

use std::collections::{BTreeMap, BTreeSet};

/// The height of each box. All lengths here are in SVG user units.
pub const BOX_HEIGHT: f64 = 32.0;
const ROW_HEIGHT: f64 = 84.0;
const GAP: f64 = 14.0;

/// An arrow's start and end.
pub type Pair<'a> = (&'a str, &'a str);

/// A box, or the place where an arrow crosses a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    /// The distance of the centre from the left edge.
    pub x: f64,
    /// The distance of the centre from the top edge.
    pub y: f64,
    /// The width of the box, or 0 for an arrow's crossing.
    pub width: f64,
    row: usize,
}

/// Where everything in a picture goes.
pub struct Layout<'a> {
    /// The boxes.
    pub boxes: BTreeMap<&'a str, Place>,
    /// Each arrow's places, from its start to its end.
    pub arrows: BTreeMap<Pair<'a>, Vec<Place>>,
    /// The width of the whole picture.
    pub width: f64,
    /// The height of the whole picture.
    pub height: f64,
    /// The boxes are where an author put them, and the arrows are straight.
    pub is_authored: bool,
}

impl<'a> Layout<'a> {
    /// Places the boxes with these `names`.
    pub fn of(names: &BTreeSet<&'a str>, pairs: &BTreeSet<Pair<'a>>) -> Self {
        let rows = rows(names, pairs);
        let index: BTreeMap<_, _> = names.iter().copied().zip(0..).collect();
        let place = |name| Place { width: width_for(name), row: rows[name], ..Place::default() };
        let mut places: Vec<Place> = names.iter().map(|&name| place(name)).collect();
        let mut routes = BTreeMap::<Pair, Vec<usize>>::new();
        for &(from, to) in pairs {
            let (top, bottom) = (rows[from].min(rows[to]), rows[from].max(rows[to]));
            let first = places.len();
            places.extend((top + 1..bottom).map(|row| Place { row, ..Place::default() }));
            let mut between: Vec<usize> = (first..places.len()).collect();
            if rows[from] > rows[to] {
                between.reverse();
            }
            routes.insert((from, to), [&[index[from]], &between[..], &[index[to]]].concat());
        }
        let (width, height) = arrange(&mut places, routes.values());
        let route =
            |(pair, route): (_, Vec<usize>)| (pair, route.iter().map(|&at| places[at]).collect());
        Self {
            boxes: index.into_iter().map(|(name, at)| (name, places[at])).collect(),
            arrows: routes.into_iter().map(route).collect(),
            width,
            height,
            is_authored: false,
        }
    }

    /// Keeps the boxes that are `placed` where they are, and puts the others in rows below them.
    pub fn around(
        placed: &BTreeMap<&'a str, Place>,
        names: &BTreeSet<&'a str>,
        pairs: &BTreeSet<Pair<'a>>,
    ) -> Self {
        let mut boxes = placed.clone();
        let left_edges = placed.values().map(|place| place.x - place.width / 2.0);
        let left = left_edges.reduce(f64::min).unwrap_or(0.0);
        let lowest = placed.values().map(|place| place.y).reduce(f64::max).unwrap_or(0.0);
        let mut x = left;
        let mut y = lowest + ROW_HEIGHT;
        for &name in names.iter().filter(|name| !placed.contains_key(*name)) {
            if x > left + 700.0 {
                (x, y) = (left, y + ROW_HEIGHT);
            }
            boxes.insert(name, Place::at(x + width_for(name) / 2.0, y, width_for(name)));
            x += width_for(name) + 2.0 * GAP;
        }
        Self {
            arrows: pairs
                .iter()
                .filter_map(|&(from, to)| {
                    Some(((from, to), vec![*boxes.get(from)?, *boxes.get(to)?]))
                })
                .collect(),
            width: boxes
                .values()
                .map(|place| place.x + place.width / 2.0 + 2.0)
                .fold(0.0, f64::max),
            height: boxes
                .values()
                .map(|place| place.y + BOX_HEIGHT / 2.0 + 2.0)
                .fold(0.0, f64::max),
            boxes,
            is_authored: true,
        }
    }
}

impl Place {
    /// A box with this centre and width.
    pub fn at(x: f64, y: f64, width: f64) -> Self {
        Self { x, y, width, row: 0 }
    }
}

fn width_for(name: &str) -> f64 {
    name.chars().count() as f64 * 7.5 + 24.0
}

/// The row of each box, which is below every box that points to it. In a cycle, the box with the
/// fewest arrows from unplaced boxes goes first.
fn rows<'a>(names: &BTreeSet<&'a str>, pairs: &BTreeSet<Pair<'a>>) -> BTreeMap<&'a str, usize> {
    let mut rows = BTreeMap::new();
    let mut left = names.clone();
    loop {
        let mut waits: BTreeMap<_, usize> = left.iter().map(|&name| (name, 0)).collect();
        for (_, to) in pairs.iter().filter(|(from, _)| left.contains(from)) {
            waits.entry(to).and_modify(|count| *count += 1);
        }
        let Some((name, _)) = waits.into_iter().min_by_key(|&(_, count)| count) else {
            return rows;
        };
        let neighbours = pairs.iter().filter(|(from, to)| *from == name || *to == name);
        let above = neighbours.filter_map(|(from, to)| rows.get(from).or(rows.get(to)));
        rows.insert(name, above.max().map_or(0, |row| row + 1));
        left.remove(name);
    }
}

/// Sorts each row by the mean position of each box's neighbours, a few times over, and centres the
/// row. Returns the picture's width and height.
fn arrange<'a>(places: &mut [Place], routes: impl Iterator<Item = &'a Vec<usize>>) -> (f64, f64) {
    let mut neighbours = vec![Vec::new(); places.len()];
    for ends in routes.flat_map(|route| route.windows(2)) {
        neighbours[ends[0]].push(ends[1]);
        neighbours[ends[1]].push(ends[0]);
    }
    let mut rows = BTreeMap::<usize, Vec<usize>>::new();
    (0..places.len()).for_each(|at| rows.entry(places[at].row).or_default().push(at));
    let span =
        |row: &[usize], places: &[Place]| row.iter().map(|&at| places[at].width + GAP).sum::<f64>();
    let width = rows.values().map(|row| span(row, places)).fold(0.0, f64::max);
    for _ in 0..8 {
        for (&number, row) in &mut rows {
            let pull = |&at: &usize| {
                let sum: f64 = neighbours[at].iter().map(|&other| places[other].x).sum();
                sum / neighbours[at].len().max(1) as f64
            };
            row.sort_by(|a, b| pull(a).total_cmp(&pull(b)));
            let mut left = (width - span(row, places)) / 2.0;
            for &at in row.iter() {
                let place = &mut places[at];
                place.x = left + f64::midpoint(place.width, GAP);
                place.y = number as f64 * ROW_HEIGHT + BOX_HEIGHT / 2.0 + 2.0;
                left += place.width + GAP;
            }
        }
    }
    (width, rows.len().saturating_sub(1) as f64 * ROW_HEIGHT + BOX_HEIGHT + 4.0)
}
