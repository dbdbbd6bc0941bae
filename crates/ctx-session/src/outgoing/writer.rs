//! Writes the body that leaves: the host's own bytes, but for the edits, the masked strings and
//! the cache marks.

use std::collections::BTreeSet;

use ctx_wire::{Body, CacheMarker, Dialect, Edit, History, PieceCache, Unreadable};
use foldhash::HashMap;

use super::render::{Rendered, Replacements, Unmasked};
use super::segment::{Additions, Draft, Segment, SegmentKey};
use crate::attachments::Attachments;
use crate::check::{RequestCheck, Violation};
use crate::gate::{NotSent, Target};
use crate::session::Session;

/// The cache of rendered segments is emptied above this size. Below it, segments of side requests
/// are kept too, in case such a request is repeated.
const MOST_RENDERED: usize = 20_000;

/// Writes a series of requests, each of which is mostly the same as the one before.
///
/// The writer caches the rendered form of each part of a request. So the work for the next request
/// is to hash its bytes, and to parse and screen only what is new.
pub struct BodyWriter {
    dialect: Dialect,
    pieces: PieceCache,
    /// The version of the masking state that `rendered` was made with. `rendered` is valid until
    /// the session reports another version.
    epoch: String,
    rendered: HashMap<SegmentKey, Rendered>,
    attachments: Attachments,
    marker: CacheMarker,
    check: RequestCheck,
}

/// A request that has passed its [check](RequestCheck).
#[derive(Clone, Debug)]
pub struct Written {
    /// The request's JSON, or `None` if the given bytes are sent unchanged.
    pub json: Option<String>,
    /// The distinct stand-ins in the request.
    pub stand_ins: Vec<String>,
}

