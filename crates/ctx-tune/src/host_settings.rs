//! The host's own settings for its cache and its compaction.

use ctx_core::text::{compact, counted};
use ctx_logs::Host;
use ctx_prune::Usage;
use serde_json::json;

use crate::edit::Setting;
use crate::finding::{Finding, Subject, is_enough};
use crate::history::History;

/// The window that is tried for Claude Code, and the size at which it then compacts, both in
/// tokens.
const WINDOW: &str = "200000";
const LIMIT: u64 = 167_000;
/// The length of a summary.
const SUMMARY_TOKENS: u64 = 6_000;

pub(crate) fn lifetime(host: Host, histories: &[&History], since: i64) -> Option<Finding> {
    let all = histories.iter().filter_map(|history| history.lifetimes.as_ref());
    let short: Vec<_> = all.filter(|lifetimes| !lifetimes.had_an_hour).collect();
    let dollars: f64 = short.iter().map(|lifetimes| lifetimes.saved_by_an_hour(since)).sum();
    let times = short.iter().flat_map(|lifetimes| &lifetimes.requests);
    let requests = times.filter(|(at, _)| *at >= since).count();
    let is_claude = host == Host::Claude;
    (dollars > 0.0).then(|| Finding {
        subject: Subject::CacheLifetime,
        what: "Have the cache last an hour".into(),
        dollars,
        tokens: 0,
        evidence: format!(
            "{} of {} were replayed with each lifetime.",
            counted(requests, "request"),
            counted(short.len(), "conversation")
        ),
        is_well_founded: is_enough(short.len(), requests),
        trade: None,
        setting: Setting::replacing(host, &["env", "ENABLE_PROMPT_CACHING_1H"], json!("1"))
            .filter(|_| is_claude),
        by_hand: (!is_claude).then_some("Set PI_CACHE_RETENTION=long in your shell."),
    })
}

/// The finding for a smaller compaction window. It is only for Claude Code: the gateway follows
/// that host's setting, and would misjudge when another host compacts.
pub(crate) fn window(host: Host, histories: &[&History], since: i64) -> Option<Finding> {
    let setting =
        Setting::replacing(host, &["env", "CLAUDE_CODE_AUTO_COMPACT_WINDOW"], json!(WINDOW));
    // A window that the user has chosen may be smaller already.
    if setting.as_ref().and_then(Setting::current).is_some() {
        return None;
    }
    let is_long =
        |history: &&&History| history.since(since).any(|request| request.usage.prompt > LIMIT);
    let long: Vec<_> = histories.iter().filter(is_long).filter(|_| host == Host::Claude).collect();
    let outcomes = long.iter().map(|history| with_window(history, since));
    let (dollars, compactions) = outcomes.fold((0.0, 0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
    let requests = long.iter().map(|history| history.since(since).count()).sum();
    (dollars > 0.0).then(|| Finding {
        subject: Subject::CompactionWindow,
        what: format!("Compact at {} tokens, by a window of 200K", compact(LIMIT)),
        dollars,
        tokens: 0,
        evidence: format!(
            "{} grew past that, and would have had {} more.",
            counted(long.len(), "conversation"),
            counted(compactions, "compaction")
        ),
        is_well_founded: is_enough(long.len(), requests),
        trade: Some(
            "THIS TRADES QUALITY FOR COST: a summary loses detail, and what the model then has to \
             read again is not in the amount.",
        ),
        setting,
        by_hand: None,
    })
}

/// What compacting at [`LIMIT`] would have saved from the time `since` on, and how often it would
/// have happened.
fn with_window(history: &History, since: i64) -> (f64, usize) {
    let mut saved = 0.0;
    let mut compactions = 0;
    let mut gone = 0u64;
    let mut previous = 0u64;
    for request in &history.requests {
        let Usage { prompt, cached, output } = request.usage;
        // When a real cut or compaction shrinks the prompt, it is assumed to remove first the
        // tokens that the simulated compactions have removed already.
        gone = gone.saturating_sub(previous.saturating_sub(prompt));
        previous = prompt;
        let size = prompt.saturating_sub(gone);
        let mut usage = Usage { prompt: size, cached: cached.saturating_sub(gone), output };
        let mut summary = 0.0;
        if size > LIMIT {
            summary = request.dollars_for(Usage { output: SUMMARY_TOKENS, ..usage });
            usage.prompt = size.min(history.opening + history.left_by_compaction);
            usage.cached = history.opening.min(usage.prompt);
            gone = prompt - usage.prompt;
        }
        if request.at >= since {
            saved += request.dollars() - request.dollars_for(usage) - summary;
            compactions += usize::from(size > LIMIT);
        }
    }
    (saved, compactions)
}
