//! The engine: steps in, plans out.

mod intake;
mod marking;
mod planning;
mod state;

pub use state::Engine;
