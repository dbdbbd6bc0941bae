//! A snapshot in words.

use std::cmp::Reverse;

use ctx_core::text::{compact, counted, dollars};

use super::contents::{Piece, State};
use super::figures::{CacheTimes, Figures, WithAndWithout};
use super::whole::Snapshot;

/// A change of the bill below this share, or below `LEAST_TOKENS` tokens' worth, is put down to the
/// cost of offering the recall tool.
const LEAST_SHARE: f64 = 0.01;
const LEAST_TOKENS: f64 = 2_500.0;

impl Figures {
    /// Whether ctx has changed the bill enough to speak of it.
    pub fn has_changed_bill(&self) -> bool {
        let WithAndWithout { with_ctx, without_ctx } = self.cost;
        self.cuts > 0
            || (with_ctx - without_ctx).abs() > LEAST_TOKENS.max(LEAST_SHARE * without_ctx)
    }

    /// The saving or the loss, such as `net saving $1.20`.
    pub fn net(&self) -> String {
        let saving = self.priced().without_ctx - self.priced().with_ctx;
        let word = if saving < 0.0 { "net loss" } else { "net saving" };
        format!("{word} {}", self.amount(saving.abs()))
    }

    /// The saving or the loss, with the bill that it is part of. On a subscription, tokens come
    /// first.
    pub fn saving(&self) -> String {
        let WithAndWithout { with_ctx, without_ctx } = self.priced();
        if !self.has_changed_bill() {
            return format!("no saving yet, on a bill of {}", self.amount(with_ctx));
        }
        let share = 100.0 * (without_ctx - with_ctx).abs() / without_ctx.max(f64::MIN_POSITIVE);
        let bill = format!("{} of {} ({share:.0}%)", self.net(), self.amount(without_ctx));
        if self.on_subscription {
            format!("{}; at the API's prices, {bill}", self.spared())
        } else {
            bill
        }
    }

    /// One line for a status bar, at the time `now`.
    pub fn line(&self, now: i64) -> String {
        let WithAndWithout { with_ctx, without_ctx } = self.context;
        let context = if without_ctx > with_ctx {
            format!("{} ({} without)", compact(with_ctx), compact(without_ctx))
        } else {
            compact(with_ctx)
        };
        let saving = || if self.on_subscription { self.spared() } else { self.net() };
        let parts = [
            Some(context),
            self.has_changed_bill().then(saving),
            self.cache.in_short(now),
            self.masked.is_none().then(|| "MASKING OFF".into()),
        ];
        format!("ctx {}", parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
    }

    /// The size of the context, with and without ctx.
    pub fn context_in_words(&self) -> String {
        let [with, without] = [self.context.with_ctx, self.context.without_ctx].map(compact);
        let why = if self.has_put_off_compaction { ", after a modelled compaction" } else { "" };
        format!("{with} tokens, and {without} without ctx{why}")
    }

    /// How many requests, cuts and recalls there have been.
    pub fn counts(&self) -> String {
        let counts = [
            (self.requests as usize, "request"),
            (self.cuts as usize, "cut"),
            (self.recalls, "recall"),
        ];
        counts.map(|(count, noun)| counted(count, noun)).join(", ")
    }

    fn spared(&self) -> String {
        let spared = self.sent.without_ctx.saturating_sub(self.sent.with_ctx);
        format!("{} of {} tokens not sent", compact(spared), compact(self.sent.without_ctx))
    }

    /// The bill in dollars if the model has a price, and otherwise in tokens' worth.
    fn priced(&self) -> WithAndWithout<f64> {
        if self.dollars.without_ctx > 0.0 { self.dollars } else { self.cost }
    }

    fn amount(&self, amount: f64) -> String {
        if self.dollars.without_ctx > 0.0 {
            dollars(amount)
        } else {
            format!("{} tokens", compact(amount as u64))
        }
    }
}

impl CacheTimes {
    fn in_short(self, now: i64) -> Option<String> {
        Some(match (time_left(self.warm_until?, now), self.stable_left(now)) {
            (Some(left), _) => format!("cache {left}"),
            (None, Some(left)) => format!("stable part {left}"),
            (None, None) if self.ends_on_time => "cache cold".into(),
            (None, None) => "cache may be cold".into(),
        })
    }

