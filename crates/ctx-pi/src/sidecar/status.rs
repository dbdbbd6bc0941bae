//! The footer, `/ctx-status` and the capability tool.

use std::cmp::Reverse;

use ctx_core::text::{clip, compact, counted, dollars};
use ctx_prune::{Binding, describe, tokens};

use serde_json::json;

use super::Sidecar;
use super::protocol::{Action, Command};
use super::pruning::Halt;
use crate::capabilities::Matrix;

/// How many of the largest omissions are listed.
const LISTED: usize = 5;

impl Sidecar {
    pub(super) fn footer(&mut self) -> String {
        let state = match self.halt() {
            None => "",
            Some(Halt::OldHost(_)) => return "ctx: status only".into(),
            Some(Halt::Standby(_)) => " (standby)",
            Some(Halt::Paused(_) | Halt::Checkpoint) => " (paused)",
            Some(Halt::Off) => " (off)",
        };
        let mut parts = Vec::new();
        if self.engine.meter().with.bill.tokens > 0 {
            parts
                .extend([format!("{} omitted", compact(self.engine.omitted_tokens())), self.net()]);
        }
        let masked = self.secrets.vault.masked().count();
        parts.extend((masked > 0 && self.host.masking).then(|| format!("{masked} masked")));
        format!("ctx{state}: {}", if parts.is_empty() { "ready".into() } else { parts.join(", ") })
    }

    pub(super) fn model_footer(&self) -> Option<String> {
        let asked = self.host.model_id();
        // A dated snapshot of the model that was asked for is no news.
        let is_date =
            |end: &str| end.len() > 4 && end.chars().all(|c| c == '-' || c.is_ascii_digit());
        let is_news = |name: &&String| !name.strip_prefix(&asked).is_some_and(is_date);
        let answering = self.secrets.answering.get(&asked).filter(is_news)?;
        Some(format!("answered by {} (not attested)", clip(answering, 80)))
    }

    /// Under 600 bytes, whatever the host calls itself and its model.
    pub(super) fn capability_status(&self) -> Action {
        let matrix = Matrix::of(&self.host.version);
        let short = |text: &str| {
            clip(&text.replace(['"', '\\'], "").replace(char::is_control, ""), 80).into_owned()
        };
        let mut status = json!(matrix.eligibility());
        status["host"] = short(&self.host.version).into();
        status["audited"] = matrix.is_audited().into();
        status["works"] = json!(matrix.works());
        status["missing"] = json!(matrix.missing());
        status["model"] =
            json!({"id": short(&self.host.model_id()), "identity": "observed, not attested"});
        Action::Answer { text: status.to_string() }
    }

    /// The net saving, or the loss.
    fn net(&self) -> String {
        let (with, without) = (self.engine.meter().with.bill, self.engine.meter().without.bill);
        let (saving, amount) = if without.dollars > 0.0 {
            let saving = without.dollars - with.dollars;
            (saving, dollars(saving.abs()))
        } else {
            let saving = without.cost - with.cost;
            (saving, format!("{} tokens", compact(saving.abs() as u64)))
        };
        format!("{} {amount}", if saving < 0.0 { "net loss" } else { "net saving" })
    }

    pub(super) fn status(&mut self, command: &Command) -> String {
        let mut lines =
            vec![format!("ctx {} on Pi {}", env!("CARGO_PKG_VERSION"), self.host.version)];
        lines.push(format!("State: {}", self.state()));
        if self.host.is_supported() {
            lines.extend(self.omissions());
            lines.push(format!("Recalls: {}", self.engine.conversation().recalls()));
            lines.push(self.bill());
            lines.push(self.masking());
            lines.push(self.scoring_status());
            let pins = self.engine.ledger().pins().iter();
            lines.extend(pins.map(|pin| format!("Pinned: {pin}")));
        }
        lines.push(self.model());
        lines.push(format!(
            "Whole tasks in compiled form: {}",
            Matrix::of(&self.host.version).summary()
        ));
        lines.extend(
            command
                .added_ms
                .map(|ms| format!("Added time: {ms:.2} ms a request (median, measured)")),
        );
        let errors: Vec<_> = self.last_error.iter().chain(&command.last_error).cloned().collect();
        lines.push(format!(
            "Last error: {}",
            if errors.is_empty() { "none".into() } else { errors.join("; ") }
        ));
        lines.join("\n")
    }

    fn state(&mut self) -> String {
        if let Some(halt) = self.halt() {
            return halt.to_string();
        }
        match self.plan(&self.request()) {
            Ok(Ok(cut)) => format!("on; the next request will be cut, since {}", cut.trigger),
            Ok(Err(wait)) => format!("on; no cut for now: {wait}"),
            Err(refused) => format!("on; no cut for now: {refused}"),
        }
    }

    fn omissions(&mut self) -> Vec<String> {
        let (omitted, prompt) = (self.engine.omitted_tokens(), self.engine.prompt_tokens());
        let mut stubs: Vec<_> =
            self.engine.packet().filter_map(|sent| Some((sent.position, sent.stub?))).collect();
        let total = format!(
            "Omitted: {} tokens in {}; the context is {} tokens",
            compact(omitted),
            counted(stubs.len(), "result"),
            compact(prompt)
        );
        stubs.sort_by_key(|(_, stub)| Reverse(stub.omission.bytes));
        let listed = stubs.iter().take(LISTED).map(|&(position, stub)| {
            let source = self
                .engine
                .conversation()
                .call(position)
                .map(|call| describe(call, Some(self.secrets.vault.masker())))
                .unwrap_or_default();
            let (omission, size) = (&stub.omission, tokens(stub.omission.bytes as usize));
            format!("  {} {source}, {} tokens, {}", omission.reference, compact(size), stub.why())
        });
        let more = (stubs.len() > LISTED).then(|| format!("  and {} more", stubs.len() - LISTED));
        std::iter::once(total).chain(listed).chain(more).collect()
    }

    fn bill(&self) -> String {
        let meter = self.engine.meter();
        let share = 100.0 * meter.saving().abs() / meter.without.bill.cost.max(1.0);
        let cuts = counted(meter.cuts as usize, "cut");
        format!("Bill: {} ({share:.1}%, modelled), after {cuts} and the recalls", self.net())
    }

    fn model(&self) -> String {
        let model = self.request().model;
        let tariff = model.tariff;
        let prices = if model.input_price.is_some() { "" } else { " (default prices)" };
        let lifetime =
            if model.cache_expires { format!("{} s", tariff.ttl) } else { "unknown".into() };
        let binding = match model.binding {
            Binding::None => "",
            Binding::Drops => ", a cut drops earlier reasoning",
            Binding::Rejects => ", reasoning is bound to its prefix",
        };
        format!(
            "Model: {} (observed, not attested), cache read {}× and write {}× input{prices}, cache lifetime {lifetime}{binding}",
            model.id, tariff.read, tariff.write
        )
    }
}
