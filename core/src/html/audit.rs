//! An audit as one page, with no script and nothing to fetch. The template escapes all text.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{Timestamp, civil::Date};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use observation_roots_sdk::{
    Audit, AuditedDay, Day, DayState, Finding, Link, Severity, VerdictCode,
};

use super::{meaning, subject, totals};
use crate::output::plain;

const VERDICTS: [(VerdictCode, &str); 4] = [
    (VerdictCode::Delivered, "delivered"),
    (VerdictCode::NotDelivered, "not-delivered"),
    (VerdictCode::Mismatch, "mismatch"),
    (VerdictCode::Unclear, "unclear"),
];
/// Each state has a mark, so that colour is not the only sign.
const STATES: [(DayState, &str); 5] = [
    (DayState::Sound, ""),
    (DayState::MemoOnly, "m"),
    (DayState::Pending, "…"),
    (DayState::Unknown, "?"),
    (DayState::Fault, "✕"),
];

pub fn render(audit: &Audit) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Audit of " (plain(&audit.deployment)) ": " (audit.status) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header class={ "result " (audit.status) } {
                    h1 { (audit.status) ": " (meaning(audit.status)) }
                    p { (totals(audit)) }
                    p.quiet {
                        "Audit of " code { (plain(&audit.source)) } ", trusting " code { (plain(&audit.deployment)) }
                        ", at " (Timestamp::now().strftime("%F %R UTC"))
                    }
                    ul.quiet { @for caveat in &audit.caveats { li { (caveat) } } }
                }
                (calendar(&audit.days))
                (records(&audit.days))
                (findings(&audit.findings))
            }
        }
    };
    page.into_string()
}

fn date(day: Day) -> Date {
    day.to_string().parse().expect("a day is a date")
}

fn mark(state: DayState) -> &'static str {
    STATES
        .iter()
        .find(|(known, _)| *known == state)
        .map_or("", |(_, mark)| mark)
}

fn calendar(days: &[AuditedDay]) -> Markup {
    let days: BTreeMap<_, _> = days
        .iter()
        .map(|day| (date(day.summary.day), day))
        .collect();
    let months: BTreeSet<_> = days.keys().map(|date| date.first_of_month()).collect();
    html! {
        h2 { "Days" }
        p.legend {
            @for (state, mark) in STATES { span { i class=(state) { (mark) } (state) } }
            span { i {} "no root" }
        }
        div.months {
            @for month in months {
                section {
                    h3 { (month.strftime("%B %Y")) }
                    div.month {
                        @for weekday in ["Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"] { b { (weekday) } }
                        @for _ in 0..month.weekday().to_monday_zero_offset() { b {} }
                        @for date in month.series(jiff::Span::new().days(1)).take(month.days_in_month() as usize) {
                            @if let Some(day) = days.get(&date) {
                                a class=(day.state) href={ "#" (date) } title={ (date) ": " (day.state) } {
                                    (date.day()) sup { (mark(day.state)) }
                                }
                            } @else {
                                span { (date.day()) }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// A day's records as classes and counts, adding up to all that are in its root.
fn shares(day: &AuditedDay) -> Vec<(&'static str, u32)> {
    let count = |verdict| day.verdicts.get(&verdict).copied().unwrap_or(0);
    let mut shares: Vec<_> = VERDICTS
        .map(|(verdict, class)| (class, count(verdict)))
        .into();
    let rest = day.published.saturating_sub(day.verdicts.values().sum());
    shares.push((
        if day.summary.observer.is_some() {
            "unverified"
        } else {
            "documents"
        },
        rest,
    ));
    shares.push(("withheld", day.summary.count.saturating_sub(day.published)));
    shares.retain(|(_, count)| *count > 0);
    shares
}

fn records(days: &[AuditedDay]) -> Markup {
    let most = days
        .iter()
        .map(|day| day.summary.count)
        .max()
        .unwrap_or(1)
        .max(1);
    html! {
        h2 { "Records per day" }
        @for day in days {
            div.day id=(day.summary.day) {
                span { i class=(day.state) title=(day.state) { (mark(day.state)) } (day.summary.day) }
                div.bar {
                    @for (class, count) in shares(day) {
                        span class=(class) style=(format!("width:{:.2}%", f64::from(count) * 100.0 / f64::from(most))) {}
                    }
                }
                small {
                    @for (class, count) in shares(day) { span { i class=(class) {} (count) " " (class.replace('-', " ")) } " " }
                    (links(&day.links))
                }
            }
        }
    }
}

fn findings(findings: &[Finding]) -> Markup {
    let (notes, grave): (Vec<_>, Vec<_>) = findings
        .iter()
        .partition(|finding| finding.severity == Severity::Note);
    let issues: BTreeSet<_> = notes.iter().map(|note| note.issue).collect();
    html! {
        h2 id="findings" { "Findings" }
        @if grave.is_empty() { p { "No faults." } }
        @for found in grave { (finding(found)) }
        @for issue in issues {
            @let alike: Vec<_> = notes.iter().filter(|note| note.issue == issue).collect();
            details open[alike.len() <= 3] {
                summary { "Note: " (issue) " (" (alike.len()) ")" }
                @for note in alike { (finding(note)) }
            }
        }
    }
}

fn finding(finding: &Finding) -> Markup {
    html! {
        article class={ "is-" (finding.severity) } {
            strong { (finding.severity) ": " (finding.issue) } " " code { (subject(finding)) }
            p { (plain(&finding.detail)) }
            small {
                @if let Some(day) = finding.day.filter(|_| finding.severity != Severity::Note) { a href={ "#" (day) } { "day" } " " }
                (links(&finding.links))
            }
        }
    }
}

fn links(links: &[Link]) -> Markup {
    html! { @for link in links { a href=(link.url) rel="noreferrer" { (link.label) } " " } }
}
