//! `ctx completions` and `ctx man`. Both come from the definitions that parse the command line.

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap_complete::Shell;
use serde_json::Value;

use crate::help::{GROUPS, shown};
use crate::output::{self, Outcome};

/// Print a script that completes ctx's commands in a shell
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ctx completions bash > ~/.local/share/bash-completion/completions/ctx\n  \
    ctx completions fish > ~/.config/fish/completions/ctx.fish"
)]
pub(crate) struct CompletionsArgs {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

/// Print the man page, or write one for each command
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ctx man ~/.local/share/man/man1")]
pub(crate) struct ManArgs {
    /// The folder to write them to
    #[arg(value_name = "DIR")]
    folder: Option<PathBuf>,
    /// Print the reference of commands and settings as Markdown
    #[arg(long, conflicts_with = "folder")]
    markdown: bool,
}

pub(crate) fn completions(args: &CompletionsArgs, mut command: clap::Command) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "ctx", &mut script);
    output::exact(&script).map(|()| Outcome::Yes)
}

pub(crate) fn man(args: &ManArgs, command: clap::Command) -> Result<Outcome> {
    let command = command.disable_help_subcommand(true);
    if let Some(folder) = &args.folder {
        let written = std::fs::create_dir_all(folder)
            .and_then(|()| clap_mangen::generate_to(command, folder));
        written.with_context(|| format!("cannot write to {}", folder.display()))?;
        output::note(format_args!("wrote the pages to {}", folder.display()));
    } else if args.markdown {
        output::exact(reference(command)?.as_bytes())?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(command).render(&mut page)?;
        output::exact(&page)?;
    }
    Ok(Outcome::Yes)
}

fn reference(command: clap::Command) -> Result<String> {
    let mut command = command.term_width(100).disable_help_flag(true);
    command.build();
    let mut text = String::from(
        "# Reference\n\nGenerated from the code by `cargo xtask artifacts`. Commands exit with 0 for \
         yes, 1 for a check\nthat said no, and 2 for could not run.\n",
    );
    for (job, names) in GROUPS {
        write!(text, "\n## {job}\n")?;
        let own = names.iter().filter_map(|name| command.find_subcommand(name));
        for found in own.flat_map(|subcommand| [vec![subcommand], shown(subcommand)].concat()) {
            let help = found.clone().render_help().to_string();
            let lines: Vec<_> = help.trim_end().lines().map(str::trim_end).collect();
            let name = found.get_bin_name().unwrap_or_default();
            write!(text, "\n### `{name}`\n\n```text\n{}\n```\n", lines.join("\n"))?;
        }
    }
    text += "\n## Settings\n\nThe keys of [`settings.toml`](settings.md).\n\n| key | default | meaning |\n|---|---|---|\n";
    let settings = schemars::generate::SchemaSettings::default()
        .with(|settings| settings.inline_subschemas = true);
    keys(
        settings.into_generator().into_root_schema_for::<ctx_home::Settings>().as_value(),
        "",
        &mut text,
    )?;
    Ok(text)
}

/// Appends to `text` a row for each key under `table`. `prefix` is the table's dotted name.
fn keys(table: &Value, prefix: &str, text: &mut String) -> Result<()> {
    for (name, key) in table["properties"].as_object().into_iter().flatten() {
        if key["properties"].is_object() {
            keys(key, &format!("{prefix}{name}."), text)?;
        } else if key["additionalProperties"].is_object() {
            keys(&key["additionalProperties"], &format!("{prefix}{name}.NAME."), text)?;
        } else {
            let default = key
                .get("default")
                .filter(|value| !value.is_null())
                .map(|value| format!("`{value}`"));
            let variants =
                key["oneOf"].as_array().into_iter().flatten().map(|variant| &variant["const"]);
            let values = variants.chain(key["enum"].as_array().into_iter().flatten());
            let values: Vec<_> =
                values.filter_map(Value::as_str).map(|value| format!("`{value}`")).collect();
            let values = if values.is_empty() {
                String::new()
            } else {
                format!(" One of {}.", values.join(", "))
            };
            let meaning = key["description"].as_str().unwrap_or_default().replace('\n', " ");
            writeln!(
                text,
                "| `{prefix}{name}` | {} | {meaning}{values} |",
                default.unwrap_or_default()
            )?;
        }
    }
    Ok(())
}
