//! `ctx replay --classifier`: each log once by the rules alone, and once with a classifier.

use anyhow::Result;
use ctx_classify::{Endpoint, Ollama};
use ctx_home::Home;
use ctx_prune::{Config, Pricing, Step};
use ctx_session::classifier::{self, Compared};

use crate::logs::settings_for;
use crate::output;

#[derive(clap::Args)]
#[group(id = "classifying")]
pub(super) struct Args {
    /// Compare the rules with the decision model that --model names on this Ollama server,
    /// which is sent excerpts
    #[arg(long, value_name = "URL", requires = "model")]
    classifier: Option<String>,
}

pub(super) struct Classifier {
    home: Home,
    pub(super) ollama: Ollama,
}

impl Args {
    pub(super) fn open(&self, model: Option<&str>) -> Result<Option<Classifier>> {
        let Some((url, model)) = self.classifier.as_ref().zip(model) else {
            return Ok(None);
        };
        let home = Home::locate()?;
        let endpoint = url.parse::<Endpoint>()?;
        let ollama = classifier::ollama(&home.settings()?.classifier, endpoint, model.trim());
        output::note(format_args!(
            "prompts and excerpts go to {}, and may be billed",
            ollama.endpoint
        ));
        Ok(Some(Classifier { home, ollama }))
    }
}

impl Classifier {
    pub(super) fn replay(
        &self,
        config: Config,
        steps: Vec<Step>,
        pricing: Pricing,
    ) -> Result<Compared> {
        let Self { home, ollama } = self;
        let settings = settings_for(home, &config.cwd)?;
        Ok(classifier::compare(home, &settings, ollama, config, steps, pricing)?)
    }
}
