//! The faults that show only across days: gaps in the numbers, dropped days, second memos, late roots
//! and payments that two records claim.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    auditor::Auditor,
    chain_state::ChainState,
    day_result::DayResult,
    findings::{About, Findings},
    report::{Finding, Issue},
};
use crate::{
    primitives::{Day, RecordId, Summary},
    record::claims::{Claims, share_funds},
};

/// How long a day may be on chain before the index must have it.
pub(super) const DAYS_TO_PUBLISH: i32 = 3;
const SECONDS_TO_POST: i64 = 86_400;

/// Returns every day that the index or the chain has, in order.
pub(super) fn check_history(
    auditor: &Auditor<'_>,
    checked: &BTreeMap<Day, DayResult>,
    findings: &mut Findings,
) -> Vec<Summary> {
    let mut days: BTreeMap<_, _> = auditor
        .listing
        .days
        .iter()
        .map(|(day, listed)| (*day, listed.day.summary()))
        .collect();
    if let Some(chain) = &auditor.chain {
        add_days_left_out(chain, auditor.today, &mut days, findings);
        check_second_memos(auditor, chain, &days, findings);
        check_timing(chain, &days, checked, findings);
    }
    let retracted = BTreeSet::from_iter(auditor.retractions().map(|retraction| retraction.id));
    check_payments(&days, checked, &retracted, findings);
    let days: Vec<_> = days.into_values().collect();
    check_sequence(&days, findings);
    days
}

fn check_second_memos(
    auditor: &Auditor<'_>,
    chain: &ChainState,
    days: &BTreeMap<Day, Summary>,
    findings: &mut Findings,
) {
    for (stated, signature) in chain
        .memos
        .iter()
        .filter(|(stated, _)| days[&stated.day] != *stated)
    {
        let signature = signature.to_string();
        let named = auditor
            .listing
            .days
            .get(&stated.day)
            .and_then(|listed| listed.day.anchor.tx.as_ref());
        // The one that the index names is reported as a mismatch.
        if named != Some(&signature) {
            let mut finding = Finding::new(
                Issue::SecondMemo,
                stated.day,
                format_args!("memo {signature} states `{stated}`"),
            );
            finding.links.extend(auditor.session.transaction_link(
                "second memo",
                &auditor.session.deployment.network(),
                &signature,
            ));
            findings.push(finding);
        }
    }
    let incomplete = "the search for second memos is incomplete";
    if let Some(gap) = &chain.gap {
        findings.add(
            Issue::SearchIncomplete,
            About::ALL_DAYS,
            format_args!("{incomplete}: {gap}"),
        );
    }
    for (day, doubt) in &chain.unsettled {
        findings.add(
            Issue::Unchecked,
            *day,
            format_args!("no account was read for the day, and {incomplete}: {doubt}"),
        );
    }
}

fn add_days_left_out(
    chain: &ChainState,
    today: Day,
    days: &mut BTreeMap<Day, Summary>,
    findings: &mut Findings,
) {
    let accounts = chain.accounts.values().map(|posted| posted.summary);
    for summary in accounts.chain(chain.memos.iter().map(|(stated, _)| *stated)) {
        days.entry(summary.day).or_insert_with(|| {
            let is_recent = summary.day.offset(DAYS_TO_PUBLISH) > Some(today);
            let issue = if is_recent {
                Issue::NotYetPublished
            } else {
                Issue::DayDropped
            };
            findings.add(
                issue,
                summary.day,
                format_args!("the chain has `{summary}`, and the index lacks the day"),
            );
            summary
        });
    }
}

