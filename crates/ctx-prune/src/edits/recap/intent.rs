//! What a call set out to do, in a recap's words.

use ctx_core::shell::split;

use super::act::Act;
use super::command::shortened;
use super::new_lines::NewLines;
use super::quoting::one_line;
use crate::conversation::{
    Action, Call, Conversation, EditedLines, Effect, ON_A_BRANCH, Use, calls_in, command_of,
    folder_of, patch_of, patched, resolve, subject,
};

const SUBJECT_BYTES: usize = 200;
/// The most acts that are told of one script or patch.
const MOST_ACTS: usize = 24;

/// Describes the calls of one reply, which must be masked already.
pub(super) struct CallDescriber<'a> {
    pub(super) conversation: &'a Conversation,
    /// Masks a text that has been put together from parts, since the whole may show a secret that
    /// no part did.
    pub(super) mask: &'a dyn Fn(&str) -> String,
    /// The project's folder, and the one that the calls start in.
    pub(super) root: &'a str,
    pub(super) folder: &'a str,
    /// The room for the new lines of one file. It is 0 for a call that failed.
    pub(super) edit_bytes: usize,
}

impl CallDescriber<'_> {
    pub(super) fn acts(&self, call: &Call) -> Vec<Act> {
        let inner: Vec<Call> =
            calls_in(call).iter().map(|inner| inner.with_strings(self.mask)).collect();
        let calls = if inner.is_empty() { std::slice::from_ref(call) } else { &inner };
        let mut acts: Vec<Act> = Vec::new();
        for call in calls {
            for act in self.acts_of_one(call) {
                let act = Act { is_uncertain: !inner.is_empty() && call.id == ON_A_BRANCH, ..act };
                if !acts.last_mut().is_some_and(|last| last.absorb(&act) || *last == act) {
                    acts.push(act);
                }
            }
        }
        if acts.len() > MOST_ACTS {
            let more = acts.split_off(MOST_ACTS).len();
            acts.push(Act::new(format!("did {more} more such things"), None));
        }
        acts
    }

    /// `text` with the paths in the project given from its folder.
    pub(super) fn relative(&self, text: &str) -> String {
        let root = self.root.trim_end_matches('/');
        let mut shortened = String::new();
        for (index, part) in text.split(&format!("{root}/")).enumerate() {
            // The project's path may be the end of a longer path, and must then stay.
            let is_inside = |letter: char| letter.is_alphanumeric() || "._-/}".contains(letter);
            if index > 0 && (root.len() < 2 || shortened.ends_with(is_inside)) {
                shortened.extend([root, "/"]);
            } else if index > 0
                && !part
                    .starts_with(|letter: char| letter.is_alphanumeric() || "._".contains(letter))
            {
                shortened.push_str("./");
            }
            shortened.push_str(part);
        }
        shortened
    }

    fn shown(&self, text: &str) -> String {
        one_line(&self.relative(text), SUBJECT_BYTES)
    }

    /// The path of a changed file. The model will type it again, so an absolute path stays as
    /// `typed`.
    fn changed(&self, typed: &str, folder: &str) -> String {
        let path = resolve(folder, typed);
        if path == typed { one_line(typed, SUBJECT_BYTES) } else { self.shown(&path) }
    }

    fn acts_of_one(&self, call: &Call) -> Vec<Act> {
        let folder =
            folder_of(call).map_or_else(|| self.folder.into(), |own| resolve(self.folder, own));
        if let Some(id) = waited_for(call) {
            return vec![Act::new("waited for the command with id", Some(self.shown(&id)))];
        }
        if let Some(patch) = patch_of(call) {
            return self.patch(patch, &folder);
        }
        let action = Action::of(call, self.folder, self.conversation.profile());
        let is_all = |is: fn(Use) -> bool| {
            !action.files.is_empty() && action.files.iter().all(|file| is(file.0))
        };
        let files = || action.files.iter().map(|(_, path)| self.shown(path)).collect();
        let command = command_of(call);
        let act = match &command {
            _ if is_all(Use::is_read)
                && !action.is_run
                && !command.as_ref().is_some_and(|line| line.contains(['*', '$'])) =>
            {
                let is_whole = is_all(|used| used == Use::ReadWhole);
                Act::on_files(if is_whole { "read" } else { "read parts of" }, files())
            }
            Some(line) => return self.command(line, &folder),
            None if is_all(Use::is_change) => {
                let is_whole = is_all(|used| used == Use::WriteWhole);
                let changed = match (subject(call), &action.files[..]) {
                    (Some(typed), [(_, path)]) if resolve(&folder, &typed) == *path => {
                        vec![self.changed(&typed, &folder)]
                    }
                    _ => files(),
                };
                let added =
                    self.new_lines(&EditedLines::of(&call.arguments), &action.files[0].1, is_whole);
                Act { added, ..Act::on_files(if is_whole { "wrote" } else { "edited" }, changed) }
            }
            None => {
                // An MCP tool's name begins with its server's.
                let tool = (self.mask)(&call.tool);
                let verb =
                    format!("called {}", self.shown(tool.rsplit("__").next().unwrap_or_default()));
                Act::new(verb, subject(call).map(|text| self.shown(&(self.mask)(&text))))
            }
        };
        vec![act]
    }

    fn new_lines(&self, edited: &EditedLines, path: &str, is_whole: bool) -> NewLines {
        if self.edit_bytes == 0 {
            NewLines::default()
        } else {
            NewLines::of(edited, path, is_whole, self.edit_bytes)
        }
    }

    fn patch(&self, patch: &str, folder: &str) -> Vec<Act> {
        let files = patched(patch);
        // All the files of a patch share the room of two edits, but each gets at least a third of
        // one.
        let own =
            CallDescriber { edit_bytes: self.edit_bytes * 2 / files.len().clamp(2, 6), ..*self };
        let acts = files.iter().map(|file| {
            let verb = match file.effect {
                Effect::Adds => "created",
                Effect::Updates => "edited",
                Effect::Deletes => "deleted",
                Effect::Renames => "renamed that to",
            };
            let added = own.new_lines(
                &EditedLines::of_patch(&file.lines),
                file.path,
                file.effect == Effect::Adds,
            );
            Act { added, ..Act::on_files(verb, vec![self.changed(file.path, folder)]) }
        });
        acts.collect()
    }

    /// The files that `line` writes out, and then the line itself.
    fn command(&self, line: &str, folder: &str) -> Vec<Act> {
        let (line, folder) = without_leading_cd(line, folder);
        let commands = split(line);
        let mut acts = Vec::new();
        let mut current = folder.clone();
        for command in &commands {
            match (command.words[0].as_str(), &command.heredoc, &command.outputs[..]) {
                ("cd", ..) => {
                    current = resolve(&current, command.words.get(1).map_or("~", String::as_str))
                }
                ("apply_patch", Some(patch), []) => acts.extend(self.patch(patch, &current)),
                ("cat", Some(text), [file]) => {
                    let added = self.new_lines(&EditedLines::of_text(text), file, !command.appends);
                    let path = if file.contains('$') {
                        self.shown(file)
                    } else {
                        self.changed(file, &current)
                    };
                    let verb = if command.appends { "edited" } else { "wrote" };
                    acts.push(Act { added, ..Act::on_files(verb, vec![path]) });
                }
                _ => {}
            }
        }
        if acts.len() < commands.len() || acts.is_empty() {
            let is_at_root = folder == resolve(self.root, ".");
            // In another folder, a path relative to the project would be misread as relative to
            // that folder.
            let line = if is_at_root { self.relative(line) } else { line.into() };
            let folder = (!is_at_root).then(|| self.shown(&folder));
            acts.push(Act { folder, ..Act::new("ran", Some(shortened(&line))) });
        }
        acts
    }
}

