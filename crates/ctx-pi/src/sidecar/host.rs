//! Pi's state, in a session's terms.

use ctx_core::FormatError;
use ctx_logs::pi::{self, Branch, Selected};
use ctx_prune::{Config, Model, Request};
use ctx_session::{Halt, HostState};

use super::protocol::{Host, Recall, Target};
use crate::capabilities::Support;

/// Pi's own default for `compaction.reserveTokens`.
const RESERVE_TOKENS: u64 = 16_384;
/// How the commands and tools of other context pruners begin.
const OTHER_PRUNERS: &[&str] =
    &["s1-compact", "nimble-compact", "nimble-status", "nimble_read", "dcp", "context-prune"];

impl Target {
    /// `fallbacks` are the provider's other models that the request lets it answer with.
    pub(super) fn into_session(self, fallbacks: &[String]) -> ctx_session::Target {
        let id = |model: &String| format!("{}/{model}", self.provider);
        let fallbacks = fallbacks.iter().map(id).collect();
        let direct = ctx_session::Target::new(&self.provider, &self.model, &self.host);
        ctx_session::Target { requested: self.requested, fallbacks, ..direct }
    }
}

impl Host {
    pub(super) fn config(&self) -> Config {
        Config { profile: pi::profile(), ..Config::new(&self.cwd) }
    }

    pub(super) fn state(
        &self,
        branch: &mut Branch,
        newer_ledger: Option<&FormatError>,
    ) -> HostState {
        let halts = [
            (!self.is_supported()).then(|| Halt::Unsupported(self.version.clone())),
            newer_ledger.cloned().map(Halt::NewerLedger),
            self.other_pruner().map(|name| Halt::OtherPruner(name.into())),
            (self.recall == Recall::Taken).then_some(Halt::RecallTaken),
            (self.recall == Recall::Inactive).then_some(Halt::RecallInactive),
            branch.has_checkpoint().then_some(Halt::Checkpoint),
        ];
        HostState {
            name: ctx_logs::Host::Pi.name(),
            request: self.request(branch.models.select(self.selected())),
            destination: pi::destination(&self.model),
            window: self.window(),
            is_unmasked: !self.masking,
            is_unmasked_by_host: !self.masking,
            halt: halts.into_iter().flatten().next(),
        }
    }

    pub(super) fn is_supported(&self) -> bool {
        Support::of(&self.version) == Support::PruningAndMasking
    }

    pub(super) fn model_id(&self) -> String {
        pi::model_id(&self.model["provider"], &self.model["id"])
    }

    fn window(&self) -> Option<u64> {
        let tokens = self.model["contextWindow"].as_f64()?;
        (1.0..1e12).contains(&tokens).then_some(tokens as u64)
    }

    /// The prompt size at which Pi compacts.
    fn limit(&self) -> Option<u64> {
        let own = &self.compaction["modelOverrides"][self.model_id()]["reserveTokens"];
        let reserve = own.as_u64().or(self.compaction["reserveTokens"].as_u64());
        self.window()?.checked_sub(reserve.unwrap_or(RESERVE_TOKENS))
    }

    /// The name of a command or tool that shows another pruner to be loaded.
    fn other_pruner(&self) -> Option<&str> {
        let is_pruner = |name: &str| {
            let rests = OTHER_PRUNERS.iter().filter_map(|start| name.strip_prefix(start));
            rests.into_iter().any(|rest| !rest.starts_with(char::is_alphanumeric))
        };
        self.others.iter().map(String::as_str).find(|name| is_pruner(name))
    }

    pub(super) fn selected(&self) -> Selected<'_> {
        let Self { model, thinking_level, cache_retention, aws_region, .. } = self;
        Selected { model, thinking_level, cache_retention, aws_region }
    }

    fn request(&self, model: Model) -> Request {
        let never_compacts = self.compaction["enabled"] == false;
        Request { model, now: self.now, limit: self.limit(), never_compacts, ..Request::default() }
    }
}
