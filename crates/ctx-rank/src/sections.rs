//! A file cut into definitions and other short runs of lines.

use std::ops::Range;

use crate::definitions::defined_on;
use crate::role::{extension, is_code};
use crate::start::{LONG, SHORT, Start};
#[cfg(feature = "grammars")]
use crate::syntax::starts as grammar_starts;

/// Lines that belong together. A file's sections hold each of its lines once.
#[derive(Debug)]
pub(crate) struct Section {
    pub(crate) lines: Range<usize>,
    /// The signature or the title, which an outline shows. It is empty if there is none.
    pub(crate) heading: Range<usize>,
    /// The section that opens the class or the function that this one is in.
    pub(crate) parent: Option<usize>,
}

/// Splits the file at `path` into sections. `lines` are the lines of `text`.
pub(crate) fn sections(path: &str, text: &str, lines: &[&str]) -> Vec<Section> {
    let mut starts = if is_diff(path) {
        hunk_starts(lines)
    } else {
        grammar_starts(&extension(path), text).unwrap_or_else(|| plain_starts(path, lines))
    };
    starts.retain(|start| start.line < lines.len());
    let ends = starts.iter().skip(1).map(|start| start.line).chain([lines.len()]);
    let section = |(start, end): (&Start, usize)| Section {
        lines: start.line..end,
        heading: start.heading.start.min(end)..start.heading.end.min(end),
        parent: start.parent,
    };
    starts.iter().zip(ends).map(section).collect()
}

#[cfg(not(feature = "grammars"))]
fn grammar_starts(_extension: &str, _text: &str) -> Option<Vec<Start>> {
    None
}

pub(crate) fn is_diff(path: &str) -> bool {
    matches!(&*extension(path), "diff" | "patch")
}

/// The section starts of a diff. Each hunk is a section, and a long hunk is several. The parent of
/// a later section is its hunk's `@@` line, and the parent of that line is the header that names
/// the file.
fn hunk_starts(lines: &[&str]) -> Vec<Start> {
    // A hunk is best split at an unchanged line, so that an edit stays in one piece.
    let longest = |line: &str| if line.starts_with(' ') { LONG / 2 } else { LONG };
    let header = lines.iter().take_while(|line| !line.starts_with("@@")).take(LONG).count();
    let mut starts = vec![Start { heading: 0..header, ..Start::default() }];
    let mut hunk = 0;
    for (number, line) in lines.iter().enumerate().skip(header.max(1)) {
        if line.starts_with("@@") {
            hunk = starts.len();
            starts.push(Start { line: number, heading: number..number + 1, parent: Some(0) });
        } else if starts.last().is_some_and(|latest| number - latest.line >= longest(line)) {
            starts.push(Start { line: number, heading: 0..0, parent: Some(hunk) });
        }
    }
    starts
}

/// Without a grammar, a section starts at a definition or a title, or after a blank line.
fn plain_starts(path: &str, lines: &[&str]) -> Vec<Start> {
    let is_code = is_code(path);
    let has_titles = matches!(&*extension(path), "md" | "mdx");
    let mut starts = vec![Start::default()];
    let mut paragraph = 0;
    let mut is_fenced = false;
    for (number, line) in lines.iter().enumerate() {
        is_fenced ^= line.starts_with("```");
        if number > 0 && lines[number - 1].trim().is_empty() {
            paragraph = number;
        }
        let latest = starts.len() - 1;
        let length = number - starts[latest].line;
        if (is_code && defined_on(line).is_some())
            || (has_titles && !is_fenced && line.starts_with('#'))
        {
            // The comment above a definition goes with it.
            let is_own_paragraph =
                paragraph > starts[latest].line && paragraph >= starts[latest].heading.end;
            let line = if is_own_paragraph { paragraph } else { number };
            starts.truncate(if line == 0 { 0 } else { starts.len() });
            starts.push(Start { line, heading: number..number + 1, parent: None });
        } else if length >= LONG || (paragraph == number && length >= 2 * SHORT) {
            starts.push(Start { line: number, ..Start::default() });
        }
    }
    starts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(path: &str, text: &str) -> String {
        let lines: Vec<&str> = text.lines().collect();
        let sections = sections(path, text, &lines);
        assert!(
            sections.iter().flat_map(|section| section.lines.clone()).eq(0..lines.len()),
            "{sections:?}"
        );
        let headings = sections.iter().flat_map(|section| &lines[section.heading.clone()]);
        headings.map(|line| line.trim()).collect::<Vec<_>>().join(" | ")
    }

    #[test]
    fn an_outline_has_the_signatures_in_each_language() {
        let cases = [
            (
                "a.rs",
                "use b;\n/// C.\nimpl C {\n fn d(\n e: u8) {\n let f = 1;\n }\n}",
                "impl C { | fn d( | e: u8) {",
            ),
            (
                "a.py",
                "import b\n@c\nclass D:\n  def e(self):\n    def f(): pass\n",
                "class D: | def e(self):",
            ),
            (
                "a.go",
                "package a\ntype B struct {\n c int\n}\nfunc (b B) D() {\n e()\n}",
                "type B struct { | func (b B) D() {",
            ),
            (
                "a.ts",
                "import b from 'b'\nexport const c = () => {\n d()\n}\nclass E {\n f() {\n g()\n }\n}",
                "export const c = () => { | class E { | f() {",
            ),
            ("A.java", "class A {\n int b;\n void c() {\n d();\n }\n}", "class A { | void c() {"),
            ("a.c", "#include <b>\nint c(void)\n{\n d();\n}", "int c(void) | {"),
            ("a.rb", "class Aa\n\n  # B.\n  def bb\n    c\n  end\nend", "class Aa | def bb"),
            ("a.md", "# A\n\n```\n# b\n```\n## C\nd", "# A | ## C"),
            ("broken.rs", "}}} fn (\n\n", ""),
        ];
        for (path, text, expected) in cases {
            assert_eq!(outline(path, text), expected, "{path}");
        }
    }
}
