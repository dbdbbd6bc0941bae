//! The user's corrections to ctx's tables of models.

use wildmatch::WildMatch;

use super::list::ListPrices;
use super::model::{Model, Reuse};
use super::tariff::PartialTariff;

/// The user's settings for how models are priced and cached.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overrides {
    /// Tariffs by a model's name, with or without its provider. A `*` in a name stands for
    /// any text. The longest name that fits counts.
    pub tariffs: Vec<(String, PartialTariff)>,
    /// No request gets cache marks from ctx.
    pub forbids_marks: bool,
}

impl Overrides {
    /// Changes `model` accordingly. A user's tariff holds for a prompt of any size.
    pub fn apply(&self, model: &mut Model) {
        let fitting = self.tariffs.iter().filter(|(name, _)| is_called(model, name));
        if let Some((name, tariff)) = fitting.max_by_key(|(name, _)| name.len()) {
            model.own_tariff = Some(name.clone());
            model.tariff = tariff.over(model.tariff);
            model.tiers.clear();
        }
        if self.forbids_marks && model.reuse == Reuse::ToMark {
            model.reuse = Reuse::SystemPrompt;
        }
    }
}

fn is_called(model: &Model, name: &str) -> bool {
    let spelt = |name: &str| name.trim().to_ascii_lowercase().replace('.', "-");
    let pattern = if name.contains('/') { spelt(name) } else { ListPrices::plain_name(name) };
    let without_provider = model.id.get(model.provider.len() + 1..).unwrap_or_default();
    let names = [spelt(&model.id), spelt(without_provider), ListPrices::plain_name(&model.id)];
    names.iter().any(|own| WildMatch::new(&pattern).matches(own))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_name_that_fits_changes_only_the_prices_that_it_gives() {
        let tariffs = [
            ("*", "read=0.2"),
            ("Ollama/*", "read=1"),
            ("qwen3", "output=1"),
            ("*opus*", "read=0.3"),
            ("claude-opus-5.6[1m]", "read=0.4"),
        ];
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
        assert_eq!(prices("anthropic", "claude-opus-5"), (0.3, 5.0));
        assert_eq!(prices("anthropic", "claude-opus-5-6-20270101"), (0.4, 5.0));
    }
}
