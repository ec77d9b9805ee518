//! Prints the purchases that are not anchored.

use std::{cmp::Reverse, collections::BTreeMap};

use observation_roots_core::primitives::Count;
use observation_roots_sdk::{LedgerEntry, LedgerReport};

use crate::output::Report;

/// Each state gets this many lines, for its newest entries.
const LINES_OF_A_STATE: usize = 10;

pub fn describe(report: &mut Report, ledger: &LedgerReport) {
    let LedgerReport {
        anchored,
        waiting,
        unpaid,
        unrecordable,
        ..
    } = *ledger;
    let mut left = waiting + unpaid + unrecordable;
    if left == 0 {
        return;
    }
    report.line(format_args!("ledger: {anchored} anchored, {waiting} waiting, {unpaid} unpaid, {unrecordable} unrecordable"));
    let mut alike = BTreeMap::<_, Vec<&LedgerEntry>>::new();
    for entry in &ledger.entries {
        alike
            .entry((entry.state, Reverse(entry.day), &entry.reason))
            .or_default()
            .push(entry);
    }
    let groups = Vec::from_iter(alike.into_values());
    for of_a_state in groups.chunk_by(|one, other| one[0].state == other[0].state) {
        for group in of_a_state.iter().take(LINES_OF_A_STATE) {
            let first = group[0];
            let call = first
                .url
                .as_ref()
                .map(|url| format!(" ({url})"))
                .unwrap_or_default();
            let others = match group.len() - 1 {
                0 => String::new(),
                others => format!(" and {others} more"),
            };
            report.field(
                &first.state.to_string(),
                format_args!("{}{call}{others}: {}", first.row, first.reason),
            );
            left = left.saturating_sub(group.len() as u64);
        }
    }
    if left > 0 {
        report.line(format_args!(
            "`status --deep --json` also lists the other {}",
            Count(left, "row")
        ));
    }
}
