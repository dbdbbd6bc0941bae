//! The lines that an edit puts into its file.

use foldhash::HashSet;
use serde_json::Value;

use super::arguments::{CONTENT_KEYS, each_replaced, text};

const NEW_KEYS: &[&str] = &["newText", "new_string", "new_str"];

/// What a call changes in a file.
#[derive(Debug, Default)]
pub(crate) struct EditedLines {
    /// The lines that were not there before, in runs that are adjacent in the file.
    pub(crate) runs: Vec<Vec<String>>,
    /// How many lines are no longer there.
    pub(crate) removed: usize,
}

impl EditedLines {
    /// The lines that an edit or a write with these `arguments` changes.
    pub(crate) fn of(arguments: &Value) -> Self {
        let mut old = Vec::<String>::new();
        let mut new = Vec::<String>::new();
        each_replaced(arguments, &mut |text| old.push(text.into()));
        each_new_text(arguments, &mut |text| new.push(text.into()));
        let old_lines: HashSet<&str> = old.iter().flat_map(|text| text.lines()).collect();
        let new_lines: HashSet<&str> = new.iter().flat_map(|text| text.lines()).collect();
        let mut edited =
            Self { runs: Vec::new(), removed: old_lines.difference(&new_lines).count() };
        for text in &new {
            // A closing bracket is in the old text too, and leaving it out would only make a gap.
            let is_new = |line: &str| !old_lines.contains(line) || line.trim().len() <= 3;
            edited.add(text.lines().map(|line| is_new(line).then_some(line)));
        }
        edited
    }

    /// The lines that one file's part of a patch changes.
    pub(crate) fn of_patch(lines: &[&str]) -> Self {
        let (removed, kept): (Vec<&str>, Vec<&str>) =
            lines.iter().partition(|line| line.starts_with('-'));
        let mut edited = Self { runs: Vec::new(), removed: removed.len() };
        edited.add(kept.into_iter().map(|line| line.strip_prefix('+')));
        edited
    }

    /// The lines of a new file with this `text`.
    pub(crate) fn of_text(text: &str) -> Self {
        let mut edited = Self::default();
        edited.add(text.lines().map(Some));
        edited
    }

    /// Appends the runs of new lines in `lines`, where `None` stands for an unchanged line. Blank
    /// lines, and runs of only very short lines, are left out.
    fn add<'a>(&mut self, lines: impl Iterator<Item = Option<&'a str>>) {
        let is_blank = |line: &str| line.trim().is_empty();
        let lines: Vec<_> = lines.filter(|line| !line.is_some_and(is_blank)).collect();
        let runs = lines.split(Option::is_none).map(|run| run.iter().flatten());
        let says_something = |run: &Vec<String>| run.iter().any(|line| line.trim().len() > 3);
        let runs = runs.map(|run| run.map(|&line| line.into()).collect());
        self.runs.extend(runs.filter(says_something));
    }
}

fn each_new_text(arguments: &Value, visit: &mut impl FnMut(&str)) {
    match arguments {
        Value::Array(edits) => edits.iter().for_each(|edit| each_new_text(edit, visit)),
        Value::Object(fields) => {
            text(fields, NEW_KEYS).or(text(fields, CONTENT_KEYS)).into_iter().for_each(&mut *visit);
            fields.get("edits").into_iter().for_each(|edits| each_new_text(edits, visit));
        }
        // Some models send the list of edits as a JSON string.
        Value::String(json) if json.starts_with('[') => {
            each_new_text(&serde_json::from_str(json).unwrap_or_default(), visit);
        }
        _ => {}
    }
}
