//! The engine, through its public interface.

mod checker;
mod economics;
mod ledger;
mod liveness;
mod properties;
mod script;
mod stubs;