    fn in_full(self, now: i64) -> String {
        let all = match self.warm_until.map(|until| time_left(until, now)) {
            None => return "nothing is cached".into(),
            Some(Some(left)) => format!("warm for {left}"),
            Some(None) if self.ends_on_time => "cold".into(),
            Some(None) => "past its promised lifetime, so it may be cold".into(),
        };
        let stable =
            self.stable_left(now).map(|left| format!("; the stable part is warm for {left}"));
        all + &stable.unwrap_or_default()
    }

    fn stable_left(self, now: i64) -> Option<String> {
        time_left(self.stable_until?, now)
    }
}

fn time_left(until: i64, now: i64) -> Option<String> {
    match until.saturating_sub(now) / 1_000 {
        ..=0 => None,
        seconds @ ..60 => Some(format!("{seconds}s")),
        seconds => Some(format!("{}m", seconds / 60)),
    }
}

impl Snapshot {
    /// The snapshot as lines of text, with the `listed` largest pieces of each state.
    pub fn lines(&self, listed: usize) -> Vec<String> {
        let Self { figures, decision, .. } = self;
        let mut lines = vec![format!("Context  {}", figures.context_in_words())];
        let parts = self.parts.iter().filter(|part| part.tokens > 0);
        lines.extend(parts.map(|part| format!("{:>14}  {}", compact(part.tokens), part.name)));
        let prices = self.own_tariff.as_ref().map(|name| format!(" at your tariff {name:?}"));
        lines.extend([
            format!("Bill     {}, modelled{}", figures.saving(), prices.unwrap_or_default()),
            format!("         {}, with {}", figures.counts(), figures.model),
            format!("Cache    {}", self.cache_in_words()),
            format!("Next     {decision}"),
            format!("Masked   {}", self.masked_in_words(listed)),
        ]);
        for (label, entries) in
            [("Pins     ", &self.pins), ("Rules    never cut ", &self.never_cut)]
        {
            if !entries.is_empty() {
                lines.push(format!("{label}{}", entries.join(", ")));
            }
        }
        for state in [State::Folded, State::Stubbed, State::Pinned, State::Held, State::Whole] {
            lines.extend(self.lines_of(state, listed));
        }
        lines
    }

    /// The state of the cache.
    pub fn cache_in_words(&self) -> String {
        self.figures.cache.in_full(self.now)
    }

    /// The names of the masked values. At most three times `listed` are named, or three if that is
    /// 0.
    pub fn masked_in_words(&self, listed: usize) -> String {
        if self.figures.masked.is_none() {
            return "NOTHING, since masking is off".into();
        }
        let values = self.masked_values.iter();
        let names = values.map(|value| value.name.as_deref().unwrap_or(&value.stand_in));
        let names: Vec<&str> = names.take(listed.saturating_mul(3).max(3)).collect();
        match self.masked_values.len() - names.len() {
            _ if names.is_empty() => "no value so far".into(),
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }

    fn lines_of(&self, state: State, listed: usize) -> Vec<String> {
        let mut own: Vec<&Piece> =
            self.pieces.iter().filter(|piece| piece.state == state).collect();
        if own.is_empty() {
            return Vec::new();
        }
        let sum = |size: fn(&Piece) -> u64| own.iter().map(|piece| size(piece)).sum();
        let size = sizes(sum(|piece| piece.tokens), sum(|piece| piece.sent_tokens), state);
        let count = counted(own.len(), if state == State::Folded { "recap" } else { "result" });
        let heading = format!("{:9}{count}, {size} tokens", state.label());
        if own.len() > listed {
            own.sort_by_key(|piece| Reverse(piece.tokens));
            own.truncate(listed);
        }
        let line = |piece: &&Piece| {
            let Piece { reference, source, reason, .. } = piece;
            let size = sizes(piece.tokens, piece.sent_tokens, state);
            format!("  {reference:11} {size:>13}  {source}: {reason}")
        };
        std::iter::once(heading).chain(own.iter().map(line)).collect()
    }
}

fn sizes(whole: u64, sent: u64, state: State) -> String {
    match state {
        State::Folded | State::Stubbed => format!("{} → {}", compact(whole), compact(sent)),
        _ => compact(whole),
    }
}
