//! What the user must see before a value is restored, whichever host asks them.

use ctx_core::text::{clip, counted};
use ctx_egress::stand_ins;
use ctx_prune::Call;

use super::decide::Question;
use super::source::{Place, ValueSource};
use super::tools::Effect;

/// The most lines that fit above the choices in a small terminal. Of a longer text, only the lines
/// with a stand-in are shown.
const SHOWN_LINES: usize = 12;
const SHOWN_BYTES: usize = 800;

/// A [`Question`] in words, with no character that a terminal would act on.
#[derive(Clone, Debug)]
pub struct Prompt {
    /// The whole question.
    pub text: String,
    /// The values, such as `DB_PASSWORD from .env`.
    pub values: String,
    /// What would receive the values, such as `this command`.
    pub target: String,
    /// What the question's grants cover, such as `any bash command`.
    pub scope: String,
}

impl ValueSource {
    /// The value behind `stand_in` as the user knows it, such as `DB_PASSWORD from .env`.
    pub fn describe(&self, stand_in: &str) -> String {
        let place = match &self.place {
            Place::File(path) => path,
            Place::Environment => "the environment",
            Place::Conversation => "this conversation",
        };
        visible(&format!("{} from {place}", clip(self.name.as_deref().unwrap_or(stand_in), 80)))
    }
}

impl Prompt {
    /// The words for a `question` about `call`. `source_of` says where a stand-in's value is from.
    pub fn new(
        question: &Question,
        call: &Call,
        effect: &Effect,
        source_of: impl Fn(&str) -> ValueSource,
    ) -> Self {
        let asked = &question.stand_ins;
        let named: Vec<_> =
            asked.iter().take(5).map(|name| source_of(name).describe(name)).collect();
        let more =
            (asked.len() > named.len()).then(|| format!("{} more", asked.len() - named.len()));
        let values = named.into_iter().chain(more).collect::<Vec<_>>().join(", ");
        let tool = visible(&call.tool);
        let (target, details, scope) = match (effect, call.arguments["command"].as_str()) {
            (Effect::Changes { path, .. }, _) => {
                let path = visible(path);
                let lines = lines_with_stand_ins(call);
                (format!("the file {path}"), lines, format!("any {tool} of {path}"))
            }
            (_, Some(command)) => (
                "this command".into(),
                format!("$ {}", shown(command)),
                format!("any {tool} command"),
            ),
            _ => (
                format!("the tool {tool}"),
                shown(&format!("{:#}", call.arguments)),
                format!("any call of {tool}"),
            ),
        };
        let warning = if question.would_show {
            "\n\nUnder that name it would not be masked when the file is read."
        } else {
            ""
        };
        let text = format!("Give the real value of {values} to {target}?\n\n{details}{warning}");
        Self { text, values, target, scope }
    }
}

fn has_stand_in(line: &&str) -> bool {
    stand_ins(line.as_bytes()).next().is_some()
}

fn lines_with_stand_ins(call: &Call) -> String {
    let mut lines = Vec::new();
    ctx_prune::each_string(&call.arguments, &mut |text| {
        lines.extend(text.lines().filter(has_stand_in))
    });
    lines.dedup();
    shown(&lines.join("\n"))
}

/// `text`, shortened for the prompt. The user decides on the whole command, so the result says how
/// many lines are left out.
fn shown(text: &str) -> String {
    let all: Vec<&str> = text.lines().collect();
    let fits = text.len() <= SHOWN_BYTES && all.len() <= SHOWN_LINES;
    let kept: Vec<&str> =
        all.iter().copied().filter(|line| fits || has_stand_in(line)).take(SHOWN_LINES).collect();
    let room = if fits { SHOWN_BYTES } else { SHOWN_BYTES / kept.len().max(1) };
    let mut lines: Vec<String> =
        kept.iter().map(|line| visible(&around_stand_in(line, room))).collect();
    let left_out = all.len() - lines.len();
    if left_out > 0 {
        lines.push(format!("… and {} not shown", counted(left_out, "line")));
    }
    lines.join("\n")
}

/// At most about `room` bytes of `line`, with its first stand-in among them.
fn around_stand_in(line: &str, room: usize) -> String {
    let at = stand_ins(line.as_bytes()).next().map_or(0, |span| span.start);
    let from =
        if line.len() <= room { 0 } else { line.floor_char_boundary(at.saturating_sub(room / 2)) };
    format!("{}{}", if from > 0 { "…" } else { "" }, clip(&line[from..], room))
}

/// `text` with no character that a terminal would act on.
fn visible(text: &str) -> String {
    let is_hidden = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars()
        .map(|c| if is_hidden(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}
