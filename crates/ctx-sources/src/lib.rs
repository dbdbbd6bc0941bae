//! Turns a recipe into a snapshot: files, git revisions and diffs, literal text, and commands.
//!
//! It neither ranks nor drops. Whatever cannot be read as text is in the snapshot with its reason.
//!
//! ```
//! use ctx_sources::{Recipe, Workspace};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let folder = tempfile::tempdir()?;
//!     std::fs::write(folder.path().join("main.rs"), "fn main() {}")?;
//!     let recipe = Recipe::parse("[[source]]\nid = 'code'\nfiles = ['*.rs']")?;
//!     let sources = recipe.sources(&Workspace::new(folder.path())?, 0)?;
//!     assert_eq!(sources[0].fragments[0].name, "main.rs");
//!     Ok(())
//! }
//! ```

mod error;
mod ignored;
mod notebook;
mod patterns;
mod recipe;
mod revisions;
mod selection;
mod walk;
mod workspace;

pub use error::SourceError;
pub use recipe::{MAX_RECIPE_BYTES, Recipe, RecipeError};
pub use revisions::{recency, unquoted};
pub use selection::Selection;
pub use workspace::{MAX_FILE_BYTES, Workspace};