/// `line` after a `cd` at its start, and the folder that the rest then runs in.
fn without_leading_cd<'a>(line: &'a str, folder: &str) -> (&'a str, String) {
    let parts = line.strip_prefix("cd ").and_then(|rest| {
        let end = rest.find(['&', ';', '\n'])?;
        let after = rest[end..].strip_prefix("&&").or(rest[end..].strip_prefix([';', '\n']))?;
        Some((rest[..end].trim().trim_matches(['"', '\'']), after.trim_start()))
    });
    match parts.filter(|(target, _)| !target.contains(['$', '`', '|', '>'])) {
        Some((target, rest)) => (rest, resolve(folder, target)),
        None => (line, resolve(folder, ".")),
    }
}

/// The id of the running command that `call` asks for more output of, if that is all that it does.
pub(super) fn waited_for(call: &Call) -> Option<String> {
    if let [only] = &calls_in(call)[..] {
        return waited_for(only);
    }
    let types_nothing = call.arguments["chars"].as_str().is_none_or(str::is_empty);
    let polls = matches!(call.tool.as_str(), "wait" | "write_stdin" | "BashOutput" | "TaskOutput");
    let id = ["session_id", "cell_id", "bash_id", "task_id"]
        .iter()
        .find_map(|key| call.arguments.get(key));
    let id = id.map(|id| id.as_str().map_or_else(|| id.to_string(), String::from));
    (polls && types_nothing).then(|| id.unwrap_or_default())
}