fn check_timing(
    chain: &ChainState,
    days: &BTreeMap<Day, Summary>,
    checked: &BTreeMap<Day, DayResult>,
    findings: &mut Findings,
) {
    // From the newest day back, these hold the slot or the time at which the next day arrived.
    let mut next_account = None;
    let mut next_memo = None;
    for &day in days.keys().rev() {
        let account = chain.accounts.get(&day);
        let memo = checked.get(&day).and_then(|checked| checked.memo_time);
        let slot = account.and_then(|posted| i64::try_from(posted.slot).ok());
        for (what, time, order, next) in [
            (
                "account",
                account.map(|posted| posted.time),
                slot,
                &mut next_account,
            ),
            ("memo", memo, memo, &mut next_memo),
        ] {
            let (Some(time), Some(order)) = (time, order) else {
                continue;
            };
            let delay = time.saturating_sub(day.end());
            let came_with_account =
                what == "memo" && account.is_some_and(|posted| posted.time.abs_diff(time) < 60);
            if delay > SECONDS_TO_POST && !came_with_account {
                findings.add(
                    Issue::PostedLate,
                    day,
                    format_args!(
                        "its {what} came {} hours after the day's end",
                        delay / 3_600
                    ),
                );
            }
            match *next {
                Some((later_day, its_order)) if its_order < order => findings.add(
                    Issue::OutOfOrder,
                    day,
                    format_args!("its {what} came after that of {later_day}"),
                ),
                _ => *next = Some((day, order)),
            }
        }
    }
}

fn check_sequence(days: &[Summary], findings: &mut Findings) {
    let mut last_of_observer = BTreeMap::new();
    let mut previous: Option<&Summary> = None;
    for day in days {
        let first = day.first();
        let own = last_of_observer.insert(day.observer, day);
        let after =
            |other: Option<&Summary>| other.map_or(1, |other| other.last().saturating_add(1));
        // A new key may run on from the last day, or start from 1, and an old one may take up
        // again.
        let before = if first == after(previous) {
            previous
        } else {
            own.or(previous.filter(|_| first != 1))
        };
        let due = after(before);
        let since = before.map_or("the start".to_owned(), |before| before.day.to_string());
        if first > due {
            findings.add(
                Issue::SequenceGap,
                day.day,
                format_args!(
                    "numbers {due}-{} are in no day between {since} and this one",
                    first - 1
                ),
            );
        } else if first < due {
            findings.add(
                Issue::SequenceOverlap,
                day.day,
                format_args!("it starts at {first}, where {due} is due after {since}"),
            );
        } else if let Some(previous) = previous {
            if before.is_none() {
                findings.add(
                    Issue::NewObserver,
                    day.day,
                    "the sequence starts again at 1 with a new observer",
                );
            }
            if let Some((from, to)) = previous
                .day
                .offset(1)
                .zip(day.day.offset(-1))
                .filter(|(from, to)| from <= to)
            {
                let until = if from == to {
                    String::new()
                } else {
                    format!(" through {to}")
                };
                findings.add(
                    Issue::EmptyDay,
                    from,
                    format_args!("no records{until}, and no gap in the sequence"),
                );
            }
        }
        previous = Some(day);
    }
}

fn check_payments(
    days: &BTreeMap<Day, Summary>,
    checked: &BTreeMap<Day, DayResult>,
    retracted: &BTreeSet<RecordId>,
    findings: &mut Findings,
) {
    let paid = checked
        .iter()
        .filter(|(day, _)| days[day].kind().is_signed());
    let mut claims: Vec<_> = paid
        .flat_map(|(day, checked)| {
            checked
                .sound
                .iter()
                .map(|record| (record.payment, *day, record.position))
        })
        .collect();
    claims.sort_unstable();
    for related in claims.chunk_by_mut(|a, b| share_funds(&a.0, &b.0)) {
        let id_at = |day, position| days[&day].id(days[&day].first() + u64::from(position));
        // A retracted record gives way to one that stands.
        related.sort_unstable_by_key(|&(_, day, position)| {
            (retracted.contains(&id_at(day, position)), day, position)
        });
        let mut claimed = Claims::default();
        for &(payment, day, position) in &*related {
            let id = id_at(day, position);
            if let Some(first) = claimed.claim(payment, id) {
                let issue = match retracted.contains(&id) {
                    true => Issue::RetractedFault,
                    false => Issue::PaymentReused,
                };
                findings.add(issue, id, format_args!("{first} claims the same payment"));
            }
        }
    }
}
