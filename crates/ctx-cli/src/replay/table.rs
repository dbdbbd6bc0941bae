//! A replay for the terminal.

use std::fmt::{self, Write as _};

use anstyle::Style;
use ctx_core::text::{clip, counted};

use super::figures::Figures;
use super::parts;
use super::summary::Summary;
use crate::output::{self, BAD, BOLD, DIM, GOOD, plain};

const PROJECT_BYTES: usize = 16;
const PROMPT_BYTES: usize = 28;
const BAR_WIDTH: f64 = 24.0;

pub(super) fn render(summary: &Summary, shows_files: bool) -> Result<String, fmt::Error> {
    let total = &summary.total;
    let style = if total.is_saving() { GOOD.bold() } else { style_of(total).bold() };
    let mut text = format!("{style}{}{style:#}\n", summary.headline());
    summary.beside_headline().iter().try_for_each(|line| writeln!(text, "{line}"))?;
    if total.requests == 0 {
        return Ok(text);
    }
    write!(text, "\n{}", spending(total, summary.report.folds))?;
    summary.recorded().iter().try_for_each(|line| writeln!(text, "{line}"))?;
    writeln!(text)?;
    if !summary.hosts.is_empty() {
        writeln!(text, "{}", hosts(summary))?;
    }
    text += &logs(summary, shows_files);
    if let rest @ 1.. = summary.logs.len() - summary.shown {
        writeln!(text, "and {}, which --all lists", counted(rest, "cheaper log"))?;
    }
    writeln!(text)?;
    summary.method().iter().try_for_each(|line| writeln!(text, "{DIM}{line}{DIM:#}"))?;
    Ok(text)
}

fn style_of(figures: &Figures) -> Style {
    if figures.is_loss() { BAD } else { Style::new() }
}

fn spending(total: &Figures, folds: bool) -> String {
    let parts = parts::of(total, folds);
    let row = |part: &parts::Part| {
        let (style, block, mark) = if part.is_reducible {
            (GOOD, "█", " ctx can reduce")
        } else {
            (Style::new(), "░", "")
        };
        let bar = block.repeat((part.length * BAR_WIDTH).round() as usize) + mark;
        let share = format!("{:.0}%", part.share * 100.0);
        (style, vec![format!("  {}", part.name), total.written(part.amount), share, bar])
    };
    let rows = output::aligned(&parts.each_ref().map(row), 1..3);
    format!("{BOLD}{}{BOLD:#}\n{rows}{}\n", parts::TITLE, parts::out_of_reach(&parts))
}

fn hosts(summary: &Summary) -> String {
    let head = ["host", "logs"].into_iter().chain(Figures::COLUMNS).map(String::from);
    let mut rows = vec![(DIM, head.collect())];
    for (host, logs, figures) in &summary.hosts {
        let cells = [host.to_string(), logs.to_string()].into_iter().chain(figures.cells());
        rows.push((style_of(figures), cells.collect()));
    }
    output::aligned(&rows, 1..usize::MAX)
}

fn logs(summary: &Summary, shows_files: bool) -> String {
    let row = |start: [&str; 3], cells: [String; 6], end: [&str; 2]| -> Vec<String> {
        let end = [end[0], if shows_files { end[1] } else { "" }];
        start.map(plain).into_iter().chain(cells).chain(end.map(plain)).collect()
    };
    let has_hosts = summary.hosts.len() > 1;
    let head = Figures::COLUMNS.map(String::from);
    let mut rows = vec![(
        DIM,
        row(
            ["project", if has_hosts { "host" } else { "" }, "date"],
            head,
            ["first prompt", "file"],
        ),
    )];
    for log in &summary.logs[..summary.shown] {
        let name = if has_hosts { log.host.to_string() } else { String::new() };
        let project = clip(&log.project, PROJECT_BYTES);
        let title = clip(log.title(), PROMPT_BYTES);
        let start = [&*project, &name, log.date.as_deref().unwrap_or_default()];
        let end = [&*title, &log.path];
        rows.push((style_of(&log.figures), row(start, log.figures.cells(), end)));
    }
    if summary.logs.len() > 1 {
        rows.push((BOLD, row(["total", "", ""], summary.total.cells(), ["", ""])));
    }
    output::aligned(&rows, 3..3 + Figures::COLUMNS.len())
}
