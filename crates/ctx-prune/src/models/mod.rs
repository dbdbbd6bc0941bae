//! What is known of models: their prices, their caches and their reasoning.

mod facts;
mod list;
mod model;
mod overrides;
mod prices;
mod tariff;

pub use facts::{Access, Markable, ModelFacts};
pub use list::ListPrices;
pub use model::{Binding, Model, Payment, Reuse, Tier};
pub use overrides::Overrides;
pub use prices::{Prices, Rates};
pub use tariff::{HOUR, InvalidTariff, PartialTariff, Tariff};
