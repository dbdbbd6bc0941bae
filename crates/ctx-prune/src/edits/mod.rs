//! The edits that ctx makes to history: their record, their text, and their effect on the window.

mod cache_mark;
mod draft;
mod event;
mod fold;
mod guard;
mod ledger;
mod lines;
mod outgoing;
mod outline;
mod pin;
mod project_names;
pub(crate) mod recap;
mod undo;
mod view;

pub use cache_mark::{CacheMark, RequestMarks};
pub(crate) use draft::{Draft, EXCERPT_TOKENS, estimate};
pub use draft::{STUB_PREFIX, excerpt};
pub use event::{Cut, Event, Form, MaskingState, Scored, Stub, Switches, Trigger};
pub use fold::{Detail, Fold};
pub use guard::Marker;
pub use ledger::Ledger;
pub use outgoing::Outgoing;
pub use pin::Pin;
pub(crate) use project_names::Project;
pub(crate) use undo::Undo;
pub(crate) use view::{Pointer, View};
