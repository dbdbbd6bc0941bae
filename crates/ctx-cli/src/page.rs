//! The frame of every page that ctx writes: one file, with no script and no use of the network.

use std::fmt::Display;

use maud::{DOCTYPE, Markup, PreEscaped, html};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; \
    base-uri 'none'; form-action 'none'";

/// The most items of a list that a page shows. The JSON has the whole list.
const LISTED: usize = 300;

pub(crate) fn page(title: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { main { h1 { (title) } (body) } }
        }
    };
    page.into_string()
}

pub(crate) fn list(items: &[impl Display]) -> Markup {
    html! {
        @if items.is_empty() { p.muted { "None." } } @else { ul {
            @for item in items.iter().take(LISTED) { li { (item) } }
            @if items.len() > LISTED { li.muted { "and " (items.len() - LISTED) " more, in the JSON" } }
        } }
    }
}

pub(crate) fn facts(facts: impl IntoIterator<Item = (&'static str, String)>) -> Markup {
    html! { table { @for (name, value) in facts { tr { th.name { (name) } td { (value) } } } } }
}
