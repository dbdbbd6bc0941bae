//! Why a request does not leave.

use super::render::Refusal;
use crate::store::StoreError;
use crate::wire::Unreadable;

#[derive(Debug, thiserror::Error)]
pub(crate) enum NotPrepared {
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Damaged(#[from] StoreError),
}

impl From<Unreadable> for NotPrepared {
    fn from(why: Unreadable) -> Self {
        Self::Refused(why.into())
    }
}
