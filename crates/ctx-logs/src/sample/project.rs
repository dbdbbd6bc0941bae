//! The made-up TypeScript shop that the sample's agent works on, and its tools' output.

use std::fmt::Write as _;

use fastrand::Rng;

const AREAS: &[&str] = &[
    "cart",
    "checkout",
    "invoice",
    "catalog",
    "shipping",
    "refund",
    "coupon",
    "inventory",
    "payment",
    "customer",
    "review",
    "wishlist",
];
const LAYERS: &[&str] = &["service", "routes", "store", "rules"];
const VERBS: &[&str] = &[
    "load", "validate", "apply", "merge", "reserve", "cancel", "price", "archive", "export",
    "refresh", "split", "approve",
];
const THINGS: &[&str] = &[
    "Line", "Total", "Address", "Discount", "Batch", "Quote", "History", "Limit", "Token", "Window",
];
const FIELDS: &[&str] = &[
    "currencyCode",
    "unitPrice",
    "taxRate",
    "expiresAt",
    "regionId",
    "quantity",
    "updatedAt",
    "ownerId",
    "status",
];

pub(super) struct Project {
    pub(super) files: Vec<SourceFile>,
}

pub(super) struct SourceFile {
    pub(super) path: String,
    pub(super) area: &'static str,
    pub(super) functions: Vec<String>,
    pub(super) text: String,
}

pub(super) fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    // Drawing a `u32` gives the same sequence on every platform.
    &items[rng.u32(..items.len() as u32) as usize]
}

fn capital(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

impl Project {
    pub(super) fn new(rng: &mut Rng) -> Self {
        let places = AREAS.iter().flat_map(|area| LAYERS.iter().map(move |layer| (area, layer)));
        Self { files: places.map(|(area, layer)| SourceFile::new(rng, area, layer)).collect() }
    }

    pub(super) fn listing(&self) -> String {
        let tests = AREAS.iter().map(|area| format!("test/{area}.test.ts"));
        let paths: Vec<_> = self.files.iter().map(|file| file.path.clone()).chain(tests).collect();
        paths.join("\n")
    }

    /// What `grep -rn` prints for `text` in one area.
    pub(super) fn grep(&self, area: &str, text: &str) -> String {
        let mut found = String::new();
        for file in self.files.iter().filter(|file| file.area == area) {
            for (line, number) in file.text.lines().zip(1..).filter(|(l, _)| l.contains(text)) {
                let _ = writeln!(found, "{}:{number}:{line}", file.path);
            }
        }
        found
    }

    /// A verbose test run over one area, in which the test of `failing` fails.
    pub(super) fn test_run(&self, rng: &mut Rng, area: &str, failing: Option<&str>) -> String {
        let mut log = String::from("> shop@2.4.0 test\n> vitest run --reporter=verbose\n\n");
        let files = self.files.iter().filter(|file| file.area == area);
        let functions: Vec<_> = files.flat_map(|file| &file.functions).collect();
        for name in &functions {
            let mark = if failing == Some(name.as_str()) { '×' } else { '✓' };
            let time = rng.u32(1..40);
            let _ =
                writeln!(log, " {mark} test/{area}.test.ts > {name} > keeps the total {time}ms");
        }
        let count = functions.len();
        let _ = match failing {
            Some(name) => write!(
                log,
                "\n FAIL  test/{area}.test.ts > {name}\nAssertionError: expected 1999 to be 2000\n\n\
                 Tests  1 failed | {} passed ({count})\n\nCommand exited with code 1",
                count - 1
            ),
            None => {
                write!(log, "\nTests  {count} passed ({count})\nDuration  {}ms", rng.u32(700..2500))
            }
        };
        log
    }
}

impl SourceFile {
    fn new(rng: &mut Rng, area: &'static str, layer: &str) -> Self {
        let entity = capital(area);
        let mut text = format!(
            "import {{ db }} from \"../platform/database\";\n\
             import {{ logger }} from \"../platform/logger\";\n\
             import {{ {entity}Error, type {entity}Record }} from \"./types\";\n"
        );
        let mut functions = Vec::new();
        for _ in 0..rng.u32(5..24) {
            let verb = pick(rng, VERBS);
            let thing = pick(rng, THINGS);
            let name = format!("{verb}{entity}{thing}");
            if !functions.contains(&name) {
                text += &function(rng, &name, area);
                functions.push(name);
            }
        }
        Self { path: format!("src/{area}/{layer}.ts"), area, functions, text }
    }

    /// Guards one function against an empty id, and returns the edit's old and new text.
    pub(super) fn edit(&mut self, function: &str, serial: usize) -> (String, String) {
        let start = format!("export async function {function}(");
        let old =
            self.text.lines().find(|line| line.starts_with(&start)).unwrap_or(&start).to_owned();
        let error =
            format!("new {}Error(\"E{serial}\", \"an id is required\")", capital(self.area));
        let new = format!("{old}\n  if (id.trim() === \"\") {{\n    throw {error};\n  }}");
        self.text = self.text.replacen(&old, &new, 1);
        (old, new)
    }
}

fn function(rng: &mut Rng, name: &str, area: &str) -> String {
    let entity = capital(area);
    let mut text = format!(
        "\n/** Runs in one transaction, so that a retry never sees half of the change. */\n\
         export async function {name}(id: string, input: Partial<{entity}Record>) {{\n  \
         const record = await db.{area}.findUnique({{ where: {{ id }} }});\n"
    );
    for _ in 0..rng.u32(2..6) {
        let field = pick(rng, FIELDS);
        let other = pick(rng, FIELDS);
        let limit = rng.u32(2..500);
        let _ = match rng.u32(..3) {
            0 => writeln!(
                text,
                "  if (input.{field} !== undefined && record.{other} > {limit}) {{\n    \
                 throw new {entity}Error(\"conflict\", \"{field} cannot change any more\");\n  }}"
            ),
            1 => writeln!(text, "  record.{field} = input.{field} ?? record.{other} ?? {limit};"),
            _ => writeln!(text, "  logger.debug({{ id, {field}: record.{field} }}, \"{name}\");"),
        };
    }
    let _ = writeln!(text, "  return db.{area}.update({{ where: {{ id }}, data: record }});\n}}");
    text
}
