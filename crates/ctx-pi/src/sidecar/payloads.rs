//! Puts the extension's payloads together from what is new in each, and says what masking has
//! changed.

use std::collections::HashMap;

use ctx_session::{BodyWriter, NotSent, Session};
use ctx_wire::{AnyFormat, Body, Dialect, Format, Messages, Responses, Unreadable};

use super::protocol::{Action, ChangedHistory, HistoryItem, Screen, Series};

#[derive(Default)]
pub(super) struct Payloads(HashMap<Series, Latest>);

/// The latest payload of one series.
#[derive(Default)]
struct Latest {
    json: String,
    /// Pi's name for the payload's format, and the writer for that format.
    writer: Option<(String, BodyWriter)>,
}

impl Payloads {
    pub(super) fn screen(
        &mut self,
        session: &mut Session,
        screen: Screen,
    ) -> Result<Action, NotSent> {
        let Screen { series, api, kept, added, target } = screen;
        let Latest { json, writer } = self.0.entry(series).or_default();
        if !json.is_char_boundary(kept) {
            return Err(Unreadable("it does not go on from the payload before it".into()).into());
        }
        json.replace_range(kept.., &added);

        let format = format_of(&api);
        writer.take_if(|(earlier, _)| *earlier != api);
        let (_, writer) =
            writer.get_or_insert_with(|| (api, BodyWriter::new(Dialect::plain(format))));
        let given = Body::parse(format, json)?;
        let target = target.map(|target| target.into_session(&given.fallbacks()));
        match writer.mask(session, &given, target.as_ref(), series != Series::Other)?.json {
            Some(sent) => Ok(changes(&given, &Body::parse(format, &sent)?)),
            None => Ok(Action::Masked { fields: [].into(), history: None }),
        }
    }
}

fn format_of(api: &str) -> &'static dyn Format {
    match api {
        "anthropic-messages" => &Messages,
        _ if api.ends_with("-responses") => &Responses,
        _ => &AnyFormat,
    }
}

/// The difference between the payload that was `given` and the one to be `sent`. The extension
/// keeps its own objects for all that has not changed, and so parses little.
fn changes(given: &Body, sent: &Body) -> Action {
    let fields = sent.fields().zip(given.fields()).filter(|(sent, given)| sent != given);
    let fields = fields.map(|((name, json), _)| (name.into(), json.into())).collect();

    let indexes: HashMap<_, _> =
        given.items().iter().map(|item| item.fingerprint).zip(0..).collect();
    let items = sent.items().iter().map(|item| match indexes.get(&item.fingerprint) {
        Some(&index) => HistoryItem::Own(index),
        None => HistoryItem::Changed(item.json.into()),
    });
    let field = sent.history_field().filter(|_| sent.items() != given.items());
    let history = field.map(|field| ChangedHistory { field: field.into(), items: items.collect() });
    Action::Masked { fields, history }
}
