//! Why a classifier is not being asked.

use ctx_classify::{Endpoint, Failure};
use ctx_egress::Denial;

use crate::requests::LogError;
use crate::secrets::NoVault;

/// Why a classifier's id has no route, or has one to an address that the user has not confirmed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum RouteError {
    #[error("{id:?} is not none, ollama:MODEL or {prefix}:PROVIDER/MODEL")]
    UnknownKind { id: String, prefix: &'static str },
    #[error("{host}'s registry has no classifier {name}")]
    NotListed { host: &'static str, name: String },
    #[error("{host} has no key for {provider}")]
    NoKey { host: &'static str, provider: String },
    #[error(transparent)]
    Address(#[from] Failure),
    #[error("its destination has changed from {confirmed} to {now}")]
    Moved { confirmed: Box<Endpoint>, now: Box<Endpoint> },
    #[error("its destination, {0}, has not been confirmed")]
    Unconfirmed(Box<Endpoint>),
}

/// What has stopped a classifier.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages are the documentation")]
pub enum ClassifierFault {
    #[error(transparent)]
    Route(#[from] RouteError),
    #[error(transparent)]
    NoVault(#[from] NoVault),
    #[error("the egress policy denies the classifier, since {0}")]
    Denied(#[from] Denial),
    #[error(transparent)]
    Log(#[from] LogError),
    #[error(transparent)]
    Call(#[from] Failure),
}
