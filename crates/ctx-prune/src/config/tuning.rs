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
    /// The turns for which the reads of a file stay after the file is read or changed.
    pub hold: u32,
    /// The same for a file that had to be read again after a cut.
    pub refetched_hold: u32,
    /// The turns for which the newest read of a file stays after the file is changed.
    pub edited_hold: u32,
    /// The turns for which recalled text stays.
    pub recalled_hold: u32,
    /// The turns without a cut after the user has had the cuts released.
    pub released_hold: u32,
    /// The newest read of an idle file stays until the size of its step times its idle turns reaches this.
    pub idle_token_turns: u64,
    /// An earlier read of a file that is in use stays until the size of its step times its age reaches this.
    pub earlier_token_turns: u64,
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

    /// A small context matters more than the bill.
    pub small_context: bool,
    /// The least that a cut must remove.
    pub min_cut_tokens: f64,
    /// The same, as a share of the prompt.
    pub min_cut_share: f64,
    /// That share where no price keeps cuts rare: nothing is cached, or a small context matters more.
    pub min_unpriced_cut_share: f64,
    /// The number of requests that a run is expected to go on for.
    pub horizon: f64,
    /// How many more are expected at the start of a user's turn.
    pub new_turn_horizon: f64,
    /// A cut is made once stale text has cost this many times its price.
    pub rent_ratio: f64,
    /// One that drops a model's reasoning in mid-task waits until it has cost this many within that task.
    pub mid_task_rent_ratio: f64,
    /// The most that a cut, or a first hour in the cache, may put the run behind, as a share of its unpruned bill so far.
    pub tolerated_loss: f64,
    /// On a subscription, the share of what has been saved that one paid cut may spend.
    pub spent_on_a_plan: f64,
    /// A step that may still be folded joins the stable part only if this many times its size follows
    /// it there. It then stays until a deep cut.
    pub stable_per_held: f64,
    /// The same where that part is cached for an hour, and so is spared at every pause too.
    pub stable_per_held_for_an_hour: f64,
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
            room_for_reading: 150_000,
            hold: 5,
            refetched_hold: 10,
            edited_hold: 20,
            recalled_hold: 30,
            released_hold: 30,
            idle_token_turns: 20_000,
            earlier_token_turns: 60_000,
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
            small_context: false,
            min_cut_tokens: 1_000.0,
            min_cut_share: 0.035,
            min_unpriced_cut_share: 0.2,
            horizon: 3.0,
            new_turn_horizon: 5.0,
            rent_ratio: 2.5,
            mid_task_rent_ratio: 3.0,
            tolerated_loss: 0.08,
            spent_on_a_plan: 0.2,
            stable_per_held: 3.0,
            stable_per_held_for_an_hour: 1.0,
            worth_postponing: 0.4,
            lookahead: 10,
            growing: 0.05,
            growing_soon: 0.05,
        }
    }
}
