//! Ranks source files for a question, and picks the parts of them that fit a budget.
//!
//! It is pure, and no model takes part: the same files and question give the same result.
//!
//! ```
//! use ctx_rank::{File, Ranking};
//!
//! let file = |path, text| File { path, text, recency: 0.0 };
//! let files = [file("cart.py", "def total(): ..."), file("tax.py", "def round_rate(): ...")];
//! let ranking = Ranking::new(&files, Some("Why are rates rounded?"));
//! assert!(ranking.scores[1].value > ranking.scores[0].value);
//! assert_eq!(ranking.scores[1].reasons.words, ["rates", "rounded"]);
//! ```

mod choose;
mod definitions;
mod draft;
mod hits;
mod links;
mod matching;
mod query;
mod ranking;
mod relevance;
mod role;
mod sections;
mod start;
#[cfg(feature = "grammars")]
mod syntax;
mod words;

pub use choose::{choose, reach};
pub use draft::{Choice, Offer};
pub use ranking::{File, Ranking, Reasons, Score};
pub use role::Role;
