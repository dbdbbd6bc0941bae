//! The size that the prompt would have without ctx.
//!
//! That is not simply the prompt with every stub made whole: past the host's limit, a run without
//! ctx would have been compacted, and would be the smaller of the two for a while. Counting against
//! an impossible prompt would claim a saving that nobody gets.

#[derive(Clone, Debug, Default)]
pub(crate) struct Baseline {
    /// The prompt size in tokens at which the host compacts, once a cut has recorded it.
    pub(crate) limit: Option<u64>,
    pub(crate) has_compacted: bool,
    left_by_compaction: u64,
    size: u64,
    /// The baseline's size minus that of the real prompt made whole, in tokens.
    offset: i64,
}

impl Baseline {
    pub(crate) fn new(left_by_compaction: u64) -> Self {
        Self { left_by_compaction, ..Self::default() }
    }

    /// The next prompt's size, and whether it was just compacted.
    ///
    /// `whole` is the real prompt made whole, of which `fixed` is not messages. `compacted_at` is
    /// the size that the real prompt had, if the host has just compacted it.
    pub(crate) fn next(
        &mut self,
        whole: u64,
        fixed: u64,
        compacted_at: Option<u64>,
    ) -> (u64, bool) {
        // A compaction far below the limit was the user's wish, and would have happened without ctx
        // too.
        let was_full =
            |size: u64| self.limit.is_some_and(|limit| size * 10 >= limit.saturating_mul(7));
        let mut compacted = compacted_at.is_some_and(|size| !was_full(size));
        if compacted {
            self.size = whole;
        } else if compacted_at.is_none() {
            self.size = whole.saturating_add_signed(self.offset);
        }
        let is_due =
            |limit: &u64| self.size > *limit || (compacted_at.is_some() && self.offset == 0);
        if let Some(limit) = self.limit.filter(is_due).filter(|_| !compacted) {
            self.size = whole.min(fixed + self.left_by_compaction).min(limit);
            compacted = true;
            self.has_compacted = true;
        }
        self.offset = self.size.cast_signed() - whole.cast_signed();
        (self.size, compacted)
    }
}
