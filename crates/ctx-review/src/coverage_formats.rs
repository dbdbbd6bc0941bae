//! The formats of coverage tools, read as far as which lines ran.

use std::collections::BTreeMap;

use roxmltree::{Document, Node, ParsingOptions};

/// A block in a Go profile is recorded line by line, so its length has a limit.
const MAX_BLOCK_LINES: usize = 100_000;

/// Each executable line, and whether it ran.
type Lines = BTreeMap<usize, bool>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Lcov,
    GoProfile,
    Cobertura,
    Jacoco,
}

impl Syntax {
    /// The syntax of a file that starts with `text`.
    pub(crate) fn of(text: &str) -> Option<Self> {
        let text = text.trim_start_matches('\u{feff}').trim_start();
        let start = &text[..text.floor_char_boundary(4_096)];
        let mode = start.lines().next()?.strip_prefix("mode:").map(str::trim);
        if start.starts_with("TN:") || start.starts_with("SF:") {
            Some(Self::Lcov)
        } else if matches!(mode, Some("set" | "count" | "atomic")) {
            Some(Self::GoProfile)
        } else if !start.starts_with('<') {
            None
        } else if start.contains("<coverage") && !start.contains("<project") {
            // Clover has the same root element, with a `project` in it.
            Some(Self::Cobertura)
        } else {
            (start.contains("<report") && start.contains("JACOCO")).then_some(Self::Jacoco)
        }
    }
}

#[derive(Debug)]
pub(crate) struct Parsed {
    pub(crate) syntax: Syntax,
    /// The lines of each file, keyed by the path that the tool wrote.
    pub(crate) files: BTreeMap<String, Lines>,
    /// The folders that a Cobertura report says its paths start from.
    pub(crate) sources: Vec<String>,
}

pub(crate) fn parse(text: &str) -> Result<Parsed, String> {
    // LCOV may start with a comment, or with a record that is not needed.
    let has_records = || text.lines().any(|line| line.trim().starts_with("SF:"));
    let syntax = Syntax::of(text).or_else(|| has_records().then_some(Syntax::Lcov));
    let syntax = syntax.ok_or("it is not LCOV, a Go cover profile, Cobertura or JaCoCo XML")?;
    let mut parsed = Parsed { syntax, files: BTreeMap::new(), sources: Vec::new() };
    match syntax {
        Syntax::Lcov => parsed.read_lcov(text)?,
        Syntax::GoProfile => parsed.read_go(text)?,
        Syntax::Cobertura => parsed.read_cobertura(&xml(text)?)?,
        Syntax::Jacoco => parsed.read_jacoco(&xml(text)?)?,
    }
    Ok(parsed)
}

impl Parsed {
    /// Reads the `SF` and `DA` records. Tools differ in the others, and none of them is needed.
    fn read_lcov(&mut self, text: &str) -> Result<(), String> {
        const END: &str = "end_of_record";
        let mut current = None;
        for (line, number) in text.lines().zip(1..) {
            // A file need not end in a newline, so where two were joined, one line has the end of a
            // record and more.
            for record in line.split_inclusive(END) {
                let record = record.trim().trim_start_matches('\u{feff}');
                if record == END {
                    current = None;
                } else if let Some(path) = record.strip_prefix("SF:") {
                    current = Some(self.files.entry(path.into()).or_default());
                } else if let Some(data) = record.strip_prefix("DA:") {
                    let mut fields = data.split(',');
                    let (at, has_run) = line_and_hits(fields.next(), fields.next())
                        .ok_or_else(|| format!("line {number} is not valid LCOV"))?;
                    if let Some(lines) = &mut current {
                        *lines.entry(at).or_default() |= has_run;
                    }
                }
            }
        }
        Ok(())
    }

    fn read_go(&mut self, text: &str) -> Result<(), String> {
        for (line, number) in text.lines().zip(1..) {
            let line = line.trim().trim_start_matches('\u{feff}');
            // Profiles that were joined have a mode line each.
            if line.is_empty() || line.starts_with("mode:") {
                continue;
            }
            let block = GoBlock::parse(line)
                .ok_or_else(|| format!("line {number} is not valid in a Go cover profile"))?;
            let lines = self.files.entry(block.path.into()).or_default();
            if block.statements > 0 {
                for at in block.first..=block.last {
                    *lines.entry(at).or_default() |= block.has_run;
                }
            }
        }
        Ok(())
    }

    fn read_cobertura(&mut self, document: &Document) -> Result<(), String> {
        let sources = elements(document.root(), "source").filter_map(|source| source.text());
        self.sources.extend(sources.map(|path| path.trim().to_owned()));
        for class in elements(document.root(), "class") {
            self.read_lines(
                class.attribute("filename").unwrap_or_default(),
                class,
                ["number", "hits"],
            )?;
        }
        Ok(())
    }

    fn read_jacoco(&mut self, document: &Document) -> Result<(), String> {
        for file in elements(document.root(), "sourcefile") {
            let package = file.parent().and_then(|package| package.attribute("name"));
            let name = file.attribute("name").unwrap_or_default();
            let path = format!("{}/{name}", package.unwrap_or_default());
            self.read_lines(path.trim_start_matches('/'), file, ["nr", "ci"])?;
        }
        Ok(())
    }

    /// Reads the `line` elements under `file`. `at` names the attribute that holds a line's number,
    /// and `hits` the one that shows whether the line ran.
    fn read_lines(&mut self, path: &str, file: Node, [at, hits]: [&str; 2]) -> Result<(), String> {
        let lines = self.files.entry(path.into()).or_default();
        for line in elements(file, "line") {
            let (number, has_run) = line_and_hits(line.attribute(at), line.attribute(hits))
                .ok_or_else(|| format!("a line of {path} has no valid `{at}` and `{hits}`"))?;
            *lines.entry(number).or_default() |= has_run;
        }
        Ok(())
    }
}

struct GoBlock<'a> {
    path: &'a str,
    first: usize,
    last: usize,
    statements: usize,
    has_run: bool,
}

impl<'a> GoBlock<'a> {
    /// Parses `path:line.column,line.column statements hits`.
    fn parse(line: &'a str) -> Option<Self> {
        let (path, numbers) = line.rsplit_once(':')?;
        let numbers = numbers.split(['.', ',', ' ']).map(|number| number.parse().ok());
        let numbers: Vec<usize> = numbers.collect::<Option<_>>()?;
        let [first, _, end, end_column, statements, hits] = numbers[..] else { return None };
        // The end is exclusive, so a block that ends in column 1 has nothing on that line.
        let last = if end_column <= 1 && end > first { end - 1 } else { end };
        let block = Self { path, first, last, statements, has_run: hits > 0 };
        (last.checked_sub(first)? < MAX_BLOCK_LINES).then_some(block)
    }
}

fn line_and_hits(line: Option<&str>, hits: Option<&str>) -> Option<(usize, bool)> {
    Some((line?.trim().parse().ok()?, hits?.trim().parse::<f64>().ok()? > 0.0))
}

fn xml(text: &str) -> Result<Document<'_>, String> {
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    Document::parse_with_options(text.trim_start(), options)
        .map_err(|error| format!("it is not valid XML: {error}"))
}

fn elements<'a, 'input>(
    parent: Node<'a, 'input>,
    tag: &'static str,
) -> impl Iterator<Item = Node<'a, 'input>> {
    parent.descendants().filter(move |node| node.has_tag_name(tag))
}
