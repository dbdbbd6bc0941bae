//! Writes the body that leaves: the host's own bytes, but for the edits and the masked strings.
//!
//! A body is cut into segments, and what each comes to is remembered. So the work for a request is
//! hashing its bytes, and parsing and screening only what is new.

use std::collections::{BTreeSet, HashMap};
use std::hash::{Hash, Hasher};

use ctx_core::Digest;
use ctx_egress::{Author, STAND_IN_NOTE, stand_ins};
use ctx_session::{Attachments, NotSent, Session, Target};
use serde_json::Value;

use super::history::{History, Item};
use crate::agent::Agent;
use crate::wire::{
    Body, Edit, Kind, Unreadable, drop_changed_reasoning, edited, files, parse, recall_tool,
    strings, with_binding_relaxed,
};

/// Why a request may not leave.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error(transparent)]
    NotSent(#[from] NotSent),
}

/// What one request is made of.
pub(super) struct Draft<'a> {
    pub(super) agent: Agent,
    pub(super) body: &'a Body<'a>,
    pub(super) history: &'a History<'a>,
    /// One for each piece of the history.
    pub(super) edits: &'a [Edit<'a>],
    pub(super) additions: Additions,
}

/// What is added to the fields of a request to Anthropic.
#[derive(Clone, Copy)]
pub(super) struct Additions {
    /// It asks for reasoning that follows an edit to be dropped.
    pub(super) relaxes_binding: bool,
    /// The recall tool joins its list of tools.
    pub(super) lends_recall: bool,
}

impl Additions {
    /// The change to the field called `name`, if there is one.
    fn to_field(self, name: &str) -> Option<fn(Value) -> Value> {
        match name {
            "thinking" if self.relaxes_binding => Some(with_binding_relaxed),
            "tools" if self.lends_recall => Some(recall_tool::added_to),
            _ => None,
        }
    }
}

enum Segment<'a> {
    Field(&'a str, &'a str),
    /// A reply that stays, or all that lies between two of them.
    Items(&'a [Item<'a>], &'a [Edit<'a>]),
}

/// A segment that has been parsed and edited, and has yet to be masked.
pub(super) struct Unmasked {
    key: Digest,
    agent: Agent,
    name: String,
    value: Value,
    is_edited: bool,
}

/// What a segment comes to. A list of items has no brackets.
struct Rendered {
    /// `None` if it is the host's own bytes.
    json: Option<String>,
    /// The same with the note on stand-ins, if it has one in prose.
    explained: Option<String>,
    stand_ins: Vec<String>,
}

pub(super) struct Written {
    /// `None` if nothing has changed.
    pub(super) json: Option<String>,
    pub(super) stand_ins: Vec<String>,
}

#[derive(Default)]
pub(super) struct Renderer {
    /// What has been rendered holds for as long as the session gives this.
    epoch: String,
    rendered: HashMap<Digest, Rendered>,
    attachments: Attachments,
}

impl Renderer {
    /// Forgets what was rendered under other rules than those in force.
    fn check_epoch(&mut self, epoch: String) -> bool {
        let is_current = self.epoch == epoch;
        if !is_current {
            self.epoch = epoch;
            self.rendered.clear();
        }
        is_current
    }

    /// The segments of `draft` that have not been rendered yet.
    pub(super) fn new_segments(
        &self,
        draft: &Draft,
        keys: &[Digest],
    ) -> Result<Vec<Unmasked>, Unreadable> {
        let new = draft
            .segments()
            .into_iter()
            .zip(keys)
            .filter(|(_, key)| !self.rendered.contains_key(key));
        new.map(|(segment, &key)| segment.unmasked(key, draft)).collect()
    }

