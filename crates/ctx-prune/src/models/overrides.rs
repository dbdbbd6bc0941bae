//! What a user knows better of their models than ctx's tables do.

use super::model::{Model, Reuse};
use super::tariff::PartialTariff;

/// A user's say in how models are priced and cached.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides {
    /// Tariffs by a model's name, with or without its provider. A name that ends in `*` stands for
    /// all that begin so. The longest name that fits counts.
    pub tariffs: Vec<(String, PartialTariff)>,
    /// No request gets cache marks from ctx.
    pub forbids_marks: bool,
}

impl Overrides {
    /// Changes `model` accordingly. A user's tariff holds for a prompt of any size.
    pub fn apply(&self, model: &mut Model) {
        let fitting = self.tariffs.iter().filter(|(name, _)| is_called(model, name));
        if let Some((_, tariff)) = fitting.max_by_key(|(name, _)| name.len()) {
            model.tariff = tariff.over(model.tariff);
            model.tiers.clear();
        }
        if self.forbids_marks && model.reuse == Reuse::ToMark {
            model.reuse = Reuse::SystemPrompt;
        }
    }
}

fn is_called(model: &Model, name: &str) -> bool {
    let name = name.trim().to_ascii_lowercase();
    let id = model.id.to_ascii_lowercase();
    let without_provider = id.get(model.provider.len() + 1..).unwrap_or_default();
    [id.as_str(), without_provider].into_iter().any(|own| match name.strip_suffix('*') {
        Some(start) => own.starts_with(start),
        None => own == name,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_that_fits_changes_only_the_prices_that_it_gives() {
        let tariffs = [("*", "read=0.2"), ("Ollama/*", "read=1"), ("qwen3", "output=1")];
        let tariffs = tariffs.map(|(name, tariff)| (name.into(), tariff.parse().unwrap()));
        let overrides = Overrides { tariffs: tariffs.into(), ..Overrides::default() };
        let prices = |provider: &str, name| {
            let id = format!("{provider}/{name}");
            let mut model = Model { id, provider: provider.into(), ..Model::default() };
            overrides.apply(&mut model);
            (model.tariff.read, model.tariff.output)
        };
        assert_eq!(prices("acme", "big"), (0.2, 5.0));
        assert_eq!(prices("ollama", "llama"), (1.0, 5.0));
        assert_eq!(prices("acme", "qwen3"), (0.1, 1.0));
    }
}
