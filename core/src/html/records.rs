//! What each day's records say, as a bar. A verdict is no fault, so none has a fault's colour.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::{calendar::look, marks::links};
use crate::{
    audit::{Audit, AuditedDay, Issue},
    primitives::Count,
    record::VerdictCode,
};

/// A longer list starts folded.
const DAYS_SHOWN: usize = 31;
const VERDICTS: [(VerdictCode, &str); 4] = [
    (VerdictCode::Delivered, "delivered"),
    (VerdictCode::NotDelivered, "not-delivered"),
    (VerdictCode::Mismatch, "mismatch"),
    (VerdictCode::Unclear, "unclear"),
];

/// A class of records, which is also its name, and how many there are.
type Share = (&'static str, u32);

pub(super) fn records(audit: &Audit) -> Markup {
    let left_out = BTreeMap::from_iter(audit.findings.iter().filter_map(|finding| {
        let class = match finding.issue {
            Issue::DayDropped => "dropped",
            Issue::NotYetPublished => "not-yet-published",
            _ => return None,
        };
        Some((finding.day?, class))
    }));
    let most = audit
        .days
        .iter()
        .map(|day| day.summary.count)
        .fold(1, u32::max);
    html! {
        section {
            h2 { "Records per day" }
            details open[audit.days.len() <= DAYS_SHOWN] {
                summary { (Count(audit.days.len(), "day")) ", newest first" }
                @for day in audit.days.iter().rev() {
                    @let unpublished = left_out.get(&day.summary.day).unwrap_or(&"withheld");
                    (row(day, &shares(day, unpublished), most))
                }
            }
        }
    }
}

/// The shares add up to all that is in the day's root.
fn shares(day: &AuditedDay, unpublished: &'static str) -> Vec<Share> {
    let count = |verdict| day.verdicts.get(&verdict).copied().unwrap_or(0);
    let mut shares = Vec::from(VERDICTS.map(|(verdict, class)| (class, count(verdict))));
    let without_verdict = match day.summary.observer {
        Some(_) => "unverified",
        None => "documents",
    };
    shares.push(("retracted", day.retracted));
    let counted = day.verdicts.values().sum::<u32>() + day.retracted;
    shares.push((without_verdict, day.published.saturating_sub(counted)));
    shares.push((unpublished, day.summary.count.saturating_sub(day.published)));
    shares.retain(|(_, count)| *count > 0);
    shares
}

fn row(day: &AuditedDay, shares: &[Share], most: u32) -> Markup {
    let (tone, meaning) = look(day.state);
    let starts = shares.iter().scan(0, |end, (_, count)| {
        Some(std::mem::replace(end, *end + u64::from(*count)))
    });
    html! {
        div.day id=(day.summary.day) {
            span title=(meaning) { (tone.mark()) (day.summary.day) }
            svg.bar viewBox={ "0 0 " (most) " 1" } preserveAspectRatio="none" aria-hidden="true" {
                @for ((class, count), start) in shares.iter().zip(starts) {
                    rect class=(class) x=(start) width=(count) height="1" {}
                }
            }
            small {
                @for (class, count) in shares {
                    span { span class={ "swatch " (class) } {} (count) " " (class.replace('-', " ")) } " "
                }
                (links(&day.links))
            }
        }
    }
}
