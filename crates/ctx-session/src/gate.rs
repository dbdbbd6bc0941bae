//! Screens what is about to leave: masks it, and asks the egress policy.

use ctx_core::{Digest, Label, Trust};
use ctx_egress::{
    Allowed, Author, Denial, Destination, EgressRequest, ModelChain, Policy, is_loopback,
};
use ctx_store::StoreError;
use ctx_wire::Unreadable;

use crate::check::Violation;
use crate::secrets::{NoVault, Secrets};

/// What an agent's request is for, as `egress.purposes` sees it.
const PURPOSE: &str = "coding-agent";

/// Where a request is going. Each model is named as `provider/model`.
#[derive(Clone, Debug)]
pub struct Target {
    /// The provider, whose name may have a `/` of its own.
    pub provider: String,
    /// The model that is asked.
    pub model: String,
    /// The host name in the request's address.
    pub host: String,
    /// The server that answers, if it only uses the provider's format. The policy and the request
    /// log then use this name in place of the provider's.
    pub served_by: Option<String>,
    /// The virtual model that routed the request there, if one did.
    pub requested: Option<String>,
    /// The other models that the request lets its provider answer with.
    pub fallbacks: Vec<String>,
}

/// The strings of a request that may leave.
#[derive(Clone, Debug)]
pub struct Screened {
    /// Each string masked, or `None` where it stays as it is.
    pub strings: Vec<Option<String>>,
    /// Screening the same string gives the same result for as long as `epoch` is unchanged.
    pub epoch: String,
}

/// Why a request may not leave.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum NotSent {
    #[error(transparent)]
    NoVault(NoVault),
    /// A settings file has never been valid, so what it keeps private is not known.
    #[error("{0}")]
    InvalidSettings(String),
    #[error("a request was denied, since {0}")]
    Denied(#[from] Denial),
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error(transparent)]
    Violation(#[from] Violation),
    /// What the conversation has shown to be private cannot be read back.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Target {
    /// A request straight to the model that `provider` calls `name`, at `host`.
    pub fn new(provider: &str, name: &str, host: &str) -> Self {
        Self {
            provider: provider.into(),
            model: format!("{provider}/{name}"),
            host: host.into(),
            served_by: None,
            requested: None,
            fallbacks: Vec::new(),
        }
    }

    pub(crate) fn chain(&self, secrets: &Secrets) -> ModelChain {
        ModelChain {
            requested: self.as_served(self.requested.as_ref().unwrap_or(&self.model)),
            routed: self.as_served(&self.model),
            answering: secrets.answering(&self.model).map(|model| self.as_served(model)),
        }
    }

    fn as_served(&self, model: &str) -> String {
        match (&self.served_by, model.strip_prefix(&self.provider)) {
            (Some(server), Some(rest)) => format!("{server}{rest}"),
            _ => model.into(),
        }
    }

    pub(crate) fn authorize(
        &self,
        policy: &Policy,
        secrets: &Secrets,
        content: impl IntoIterator<Item = Digest>,
    ) -> Result<Allowed, Denial> {
        // Even a request with nothing new in it carries the history.
        let content = content.into_iter().chain([Digest::of_bytes("history", b"")]);
        let fallbacks: Vec<_> = self.fallbacks.iter().map(|model| self.as_served(model)).collect();
        authorize(policy, &self.chain(secrets), is_loopback(&self.host), &fallbacks, content)
    }
}

/// Asks `policy` whether masked `content` may go along `chain`.
pub(crate) fn authorize(
    policy: &Policy,
    chain: &ModelChain,
    local: bool,
    fallbacks: &[String],
    content: impl IntoIterator<Item = Digest>,
) -> Result<Allowed, Denial> {
    let content: Vec<_> = content.into_iter().map(|digest| (Label::default(), digest)).collect();
    let egress = EgressRequest {
        content: &content,
        purpose: PURPOSE,
        stated_by: Trust::Authority,
        destination: &Destination { model: chain.routed.clone(), local, ..Destination::default() },
        chain,
        approved: false,
    };
    policy.authorize_with_fallbacks(&egress, fallbacks)
}

pub(crate) fn screen(
    secrets: &mut Secrets,
    policy: &Policy,
    strings: &[(&str, Author)],
    target: Option<&Target>,
) -> Result<Screened, Denial> {
    // Masking a copy that this provider already has would only cost the cache.
    let defers = secrets.vault.is_deferring()
        && target.is_some_and(|target| secrets.has_received_history(&target.provider));
    let masked = secrets.vault.screen(strings, defers);
    if let Some(target) = target {
        let sent = masked.iter().zip(strings).map(|(new, (old, _))| new.as_deref().unwrap_or(old));
        let digests = sent.map(|text| Digest::of_bytes("text", text.as_bytes()));
        target.authorize(policy, secrets, digests)?;
    }
    Ok(Screened { strings: masked, epoch: format!("{}.{defers}", secrets.vault.epoch()) })
}
