//! Each day's state, month by month.

use std::collections::{BTreeMap, BTreeSet};

use jiff::{Span, civil::Date};
use maud::{Markup, html};

use super::marks::Tone;
use crate::audit::{AuditedDay, DayState};

const STATES: [DayState; 5] = [
    DayState::Sound,
    DayState::MemoOnly,
    DayState::Pending,
    DayState::Unknown,
    DayState::Fault,
];

pub(super) fn look(state: DayState) -> (Tone, &'static str) {
    match state {
        DayState::Sound => (Tone::Good, "no fault"),
        DayState::MemoOnly => (Tone::Note, "no fault, and only a memo"),
        DayState::Pending => (Tone::Waiting, "pending"),
        DayState::Unknown => (Tone::Open, "not fully checked"),
        DayState::Fault => (Tone::Bad, "has a fault"),
    }
}

pub(super) fn calendar(days: &[AuditedDay]) -> Markup {
    let date = |day: &AuditedDay| {
        day.summary
            .day
            .to_string()
            .parse()
            .expect("a day is a date")
    };
    let states: BTreeMap<Date, _> = days.iter().map(|day| (date(day), day.state)).collect();
    let months = BTreeSet::from_iter(states.keys().map(|date| date.first_of_month()));
    let shown = STATES
        .into_iter()
        .filter(|state| days.iter().any(|day| day.state == *state));
    html! {
        section {
            h2 { "Calendar" }
            p.legend {
                @for (tone, meaning) in shown.map(look) { span { (tone.mark()) (meaning) } }
            }
            div.months { @for first in months { (month(first, &states)) } }
        }
    }
}

fn month(first: Date, states: &BTreeMap<Date, DayState>) -> Markup {
    let dates = first
        .series(Span::new().days(1))
        .take(first.days_in_month() as usize);
    html! {
        div {
            h3 { (first.strftime("%B %Y")) }
            div.month {
                @for weekday in ["Mo", "Tu", "We", "Th", "Fr", "Sa", "Su"] {
                    span.weekday aria-hidden="true" { (weekday) }
                }
                @for _ in 0..first.weekday().to_monday_zero_offset() { span {} }
                @for date in dates {
                    @if let Some((tone, meaning)) = states.get(&date).copied().map(look) {
                        @let label = format!("{date}: {meaning}");
                        a class={ "date " (tone.class()) } href={ "#" (date) } aria-label=(label) title=(label) {
                            (date.day()) (tone.mark())
                        }
                    } @else {
                        span.blank aria-hidden="true" { (date.day()) }
                    }
                }
            }
        }
    }
}
