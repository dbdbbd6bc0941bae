//! A question that the user answers with yes or no.

use std::io::{BufRead, Read};

use anyhow::{Result, ensure};

use crate::output;

const MAX_ANSWER_BYTES: u64 = 4_096;

/// Asks on standard error, and reads a line. Anything but a yes is a no.
pub(crate) fn confirm(question: &str) -> Result<bool> {
    output::aside(&format!("{question} [y/N] "));
    let mut answer = String::new();
    ensure!(
        std::io::stdin().lock().take(MAX_ANSWER_BYTES).read_line(&mut answer)? > 0,
        "nobody is there to answer; run it in a terminal"
    );
    Ok(matches!(answer.trim().to_ascii_lowercase().as_str(), "y" | "yes"))
}
