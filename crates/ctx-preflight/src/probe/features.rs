//! Whether pruning, recall and masking work in this host, with ctx's extension loaded.

use std::fmt::Write as _;

use ctx_core::Digest;
use ctx_pi::capabilities::State;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::bench::{Bench, OUTPUT_BYTES};
use crate::{Answer, Host, RunError};

/// Enough reads of 3,000 tokens each for a cut to pay.
const FILES: usize = 24;
const TURNS_AFTER: usize = 8;

/// One thing that ctx does.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Feature {
    /// `pruning`, `recall`, `masking` or `restoring`.
    pub name: &'static str,
    /// Whether the feature worked.
    pub state: State,
    /// What was observed.
    pub evidence: String,
}

impl Feature {
    pub(super) fn new(name: &'static str, works: bool, evidence: String) -> Self {
        Self { name, state: if works { State::Present } else { State::Missing }, evidence }
    }
}

pub(super) async fn run(host: &Host) -> Result<Vec<Feature>, RunError> {
    let mut bench = Bench::start(|sandbox| host.start_with_ctx(sandbox, OUTPUT_BYTES)).await?;
    let (pruning, first) = bench.pruning().await?;
    Ok(vec![pruning, bench.recall(first).await?, bench.masking().await?])
}

fn file(number: usize) -> String {
    (0..200).fold(String::new(), |mut text, line| {
        let _ = writeln!(
            text,
            "File {number} has a line {line:03} that nobody will need to see again."
        );
        text
    })
}

impl Bench {
    /// Tests pruning. Also returns the ref of the first file, if that was cut.
    async fn pruning(&mut self) -> Result<(Feature, Option<String>), RunError> {
        let name = |number| format!("f{number}.txt");
        for number in 0..FILES {
            self.sandbox.write(&format!("work/{}", name(number)), file(number))?;
        }
        let mut requests = self.turn((0..FILES).map(|number| Answer::read(&name(number)))).await?;
        // A read is kept until it has been used, so the cut comes some turns after the answer.
        for _ in 0..TURNS_AFTER {
            requests.extend(self.turn([]).await?);
        }
        let last = requests.last().cloned().unwrap_or_default();
        let whole = last.results().into_iter().filter(|text| text.starts_with("File ")).count();
        let edits = requests.windows(2).filter(|pair| !pair[1].extends(&pair[0]));
        // History that changes where the omissions do not would break the cache for nothing.
        let needless = edits.filter(|pair| pair[1].omissions() == pair[0].omissions()).count();
        let evidence = format!(
            "{} of {FILES} results were cut, and {needless} other requests changed history.",
            FILES.saturating_sub(whole)
        );
        let first = last.omissions().iter().find(|omission| omission.contains(&name(0))).and_then(
            |omission| {
                let (_, rest) = omission.split_once(" ref=")?;
                Some(rest.chars().take_while(char::is_ascii_alphanumeric).collect())
            },
        );
        let works = first.is_some() && needless == 0 && whole > 0;
        Ok((Feature::new("pruning", works, evidence), first))
    }

    async fn recall(&mut self, first: Option<String>) -> Result<Feature, RunError> {
        let Some(reference) = first else {
            return Ok(Feature::new("recall", false, "Nothing was cut to recall.".into()));
        };
        let requests = self.turn([Answer::call("ctx_recall", json!({"ref": reference}))]).await?;
        let recalled = requests.last().and_then(|last| last.results().pop());
        let works = recalled.is_some_and(|text| text.contains(&file(0)));
        let verb = if works { "returned" } else { "did not return" };
        Ok(Feature::new("recall", works, format!("ctx_recall {verb} the original, byte for byte.")))
    }

    /// A made-up key is read, and then summarised, which bypasses Pi's own hook.
    async fn masking(&mut self) -> Result<Feature, RunError> {
        let secret = Digest::of_bytes("probe", b"key").to_string()[..36].to_owned();
        self.sandbox.write("work/.env", format!("GITHUB_TOKEN=ghp_{secret}\n"))?;
        let reads = (0..FILES / 2).map(|number| Answer::read(&format!("f{number}.txt")));
        let mut requests = self.turn([Answer::read(".env")]).await?;
        requests.extend(self.turn(reads).await?);
        match self.pi.call(json!({"type": "compact"})).await {
            Ok(_) | Err(RunError::Refused { .. }) => requests.extend(self.provider.take_requests()),
            Err(error) => return Err(error),
        }
        let holding = |text: &str| requests.iter().filter(|r| r.body.contains(text)).count();
        let leaked = holding(&secret);
        let masked = holding("GITHUB_TOKEN=CTX_SECRET_");
        let summaries = requests.iter().filter(|request| request.is_summary()).count();
        let evidence = format!(
            "Of {} requests, {summaries} for a summary, {leaked} held a made-up key and {masked} its \
             stand-in.",
            requests.len()
        );
        Ok(Feature::new("masking", leaked == 0 && masked > 0 && summaries > 0, evidence))
    }
}
