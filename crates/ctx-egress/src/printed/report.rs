//! What a command printed, out of a host's later report of it.

use std::borrow::Cow;

/// The output in `report`, which a tool for tasks has put in tags, or a tool for files has
/// numbered.
pub(super) fn output_in(report: &str) -> Cow<'_, str> {
    let is_of_task = report.starts_with("<retrieval_status>") || report.starts_with("<status>");
    if !is_of_task {
        return without_numbers(report);
    }
    let inside = |(start, end)| Some(report.split_once(start)?.1.rsplit_once(end)?.0);
    let tags = [("<output>", "</output>"), ("<stdout>", "</stdout>")];
    tags.into_iter().find_map(inside).unwrap_or_default().into()
}

fn without_numbers(text: &str) -> Cow<'_, str> {
    if text.lines().next().and_then(after_number).is_none() {
        return text.into();
    }
    let lines: Vec<_> = text.lines().map(|line| after_number(line).unwrap_or(line)).collect();
    lines.join("\n").into()
}

fn after_number(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(' ');
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(['\t', '→']).filter(|_| rest.len() < line.len())
}
