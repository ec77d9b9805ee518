//! The frame of a report: one file, which fetches nothing.

use maud::{DOCTYPE, Markup, PreEscaped, html};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// `style` is what the report needs beside the theme.
pub(super) fn document(title: &str, style: &str, content: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) }
                style { (PreEscaped(include_str!("theme.css"))) (PreEscaped(style)) }
            }
            body { main.column { (content) } }
        }
    };
    page.into_string()
}
