//! The optional classifier: which one is chosen, whether a batch may go to it, and its calls.

mod call;
mod choice;
mod fault;
mod replay;
mod scorer;

pub use choice::{Classifiers, Hosted, NONE, Registry, Route, ollama};
pub use fault::{ClassifierFault, RouteError};
pub use replay::{CompareError, Compared, compare};
pub use scorer::{ClassifierState, HostedCall};
pub(crate) use scorer::{Scorer, SessionView};
