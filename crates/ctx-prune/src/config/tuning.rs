//! The constants that decisions go by.

/// How long results are kept, and how readily a cut is made. A *round* is one reply of the model
/// with its results. The manual's table of constants is generated from these comments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// Tokens of the newest history that are never cut.
    pub tail_tokens: u64,
    /// Whether old rounds are folded into recaps. If not, cuts only make stubs.
    pub folds: bool,
    /// While the prompt has fewer tokens than this, text that the model has read stays until the
    /// model next changes a file or answers.
    pub room_for_reading: u64,
    /// Rounds for which the reads of a file stay after the file is read or changed.
    pub hold: u32,
    /// Rounds for which the reads of a file stay if it had to be read again after a cut.
    pub refetched_hold: u32,
    /// Rounds for which the newest read of a file stays after the file is changed.
    pub edited_hold: u32,
    /// Rounds for which recalled text stays.
    pub recalled_hold: u32,
    /// Rounds for which ctx makes no cut of its own after you have undone the cuts.
    pub released_hold: u32,
    /// The newest read of a file stays until its tokens, times the rounds since the file was last
    /// used or mentioned, reach this number.
    pub idle_token_rounds: u64,
    /// An older read of a file in use stays until its tokens, times its age in rounds, reach this
    /// number.
    pub earlier_token_rounds: u64,
    /// Tokens that a stub or a recap must save. A smaller saving is not worth a possible recall.
    pub min_gain: u64,

    /// An edit of a file in use stays until its tokens, times its age in rounds, reach this number.
    pub change_token_rounds: u64,
    /// A reply that has more tokens of prose than this beside its tool calls counts as an answer,
    /// and is never folded.
    pub longest_remark: u64,
    /// The most rounds in one full recap.
    pub rounds_per_recap: u32,
    /// The share of a recap or a stub that its list of names may take.
    pub name_share: f64,
    /// The most bytes that a recap quotes of the lines that one edit added.
    pub edit_bytes: usize,
    /// Tokens that all full recaps may take together. Beyond that, the oldest are made brief.
    pub room_for_recaps: u64,
    /// Tokens that all brief recaps may take together. Beyond that, the oldest keep only their ref.
    pub room_for_brief_recaps: u64,

    /// A result stays whole if a classifier gives it at least this probability of being needed.
    pub keep_score: f64,
    /// A result keeps an excerpt if a classifier gives it at least this probability of being
    /// needed.
    pub excerpt_score: f64,
    /// Rounds for which a classifier's score is followed. After that, the usual rules decide again.
    pub score_hold: u32,
    /// A classifier is not asked about results with fewer tokens than this.
    pub min_scored_tokens: u64,

    /// Whether a small context matters more than the bill.
    pub small_context: bool,
    /// The fewest tokens that a cut must remove.
    pub min_cut_tokens: f64,
    /// The smallest share of the prompt that a cut must remove.
    pub min_cut_share: f64,
    /// The share of the prompt that a cut must remove if the model has no cache discount, or if the
    /// cut is made only because you asked for a small context.
    pub min_unpriced_cut_share: f64,
    /// The fewest further requests that ctx expects when it works out whether a cut will pay.
    pub horizon: f64,
    /// Requests that are added to `horizon` just after you send a prompt.
    pub new_turn_horizon: f64,
    /// A cut is made once the rent paid for old text is this many times the price of the cut.
    pub rent_ratio: f64,
    /// A cut that would drop the model's reasoning in the middle of a turn waits until that turn's
    /// rent is this many times the price of the cut.
    pub mid_turn_rent_ratio: f64,
    /// The largest loss that ctx risks on a cut, or on first asking for the one-hour cache, as a
    /// share of the bill without ctx.
    pub tolerated_loss: f64,
    /// On a Claude subscription, the share of the saving so far that one cut may cost.
    pub subscription_spend_share: f64,
    /// A round that may still be cut joins the stable part only if this many times its size in
    /// lasting text joins with it.
    pub stable_per_held: f64,
    /// The value used for `stable_per_held` when the stable part is cached for an hour.
    pub stable_per_held_for_an_hour: f64,
    /// A cut that puts off a compaction must leave a prompt of at most this share of the host's
    /// limit, since a prompt averages a little over half of that limit between compactions.
    pub worth_postponing: f64,
    /// Rounds that ctx looks ahead to see how much more text is about to become old.
    pub lookahead: u32,
    /// A cut that is not yet overdue waits while the old text grows by more than this share per
    /// request.
    pub growing: f64,
    /// Such a cut also waits if the old text will grow by more than this share within `lookahead`
    /// rounds.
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
            idle_token_rounds: 20_000,
            earlier_token_rounds: 60_000,
            min_gain: 30,
            change_token_rounds: 8_000,
            longest_remark: 400,
            rounds_per_recap: 40,
            name_share: 0.2,
            edit_bytes: 1_200,
            room_for_recaps: 24_000,
            room_for_brief_recaps: 4_000,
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
            mid_turn_rent_ratio: 3.0,
            tolerated_loss: 0.08,
            subscription_spend_share: 0.2,
            stable_per_held: 3.0,
            stable_per_held_for_an_hour: 1.0,
            worth_postponing: 0.4,
            lookahead: 10,
            growing: 0.05,
            growing_soon: 0.05,
        }
    }
}
