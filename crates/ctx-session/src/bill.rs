//! A conversation's bill up to its latest answer, and what each answer has added to it.

use ctx_prune::{Engine, Meter, Reply};

use crate::requests::FigureChange;

/// Keeps the bill current between an answer and the next request. An engine bills a request when it
/// gets the reply, which a gateway sees only in the next request.
#[derive(Default)]
pub(crate) struct RunningBill {
    /// The bill including the latest answer, while the engine does not have that answer's reply.
    ahead: Option<Meter>,
    /// The conversation's figures when an answer was last counted.
    counted: Option<FigureChange>,
}

impl RunningBill {
    pub(crate) fn meter<'a>(&'a self, engine: &'a Engine) -> &'a Meter {
        self.ahead.as_ref().unwrap_or_else(|| engine.meter())
    }

    pub(crate) fn is_ahead(&self) -> bool {
        self.ahead.is_some()
    }

    pub(crate) fn expect_reply(&mut self, engine: &Engine, reply: &Reply, at: i64) {
        self.ahead = Some(engine.meter_after(reply, at));
    }

    /// The engine has got a reply, so its own bill is up to date.
    pub(crate) fn note_reply(&mut self) {
        self.ahead = None;
    }

    /// Sets the baseline for [`Self::count`], unless there is one. What an earlier process or a
    /// parent conversation has spent is thus not counted again.
    pub(crate) fn start_counting(&mut self, engine: &Engine) {
        self.counted.get_or_insert_with(|| totals(engine, engine.meter()));
    }

    /// The change in the figures since the last call. The change can be negative: a reply that
    /// turns out to have only recalled text adds less than was expected.
    pub(crate) fn count(&mut self, engine: &Engine) -> FigureChange {
        self.start_counting(engine);
        let now = totals(engine, self.meter(engine));
        now - self.counted.replace(now).unwrap_or_default()
    }
}

fn totals(engine: &Engine, meter: &Meter) -> FigureChange {
    let millionths = |dollars: f64| (dollars * 1e6) as i64;
    FigureChange {
        bill: millionths(meter.with.bill.dollars),
        unpruned_bill: millionths(meter.without.bill.dollars),
        spared: meter.without.bill.tokens.cast_signed() - meter.with.bill.tokens.cast_signed(),
        cuts: meter.cuts.into(),
        recalls: engine.conversation().recalls().try_into().unwrap_or(i64::MAX),
        short_reads: meter.short_reads.into(),
    }
}
