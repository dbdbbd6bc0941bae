//! Keeps private values out of what is sent: detection, stand-ins and egress policy.
//!
//! This crate is pure. The key, the environment and the settings arrive as arguments.
//!
//! ```
//! use ctx_egress::{Key, Masker, Private};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let mut masker = Masker::new(Key::new([7; 32]), &Private::default())?;
//!     let value = ["k3Qz", "9vXw", "7bLp", "2mRd"].concat();
//!     let file = format!("API_KEY={value}\nDEBUG=1\n");
//!     masker.learn_from(file.as_bytes());
//!
//!     assert!(masker.mask(&file).text.starts_with("API_KEY=CTX_SECRET_VALUE_"));
//!     // Once a value is known, it is caught without its name too.
//!     assert!(!masker.mask(&format!("it is {value}")).text.contains(&value));
//!     Ok(())
//! }
//! ```
//!
//! A [`Vault`] does this over a whole conversation, without changing what has been sent.
//! A [`Policy`] then says whether content with certain labels may go to a [`Destination`].

mod attachment;
mod detect;
mod finding;
mod key;
mod known;
mod masker;
mod policy;
mod printed;
mod private;
mod scan;
mod stand_in;
mod vault;
mod view;

pub use attachment::Attachment;
pub use detect::{detect, is_distinctive, is_settings_file};
pub use finding::{Finding, Kind};
pub use key::Key;
pub use masker::{Masked, Masker, Scan};
pub use policy::{
    Allowed, Denial, Destination, EgressRequest, ModelChain, Network, Policy, Retention,
    is_cloud_model, is_loopback,
};
pub use printed::{
    BackgroundTasks, Encoder, PrintRequest, PrintedSecret, Printer, secrets_in_notebook,
    shows_notebook,
};
pub use private::{InvalidRule, Private};
pub use stand_in::{STAND_IN_NOTE, STAND_IN_PREFIX, TERM_PREFIX, stand_ins};
pub use vault::{Author, Origin, SecretSite, ShownFiles, Vault};
