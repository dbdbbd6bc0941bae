//! What a Pi host guarantees natively, and so whether whole tasks could run in compiled form in it.
//!
//! A [`Matrix`] can only be looked up. It has no public constructor and is never read from input,
//! so nothing but a new audit in this crate can lead to [`Decision::Go`].

mod audits;
mod state;

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

pub use self::audits::AUDITED;
pub use self::state::State;

/// A guarantee that only the host can give. `docs/hosts.md` has the pass conditions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[expect(missing_docs, reason = "`title` describes each")]
pub enum Capability {
    H1,
    H2,
    H3,
    H4,
    H5,
    H6,
    H7,
    H8,
    H9,
    H10,
}

impl Capability {
    /// All ten, in order.
    pub const ALL: [Self; 10] = {
        use Capability::{H1, H2, H3, H4, H5, H6, H7, H8, H9, H10};
        [H1, H2, H3, H4, H5, H6, H7, H8, H9, H10]
    };

    /// The capability's short title.
    pub fn title(self) -> &'static str {
        match self {
            Self::H1 => "correlated phase turns",
            Self::H2 => "model fixed for a turn",
            Self::H3 => "tools fixed for a turn",
            Self::H4 => "fail-closed mediation",
            Self::H5 => "mediation of every request",
            Self::H6 => "authenticated phase metadata",
            Self::H7 => "usage bound to its turn",
            Self::H8 => "bound checkpoints",
            Self::H9 => "attested response identity",
            Self::H10 => "replaceable final answer",
        }
    }
}

/// Whether whole tasks may run in compiled form inside the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Decision {
    /// All ten capabilities are present.
    Go,
    /// At least one capability is not present.
    NoGo,
}

impl fmt::Display for Decision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Go { "GO" } else { "NO_GO" })
    }
}

/// A decision, as every report states it.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Eligibility {
    phase0_decision: Decision,
    live_compiled_path_eligible: bool,
}

impl Eligibility {
    /// The decision that holds for all of `matrices`. With none, it is [`Decision::NoGo`].
    pub fn of(matrices: &[Matrix]) -> Self {
        Self::from_cells(matrices.iter().flat_map(|matrix| &matrix.capabilities))
    }

    fn from_cells<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Self {
        let mut cells = cells.into_iter().peekable();
        let go = cells.peek().is_some() && cells.all(|cell| cell.state == State::Present);
        let phase0_decision = if go { Decision::Go } else { Decision::NoGo };
        Self { phase0_decision, live_compiled_path_eligible: go }
    }

    /// The decision.
    pub fn decision(self) -> Decision {
        self.phase0_decision
    }
}

/// What ctx does on a host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Support {
    /// Everything: pruning, recall and masking.
    PruningAndMasking,
    /// Only `/ctx-status` and the capability tool.
    StatusOnly,
}

impl Support {
    /// Pi before 1.0 lacks the hooks that pruning and masking need.
    pub fn of(version: &str) -> Self {
        let major = version.split('.').next().and_then(|major| major.parse::<u64>().ok());
        if major >= Some(1) { Self::PruningAndMasking } else { Self::StatusOnly }
    }
}

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::StatusOnly { "status only" } else { "pruning and masking" })
    }
}

/// One capability of one host.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Cell {
    /// Which capability this is.
    pub id: Capability,
    /// The capability's title.
    pub title: &'static str,
    /// Whether the host has the capability.
    pub state: State,
    /// The evidence for the state.
    pub evidence: String,
}

impl Cell {
    /// A cell for `id`.
    pub fn new(id: Capability, state: State, evidence: impl Into<String>) -> Self {
        Self { id, title: id.title(), state, evidence: evidence.into() }
    }
}

/// What is known of one version of Pi.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Matrix {
    version: String,
    /// Whether this version has been audited. If not, every capability is unknown, and so missing.
    audited: bool,
    #[serde(flatten)]
    eligibility: Eligibility,
    /// What ctx does on this version. Without an audit, this goes by the version number alone.
    works: Support,
    capabilities: Vec<Cell>,
    /// What ctx does itself about a missing capability. None of it counts as the host's.
    mitigations: &'static [&'static str],
}

const MITIGATIONS: &[&str] = &["ctx wraps each provider in Pi's registry, so that a request that \
    cannot be screened is not sent (H4, H5). Another extension can go around the wrapper."];

impl Matrix {
    /// The matrix of exactly this version.
    pub fn of(version: &str) -> Self {
        let audit = audits::find(version);
        let cell = |(at, id): (usize, Capability)| match audit {
            Some(audit) => Cell::new(id, audit[at].0, audit[at].1),
            None => Cell::new(id, State::Missing, "Unknown: this version has not been audited."),
        };
        let capabilities: Vec<Cell> = Capability::ALL.into_iter().enumerate().map(cell).collect();
        let works = Support::of(version);
        Self {
            version: version.into(),
            audited: audit.is_some(),
            eligibility: Eligibility::from_cells(&capabilities),
            works,
            capabilities,
            mitigations: if works == Support::StatusOnly { &[] } else { MITIGATIONS },
        }
    }

    /// The version of Pi that the matrix is for.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Whether that version has been audited.
    pub fn is_audited(&self) -> bool {
        self.audited
    }

    /// The decision for this version.
    pub fn eligibility(&self) -> Eligibility {
        self.eligibility
    }

    /// What ctx does on this version.
    pub fn works(&self) -> Support {
        self.works
    }

    /// The ten cells, in order.
    pub fn cells(&self) -> &[Cell] {
        &self.capabilities
    }

    /// The capabilities that this version lacks.
    pub fn missing(&self) -> Vec<Capability> {
        let missing = self.capabilities.iter().filter(|cell| cell.state != State::Present);
        missing.map(|cell| cell.id).collect()
    }

    /// What ctx does itself to make up for missing capabilities.
    pub fn mitigations(&self) -> &[&str] {
        self.mitigations
    }

    /// The decision and its ground, in a line.
    pub fn summary(&self) -> String {
        let decision = self.eligibility.decision();
        let present = 10 - self.missing().len();
        if self.audited {
            format!("{decision}, with {present} of 10 host capabilities")
        } else {
            format!("{decision}, since this version has not been audited (`ctx probe` tests it)")
        }
    }
}

/// `text` as a version of Pi, if it is one. A leading `v` is dropped.
pub fn version(text: &str) -> Option<String> {
    let version = semver::Version::parse(text.trim().trim_start_matches(['v', 'V'])).ok()?;
    Some(version.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn go_takes_all_ten() {
        let all = Capability::ALL.map(|id| Cell::new(id, State::Present, ""));
        assert_eq!(Eligibility::from_cells(&all).decision(), Decision::Go);
        for (at, state) in (0..10).flat_map(|at| [(at, State::Missing), (at, State::NotTestable)]) {
            let mut cells = all.clone();
            cells[at].state = state;
            assert_eq!(Eligibility::from_cells(&cells).decision(), Decision::NoGo);
        }
        assert_eq!(Eligibility::of(&[]).decision(), Decision::NoGo);
    }

    #[test]
    fn only_the_exact_version_counts_as_audited() {
        for version in ["1.11.1", "1.11.0-rc.1", "1.11", "", "99.0.0"] {
            let matrix = Matrix::of(version);
            assert!(!matrix.is_audited() && matrix.missing().len() == 10, "{version}");
        }
    }
}
