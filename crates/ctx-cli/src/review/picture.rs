//! The architecture as pictures: its changes, before, and after. All three share one layout.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write as _;

use ctx_review::architecture::Check;
use ctx_review::architecture::layout::{BOX_HEIGHT, Layout, Pair, Place};
use maud::{Markup, html};

const MAX_BOXES: usize = 150;
const MAX_ARROWS: usize = 1_000;

/// The class of each box and arrow that a picture shows.
#[derive(Clone, Default)]
struct Classes<'a> {
    boxes: BTreeMap<&'a str, &'static str>,
    arrows: BTreeMap<Pair<'a>, &'static str>,
}

impl<'a> Classes<'a> {
    fn of(check: &'a Check) -> Self {
        let boxes = check.slices.iter().map(|slice| {
            (&*slice.name, if slice.is_drawn && slice.has_code { "plain" } else { "wrong" })
        });
        let shown = check
            .edges
            .iter()
            .filter(|edge| edge.from != edge.to && (edge.is_drawn || !edge.is_allowed));
        let arrows = shown.map(|edge| {
            let class = match (edge.is_allowed, edge.imports) {
                (false, _) => "wrong",
                (true, 0) => "unused",
                (true, _) => "plain",
            };
            ((&*edge.from, &*edge.to), class)
        });
        Self { boxes: boxes.collect(), arrows: arrows.collect() }
    }
}

fn changes<K: Ord + Copy>(
    before: &BTreeMap<K, &'static str>,
    after: &BTreeMap<K, &'static str>,
) -> BTreeMap<K, &'static str> {
    let class = |key: &K| match (before.get(key), after.get(key)) {
        (_, None) => "removed",
        (None | Some(&"wrong"), Some(&("plain" | "unused"))) => "added",
        (_, Some(class)) => class,
    };
    before.keys().chain(after.keys()).map(|key| (*key, class(key))).collect()
}

pub(super) fn draw(before: Option<&Check>, after: Option<&Check>) -> [Markup; 3] {
    let placed = as_drawn([before, after].into_iter().flatten());
    let [before, after] = [before, after].map(|check| check.map(Classes::of).unwrap_or_default());
    let both = Classes {
        boxes: changes(&before.boxes, &after.boxes),
        arrows: changes(&before.arrows, &after.arrows),
    };
    let names: BTreeSet<_> = both.boxes.keys().copied().collect();
    let pairs: BTreeSet<_> = both.arrows.keys().copied().collect();
    let fits = names.len() <= MAX_BOXES && pairs.len() <= MAX_ARROWS;
    let layout = fits.then(|| {
        if placed.is_empty() {
            Layout::of(&names, &pairs)
        } else {
            Layout::around(&placed, &names, &pairs)
        }
    });
    let refusal = html! { p.muted { "Too large to draw: over 150 boxes or 1,000 arrows." } };
    [both, before, after]
        .map(|classes| layout.as_ref().map_or(refusal.clone(), |layout| picture(layout, &classes)))
}

/// The author's position for each box, shifted so that the drawing starts at the top left corner.
/// If both `checks` place a box, the later one wins. The result is empty if two boxes overlap, as
/// boxes from two pages of a diagram may.
fn as_drawn<'a>(checks: impl Iterator<Item = &'a Check>) -> BTreeMap<&'a str, Place> {
    let slices = checks.flat_map(|check| &check.slices);
    let mut placed: BTreeMap<_, _> =
        slices.filter_map(|slice| Some((&*slice.name, slice.place?))).take(2 * MAX_BOXES).collect();
    let covers = |a: &Place, b: &Place| (a.x - b.x).abs() < 10.0 && (a.y - b.y).abs() < 10.0;
    if placed.values().any(|a| placed.values().filter(|b| covers(a, b)).count() > 1) {
        return BTreeMap::new();
    }
    let left =
        placed.values().map(|place| place.x - place.width / 2.0).fold(f64::MAX, f64::min) - 2.0;
    let top =
        placed.values().map(|place| place.y).fold(f64::MAX, f64::min) - BOX_HEIGHT / 2.0 - 2.0;
    placed.values_mut().for_each(|place| (place.x, place.y) = (place.x - left, place.y - top));
    placed
}

