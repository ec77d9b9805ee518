use maud::{Markup, html};

use crate::verify::Link;

/// How a result looks. Each has a shape of its own, so that colour is never the only sign.
#[derive(Clone, Copy)]
pub(super) enum Tone {
    Good,
    Waiting,
    Open,
    Bad,
    Note,
}

impl Tone {
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Waiting => "waiting",
            Self::Open => "open",
            Self::Bad => "bad",
            Self::Note => "note",
        }
    }

    pub fn mark(self) -> Markup {
        html! { span class={ "mark " (self.class()) } aria-hidden="true" {} }
    }
}

pub(super) fn links(links: &[Link]) -> Markup {
    html! {
        @for link in links { " " a href=(link.url) target="_blank" rel="noreferrer" { (link.label) } }
    }
}
