//! Keeps compiled packets on disk, and checks them later. `ctx-packet` and `ctx-proof` are pure,
//! and this crate holds their files.
//!
//! - A [`PacketFolder`] holds a packet and its signed manifest. It is meant to be passed around,
//!   and [`verify`] checks it.
//! - A [`Residual`] is the private record of what a packet masked and left out. It stays in the
//!   user's [`Home`](ctx_home::Home), where [`recall`] and [`check_sources`] read it.
//! - The [`history`] records each answer, so that a refused task is not sent again in another form.
//!
//! ```
//! use ctx_core::{Signer, Snapshot};
//! use ctx_packet::{Compiler, Format};
//! use ctx_packet_store::{PacketFolder, Residual, check_sources, verify};
//! use ctx_sources::{Recipe, Workspace};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let folder = tempfile::tempdir()?;
//!     let project = &folder.path().join("project");
//!     std::fs::create_dir(project)?;
//!     std::fs::write(project.join("main.rs"), "fn main() {}")?;
//!
//!     let home = ctx_home::Home::at(&folder.path().join("data"));
//!     let workspace = Workspace::new(project)?;
//!     let settings = home.settings()?;
//!     let key = home.signing_key()?;
//!     let masker = &home.masker(&settings.mask)?;
//!     let recipe = Recipe::parse("[[source]]\nid = 'code'\nfiles = ['*.rs']")?;
//!     let brief = recipe.brief(&workspace, masker, 0);
//!     let snapshot = Snapshot::new(brief.provenance.clone(), recipe.sources(&workspace, 0)?);
//!     let compiler =
//!         Compiler { masker, counter: &recipe.counter, gate: &settings.egress, signer: &key };
//!     let compiled = compiler.compile(&brief, &snapshot)?;
//!
//!     let residual = Residual::new(&workspace, &recipe, &snapshot, &compiled, Default::default());
//!     residual.save(&home, compiled.id)?;
//!     let folder = PacketFolder::at(&project.join("packet"));
//!     folder.writer()?.write(&compiled, Format::Markdown, &compiled.packet)?;
//!     assert!(verify(&folder, key.public_key())?.problems.is_empty());
//!
//!     std::fs::write(project.join("main.rs"), "fn main() { todo!() }")?;
//!     assert_eq!(check_sources(&home, &compiled.manifest, project)?.changed, ["main.rs"]);
//!     Ok(())
//! }
//! ```

mod error;
mod file;
mod folder;
mod gathered;
pub mod history;
mod recall;
mod residual;
mod sources;
mod verify;

pub use error::PacketStoreError;
pub use folder::{MANIFEST, PACKET, PacketFolder, PacketWriter};
pub use recall::{NotRecalled, recall, recall_file};
pub use residual::{Incomparable, Residual};
pub use sources::{SourceCheck, check_sources};
pub use verify::{Passed, Problem, SignedPacket, Verification, verify};
