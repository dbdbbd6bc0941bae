//! Chooses which files are included whole, and which lines of the other files are included.

use libm::exp;
use rayon::prelude::*;

use crate::draft::{Choice, Draft, Offer};
use crate::ranking::{MatchedQuestion, Ranking};
use crate::relevance::chances;
use crate::role::Role;
use crate::sections::is_diff;

/// Files are parsed in rank order until their tokens add up to this many times the room. [`reach`]
/// lowers the multiple for a large room.
const MOST_PARSED: u64 = 10;
/// Without a question, outlines may take this share of the room.
const OUTLINES: f64 = 0.4;
/// How many tokens a section costs beyond its own text: its gap, and the lines around it.
const SURROUNDINGS: u64 = 60;

/// How many tokens of the best files are worth offering for this `room`. No file counts for more
/// than half of `room` towards that total.
pub fn reach(room: u64) -> u64 {
    room.saturating_mul(MOST_PARSED).min(room.saturating_mul(3).saturating_add(400_000))
}

/// One choice for each of `offers`, which are in rank order. Together they take about `room` tokens
/// or less, as `count` measures them.
pub fn choose(
    ranking: &Ranking,
    offers: &[Offer],
    room: u64,
    count: &(dyn Fn(&str) -> u64 + Sync),
) -> Vec<Choice> {
    let mut before = 0;
    let is_in_reach = |offer: &&Offer| {
        before += offer.tokens.min(room / 2);
        before <= reach(room)
    };
    let parsed = offers.iter().take_while(is_in_reach).count();
    let mut drafts: Vec<Draft> =
        offers[..parsed].par_iter().map(|offer| Draft::new(offer, count)).collect();
    match &ranking.matched {
        Some(matched) => by_relevance(&mut drafts, room, matched),
        None => outlines_then_whole(&mut drafts, room),
    }
    let choices = drafts.into_iter().map(Draft::choice);
    choices.chain(std::iter::repeat(Choice::Nothing)).take(offers.len()).collect()
}

/// Takes the sections with the highest chance of being needed per token. As a result the best files
/// are included whole, and large or doubtful files contribute only the definitions that match.
fn by_relevance(drafts: &mut [Draft], mut room: u64, matched: &MatchedQuestion) {
    let best = drafts.iter().map(|draft| draft.offer.score.value).fold(f64::MIN, f64::max);
    let worth = |(file, draft): (usize, &Draft)| {
        let odds = exp(draft.offer.score.value - best);
        let for_cost = |(section, chance): (usize, f64)| {
            (odds * chance / (draft.costs[section] + SURROUNDINGS) as f64, file, section)
        };
        chances(draft, matched).into_iter().enumerate().map(for_cost).collect::<Vec<_>>()
    };
    // Room is better left empty than filled with boilerplate or generated text that has no word of
    // the question.
    let is_of_use = |(_, draft): &(usize, &Draft)| {
        let reasons = &draft.offer.score.reasons;
        !matches!(reasons.role, Role::Boilerplate | Role::Generated)
            || !reasons.words.is_empty()
            || is_diff(draft.offer.file.path)
    };
    let mut sections: Vec<_> =
        drafts.par_iter().enumerate().filter(is_of_use).flat_map_iter(worth).collect();
    sections.sort_by(|a, b| b.0.total_cmp(&a.0));
    // Once the room runs short, it is not filled up with whatever is small.
    let mut least = 0.0_f64;
    for (worth, file, section) in sections {
        if worth >= least && !drafts[file].take(section, &mut room) && room < 400 {
            least = least.max(worth / 20.0);
        }
    }
}

/// Takes the outlines of as many code files as it can, and then the most central files whole.
fn outlines_then_whole(drafts: &mut [Draft], mut room: u64) {
    let mut for_outlines = (room as f64 * OUTLINES) as u64;
    let most_for_one = for_outlines / 20;
    room -= for_outlines;
    for draft in drafts.iter_mut().filter(|draft| draft.offer.score.reasons.role == Role::Code) {
        draft.outline(&mut for_outlines, most_for_one);
    }
    room += for_outlines;
    let most_whole = room / 5;
    // One large file must not crowd out many that are nearly as central.
    for is_last_pass in [false, true] {
        for draft in &mut *drafts {
            if is_last_pass
                || (draft.offer.tokens <= most_whole
                    && draft.offer.score.reasons.role == Role::Code)
            {
                draft.make_whole(&mut room);
            }
        }
    }
    for draft in drafts.iter_mut().filter(|draft| is_diff(draft.offer.file.path)) {
        for section in 0..draft.sections.len() {
            draft.take(section, &mut room);
        }
    }
    for draft in drafts.iter_mut().filter(|draft| draft.spent == 0) {
        draft.outline(&mut room, u64::MAX);
    }
}
