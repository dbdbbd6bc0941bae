//! The engine: steps in, plans out.

mod explaining;
mod intake;
mod marking;
mod planning;
mod state;

pub use explaining::CutPrice;
pub use state::Engine;
