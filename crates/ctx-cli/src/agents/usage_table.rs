//! A period's figures for a terminal. What the provider reported stands apart from what is
//! modelled.

use std::cmp::Reverse;
use std::fmt::Write as _;

use anstyle::Style;
use ctx_core::text::{compact, counted, dollars};
use ctx_gateway::{PlanLimit, PlanUse};
use ctx_logs::Host;

use super::usage::{Group, Grouping, Period, Usage};
use crate::output::{self, BOLD, DIM, plain};

/// More conversations or projects than this are left to the JSON.
const MOST_ROWS: usize = 20;
const METHOD: &str =
    "The saving is modelled at list prices or your own, less the cost of the recall tool.";
const ON_A_PLAN: &str = "On a subscription, dollars are what the API would charge.";

/// The table for `period`, with its footnotes. `label` names the period in the heading.
pub(super) fn render(period: &Period, label: &str) -> String {
    let Period { groups, total, by, .. } = period;
    let above = ["", "", "reported", "", "", "modelled", "", "", "", ""];
    let head = [
        label, "requests", "prompt", "cached", "output", "not sent", "saving", "cuts", "recalls",
        "masked",
    ];
    let shown = if *by == Grouping::Day { groups.len() } else { groups.len().min(MOST_ROWS) };
    let mut rows: Vec<(Style, Vec<String>)> =
        [above, head].map(|row| (DIM, row.map(String::from).into())).into();
    rows.extend(
        groups[..shown]
            .iter()
            .map(|group| (Style::new(), cells(name_of(group, *by), &group.usage))),
    );
    if groups.len() > 1 {
        rows.push((BOLD, cells("total".into(), total)));
    }
    // Vertical lines set the reported figures apart from the modelled ones.
    for (_, row) in &mut rows {
        [5, 2].into_iter().for_each(|column| row.insert(column, "│".into()));
    }
    let mut text = output::aligned(&rows, 1..12);
    if shown < groups.len() {
        let _ = writeln!(text, "--json has the {} cheaper ones too.", groups.len() - shown);
    }
    text += &not_cut(total);
    if total.short_reads > 0 {
        let short = counted(total.short_reads as usize, "request");
        let _ = writeln!(text, "\n{short} read much less from the cache than ctx had predicted.");
    }
    let on_a_plan =
        if total.on_subscription > 0 { format!("\n{ON_A_PLAN}") } else { String::new() };
    format!("{text}\n{DIM}{METHOD}{on_a_plan}{DIM:#}\n")
}

fn name_of(Group { name, agent, project, .. }: &Group, by: Grouping) -> String {
    if by == Grouping::Agent {
        return name.parse::<Host>().map_or_else(|_| plain(name), |host| host.to_string());
    }
    let Some((agent, project)) = agent.zip(project.as_ref()) else { return plain(name) };
    // Codex's and Pi's ids begin with the time, so it takes 13 characters to distinguish the ids of
    // one day.
    let start = |id: &str| id.chars().take(13).collect::<String>();
    let id = name
        .split_once('.')
        .map_or_else(|| start(name), |(main, own)| format!("{}.{}", start(main), start(own)));
    plain(format_args!(
        "{id} {} {}",
        agent.name(),
        project.rsplit(['/', '\\']).next().unwrap_or_default()
    ))
}

fn cells(name: String, usage: &Usage) -> Vec<String> {
    let saved = usage.unpruned_dollars - usage.dollars;
    let sign = if saved < 0.0 { "-" } else { "" };
    let saving = if usage.cuts == 0 && saved.abs() <= 0.01 * usage.unpruned_dollars.max(1.0) {
        "no cut yet".into()
    } else {
        format!("{sign}{} of {}", dollars(saved.abs()), dollars(usage.unpruned_dollars))
    };
    let tokens = [usage.prompt, usage.cached, usage.output, usage.spared.try_into().unwrap_or(0)]
        .map(compact);
    let counts = [usage.cuts, usage.recalls, usage.masked].map(|count| count.to_string());
    [&[name, usage.requests.to_string()][..], &tokens, &[saving], &counts].concat()
}

fn not_cut(total: &Usage) -> String {
    let mut reasons: Vec<_> = total.not_cut.iter().collect();
    reasons.sort_by_key(|&(_, count)| Reverse(count));
    let mut text = if reasons.is_empty() {
        String::new()
    } else {
        "\nRequests with no new cut, since\n".into()
    };
    for (reason, count) in reasons {
        let _ = writeln!(text, "{count:>8}  {reason}");
    }
    text
}

/// Describes how much of a subscription's limits is used at the time `now`. A limit that has been
/// reset since the provider reported it is left out.
pub(super) fn plan(plan: &PlanUse, now: i64) -> Option<String> {
    let is_current = |limit: &&PlanLimit| {
        let end = limit
            .resets_at
            .or(limit.minutes.map(|minutes| plan.at + minutes.cast_signed() * 60_000));
        end.is_none_or(|end| now < end)
    };
    let describe = |limit: &PlanLimit| {
        let of = limit.minutes.map(|minutes| format!(" of {}", duration(minutes.cast_signed())));
        let until =
            limit.resets_at.map(|end| format!(" (resets in {})", duration((end - now) / 60_000)));
        format!("{:.0}%{}{}", limit.used_percent, of.unwrap_or_default(), until.unwrap_or_default())
    };
    let limits: Vec<String> = plan.limits.iter().filter(is_current).map(describe).collect();
    let ago = duration((now - plan.at) / 60_000);
    (!limits.is_empty()).then(|| format!("plan used: {}, as reported {ago} ago", limits.join(", ")))
}

fn duration(minutes: i64) -> String {
    match minutes.max(0) {
        minutes @ ..120 => format!("{minutes}m"),
        minutes @ ..2_880 => format!("{}h", minutes / 60),
        minutes => format!("{}d", minutes / 1_440),
    }
}
