//! Advice for a terminal.

use std::fmt::Write as _;

use ctx_core::text::{counted, dollars};
use ctx_tune::{Advice, Finding, FollowUp};

use crate::output::{BOLD, DIM, plain};

const MOST_LISTED: usize = 10;
const METHOD: &str = "Amounts are modelled at list prices, for the period, and overlap. On a subscription they are \
    what the API would charge.\n`ctx tune --apply` asks about each setting.";

pub(super) fn render(agents: &[Advice], applied: &[FollowUp]) -> String {
    if agents.is_empty() {
        return "There is no evidence: no log has a request in the period. --since sets another.\n"
            .into();
    }
    let mut text = String::new();
    for advice in agents {
        text += &of_agent(advice);
        for change in applied.iter().filter(|change| change.agent == advice.agent) {
            text += &follow_up(change);
        }
        text.push('\n');
    }
    format!("{text}{DIM}{METHOD}{DIM:#}\n")
}

fn of_agent(advice: &Advice) -> String {
    let Advice { agent, findings, rewrites, .. } = advice;
    let mut text = format!(
        "{BOLD}{agent}{BOLD:#}: {} in {} of {}\n",
        dollars(advice.dollars),
        counted(advice.requests, "request"),
        counted(advice.conversations, "conversation")
    );
    if !advice.has_enough_evidence {
        text += "That is too little evidence to change a setting for.\n";
    }
    if findings.is_empty() {
        text += "Its logs show no setting that would have saved anything worth a word.\n";
    }
    for own in findings.iter().take(MOST_LISTED) {
        let _ = write!(text, "\n{}", finding(own, advice));
    }
    if let Some(rest) = findings.get(MOST_LISTED..).filter(|rest| !rest.is_empty()) {
        let sum = dollars(rest.iter().map(|finding| finding.dollars).sum());
        let _ =
            writeln!(text, "\n--json and --apply have {} more, worth {sum} together.", rest.len());
    }
    if !rewrites.is_empty() {
        text += "\nWritten to the cache again\n";
    }
    for own in rewrites {
        let _ = writeln!(
            text,
            "{}  {} {}",
            amount(own.dollars, advice),
            counted(own.count, "time"),
            own.cause
        );
    }
    text
}

pub(super) fn finding(finding: &Finding, advice: &Advice) -> String {
    let doubt =
        if finding.is_well_founded { "" } else { " That is too little evidence to act on." };
    let setting = finding.setting.as_ref().map(|setting| format!("Setting: {setting}"));
    let details = [
        Some(format!("{}{doubt}", finding.evidence)),
        finding.trade.map(String::from),
        setting.or(finding.by_hand.map(String::from)),
    ];
    let mut text =
        format!("{}  {BOLD}{}{BOLD:#}\n", amount(finding.dollars, advice), plain(&finding.what));
    for line in details.into_iter().flatten() {
        let _ = writeln!(text, "{:17}{}", "", plain(line));
    }
    text
}

fn amount(saving: f64, advice: &Advice) -> String {
    format!(
        "{:>8} {:5.1}%",
        dollars(saving),
        100.0 * saving / advice.dollars.max(f64::MIN_POSITIVE)
    )
}

fn follow_up(FollowUp { changes, requests, predicted, saved, method, .. }: &FollowUp) -> String {
    let changes = plain(changes.join("; "));
    if *requests == 0 {
        return format!("\nApplied: {changes}\n  No conversation has begun since.\n");
    }
    let outcome = if *saved < 0.0 { "lost" } else { "saved" };
    format!(
        "\nApplied: {changes}\n  In {} since: {} predicted, {} {outcome}.\n  {method}\n",
        counted(*requests, "request"),
        dollars(*predicted),
        dollars(saved.abs())
    )
}
