//! The constants that decisions go by.

/// How long results are kept, and how readily a cut is made. Sizes are in tokens, and a turn is one
/// request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// The newest text that is never cut. The checker refuses a fold within the newest 12,000.
    pub tail_tokens: u64,
    /// Whether old steps are folded. Otherwise there are only stubs.
    pub folds: bool,
    /// Up to this size of prompt, what was read stays whole until it has been used.
    pub room_for_reading: u64,
    /// The turns for which every read of a file stays after the file is read or changed.
    pub hold: u32,
    /// The same for a file that had to be read again after a cut.
    pub refetched_hold: u32,
    /// The turns for which the newest read of a file stays after the file is changed.
    pub edited_hold: u32,
    /// The turns for which recalled text stays.
    pub recalled_hold: u32,
    /// The turns without a cut after the user has had the cuts released.
    pub released_hold: u32,
    /// The newest read of an idle file stays until its size times its idle turns reaches this.
    pub idle_token_turns: u64,
    /// The same for a file that has been changed, which is likelier to be changed again.
    pub edited_token_turns: u64,
    /// The least that a stub must save. Less is not worth a possible recall.
    pub min_gain: u64,

    /// An edit of a file that is in use stays until its size times its age reaches this.
    pub change_token_turns: u64,
    /// A reply that says more than this beside its calls is an answer, and stays.
    pub longest_remark: u64,
    /// The most steps that one full digest tells.
    pub steps_per_digest: u32,
    /// The share of a digest or a stub that its list of names may take.
    pub name_share: f64,
    /// The most that a digest quotes of the lines that one edit added, in bytes.
    pub edit_bytes: usize,
    /// The room for full digests. Older ones are made brief.
    pub room_for_digests: u64,
    /// The room for brief digests. Older ones keep only their ref.
    pub room_for_brief_digests: u64,

    /// From this probability of being needed, a scored result stays whole.
    pub keep_score: f64,
    /// From this probability, it keeps an excerpt.
    pub excerpt_score: f64,
    /// The turns for which a score holds. The work has moved on by then.
    pub score_hold: u32,
    /// A classifier is not asked about smaller results.
    pub min_scored_tokens: u64,

    /// The least that a cut must remove.
    pub min_cut_tokens: f64,
    /// The same, as a share of the prompt.
    pub min_cut_share: f64,
    /// That share where nothing is cached. Every cut is free there, so only this keeps them rare.
    pub min_uncached_cut_share: f64,
    /// The number of requests that a run is expected to go on for.
    pub horizon: f64,
    /// How many more are expected at the start of a user's turn.
    pub new_turn_horizon: f64,
    /// A cut is made once stale text has cost this many times its price.
    pub rent_ratio: f64,
    /// The most that a cut may put the run behind, as a share of its unpruned bill so far.
    pub tolerated_loss: f64,
    /// Putting off a compaction pays only if a cut leaves less than this share of the host's limit,
    /// since a prompt averages a little over half of that limit between compactions.
    pub worth_postponing: f64,
    /// How many requests ahead to look for text that is about to go stale.
    pub lookahead: u32,
    /// A cut waits while stale text grows by this share in a request.
    pub growing: f64,
    /// It also waits if stale text will grow by this share within the lookahead.
    pub growing_soon: f64,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            tail_tokens: 12_000,
            folds: true,
            room_for_reading: 100_000,
            hold: 5,
            refetched_hold: 10,
            edited_hold: 20,
            recalled_hold: 30,
            released_hold: 30,
            idle_token_turns: 6_000,
            edited_token_turns: 30_000,
            min_gain: 30,
            change_token_turns: 8_000,
            longest_remark: 400,
            steps_per_digest: 40,
            name_share: 0.2,
            edit_bytes: 1_200,
            room_for_digests: 24_000,
            room_for_brief_digests: 4_000,
            keep_score: 0.7,
            excerpt_score: 0.3,
            score_hold: 30,
            min_scored_tokens: 250,
            min_cut_tokens: 1_000.0,
            min_cut_share: 0.02,
            min_uncached_cut_share: 0.2,
            horizon: 3.0,
            new_turn_horizon: 5.0,
            rent_ratio: 1.5,
            tolerated_loss: 0.08,
            worth_postponing: 0.4,
            lookahead: 10,
            growing: 0.05,
            growing_soon: 0.05,
        }
    }
}
