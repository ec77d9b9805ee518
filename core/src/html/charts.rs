//! Stacked bars, by day and by seller. Each bar has its numbers in words too.

use maud::{Markup, html};

use crate::primitives::plain;

/// The bars' lengths are in thousandths of the longest.
const FULL: f64 = 1_000.0;

pub(super) struct Bar {
    pub label: String,
    /// Its total, as people write it.
    pub total: String,
    /// Each has the class that gives it its colour.
    pub parts: Vec<(&'static str, f64)>,
}

impl Bar {
    fn length(&self) -> f64 {
        self.parts.iter().map(|(_, length)| length).sum()
    }

    /// The class, the start and the length of each part. Even the smallest can be seen.
    fn scaled(&self, longest: f64) -> Vec<(&'static str, u32, u32)> {
        let mut end = 0;
        let place = |&(class, length): &(&'static str, f64)| {
            let length = (FULL * length / longest).round().max(4.0) as u32;
            end += length;
            (class, end - length, length)
        };
        self.parts
            .iter()
            .filter(|(_, length)| *length > 0.0)
            .map(place)
            .collect()
    }
}

fn longest(bars: &[Bar]) -> Option<&Bar> {
    bars.iter()
        .max_by(|one, other| one.length().total_cmp(&other.length()))
        .filter(|bar| bar.length() > 0.0)
}

/// The bars stand side by side, with the first and the last label below them.
pub(super) fn columns(title: &str, bars: &[Bar]) -> Markup {
    html! {
        figure {
            figcaption { (title) }
            @if let Some(highest) = longest(bars) {
                @let most = format!("most: {}, on {}", highest.total, highest.label);
                svg.columns viewBox={ "0 0 " (10 * bars.len()) " 1010" } preserveAspectRatio="none" role="img" aria-label={ (title) "; " (most) } {
                    @for (position, bar) in bars.iter().enumerate() {
                        g {
                            title { (bar.label) ": " (bar.total) }
                            @for (class, start, length) in bar.scaled(highest.length()) {
                                rect class=(class) x=(10 * position + 1) y=(1_010_u32.saturating_sub(start + length)) width="8" height=(length) {}
                            }
                        }
                    }
                }
                p.axis { span { (bars[0].label) } span { (bars[bars.len() - 1].label) } }
                small { (most) }
            } @else {
                small { "There is none." }
            }
        }
    }
}

/// The longest bars lie one below the other.
pub(super) fn rows(title: &str, mut bars: Vec<Bar>) -> Markup {
    const MOST_SHOWN: usize = 8;
    bars.retain(|bar| bar.length() > 0.0);
    bars.sort_by(|one, other| other.length().total_cmp(&one.length()));
    html! {
        figure {
            figcaption { (title) }
            @for bar in bars.iter().take(MOST_SHOWN) {
                p.axis { bdi { (plain(&bar.label)) } span { (bar.total) } }
                svg.bar viewBox="0 0 1010 1" preserveAspectRatio="none" aria-hidden="true" {
                    @for (class, start, length) in bar.scaled(bars[0].length()) {
                        rect class=(class) x=(start) width=(length) height="1" {}
                    }
                }
            }
            @match bars.len() {
                0 => small { "There is none." },
                count if count > MOST_SHOWN => small { "The table has " (count - MOST_SHOWN) " more." },
                _ => {},
            }
        }
    }
}
