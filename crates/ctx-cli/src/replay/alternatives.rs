//! Sentences that put a saving in context: how a subscription counts tokens, what the host's own
//! cache setting would save, and whether the prices are current.

use std::collections::BTreeSet;

use ctx_core::text::counted;
use ctx_logs::{Host, ProviderFacts};
use ctx_prune::{Access, ListPrices};

use super::figures::{Figures, LEAST_CHANGE, change};
use super::report::LogReport;

/// Describes the saving in the `logs` that a Claude subscription paid for, both if cached reads
/// count and if they are free. `was_named` says that the user named the way of paying.
pub(super) fn on_a_plan(logs: &[&LogReport], was_named: bool) -> Option<String> {
    let on_plan = || logs.iter().map(|log| &log.figures).filter(|own| own.on_subscription > 0);
    let count = Some(on_plan().count()).filter(|&count| count > 0)?;
    let total = Figures::total(on_plan());
    // An hour in the cache is the only sign of a subscription that a log has.
    let doubt = if was_named { "" } else { " If a key paid, give --api-key=1h." };
    Some(format!(
        "On a Claude subscription ({}): {} if it counts cached reads, and {} if they are free.{doubt}",
        counted(count, "log"),
        total.change(),
        change(total.bill_if_reads_are_free)
    ))
}

/// For each host with a setting for the cache's lifetime, describes what the best value of that
/// setting would save in its `logs`.
pub(super) fn own_settings(logs: &[&LogReport]) -> impl Iterator<Item = String> {
    let settings = [
        (Host::Claude, ["FORCE_PROMPT_CACHING_5M=1", "ENABLE_PROMPT_CACHING_1H=1"]),
        (Host::Pi, ["PI_CACHE_RETENTION=short", "PI_CACHE_RETENTION=long"]),
    ];
    settings.into_iter().filter_map(move |(host, [for_minutes, for_an_hour])| {
        let total = Figures::total(logs.iter().filter(|log| log.host == host).map(|log| &log.figures));
        let [minutes, hour] = total.tally.by_lifetime.map(|bill| total.amount(bill));
        // Models with one lifetime cost the same either way.
if minutes.total_cmp(&hour).is_eq() {
            return None;
        }
        let best = total.bill_at_best_lifetime;
let with_ctx = total.change();
        let setting = if hour < minutes { for_an_hour } else { for_minutes };
        Some(if best > 1.0 - LEAST_CHANGE {
            format!("No other setting of {host}'s own cache lifetime would have saved anything.")
        } else {
            let alone = change(best);
            format!("{host}'s own setting {setting} gives {alone} and loses nothing; ctx gives {with_ctx}.")
        })
    })
}

/// How many of the `logs` have another price for cached reads than their host's present default
/// model.
pub(super) fn other_prices(logs: &[&LogReport]) -> Option<String> {
    let mut count = 0;
    let mut options = BTreeSet::new();
    for host in Host::ALL {
        // Pi has no default model of its own.
        let ProviderFacts { default_model, provider, .. } =
            host.routed().or(Host::Claude.routed())?;
        let usual =
            ListPrices::of(default_model).model(provider.name(), Access::default()).tariff.read;
        for _ in logs.iter().filter(|log| log.host == host && (log.read_price - usual).abs() > 1e-3)
        {
            count += 1;
            options.insert(format!("--model {default_model}"));
        }
    }
    let options = Vec::from_iter(options).join(" or ");
    let logs = counted(count, "log");
    (count > 0).then(|| {
        format!(
            "The prices in {logs} are not those of today's default models; {options} gives those."
        )
    })
}
