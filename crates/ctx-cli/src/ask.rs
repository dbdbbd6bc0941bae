//! A question that the user answers with yes or no.

use anyhow::{Result, ensure};

use crate::output;

/// Asks on standard error, and reads a line. Anything but a yes is a no.
pub(crate) fn confirm(question: &str) -> Result<bool> {
    output::aside(&format!("{question} [y/N] "));
    let mut answer = String::new();
    ensure!(
        std::io::stdin().read_line(&mut answer)? > 0,
        "nobody is there to answer; run it in a terminal"
    );
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}
