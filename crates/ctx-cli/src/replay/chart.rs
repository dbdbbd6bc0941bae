//! A line chart of one figure by request, with and without ctx, as inline SVG.

use std::fmt::Write as _;

use ctx_prune::{Account, Replay};
use maud::{Markup, html};

const WIDTH: f64 = 520.0;
const HEIGHT: f64 = 250.0;
const LEFT: f64 = 54.0;
const TOP: f64 = 12.0;
const RIGHT: f64 = WIDTH - 16.0;
const BOTTOM: f64 = HEIGHT - 38.0;
/// A line has about this many points at most. More would enlarge the page and not be visible.
const MOST_POINTS: usize = 1_000;

pub(super) fn chart(
    title: &str,
    replay: &Replay,
    value: impl Fn(&Account) -> f64,
    label: impl Fn(f64) -> String,
) -> Markup {
    let requests = &replay.requests;
    let values = requests.iter().flat_map(|r| [value(&r.meter.with), value(&r.meter.without)]);
    let y_ticks = ticks(values.fold(0.0, f64::max));
    let top = y_ticks.last().copied().unwrap_or(1.0);
    let last = requests.len().max(2) as f64;
    let x = |number: f64| round(LEFT + (RIGHT - LEFT) * number / last);
    let y = |value: f64| round(BOTTOM - (BOTTOM - TOP) * value / top);
    let line = |with: bool| {
        let stride = requests.len().div_ceil(MOST_POINTS);
        let mut points = String::new();
        for (request, number) in requests.iter().zip(1..) {
            if number % stride == 0 || number == requests.len() || request.trigger.is_some() {
                let account = if with { &request.meter.with } else { &request.meter.without };
                let _ = write!(points, "{},{} ", x(number as f64), y(value(account)));
            }
        }
        points
    };
    html! {
        figure {
            figcaption { (title) }
            svg viewBox={ "0 0 " (WIDTH) " " (HEIGHT) } role="img" aria-label=(title) {
                @for &tick in &y_ticks {
                    line.grid x1=(LEFT) x2=(RIGHT) y1=(y(tick)) y2=(y(tick)) {}
                    text x=(LEFT - 8.0) y=(y(tick) + 4.0) text-anchor="end" { (label(tick)) }
                }
                @for tick in ticks(last).into_iter().filter(|&t| t <= last && t.fract() == 0.0) {
                    text x=(x(tick)) y=(BOTTOM + 16.0) text-anchor="middle" { (tick) }
                }
                text x=(f64::midpoint(LEFT, RIGHT)) y=(HEIGHT - 4.0) text-anchor="middle" { "request" }
                @for (request, number) in requests.iter().zip(1u32..) {
                    @if let Some(trigger) = request.trigger {
                        @let at = x(number.into());
                        line.cut x1=(at) x2=(at) y1=(TOP) y2=(BOTTOM) {
                            title { "Cut at request " (number) ": " (trigger) }
                        }
                    }
                }
                polyline.without points=(line(false)) {}
                polyline.with points=(line(true)) {}
            }
        }
    }
}

fn round(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}

/// The ticks of an axis: round numbers from 0 up to the first that is at least `most`.
fn ticks(most: f64) -> Vec<f64> {
    let most = if most > 0.0 { most } else { 1.0 };
    let power = 10f64.powf((most / 5.0).log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power);
    let step = steps.find(|step| step * 5.0 >= most).unwrap_or(10.0 * power);
    (0..=(most / step).ceil() as u32).map(|index| f64::from(index) * step).collect()
}
