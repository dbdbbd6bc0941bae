//! The sandboxed Pi and the scripted provider that experiments run on.

use std::sync::Arc;

use serde_json::json;

use crate::{Answer, Api, Pi, Provider, Received, RunError, Sandbox};

/// The most that Pi may print during a probe. A normal probe prints under 5 MB.
pub(super) const OUTPUT_BYTES: u64 = 50_000_000;

/// A running Pi with the providers `one` and `two`. Pi is dropped before its folders.
pub(super) struct Bench {
    pub(super) pi: Pi,
    pub(super) provider: Provider,
    pub(super) sandbox: Sandbox,
}

impl Bench {
    pub(super) async fn start(
        start: impl FnOnce(&Sandbox) -> Result<Pi, RunError>,
    ) -> Result<Self, RunError> {
        let sandbox = Sandbox::new()?;
        let provider = Provider::start().await?;
        let providers = [("one", Api::Anthropic), ("two", Api::Anthropic)];
        sandbox.configure(&provider, &providers, &json!({}))?;
        Ok(Self { pi: start(&sandbox)?, provider, sandbox })
    }

    /// Runs one user turn with these answers, and returns its requests.
    pub(super) async fn turn(
        &mut self,
        answers: impl IntoIterator<Item = Answer>,
    ) -> Result<Vec<Arc<Received>>, RunError> {
        self.provider.reset(answers);
        self.pi.prompt("Go on.").await?;
        Ok(self.provider.take_requests())
    }
}
