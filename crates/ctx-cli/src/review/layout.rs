//! Places boxes in rows, so that arrows point down and pass between the boxes on their way.

use std::collections::{BTreeMap, BTreeSet};

pub(super) const BOX_HEIGHT: f64 = 32.0;
const ROW_HEIGHT: f64 = 84.0;
const GAP: f64 = 14.0;

pub(super) type Pair<'a> = (&'a str, &'a str);

/// A box, or the place where an arrow crosses a row.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place {
    /// Its centre.
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) width: f64,
    row: usize,
}

pub(super) struct Layout<'a> {
    pub(super) boxes: BTreeMap<&'a str, Place>,
    /// Each arrow's places, from its start to its end.
    pub(super) arrows: BTreeMap<Pair<'a>, Vec<Place>>,
    pub(super) width: f64,
    pub(super) height: f64,
}

impl<'a> Layout<'a> {
    pub(super) fn of(names: &BTreeSet<&'a str>, pairs: &BTreeSet<Pair<'a>>) -> Self {
        let rows = rows(names, pairs);
        let index: BTreeMap<_, _> = names.iter().copied().zip(0..).collect();
        let width = |name: &str| name.chars().count() as f64 * 7.5 + 24.0;
        let place = |name| Place { width: width(name), row: rows[name], ..Place::default() };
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
        }
    }
}

/// Each box goes below all that point to it. In a cycle, the one that fewest wait on goes first.
fn rows<'a>(names: &BTreeSet<&'a str>, pairs: &BTreeSet<Pair<'a>>) -> BTreeMap<&'a str, usize> {
    let (mut rows, mut left) = (BTreeMap::new(), names.clone());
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

/// Sorts each row by the mean place of its neighbours, a few times over, and centres it.
fn arrange<'a>(places: &mut [Place], routes: impl Iterator<Item = &'a Vec<usize>>) -> (f64, f64) {
    let mut neighbours = vec![Vec::new(); places.len()];
    for step in routes.flat_map(|route| route.windows(2)) {
        neighbours[step[0]].push(step[1]);
        neighbours[step[1]].push(step[0]);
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
                (place.x, place.y) = (
                    left + f64::midpoint(place.width, GAP),
                    number as f64 * ROW_HEIGHT + BOX_HEIGHT / 2.0 + 2.0,
                );
                left += place.width + GAP;
            }
        }
    }
    (width, rows.len().saturating_sub(1) as f64 * ROW_HEIGHT + BOX_HEIGHT + 4.0)
}
