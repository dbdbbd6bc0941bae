//! A report in short, for a pull request or a chat.

use std::fmt::{Display, Write as _};

use ctx_core::text::{clip, counted};
use ctx_review::date;

use crate::{CriterionState, Evidence, Report, Test};

/// The most items that a list shows. The rest are in `report.json`.
const LISTED: usize = 25;

impl Report {
    /// Short Markdown. Its links are relative to the bundle.
    pub fn to_markdown(&self) -> String {
        let mut page = Page(format!(
            "# {}\n\n{}\n\nWritten on {}.\n",
            self.verdict,
            text(&self.goal),
            date(self.at)
        ));
        let notes = &self.author_notes;
        page.list("Blockers", self.blockers.iter().map(text));
        let (checks, authors) = self.criteria_by_origin();
        let edits = self.edits_of_checks.iter().map(|edit| format!("**{}**", text(edit)));
        page.list(
            "The repository's checks, as ctx observed them",
            edits.chain(checks.into_iter().map(criterion)),
        );
        page.list("Criteria", authors.iter().map(|state| criterion(state)));
        page.list(
            "Source",
            self.source.get().map_or_else(|why| vec![text(why)], |source| facts(&source.facts())),
        );
        let commits = self.source.get().into_iter().flat_map(|source| &source.commits);
        page.list("Commits", commits.map(text));
        page.list("Changed files", self.changed_files.iter().map(text));
        page.list("Changes, in the author's words", notes.changes.iter().map(text));
        let files = self.changed_test_files.iter().map(text);
        page.list("Tests added or changed", self.tests.iter().map(test).chain(files));
        page.list("Checks", self.checks.iter().rev().map(check));
        let artifacts = self.artifacts.iter().map(|file| {
            let size = counted(file.artifact.bytes as usize, "byte");
            let description = remark(file.description.as_deref());
            format!("[{}]({}), {size}{description}", text(&file.label), file.artifact.path)
        });
        page.list("Artifacts", artifacts);
        page.list("Skipped, in the author's words", notes.skipped.iter().map(text));
        let stated = notes.limitations.iter().map(|line| format!("Author: {}", text(line)));
        page.list("Limitations", self.limitations.iter().map(text).chain(stated));
        let review = self.review.get().map_or_else(
            |why| vec![format!("Unavailable: {}", text(why))],
            |review| facts(&review.facts()),
        );
        page.list("Review of the commits", review);
        if !authors.is_empty() {
            page.list("Reviewed by", ["The author alone (self-review)".into()]);
        }
        page.0
    }
}

struct Page(String);

impl Page {
    fn list(&mut self, title: &str, items: impl IntoIterator<Item = String>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_some() {
            let _ = write!(self.0, "\n## {title}\n\n");
            for item in items.by_ref().take(LISTED) {
                let _ = writeln!(self.0, "- {item}");
            }
            let more = items.count();
            if more > 0 {
                let _ = writeln!(self.0, "- and {more} more, in report.json");
            }
        }
    }
}

/// Puts `text` on one line, and escapes it so that it cannot become markup.
fn text(text: impl Display) -> String {
    let text = text.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
    let mut escaped = String::new();
    for (at, c) in clip(&text, 400).char_indices() {
        let starts_list = text[..at].chars().all(|c| c.is_ascii_digit()) && "-+.)".contains(c);
        if "\\`*_[]<>#|~&$".contains(c) || starts_list {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { '\u{fffd}' } else { c });
    }
    escaped
}

fn criterion(CriterionState { criterion, passed, reason, .. }: &CriterionState) -> String {
    let state = if *passed { "met" } else { "not met" };
    format!(
        "**{} {state}** ({}) {}: {}",
        criterion.id,
        criterion.kind,
        text(&criterion.text),
        text(reason)
    )
}

fn remark(words: Option<&str>) -> String {
    words.map(|words| format!(". Author: {}", text(words))).unwrap_or_default()
}

fn facts(facts: &[(&str, String)]) -> Vec<String> {
    facts.iter().map(|(name, value)| format!("{name}: {}", text(value))).collect()
}

fn test(Test { named, outcome, evidence }: &Test) -> String {
    let shown = evidence.map(|id| format!(" in {id}")).unwrap_or_default();
    format!("{} (named by the author): **{outcome}**{shown}", text(&named.name))
}

fn check(evidence: &Evidence) -> String {
    let record = &evidence.record;
    let what =
        record.command.as_ref().map(|seen| format!(" {}", text(&seen.line))).unwrap_or_default();
    let id = record.id;
    let path = &record.artifact.path;
    format!(
        "[{id}]({path}) for {} ({}){what}: {}; {}{}",
        record.criterion,
        record.kind,
        text(evidence.summary()),
        record.when(),
        remark(record.summary.as_deref())
    )
}
