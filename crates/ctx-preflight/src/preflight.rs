//! The passive check: does ctx's extension load in this Pi, and leave it idle?

use ctx_core::text::clip;
use ctx_pi::capabilities::{AUDITED, Eligibility, Matrix};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::shape::{self, QUERIES, Shape};
use crate::{Host, RunError, Sandbox};

/// A real transcript has under 10 KB.
const OUTPUT_BYTES: u64 = 1_000_000;

/// What a preflight found.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preflight {
    /// What `--version` printed: a self-report, which nothing verifies.
    pub self_reported_version: Option<String>,
    /// Always false: only the four queries are sent.
    prompt_sent: bool,
    /// Every record had the shape for that version, and Pi then ended.
    pub transcript_valid: bool,
    /// The audited decision for that version.
    #[serde(flatten)]
    pub eligibility: Eligibility,
    /// A preflight tries none of the capabilities. `ctx probe` does.
    h1_through_h10_executable_proof: &'static str,
    /// Why the transcript is not valid.
    pub failure: Option<String>,
    /// The records that fitted, with ids and the sandbox's path replaced.
    pub transcript: Vec<Value>,
    /// Whether there was a program to run.
    #[serde(skip)]
    pub started: bool,
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Run(#[from] RunError),
    #[error("Pi {0} has not been audited, as {all} have; `ctx probe` tests any version", all = AUDITED.join(", "))]
    Unaudited(String),
    #[error("{0}")]
    Record(String),
}

impl Host {
    /// Starts Pi with ctx's extension, asks it four questions, and validates all that it prints.
    pub async fn preflight(&self) -> Preflight {
        let mut version = None;
        let mut transcript = Vec::new();
        let outcome = async {
            let matrix = Matrix::of(version.insert(self.version().await?));
            self.converse(&matrix, &mut transcript).await
        };
        let failure = outcome.await.err();
        Preflight {
            eligibility: Matrix::of(version.as_deref().unwrap_or_default()).eligibility(),
            self_reported_version: version,
            prompt_sent: false,
            transcript_valid: failure.is_none(),
            h1_through_h10_executable_proof: "not-performed",
            started: !matches!(
                failure,
                Some(Failure::Run(
                    RunError::NotFound(_) | RunError::Start { .. } | RunError::Io(_)
                ))
            ),
            failure: failure.map(|failure| failure.to_string()),
            transcript,
        }
    }

    async fn converse(&self, matrix: &Matrix, transcript: &mut Vec<Value>) -> Result<(), Failure> {
        if !matrix.is_audited() {
            return Err(Failure::Unaudited(matrix.version().into()));
        }
        let sandbox = Sandbox::new().map_err(RunError::from)?;
        let mut pi = self.start_with_ctx(&sandbox, OUTPUT_BYTES)?;
        for query in QUERIES {
            pi.send(&json!({"id": query, "type": query})).await?;
        }
        let mut normaliser =
            Normaliser { root: sandbox.root().display().to_string(), session: None };
        let shapes = Shape::all(matrix.works());
        for (at, &shape) in shapes.iter().enumerate() {
            let fail = |why: String| {
                let number = at + 1;
                let count = shapes.len();
                let name = shape.name();
                Failure::Record(format!("record {number} of {count} should be {name}, but {why}"))
            };
            if matches!(shape, Shape::Clear(_)) {
                pi.close_input();
            }
            let mut record = match pi.next().await {
                Ok(Some(record)) => record,
                Ok(None) => return Err(fail(pi.ended().await.to_string())),
                Err(error) => return Err(fail(error.to_string())),
            };
            normaliser.normalise(&mut record);
            if !shape.fits(&record, matrix.version()) {
                return Err(fail(format!("it is {}", clip(&record.to_string(), 240))));
            }
            if let Shape::Response(query) = shape
                && let Some(fault) = shape::fault(query, &record["data"], matrix.works())
            {
                return Err(fail(clip(&fault, 400).into()));
            }
            transcript.push(record);
        }
        if let Some(extra) = pi.next().await? {
            let extra = clip(&extra.to_string(), 240).into_owned();
            return Err(Failure::Record(format!("an extra record follows the last: {extra}")));
        }
        Ok(pi.close().await?)
    }
}

/// Replaces what differs from one run to the next.
struct Normaliser {
    root: String,
    /// The first session id. Another one stays as it is, and so fits no shape.
    session: Option<String>,
}

impl Normaliser {
    fn normalise(&mut self, record: &mut Value) {
        if record["type"] == "extension_ui_request" && record["id"].is_string() {
            record["id"] = "<id>".into();
        }
        if let Some(id) = record["data"]["sessionId"].as_str()
            && self.session.get_or_insert_with(|| id.into()) == id
        {
            record["data"]["sessionId"] = "<session>".into();
        }
        self.replace_root(record);
    }

    fn replace_root(&self, value: &mut Value) {
        match value {
            Value::String(text) if text.starts_with(&self.root) => {
                *text = text.replacen(&self.root, "<sandbox>", 1).replace('\\', "/");
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.replace_root(item)),
            Value::Object(fields) => fields.values_mut().for_each(|item| self.replace_root(item)),
            _ => {}
        }
    }
}
