//! The active check: experiments on a running Pi, judged by what a scripted provider receives.

mod bench;
mod client;
mod experiments;
mod features;
mod verdicts;

use ctx_pi::capabilities::{Capability, Cell, Eligibility, Matrix, State, Support};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::client::ClientProbe;
pub use self::features::Feature;
use crate::{Host, RunError};

/// What a probe found.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Probe {
    /// What `--version` printed: a self-report, which nothing verifies.
    pub self_reported_version: String,
    /// Whether there is an audit of that version to compare with.
    pub audited: bool,
    /// The audited decision for that version. What a program shows a probe never changes it.
    #[serde(flatten)]
    pub eligibility: Eligibility,
    /// The ten capabilities, observed without ctx's extension.
    pub capabilities: Vec<Cell>,
    /// Pruning, recall and masking, observed with ctx's extension.
    pub features: Vec<Feature>,
    /// Where the host is not as ctx takes that version to be.
    pub disagreements: Vec<String>,
}

impl Host {
    /// Runs the experiments. The provider is scripted, so it needs no account and costs nothing.
    pub async fn probe(&self) -> Result<Probe, RunError> {
        let matrix = Matrix::of(&self.version().await?);
        let capabilities = experiments::run(self).await?;
        let features = features::run(self).await?;
        Ok(Probe {
            self_reported_version: matrix.version().into(),
            audited: matrix.is_audited(),
            eligibility: matrix.eligibility(),
            disagreements: disagreements(&matrix, &capabilities, &features),
            capabilities,
            features,
        })
    }
}

fn disagreements(matrix: &Matrix, seen: &[Cell], features: &[Feature]) -> Vec<String> {
    // A probe cannot test H9 on the audited hosts. Every other capability must match its audit.
    let differs = |(audited, seen): &(&Cell, &Cell)| {
        matrix.is_audited() && seen.state != audited.state && seen.id != Capability::H9
    };
    let cells = matrix.cells().iter().zip(seen).filter(differs).map(|(audited, seen)| {
        format!("{:?} is audited as {}, and was seen as {}", seen.id, audited.state, seen.state)
    });
    let works = matrix.works() == Support::PruningAndMasking;
    let features = features.iter().filter(|feature| (feature.state == State::Present) != works);
    let verb = if works { "does not work" } else { "works, on a host that should get status only" };
    cells.chain(features.map(|feature| format!("{} {verb}", feature.name))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_that_differs_from_its_audit_is_reported() {
        let matrix = Matrix::of("1.11.0");
        let mut seen = matrix.cells().to_vec();
        seen[8].state = State::NotTestable;
        assert_eq!(disagreements(&matrix, &seen, &[]), [""; 0]);
        (seen[3].state, seen[4].state) = (State::Present, State::NotTestable);
        let masking = [Feature::new("masking", false, String::new())];
        assert_eq!(
            disagreements(&matrix, &seen, &masking),
            [
                "H4 is audited as missing, and was seen as present",
                "H5 is audited as missing, and was seen as not-testable",
                "masking does not work"
            ]
        );
        assert_eq!(disagreements(&Matrix::of("2.0.0"), &seen, &masking), ["masking does not work"]);
    }
}
