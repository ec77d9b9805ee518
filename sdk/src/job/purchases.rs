//! Opens and closes the ledger's part in a run, and tells the operator what it holds.

use std::collections::BTreeSet;

use observation_roots_core::primitives::{Count, Day, Result};

use super::{context::Context, plan::Days, report::JobReport, state::JobState};
use crate::{
    alerts::{Alert, AlertKind},
    publisher::ledger::Ledger,
};

/// The history must be known by now, or a row that has a record could be taken for a late one.
pub(super) fn read_ledger(context: Context, days: &Days, ledger: &mut Ledger) -> Result<()> {
    ledger.anchored = anchored_days(context, days);
    ledger.read(&days.history, days.is_thorough)
}

/// Saves the ledger, puts it in the report, and leaves its tallies for the next run.
pub(super) fn close_ledger(
    context: Context,
    days: &Days,
    ledger: &mut Ledger,
    state: &mut JobState,
    report: &mut JobReport,
) {
    ledger.anchored = anchored_days(context, days);
    match ledger.save(context.job.is_deep) {
        Ok(saved) => report.ledger = saved,
        Err(error) => report.errors.push(error),
    }
    let roots = ledger
        .anchored
        .iter()
        .filter_map(|day| days.history.get(day));
    report.ledger.anchored = roots.map(|root| u64::from(root.count)).sum();
    for (day, error) in std::mem::take(&mut ledger.unreadable) {
        // It is read again, although its files may not change.
        ledger.tallies.remove(&day);
        report.warn(format_args!("{day}: its input could not be read: {error}"));
    }
    report.warnings.extend(ledger.news_of_repeats());
    state.ledger = std::mem::take(&mut ledger.tallies);
    for (day, _) in state.ledger.iter().filter(|(_, tally)| tally.is_edited) {
        report.warn(format_args!(
            "{day}: a row that is anchored has been changed or taken out; put it back, or the day cannot be rebuilt from its input"
        ));
    }

    // A day is left until the job has passed it, since its rows may yet be mended in time.
    let passed = days.history.keys().chain(&days.quiet).max().copied();
    let passed = passed.max(context.job.first_day.offset(-1));
    for (&day, tally) in &mut state.ledger {
        if Some(day) <= passed && tally.unrecordable > tally.announced {
            let rows = Count(tally.unrecordable - tally.announced, "row");
            let message =
                format!("{day}: set {rows} aside as unrecordable; the status of the job says why");
            state
                .outbox
                .add(Alert::new(AlertKind::SetAside, Some(day), &message));
            report.warn(message);
            tally.announced = tally.unrecordable;
        }
    }
}

fn anchored_days(context: Context, days: &Days) -> BTreeSet<Day> {
    let is_anchored = |day: &Day| {
        days.listed.contains_key(day) || days.on_chain.contains(day) || context.has_memo(*day)
    };
    days.history.keys().copied().filter(is_anchored).collect()
}
