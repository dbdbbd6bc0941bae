//! The constants that decisions go by.

/// How long results are kept, and how readily a cut is made. A *round* is one reply of the model
/// with its results. The manual's table of constants is generated from these comments.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// Tokens of the newest history that are never cut. The checker allows no fewer than 12,000.
    pub tail_tokens: u64,
    /// Whether old rounds are folded. Otherwise there are only stubs.
    pub folds: bool,
    /// The size of prompt, in tokens, up to which what was read stays until it has been used.
    pub room_for_reading: u64,
    /// Rounds for which the reads of a file stay after the file is read or changed.
    pub hold: u32,
    /// Rounds for which the reads of a file stay if it had to be read again after a cut.
    pub refetched_hold: u32,
    /// Rounds for which the newest read of a file stays after the file is changed.
    pub edited_hold: u32,
    /// Rounds for which recalled text stays.
    pub recalled_hold: u32,
    /// Rounds without a cut after the user has had the cuts undone.
    pub released_hold: u32,
    /// The newest read of an idle file stays until its tokens times its idle rounds reach this.
    pub idle_token_rounds: u64,
    /// An earlier read of a file in use stays until its tokens times its age in rounds reach this.
    pub earlier_token_rounds: u64,
    /// Tokens that a stub must save. Less is not worth a possible recall.
    pub min_gain: u64,

    /// An edit of a file in use stays until its tokens times its age in rounds reach this.
    pub change_token_rounds: u64,
    /// A reply with more tokens of prose than this beside its calls is an answer, and stays.
    pub longest_remark: u64,
    /// The most rounds in one full recap.
    pub rounds_per_recap: u32,
    /// The share of a recap or a stub that its list of names may take.
    pub name_share: f64,
    /// Bytes of one edit's new lines that a recap quotes.
    pub edit_bytes: usize,
    /// Tokens for all full recaps. Older ones are made brief.
    pub room_for_recaps: u64,
    /// Tokens for all brief recaps. Older ones keep only their ref.
    pub room_for_brief_recaps: u64,

    /// A result stays whole if a classifier gives it this probability of being needed.
    pub keep_score: f64,
    /// A result keeps an excerpt if a classifier gives it this probability of being needed.
    pub excerpt_score: f64,
    /// Rounds for which a classifier's score holds. The work has moved on by then.
    pub score_hold: u32,
    /// A classifier is not asked about results of fewer tokens.
    pub min_scored_tokens: u64,

    /// A small context matters more than the bill.
    pub small_context: bool,
    /// Tokens that a cut must remove.
    pub min_cut_tokens: f64,
    /// The share of the prompt that a cut must remove.
    pub min_cut_share: f64,
    /// The share that a cut must remove if nothing is cached, or if a small context is asked for.
    pub min_unpriced_cut_share: f64,
    /// Requests that any run is expected to go on for.
    pub horizon: f64,
    /// Further requests that are expected just after a prompt of the user.
    pub new_turn_horizon: f64,
    /// A cut is made once the rent paid for old text is this many times the price of the cut.
    pub rent_ratio: f64,
    /// A cut that drops reasoning in mid-turn waits until that turn's rent is this many times its
    /// price.
    pub mid_task_rent_ratio: f64,
    /// The share of the bill without ctx by which a cut, or a first hour in the cache, may put a
    /// run behind.
    pub tolerated_loss: f64,
    /// On a subscription, the share of the saving so far that one paid cut may spend.
    pub spent_on_a_plan: f64,
    /// A held round joins the stable part only if this many times its size follows it there.
    pub stable_per_held: f64,
    /// That multiple where the stable part is cached for an hour.
    pub stable_per_held_for_an_hour: f64,
    /// A cut that puts off a compaction must leave less than this share of the host's limit, since
    /// a prompt averages a little over half of that limit between compactions.
    pub worth_postponing: f64,
    /// Requests that ctx looks ahead for text that is about to be old.
    pub lookahead: u32,
    /// A cut waits while old text grows by this share in one request.
    pub growing: f64,
    /// A cut also waits if old text will grow by this share within `lookahead`.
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
