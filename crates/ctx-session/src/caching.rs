//! What other conversations have shown about caching: how the user pauses, and where marks fail.
//!
//! A request can be sent without this knowledge, so an unusable store counts as an empty one.

use std::collections::HashMap;

use ctx_home::Home;
use ctx_prune::{Engine, Pauses, Reuse};
use ctx_store::{Store, UnmarkedRoute};

use crate::host::HostState;

/// How long the store's answer on a route is trusted, in milliseconds. Other sessions may find in
/// the meantime that marks fail there.
const RECHECK_AFTER: i64 = 60_000;

/// Whether each route that a session has used gets cache marks.
#[derive(Default)]
pub(crate) struct Routes(HashMap<String, MarkSupport>);

struct MarkSupport {
    takes_marks: bool,
    /// When `takes_marks` must be looked up again, in Unix milliseconds.
    until: i64,
}

impl Routes {
    /// Switches cache marks off for the model of `host` if marks have failed on its route.
    pub(crate) fn restrict(&mut self, home: &Home, host: &mut HostState) {
        if host.request.model.reuse() != Reuse::ToMark {
            return;
        }
        let now = host.request.now;
        self.0.retain(|_, support| now < support.until);
        let support = self.0.entry(host.route()).or_insert_with_key(|route| {
            let failed = Store::at(home).unmarked_routes(host.name, now).unwrap_or_default();
            let takes_marks = failed.iter().all(|failed| failed.route != *route);
            MarkSupport { takes_marks, until: now.saturating_add(RECHECK_AFTER) }
        });
        if !support.takes_marks {
            host.request.model.reuse = Reuse::SystemPrompt;
        }
    }

    /// Ends the use of marks on the route of `host`, for this session and for later ones.
    pub(crate) fn give_up(
        &mut self,
        home: &Home,
        host: &mut HostState,
        was_refused: bool,
    ) -> UnmarkedRoute {
        let failed = UnmarkedRoute { route: host.route(), was_refused, at: host.request.now };
        let _ = Store::at(home).note_unmarked(host.name, &failed);
        self.0.insert(host.route(), MarkSupport { takes_marks: false, until: failed.until() });
        self.restrict(home, host);
        failed
    }
}

/// If the next request of `host` ends a pause, stores that pause and returns the user's earlier
/// pauses.
pub(crate) fn note_pause(home: &Home, engine: &Engine, host: &HostState) -> Option<Pauses> {
    let pause = engine.pause_before(&host.request)?;
    let store = Store::at(home);
    let earlier = store.pauses().ok()?;
    let _ = store.note_pause(pause);
    Some(earlier)
}