    /// Masks `segments`. It says whether all that was rendered before still holds.
    pub(super) fn mask(
        &mut self,
        mut segments: Vec<Unmasked>,
        session: &mut Session,
        target: Option<&Target>,
    ) -> Result<bool, NotSent> {
        let attached: Vec<String> = segments
            .iter()
            .flat_map(|segment| files::of(&segment.value))
            .map(String::from)
            .collect();
        let mut texts = Vec::new();
        for Unmasked { name, value, .. } in &mut segments {
            strings::each(name, value, |found| texts.push((found.text.clone(), found.author)));
        }
        let texts: Vec<(&str, Author)> =
            texts.iter().map(|(text, author)| (text.as_str(), *author)).collect();
        let (masked, replacements, is_current) = if session.host().is_unmasked {
            (Vec::new(), Vec::new(), true)
        } else {
            let (screened, replacements) =
                self.attachments.screen(session, &texts, &attached, target)?;
            (screened.strings, replacements, self.check_epoch(screened.epoch))
        };
        let mut masked = masked.into_iter();
        let mut replacements = replacements.into_iter();
        for segment in segments {
            self.rendered.insert(segment.key, segment.rendered(&mut masked, &mut replacements));
        }
        Ok(is_current)
    }

    /// Puts the body together, once all of it has been rendered.
    pub(super) fn write(&self, draft: &Draft, keys: &[Digest]) -> Written {
        let (mut owes_note, mut is_changed, mut names) = (true, false, BTreeSet::new());
        let (mut fields, mut items) = (Vec::new(), Vec::new());
        for (segment, key) in draft.segments().into_iter().zip(keys) {
            let rendered = &self.rendered[key];
            // The first stand-in is explained, so the explanation stays where it is cached.
            let explained =
                rendered.explained.as_deref().filter(|_| std::mem::take(&mut owes_note));
            let json = explained.or(rendered.json.as_deref());
            is_changed |= json.is_some();
            names.extend(&rendered.stand_ins);
            match (segment, json) {
                (Segment::Field(_, raw), json) => fields.push(json.unwrap_or(raw)),
                (Segment::Items(own, _), None) => items.extend(own.iter().map(|item| item.raw)),
                (Segment::Items(..), Some(json)) => {
                    items.extend((!json.is_empty()).then_some(json))
                }
            }
        }
        let json = is_changed.then(|| joined(draft.body, &fields, &items));
        Written { json, stand_ins: names.into_iter().cloned().collect() }
    }

    /// Forgets the segments that are not among these.
    pub(super) fn keep_only(&mut self, keys: &[Digest]) {
        self.rendered = keys.iter().filter_map(|key| self.rendered.remove_entry(key)).collect();
    }

    pub(super) fn len(&self) -> usize {
        self.rendered.len()
    }
}

/// `body` with these values of its other `fields` and these `items`, in one copy of their bytes.
fn joined(body: &Body, fields: &[&str], items: &[&str]) -> String {
    let names: Vec<String> = body.fields.iter().map(|it| Value::from(&*it.0).to_string()).collect();
    let (mut parts, mut fields) = (Vec::new(), fields.iter());
    for (at, name) in names.iter().enumerate() {
        parts.extend([if at == 0 { "{" } else { "," }, name, ":"]);
        if Some(at) == body.history_field {
            parts.push("[");
            parts.extend(items.iter().flat_map(|item| [",", item]).skip(1));
            parts.push("]");
        } else {
            parts.extend(fields.next());
        }
    }
    parts.push("}");
    parts.concat()
}

