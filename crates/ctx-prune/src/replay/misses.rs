//! Finds the replies that relied on something which pruning had taken away.
//!
//! A reply relies on the names that its tool calls spell out, on the lines that its edits replace,
//! and on having seen the files that it edits. This is evidence of quoting only: a model can need
//! what it never quotes.

use foldhash::HashMap;
use memchr::memmem::Finder;

use crate::conversation::{
    Action, Call, Item, Key, NameCounts, Position, Reply, Use, each_patched_line, each_replaced,
    each_string, key, names,
};
use crate::edits::Outgoing;
use crate::engine::Engine;

/// Shorter lines, such as a closing bracket, say nothing about where they came from.
const MIN_LINE_BYTES: usize = 20;
/// Lines are looked for in this much of the newest history, which is more than a window holds.
const SEARCHED_TOKENS: u64 = 1_000_000;

/// What only the omitted messages of one window hold.
#[derive(Debug, Default)]
pub(crate) struct MissFinder {
    /// The files that the whole messages show.
    files: NameCounts,
    /// For each name and each file, the newest omitted message that holds it.
    omitted: HashMap<Key, Position>,
    is_omitted: Vec<bool>,
    /// What the modelled recalls since the last edit have brought back.
    recalled: Vec<Position>,
}

impl MissFinder {
    /// Starts again from what `engine` would send now.
    pub(crate) fn of(engine: &Engine) -> Self {
        let mut finder = Self::default();
        for &position in engine.conversation().window() {
            finder.add(engine, position);
            finder.note_edit(engine, position);
        }
        finder
    }

    /// Takes in a new message.
    pub(crate) fn add(&mut self, engine: &Engine, position: Position) {
        self.files.add(&files_shown(&engine.conversation().items()[position]));
        self.is_omitted.resize(self.is_omitted.len().max(position + 1), false);
    }

    /// Takes in the edit that is now in force for a message, if one is.
    pub(crate) fn note_edit(&mut self, engine: &Engine, position: Position) {
        if engine.outgoing(position).is_whole() {
            return;
        }
        self.recalled.clear();
        if self.is_omitted.get_mut(position).is_some_and(|was| !std::mem::replace(was, true)) {
            let item = &engine.conversation().items()[position];
            let files = files_shown(item);
            self.files.remove(&files);
            for &fact in item.names.iter().chain(&files) {
                let newest = self.omitted.entry(fact).or_insert(position);
                *newest = position.max(*newest);
            }
        }
    }

    /// The omitted messages that `reply` would have had to recall.
    pub(crate) fn missed(&mut self, engine: &Engine, reply: &Reply) -> Vec<Position> {
        let before = self.recalled.len();
        if engine.has_edits() {
            let folder = reply.folder.as_deref().unwrap_or(engine.conversation().cwd());
            reply.calls.iter().for_each(|call| self.recall_for(engine, call, folder));
        }
        self.recalled[before..].into()
    }

    fn recall_for(&mut self, engine: &Engine, call: &Call, folder: &str) {
        let conversation = engine.conversation();
        let mut lines: Vec<String> = Vec::new();
        let mut note = |text: &str| {
            let long = text.lines().map(str::trim).filter(|line| line.len() >= MIN_LINE_BYTES);
            lines.extend(long.map(String::from));
        };
        each_replaced(&call.arguments, &mut note);
        each_string(&call.arguments, &mut |text| each_patched_line(text, &mut note));
        if conversation.profile().edit_tools.contains(&call.tool) {
            let files = Action::of(call, folder, conversation.profile()).files;
            for (_, path) in files.iter().filter(|(used, _)| *used == Use::Edit) {
                self.recall_fact(engine, file_fact(path));
            }
        }
        lines.iter().for_each(|line| self.recall_line(engine, line));
        each_string(&call.arguments, &mut |text| {
            names(text).for_each(|name| self.recall_fact(engine, key(name)))
        });
    }

    fn recall_fact(&mut self, engine: &Engine, fact: Key) {
        let Some(&position) = self.omitted.get(&fact) else { return };
        let holds = |&at: &Position| {
            let item = &engine.conversation().items()[at];
            item.names.contains(&fact) || files_shown(item).contains(&fact)
        };
        let is_sent = engine.sent_names().count(fact) + self.files.count(fact) > 0;
        if !is_sent && !self.recalled.iter().any(holds) {
            self.recalled.push(position);
        }
    }

    /// Most lines are in a recent message, so searching is cheaper than indexing every line.
    fn recall_line(&mut self, engine: &Engine, line: &str) {
        // A script's output may hold the line inside a JSON string.
        let quoted = line.contains(['"', '\\', '\t']).then(|| serde_json::json!(line).to_string());
        let spellings = [Some(line), quoted.as_ref().map(|json| &json[1..json.len() - 1])];
        let finders = spellings.map(|spelling| spelling.map(Finder::new));
        let is_in = |text: &str| {
            finders.iter().flatten().any(|finder| finder.find(text.as_bytes()).is_some())
        };
        let items = engine.conversation().items();
        let mut searched = 0;
        let mut newest_omitted = None;
        for &position in engine.conversation().window().iter().rev() {
            let sent = engine.outgoing(position);
            let mut holds_it = false;
            items[position].each_text(&mut |text| holds_it = holds_it || is_in(text));
            if holds_it && self.is_sent(sent, is_in) {
                return;
            }
            newest_omitted = newest_omitted.or(holds_it.then_some(position));
            searched += items[position].text_tokens;
            if searched > SEARCHED_TOKENS {
                break;
            }
        }
        self.recalled.extend(newest_omitted);
    }

    /// Whether a line that `sent` held at first is still in the request.
    fn is_sent(&self, sent: Outgoing, is_in: impl Fn(&str) -> bool) -> bool {
        let stub = sent.stub.map(|stub| &stub.text);
        let replacement = stub.or(sent.fold.map(|fold| &fold.text));
        sent.is_whole()
            || self.recalled.contains(&sent.position)
            || replacement.is_some_and(|text| is_in(text))
    }
}

/// Files are keyed apart from names with the same spelling.
fn file_fact(path: &str) -> Key {
    key(path) ^ 1
}

fn files_shown(item: &Item) -> Vec<Key> {
    let succeeded = item.message.result().is_some_and(|result| !result.is_error);
    let files = item.result.iter().filter(|_| succeeded).flat_map(|info| &info.action.files);
    let shown = files.filter(|(used, _)| used.is_read() || *used == Use::WriteWhole);
    shown.map(|(_, path)| file_fact(path)).collect()
}
