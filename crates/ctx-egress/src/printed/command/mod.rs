//! What a command asks to have printed, read from its words.

mod line;
mod programs;
mod stage;

use super::{PrintRequest, Printer};

impl PrintRequest {
    /// What a shell's command `line` asks to have printed.
    pub fn of_line(line: &str) -> Self {
        line::read(line, 0)
    }

    /// What a program that is started with these `words` is asked to print. It may be a shell.
    pub fn of_words(words: &[String]) -> Self {
        line::read_words(words)
    }
}

impl Printer {
    /// What a `script` in a language such as Python or JavaScript prints.
    pub fn of_script(script: &str) -> Self {
        stage::of_script(script)
    }
}
