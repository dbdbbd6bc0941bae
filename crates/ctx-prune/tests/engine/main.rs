//! The engine, through its public interface.

mod checker;
mod economics;
mod fold_rules;
mod folds;
mod hosts;
mod ledger;
mod liveness;
mod marks;
mod never_cut;
mod properties;
mod recall;
mod recaps;
mod scores;
mod script;
mod stubs;
mod task;
