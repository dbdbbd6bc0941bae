//! The arguments of `ctx mask`.

use std::path::PathBuf;

/// Replace the secrets in files, or check that a commit adds none
#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("checking").args(["check", "staged"]).multiple(true)))]
#[command(after_help = "Examples:\n  \
    env | ctx mask\n  \
    ctx mask --check .env config/database.yml\n  \
    ctx mask --staged\n  \
    git diff main... | ctx mask --check\n  \
    ctx mask --staged --add-false-alarms")]
#[expect(clippy::struct_excessive_bools, reason = "they are switches")]
pub(crate) struct Args {
    /// The files [default: standard input]
    #[arg(value_name = "FILE")]
    pub(super) files: Vec<PathBuf>,
    /// List the secrets instead, and exit 1 if there are any. Of a piped diff, only added lines
    /// count
    #[arg(long)]
    pub(super) check: bool,
    /// Check what the next commit adds, to these files or to any
    #[arg(long)]
    pub(super) staged: bool,
    /// The findings that a check passes over [default: the repository's .ctx-false-alarms]
    #[arg(long, value_name = "FILE", requires = "checking")]
    pub(super) false_alarms: Option<PathBuf>,
    /// Add all that the check finds to that list. They are still masked in what is sent
    #[arg(long, requires = "checking", conflicts_with = "json")]
    pub(super) add_false_alarms: bool,
    /// List the kind and position of each secret as JSON, never its value
    #[arg(long)]
    pub(super) json: bool,
}

impl Args {
    /// The files to read, where `-` is standard input.
    pub(super) fn inputs(&self) -> Vec<PathBuf> {
        if self.files.is_empty() { vec!["-".into()] } else { self.files.clone() }
    }
}