impl Draft<'_> {
    /// History comes last, so that the order in which strings are met never changes as it grows.
    fn segments(&self) -> Vec<Segment<'_>> {
        let fields = self
            .body
            .fields
            .iter()
            .enumerate()
            .filter(|(at, _)| Some(*at) != self.body.history_field);
        let fields = fields.map(|(_, (name, raw))| Segment::Field(name, raw));
        let edits_of = |item: &Item| &self.edits[item.start..item.start + item.pieces.len()];
        let stays_a_reply = |item: &Item| {
            let stays = |edit: &Edit| matches!(edit, Edit::Keep | Edit::Unlink);
            item.pieces
                .iter()
                .zip(edits_of(item))
                .any(|(piece, edit)| piece.kind != Kind::Other && stays(edit))
        };
        // Codex sends a reply as several items, whose ids depend on the reasoning before them.
        let is_of_reply = |item: &Item| {
            self.agent == Agent::Codex && item.pieces.iter().all(|piece| piece.kind != Kind::Other)
        };
        let runs = self.history.items.chunk_by(|first, next| {
            (!stays_a_reply(first) && !stays_a_reply(next))
                || (is_of_reply(first) && is_of_reply(next))
        });
        let count = |items: &[Item]| items.iter().map(|item| item.pieces.len()).sum::<usize>();
        fields
            .chain(
                runs.map(|items| {
                    Segment::Items(items, &self.edits[items[0].start..][..count(items)])
                }),
            )
            .collect()
    }

    /// A name for each segment, which changes with anything that changes what it comes to.
    pub(super) fn keys(&self) -> Vec<Digest> {
        let key = |segment: Segment| {
            let mut bytes = Bytes::default();
            match segment {
                Segment::Field(name, raw) => {
                    (name, raw, self.additions.to_field(name).is_some()).hash(&mut bytes)
                }
                Segment::Items(items, edits) => {
                    items.iter().for_each(|item| item.hash.hash(&mut bytes));
                    edits.hash(&mut bytes);
                }
            }
            Digest::of_bytes("segment", &bytes.0)
        };
        self.segments().into_iter().map(key).collect()
    }
}

/// Collects what a value would hash, since 64 bits are too few to stand for its text.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

impl Segment<'_> {
    fn unmasked(self, key: Digest, draft: &Draft) -> Result<Unmasked, Unreadable> {
        let (name, value, is_edited) = match self {
            Self::Field(name, raw) => match draft.additions.to_field(name) {
                Some(change) => (name, change(parse(raw)?), true),
                None => (name, parse(raw)?, false),
            },
            Self::Items(items, edits) => {
                let parsed = items.iter().map(|item| parse(item.raw)).collect::<Result<_, _>>()?;
                (
                    "",
                    edited(draft.agent, parsed, edits).into(),
                    edits.iter().any(|it| *it != Edit::Keep),
                )
            }
        };
        Ok(Unmasked { key, agent: draft.agent, name: name.into(), value, is_edited })
    }
}

impl Unmasked {
    /// `masked` gives the result for each of its strings in turn, and `replacements` for each of its files.
    fn rendered(
        self,
        masked: &mut impl Iterator<Item = Option<String>>,
        replacements: &mut impl Iterator<Item = Option<String>>,
    ) -> Rendered {
        let Self { agent, name, value: original, mut is_edited, .. } = self;
        let mut value = original.clone();
        strings::each(&name, &mut value, |found| {
            if let Some(text) = masked.next().flatten() {
                *found.text = text;
                is_edited = true;
            }
        });
        is_edited |= files::replace(&mut value, replacements);
        if let (Value::Array(original), Value::Array(items), "") = (&original, &mut value, &*name) {
            drop_changed_reasoning(agent, original, items);
        }
        let mut names = Vec::new();
        strings::each(&name, &mut value, |found| {
            names.extend(stand_ins(found.text.as_bytes()).map(|span| found.text[span].to_owned()));
        });
        let json = is_edited.then(|| to_json(&name, &value));
        let is_explained = !names.is_empty() && explain_first_stand_in(&name, &mut value);
        Rendered { json, explained: is_explained.then(|| to_json(&name, &value)), stand_ins: names }
    }
}

/// A run of items has no `name`, and is written without brackets.
fn to_json(name: &str, value: &Value) -> String {
    match value {
        Value::Array(items) if name.is_empty() => {
            items.iter().map(Value::to_string).collect::<Vec<_>>().join(",")
        }
        other => other.to_string(),
    }
}

/// Adds the note on stand-ins to the first prose that has one, and says whether there was any.
fn explain_first_stand_in(name: &str, value: &mut Value) -> bool {
    let mut is_explained = false;
    strings::each(name, value, |found| {
        if !is_explained && found.is_prose && stand_ins(found.text.as_bytes()).next().is_some() {
            is_explained = true;
            if !found.text.contains(STAND_IN_NOTE) {
                found.text.extend(["\n\n", STAND_IN_NOTE]);
            }
        }
    });
    is_explained
}
