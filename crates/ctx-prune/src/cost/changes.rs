//! How history has changed between two requests.

use crate::conversation::Position;

/// What has changed history since the last reply.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "any of them can come together")]
pub(super) struct Changes {
    pub(super) host_edit: bool,
    pub(super) compaction: bool,
    pub(super) by_ctx: bool,
    /// What is masked has changed. That may alter history anywhere, or nowhere, so only the
    /// provider's usage shows what it costs.
    pub(super) masking: bool,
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
