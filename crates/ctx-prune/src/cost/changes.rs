//! How history has changed between two requests.

use crate::conversation::Position;

/// What has changed history since the last reply.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Changes {
    pub(super) host_edit: bool,
    pub(super) compaction: bool,
    pub(super) by_ctx: bool,
    /// The first message that has changed.
    pub(super) first: Option<Position>,
}

impl Changes {
    pub(super) fn reach(&mut self, position: Position) {
        self.first = Some(self.first.map_or(position, |first| first.min(position)));
    }

    pub(super) fn by_host(self) -> bool {
        self.host_edit || self.compaction
    }

    pub(super) fn any(self) -> bool {
        self.by_host() || self.by_ctx
    }
}