fn picture(layout: &Layout, classes: &Classes) -> Markup {
    let legend = [
        ("added", "added"),
        ("removed", "removed"),
        ("wrong", "code and diagram disagree"),
        ("unused", "no import of its own"),
    ];
    let is_used =
        |class| classes.boxes.values().chain(classes.arrows.values()).any(|&c| c == class);
    html! {
        p.legend { @for (class, meaning) in legend { @if is_used(class) { span class=(class) { (meaning) } } } }
        div.scroll { svg.map width=(layout.width.ceil()) height=(layout.height) role="img" {
            @for (pair, class) in &classes.arrows {
                g class=(class) { title { (pair.0) " → " (pair.1) } (if layout.is_authored { straight(&layout.arrows[pair]) } else { arrow(&layout.arrows[pair], pair.0 < pair.1) }) }
            }
            @for (name, class) in &classes.boxes {
                @let Place { x, y, width, .. } = layout.boxes[name];
                g class=(class) {
                    rect x=(x - width / 2.0) y=(y - BOX_HEIGHT / 2.0) width=(width) height=(BOX_HEIGHT) rx="6" {}
                    text x=(x) y=(y + 4.0) { (name) }
                }
            }
        } }
    }
}

/// A straight arrow from the edge of one box to the edge of the other. It is shifted a little to
/// its own right, so that it does not cover an arrow in the opposite direction.
fn straight(route: &[Place]) -> Markup {
    let [start, end] = route else { return html! {} };
    let length = (end.x - start.x).hypot(end.y - start.y).max(1.0);
    let (dx, dy) = ((end.x - start.x) / length, (end.y - start.y) / length);
    let to_edge =
        |place: &Place| (place.width / 2.0 / dx.abs()).min(BOX_HEIGHT / 2.0 / dy.abs()).min(length);
    let point = |along: f64, aside: f64| {
        format!(
            "{:.1},{:.1}",
            start.x + along * dx - (aside + 3.0) * dy,
            start.y + along * dy + (aside + 3.0) * dx
        )
    };
    let tip = length - to_edge(end);
    let head = [point(tip - 8.0, -4.0), point(tip - 8.0, 4.0), point(tip, 0.0)].join(" ");
    html! { path d={ "M" (point(to_edge(start), 0.0)) "L" (point(tip - 8.0, 0.0)) } {} polygon points=(head) {} }
}

/// A curved arrow along `route`. `leans_left` keeps it apart from an arrow in the opposite
/// direction.
fn arrow(route: &[Place], leans_left: bool) -> Markup {
    let [start, .., end] = route else { return html! {} };
    let reach = (BOX_HEIGHT / 2.0).copysign(end.y - start.y);
    // The arrow meets a box on the side from which it comes.
    let meet = |at: &Place, other: &Place| {
        let most = (at.width / 2.0 - 10.0).max(0.0);
        at.x + ((other.x - at.x) / 5.0 + if leans_left { -3.0 } else { 3.0 }).clamp(-most, most)
    };
    let (mut x, mut y) = (meet(start, &route[1]), start.y + reach);
    let mut path = format!("M{x:.1} {y:.1}");
    for step in route.windows(2) {
        let (to_x, to_y) = (meet(&step[1], &step[0]), step[1].y - reach * 1.5);
        let middle = f64::midpoint(y, to_y);
        let _ = write!(path, "C{x:.1} {middle:.1} {to_x:.1} {middle:.1} {to_x:.1} {to_y:.1}");
        (x, y) = (to_x, to_y);
        if step[1].width == 0.0 {
            y = step[1].y + reach;
            let _ = write!(path, "V{y:.1}");
        }
    }
    let head = format!("{:.1},{y:.1} {:.1},{y:.1} {x:.1},{:.1}", x - 4.0, x + 4.0, end.y - reach);
    html! { path d=(path) {} polygon points=(head) {} }
}