impl BodyWriter {
    /// A writer of requests in this `dialect`.
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            pieces: PieceCache::default(),
            epoch: String::new(),
            rendered: HashMap::default(),
            attachments: Attachments::default(),
            marker: CacheMarker::default(),
            check: RequestCheck::default(),
        }
    }

    /// Masks a `body` that needs no edit. With a `target`, the egress policy must also allow it.
    /// `is_chat` says that a model will read it, which is then told what stand-ins are. Such
    /// a body also gets the session's cache marks.
    pub fn mask(
        &mut self,
        session: &mut Session,
        body: &Body,
        target: Option<&Target>,
        is_chat: bool,
    ) -> Result<Written, NotSent> {
        let history = &self.history_of(body)?;
        let edits = vec![Edit::Keep; history.pieces().count()];
        let marks = session.request_marks().filter(|_| is_chat);
        let additions = Additions {
            explains_stand_ins: is_chat,
            marks: marks.as_ref(),
            ..Additions::default()
        };
        let draft = Draft { body, history, edits, additions };
        let written = self.write(session, &draft, target)?;
        self.retain_caches_for(&draft);
        Ok(written)
    }

    pub(crate) fn history_of<'a>(&self, body: &Body<'a>) -> Result<History<'a>, Unreadable> {
        History::read(&self.dialect, body, &self.pieces)
    }

    /// Keeps what a request that extends `draft` will need, and forgets the rest.
    pub(crate) fn retain_caches_for(&mut self, draft: &Draft) {
        self.pieces = draft.history.to_cache();
        let segments = draft.segments();
        let own = segments
            .iter()
            .filter_map(|segment| self.rendered.remove_entry(&draft.key_of(segment)));
        self.rendered = own.collect();
    }

    pub(crate) fn write(
        &mut self,
        session: &mut Session,
        draft: &Draft,
        target: Option<&Target>,
    ) -> Result<Written, NotSent> {
        if self.rendered.len() > MOST_RENDERED {
            self.rendered.clear();
        }
        let segments = draft.segments();
        let keys: Vec<SegmentKey> = segments.iter().map(|segment| draft.key_of(segment)).collect();
        // A new secret may also occur in segments that were masked earlier. Finding one empties the
        // cache, so the loop renders those segments again.
        loop {
            self.render_new(session, draft, segments.iter().zip(&keys), target)?;
            if keys.iter().all(|key| self.rendered.contains_key(key)) {
                break;
            }
        }
        let mut written = self.assemble(draft, &segments, &keys);
        if let Some(marks) = draft.additions.marks {
            let format = self.dialect.format;
            let changed =
                written.json.as_deref().map(|json| Body::parse(format, json)).transpose()?;
            let marked = self.marker.mark(format, changed.as_ref().unwrap_or(draft.body), marks);
            written.json = marked.or(written.json);
        }
        // After a failure, empty the cache, in case a cached segment caused the failure.
        self.check(session, draft.body, &written).inspect_err(|_| self.rendered.clear())?;
        Ok(written)
    }

    fn check(
        &mut self,
        session: &Session,
        given: &Body,
        written: &Written,
    ) -> Result<(), Violation> {
        let format = self.dialect.format;
        let changed = written.json.as_deref().map(|json| Body::parse(format, json)).transpose();
        let changed = changed.map_err(|_| Violation::NotJson)?;
        let vault = (!session.host().is_unmasked).then(|| session.vault());
        self.check.check(format, given, changed.as_ref().unwrap_or(given), vault)
    }

    /// Renders the `segments` that are not cached yet. The policy is asked even if all are cached.
    fn render_new<'a>(
        &mut self,
        session: &mut Session,
        draft: &Draft,
        segments: impl Iterator<Item = (&'a Segment<'a>, &'a SegmentKey)>,
        target: Option<&Target>,
    ) -> Result<(), NotSent> {
        let mut keys = Vec::new();
        let mut new = Vec::new();
        for (segment, key) in segments.filter(|(_, key)| !self.rendered.contains_key(key)) {
            let (value, is_edited) = draft.edited(segment)?;
            let field =
                if let Segment::Field(name, _) = segment { Some((*name).into()) } else { None };
            keys.push(key.clone());
            new.push(Unmasked { field, value, is_edited });
        }
        let (epoch, mut replacements) = self.screen(session, &mut new, target)?;
        if epoch != self.epoch {
            self.epoch = epoch;
            self.rendered.clear();
            self.check = RequestCheck::default();
        }
        let rendered = new.iter().map(|segment| segment.render(&mut replacements));
        self.rendered.extend(keys.into_iter().zip(rendered));
        Ok(())
    }

    /// Returns the screening epoch, and the replacements for the strings and files of `segments`.
    fn screen(
        &mut self,
        session: &mut Session,
        segments: &mut [Unmasked],
        target: Option<&Target>,
    ) -> Result<(String, Replacements), NotSent> {
        if session.host().is_unmasked {
            return Ok(("unmasked".into(), Replacements::default()));
        }
        let strings: Vec<_> = segments.iter_mut().flat_map(Unmasked::strings).collect();
        let strings: Vec<_> =
            strings.iter().map(|(text, author)| (text.as_str(), *author)).collect();
        let files: Vec<_> = segments.iter().flat_map(Unmasked::files).collect();
        let (screened, files) = self.attachments.screen(session, &strings, &files, target)?;
        let strings = screened.strings.into_iter();
        Ok((screened.epoch, Replacements { strings, files: files.into_iter() }))
    }

    fn assemble(&self, draft: &Draft, segments: &[Segment], keys: &[SegmentKey]) -> Written {
        let mut owes_note = draft.additions.explains_stand_ins;
        let mut is_changed = draft.body.is_changed();
        let mut stand_ins = BTreeSet::new();
        let mut fields = Vec::new();
        let mut items = Vec::new();
        for (segment, key) in segments.iter().zip(keys) {
            let rendered = &self.rendered[key];
            // The first stand-in is explained, so that the explanation stays where it is cached.
            let explained = rendered.explained.as_deref().filter(|_| owes_note);
            owes_note &= explained.is_none();
            let json = explained.or(rendered.json.as_deref());
            is_changed |= json.is_some();
            stand_ins.extend(&rendered.stand_ins);
            match (segment, json) {
                (Segment::Field(_, own), _) => fields.push(json.unwrap_or(own)),
                (Segment::Items(own, _), None) => {
                    items.extend(own.iter().map(|item| item.raw.json))
                }
                (Segment::Items(..), Some("")) => {}
                (Segment::Items(..), Some(json)) => items.push(json),
            }
        }
        Written {
            json: is_changed.then(|| draft.body.written_with(&fields, &items)),
            stand_ins: stand_ins.into_iter().cloned().collect(),
        }
    }
}
