//! The scripts inside Vue, Svelte and Astro components.

use std::ops::Range;

use oxc_span::SourceType;

const ASTRO: &str = ".astro";
pub(super) const EXTENSIONS: [&str; 3] = [".vue", ".svelte", ASTRO];

pub(super) fn is_component(name: &str) -> bool {
    EXTENSIONS.iter().any(|extension| name.ends_with(extension))
}

/// The parts of a component that can import.
#[derive(Default)]
pub(super) struct Component {
    pub(super) scripts: Vec<(Range<usize>, SourceType)>,
    /// The offset and value of each `<script src>`, and of each `import("…")` in the markup.
    pub(super) specifiers: Vec<(usize, String)>,
}

/// Finds the scripts and imports of the component `name`. The error has the offset of a script that
/// cannot be read, and the reason.
pub(super) fn parse(name: &str, text: &str) -> Result<Component, (usize, String)> {
    let mut component = Component::default();
    let is_astro = name.ends_with(ASTRO);
    let mut at = 0;
    if is_astro && let Some(script) = front_matter(text) {
        at = script.end;
        component.scripts.push((script, SourceType::ts()));
    }
    // Tags are found in any letter case. This copy has the same offsets.
    let lower = text.to_ascii_lowercase();
    while let Some(next) = text[at..].find(['<', '(']) {
        let start = at + next;
        at = start + 1;
        if text[start..].starts_with("<!--") && starts_a_tag(text, start) {
            at = text[start..].find("-->").map_or(at, |end| start + end);
        } else if opens_a_script(&lower, start) {
            let unclosed = || (start, "this <script> is not closed".to_owned());
            let tag = Tag::at(text, start + "<script".len()).ok_or_else(unclosed)?;
            let length = if tag.is_empty { Some(0) } else { lower[tag.end..].find("</script") };
            at = tag.end + length.ok_or_else(unclosed)?;
            if let Some(source) = tag.get("src").filter(|source| !source.starts_with('/')) {
                component.specifiers.push((start, source.into()));
            }
            if let Some(language) = tag.language(is_astro).map_err(|why| (start, why))? {
                component.scripts.push((tag.end..at, language));
            }
        } else if text[..at].ends_with("import(")
            && let Some((specifier, _)) = quoted(text[at..].trim_start())
            && !specifier.contains("${")
        {
            component.specifiers.push((start, specifier.into()));
        }
    }
    Ok(component)
}

/// The code between the two `---` at the top of an Astro component.
fn front_matter(text: &str) -> Option<Range<usize>> {
    let rest = text.trim_start().strip_prefix("---")?;
    let start = text.len() - rest.len();
    Some(start..start + rest.find("\n---")?)
}

/// Whether the `<` at `start` opens a tag. A tag starts a line or follows `>` or `}`, whereas a `<`
/// in a string, as in `{@html "<script>"}`, follows a quote.
fn starts_a_tag(text: &str, start: usize) -> bool {
    let before = text[..start].trim_end_matches([' ', '\t']);
    before.is_empty() || before.ends_with(['\n', '\r', '>', '}'])
}

fn opens_a_script(lower: &str, start: usize) -> bool {
    let ends_name = |rest: &str| rest.starts_with(|c: char| c == '>' || c.is_whitespace());
    lower[start..].strip_prefix("<script").is_some_and(ends_name) && starts_a_tag(lower, start)
}

/// The text within the quotes that `text` starts with, and what follows them.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let quote = text.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
    text[1..].split_once(quote)
}

/// An opening `<script>` tag.
struct Tag<'a> {
    attributes: Vec<(&'a str, &'a str)>,
    /// The offset after the tag's `>`.
    end: usize,
    /// The tag ends in `/>`.
    is_empty: bool,
}

impl<'a> Tag<'a> {
    /// Reads the attributes from `start`. A quoted value, such as Vue's `generic`, may hold a `>`.
    fn at(text: &'a str, start: usize) -> Option<Self> {
        let mut attributes = Vec::new();
        let mut rest = text[start..].trim_start();
        let word = |text: &'a str| {
            let end = text.find(|c: char| c.is_whitespace() || c == '=' || c == '>')?;
            Some(text.split_at(end))
        };
        while !rest.starts_with('>') {
            let (name, after) = word(rest)?;
            let (value, after) = match after.trim_start().strip_prefix('=').map(str::trim_start) {
                Some(value) => quoted(value).or_else(|| word(value))?,
                None => ("", after),
            };
            attributes.push((name, value));
            rest = after.trim_start();
        }
        let close = text.len() - rest.len();
        Some(Self { attributes, end: close + 1, is_empty: text[..close].ends_with('/') })
    }

    fn get(&self, wanted: &str) -> Option<&'a str> {
        let found = self.attributes.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        found.map(|(_, value)| *value)
    }

    /// The language of the script. It is `None` if the tag holds data, such as JSON or a template.
    fn language(&self, is_astro: bool) -> Result<Option<SourceType>, String> {
        let kind = self.get("type").unwrap_or("module").to_ascii_lowercase();
        let default = if is_astro || kind.ends_with("typescript") { "ts" } else { "js" };
        match &*self.get("lang").unwrap_or(default).to_ascii_lowercase() {
            _ if !["module", "script", "babel"].iter().any(|end| kind.ends_with(end)) => Ok(None),
            "ts" | "typescript" => Ok(Some(SourceType::ts())),
            "tsx" => Ok(Some(SourceType::tsx())),
            "js" | "jsx" | "javascript" | "babel" => Ok(Some(SourceType::jsx())),
            other => Err(format!("ctx does not read scripts in {other:?}")),
        }
    }
}
