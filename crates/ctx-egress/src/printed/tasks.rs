//! Commands whose output a host keeps in a file, for a later call to fetch.

use std::collections::BTreeMap;

use super::PrintRequest;

/// What Claude Code says before the file of a command in the background, or of long output.
const LEADS: [&str; 2] = ["Output is being written to", "Full output saved to"];
/// The host's note is at the start of a result, or at its end.
const NEAR: usize = 2048;

/// The commands that name a secret, keyed by the name of their file. That name is also the id of
/// the task.
#[derive(Default)]
pub struct BackgroundTasks(BTreeMap<String, PrintRequest>);

impl BackgroundTasks {
    /// Remembers what a call `asked` for, if its `result` says that the output is in a file.
    pub fn note(&mut self, result: &str, asked: impl FnOnce() -> PrintRequest) {
        let Some(id) = id_in(result) else { return };
        let asked = asked();
        if asked.names_a_secret() {
            self.0.insert(id.into(), asked);
        }
    }

    /// What was asked of the tasks that a call with these `arguments` fetches, if there are any.
    pub fn fetched_by(&self, arguments: impl FnOnce() -> String) -> Option<PrintRequest> {
        let arguments = (!self.0.is_empty()).then(arguments)?;
        let named: BTreeMap<_, _> =
            if arguments.contains("*.output") || arguments.contains("tasks/*") {
                self.0.iter().collect()
            } else {
                let words = arguments.split(|c| !is_in_id(c));
                words.filter_map(|word| self.0.get_key_value(word)).collect()
            };
        named.into_values().cloned().reduce(|mut all, later| {
            all.add(later);
            all
        })
    }
}

fn id_in(result: &str) -> Option<&str> {
    let start = &result[..result.floor_char_boundary(NEAR)];
    let end = &result[result.floor_char_boundary(result.len().saturating_sub(NEAR))..];
    let after_lead = |text| LEADS.iter().find_map(|lead| Some(str::split_once(text, lead)?.1));
    let line = after_lead(start).or_else(|| after_lead(end))?.lines().next()?;
    let (path, _) = line.split_once(".output").or_else(|| line.split_once(".txt"))?;
    path.rsplit(|c| !is_in_id(c)).next().filter(|id| !id.is_empty())
}

fn is_in_id(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}
