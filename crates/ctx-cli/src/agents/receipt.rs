//! What `ctx run` prints when its agent has ended.

use std::fmt::Write as _;

use ctx_core::text::counted;
use ctx_gateway::Agent;
use ctx_home::Home;
use ctx_session::snapshot::Figures;
use ctx_store::{Place, Store};

use crate::output::{BOLD, plain};
use crate::pick::id_in;

/// The receipt for the conversations that the `process` of `agent` has had since the time `start`.
/// It is empty if there were none.
pub(super) fn of_run(home: &Home, agent: Agent, process: u32, start: i64) -> String {
    let store = Store::at(home);
    let mut places = store.places_since(start).unwrap_or_default();
    places.retain(|place| place.process == Some(process));
    let stored = store.conversations().unwrap_or_default();
    let mut text = String::new();
    for place in places.iter().rev().filter(|place| place.parent.is_none()) {
        let Some(figures) = Figures::stored(home, &place.name) else { continue };
        let subagents = places.iter().filter(|other| other.parent.as_ref() == Some(&place.name));
        text += &describe(&figures, &figures_of(home, subagents));
        if stored.iter().any(|listed| listed.name == place.name) {
            let arguments = agent.resume_arguments(&plain(id_in(&place.name)));
            let _ = writeln!(
                text,
                "     Resume it through ctx: {BOLD}ctx run {} -- {arguments}{BOLD:#}",
                agent.name()
            );
        }
    }
    text
}

fn figures_of<'a>(home: &Home, places: impl Iterator<Item = &'a Place>) -> Vec<Figures> {
    places.filter_map(|place| Figures::stored(home, &place.name)).collect()
}

fn describe(figures: &Figures, subagents: &[Figures]) -> String {
    let masked =
        figures.masked.map_or("MASKING OFF".into(), |count| counted(count, "value") + " masked");
    let context = figures.context_in_words();
    let mut text = format!(
        "{BOLD}ctx:{BOLD:#} {}, modelled.\n     {}, {masked}. Context {context}.\n",
        figures.saving(),
        figures.counts()
    );
    if let Some((first, others)) = subagents.split_first() {
        let sum = others.iter().fold(first.clone(), Figures::plus);
        let count = counted(subagents.len(), "subagent");
        let _ = writeln!(text, "     And {count}: {}; {}.", sum.counts(), sum.saving());
    }
    text
}
