//! The manual's table of the constants that pruning goes by, read from the source with their
//! comments.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use syn::{Attribute, Expr, ExprLit, Fields, ImplItem, Item, Lit, Member, Stmt};

const PAGE: &str = "docs/pruning.md";
const BEGIN: &str = "<!-- BEGIN constants -->\n";
const END: &str = "<!-- END constants -->";
const SOURCE: &str = "crates/ctx-prune/src";

/// The constants outside `Tuning` that the page names, each with its file.
const NAMED: [(&str, &str); 6] = [
    ("PROMPTS", "conversation/task.rs"),
    ("TASK_TOKENS", "conversation/task.rs"),
    ("QUOTED_BYTES", "conversation/output.rs"),
    ("MANY_CALLS", "edits/recap/telling.rs"),
    ("MOST_SCRIPT_BYTES", "conversation/action/code_mode/parse.rs"),
    ("RECALL_PAGE_TOKENS", "conversation/recall.rs"),
];

/// The page on pruning, with its table written anew.
pub(crate) fn page() -> Result<(PathBuf, String)> {
    let mut table = "| name | value | what it is |\n|---|---|---|\n".to_owned();
    table.extend(tuning_rows()?);
    for (name, file) in NAMED {
        table += &constant_row(name, file)?;
    }
    let page = fs::read_to_string(PAGE)?;
    let missing = || format!("{PAGE} has lost the comments around its table of constants");
    let (before, rest) = page.split_once(BEGIN).with_context(missing)?;
    let (_, after) = rest.split_once(END).with_context(missing)?;
    Ok((PAGE.into(), [before, BEGIN, &table, END, after].concat()))
}

/// A row for each field of `Tuning` whose default is a number.
fn tuning_rows() -> Result<Vec<String>> {
    let items = items_of("config/tuning.rs")?;
    let fields = items.iter().find_map(fields_of_tuning).context("there is no `struct Tuning`")?;
    let defaults = items.iter().find_map(default_literal).context("`Tuning` has no defaults")?;
    let mut rows = Vec::new();
    for default in &defaults.fields {
        let Member::Named(name) = &default.member else { continue };
        let field = fields.iter().find(|field| field.ident.as_ref() == Some(name));
        let field = field.with_context(|| format!("`Tuning` has no field `{name}`"))?;
        if let Some(value) = number(&default.expr) {
            rows.push(row(&name.to_string(), &value, &field.attrs));
        }
    }
    Ok(rows)
}

fn fields_of_tuning(item: &Item) -> Option<&Fields> {
    match item {
        Item::Struct(found) if found.ident == "Tuning" => Some(&found.fields),
        _ => None,
    }
}

/// The `Self { … }` that an `impl Default` ends in.
fn default_literal(item: &Item) -> Option<&syn::ExprStruct> {
    let Item::Impl(block) = item else { return None };
    let ImplItem::Fn(function) = block.items.first()? else { return None };
    match function.block.stmts.last()? {
        Stmt::Expr(Expr::Struct(literal), None) if function.sig.ident == "default" => Some(literal),
        _ => None,
    }
}

fn constant_row(name: &str, file: &str) -> Result<String> {
    let found = items_of(file)?.into_iter().find_map(|item| match item {
        Item::Const(constant) if constant.ident == name => Some(constant),
        _ => None,
    });
    let constant = found.with_context(|| format!("{file} has no constant {name}"))?;
    let value = number(&constant.expr).with_context(|| format!("{name} is not a plain number"))?;
    Ok(row(name, &value, &constant.attrs))
}

fn items_of(file: &str) -> Result<Vec<Item>> {
    let path = format!("{SOURCE}/{file}");
    let source = fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
    Ok(syn::parse_file(&source)?.items)
}

/// A number as the manual writes it: `12_000.0` becomes `12,000`.
fn number(expression: &Expr) -> Option<String> {
    let written = match expression {
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => number.to_string(),
        Expr::Lit(ExprLit { lit: Lit::Float(number), .. }) => number.to_string(),
        _ => return None,
    };
    Some(written.trim_end_matches(".0").replace('_', ","))
}

fn row(name: &str, value: &str, attributes: &[Attribute]) -> String {
    let comment: String = attributes.iter().filter_map(comment_line).collect();
    format!("| `{name}` | {value} | {} |\n", comment.trim().trim_end_matches('.'))
}

fn comment_line(attribute: &Attribute) -> Option<String> {
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
        _ => None,
    }
}
