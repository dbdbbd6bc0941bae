//! The cells of a notebook, each of which is a command with its output.

use serde_json::Value;

use super::report::output_in;
use super::{PrintRequest, PrintedSecret};
use crate::scan::{Words, is_word_byte, run_start, words};

const CELL_START: &str = "<cell id=\"";
const CELL_END: &str = "</cell id=\"";
const TYPE_KEY: &str = "\"cell_type\":";
/// Words of the functions that fetch a value or show it.
static LOOKUPS: Words = Words::new(
    "print pprint str repr format get getenv getattr dotenv open read load loads decode strip",
);

struct Cell {
    source: String,
    output: String,
}

/// Whether `text` may show a notebook, as Claude Code renders it or as JSON.
pub fn shows_notebook(text: &str) -> bool {
    let has = |mark: &str| memchr::memmem::find(text.as_bytes(), mark.as_bytes()).is_some();
    has(CELL_END) || has("cell_type\\\":") || has(TYPE_KEY)
}

/// The secrets that the cells in `text` have printed.
pub fn secrets_in_notebook(text: &str) -> Vec<PrintedSecret> {
    let text = output_in(text);
    let rendered = text.split(CELL_START).skip(1).filter_map(Cell::rendered);
    let stored = text.split(TYPE_KEY).skip(1).filter_map(Cell::stored);
    let cells = rendered.chain(stored).filter(|cell| !cell.output.trim().is_empty());
    let mut encoded = Vec::new();
    let mut secrets = Vec::new();
    for cell in cells {
        for secret in
            about_credentials(PrintRequest::of_line(&cell.command())).secrets_in(&cell.output)
        {
            // An encoder's rows are looked for in the whole text, so once is enough.
            let is_encoded = matches!(secret, PrintedSecret::Encoded(_));
            if !is_encoded {
                secrets.push(secret);
            } else if !encoded.contains(&secret) {
                encoded.push(secret);
            }
        }
    }
    [encoded, secrets].concat()
}

/// In a notebook, `tokenizer.eos_token` is a piece of text. So such a name counts for less.
fn about_credentials(mut asked: PrintRequest) -> PrintRequest {
    for printer in &mut asked.printers {
        let is_vague = |name: &mut String| name.contains("token");
        printer.mentions.extend(printer.selectors.extract_if(.., is_vague));
    }
    asked
}

impl Cell {
    fn rendered(text: &str) -> Option<Self> {
        let (source, rest) = text.split_once("\">")?.1.split_once(CELL_END)?;
        let source = source.split_once("</language>").map_or(source, |(_, code)| code);
        Some(Self { source: source.into(), output: rest.split_once("\">")?.1.into() })
    }

    /// Each field is read by itself, since a tool may show only some lines of the file.
    fn stored(text: &str) -> Option<Self> {
        let field = |key: &str| {
            let json = text.split_once(key)?.1;
            serde_json::Deserializer::from_str(json).into_iter::<Value>().next()?.ok()
        };
        let outputs = field("\"outputs\":")?;
        let texts = outputs
            .as_array()?
            .iter()
            .flat_map(|output| [joined(&output["text"]), joined(&output["data"]["text/plain"])]);
        let output = texts.collect::<Vec<_>>().join("\n");
        Some(Self { source: joined(&field("\"source\":")?), output })
    }

    /// A shell's command that prints what the cell does.
    fn command(&self) -> String {
        let source = self.source.trim();
        if let Some(script) = source.strip_prefix("%%bash").or(source.strip_prefix("%%sh")) {
            return script.into();
        }
        let mut commands = Vec::new();
        let mut code = Vec::new();
        for line in source.lines().map(str::trim) {
            if let Some(name) = line.strip_prefix("%env ") {
                commands.push(format!("printenv {name}"));
            } else if let Some(command) = line.strip_prefix('!') {
                commands.push(command.into());
            } else if !line.is_empty() && !line.starts_with('#') {
                code.push(line.replace("display(", "print("));
            }
        }
        // A notebook shows the value of a cell's last expression.
        if let Some(last) = code.last_mut().filter(|last| is_expression(last)) {
            *last = format!("print({last})");
        }
        code.retain(|line| only_looks_up(line));
        if !code.is_empty() {
            commands.push(format!("python - <<'END_OF_CELL'\n{}\nEND_OF_CELL", code.join("\n")));
        }
        commands.join("\n")
    }
}

/// Whether every call on `line` only fetches or shows a value. Any other call uses the secret that
/// it is given, and yields something else.
fn only_looks_up(line: &str) -> bool {
    line.match_indices('(').all(|(at, _)| {
        let start = run_start(line.as_bytes(), at, 64, is_word_byte);
        let mut name = words(&line.as_bytes()[start..at]).peekable();
        line[at..].starts_with("()") || name.peek().is_none() || name.any(|word| LOOKUPS.has(word))
    })
}

fn is_expression(line: &str) -> bool {
    let before_call = line.split('(').next().unwrap_or(line);
    !before_call.contains('=') && !line.ends_with(';')
}

/// A notebook keeps a text as one string, or as a list of its lines.
fn joined(text: &Value) -> String {
    let lines = text.as_array().map_or(std::slice::from_ref(text), Vec::as_slice);
    lines.iter().filter_map(Value::as_str).collect()
}
