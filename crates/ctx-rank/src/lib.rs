//! Ranks source files for a question, and picks the parts of them that fit a budget.
//!
//! It is pure, and no model takes part: the same files and question give the same result.
//!
//! ```
//! use ctx_rank::{Choice, File, Offer, Ranking, choose};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let file = |path, text| File { path, text, recency: 0.0 };
//!     let files = [file("cart.py", "def total(): ..."), file("tax.py", "def round_rate(): ...")];
//!     let ranking = Ranking::new(&files, Some("Why are rates rounded?"));
//!     assert_eq!(ranking.scores[1].reasons.words, ["rates", "rounded"]);
//!
//!     // Offer the files best first, with what each costs by your own count of tokens.
//!     let count = |text: &str| text.len() as u64 / 4;
//!     let mut offers = Vec::new();
//!     for (&file, score) in files.iter().zip(&ranking.scores) {
//!         offers.push(Offer { file, score, tokens: count(file.text), is_divisible: true });
//!     }
//!     offers.sort_by(|a, b| b.score.value.total_cmp(&a.score.value));
//!
//!     let choices = choose(&ranking, &offers, 1_000, &count);
//!     assert_eq!(offers[0].file.path, "tax.py");
//!     assert_eq!(choices[0], Choice::Whole);
//!     Ok(())
//! }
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
