//! Composes the alerts that `run` sends at its end: new roots, stops, purchases that wait and wallets that run dry.

use std::collections::BTreeMap;

use observation_roots_core::primitives::{Count, Day, Hash32, Result, Sol, Summary};
use pollster::block_on;

use super::{context::Context, report::JobReport, state::JobState};
use crate::{
    alerts::{Alert, AlertKind, Problem},
    publisher::{ledger::Ledger, store::Decisions},
};

/// This is twice the week that an operator should be left to top up in.
const WARN_BELOW_DAYS: u64 = 14;

/// These alerts follow from the folder and not from this run, so that a killed run loses none.
pub(super) fn announce_days(
    context: Context,
    history: &BTreeMap<Day, Summary>,
    decisions: &Decisions,
    state: &mut JobState,
) {
    let announced = state.announced;
    for (&day, summary) in history.iter().filter(|(day, _)| Some(**day) > announced) {
        let Ok(Some(memo)) = context.folder(day).settled_memo() else {
            continue;
        };
        let records = Count(summary.count, "record");
        let message = format!("{day} is anchored with {records}, in {memo}");
        state
            .outbox
            .add(Alert::new(AlertKind::Anchored, Some(day), message));
        if let Some(late) = decisions
            .of(summary)
            .and_then(|decision| decision.late_records)
        {
            let message = format!(
                "{day} has taken {} of earlier days",
                Count(late, "late row")
            );
            state
                .outbox
                .add(Alert::new(AlertKind::LateRows, Some(day), message));
        }
        state.announced = Some(day);
    }
}

/// What has stopped the run, or one of its days.
pub(super) fn stops(report: &JobReport) -> Vec<Problem> {
    let of_run = report.errors.iter().map(|error| Problem::stop(error, None));
    let of_days = report
        .days
        .iter()
        .filter_map(|day| Some(Problem::stop(day.error.as_ref()?, Some(day.day))));
    of_run.chain(of_days).collect()
}

/// A deployment of an earlier release may have left its program in the hands of the job's own key.
pub(super) fn warn_of_hot_upgrade_authority(context: Context, report: &mut JobReport) {
    let reader = &context.connection.reader;
    // Whoever has a sandbox's folder can rewrite it in any case.
    if !context.connection.cluster.is_sandbox
        && let Ok(Some(program)) = block_on(reader.program_status())
        && program.is_hot_key
    {
        report.warn(
            "the job's key can also replace the program, and so rewrite the history; hand that power to a key \
             that is kept elsewhere, with `observation-roots authority program`",
        );
    }
}

pub(super) fn overdue_purchases(ledger: &Ledger) -> Vec<Problem> {
    let problem = |(day, (count, reason)): (Day, (usize, String))| {
        let purchases = Count(count, "purchase");
        let message = format!("{day}: {purchases} had to wait for over a day: {reason}");
        Problem {
            key: Hash32::sha256(format!("waiting since {day}")),
            alert: Alert::quoting(AlertKind::Waiting, Some(day), None, message),
        }
    };
    ledger.overdue().into_iter().map(problem).collect()
}

pub(super) fn low_balances(context: Context) -> Result<Vec<Problem>> {
    let Context {
        job,
        connection,
        keys,
        ..
    } = context;
    let fee_payer = keys.memo.or(keys.posting).map(|key| key.pubkey());
    let mut daily = BTreeMap::new();
    daily.extend(fee_payer.map(|payer| (payer, job.anchor.sending.max_fee)));
    if !job.anchor.memo_only {
        let cost = daily.entry(connection.posting_key()?).or_default();
        *cost = connection
            .rent(connection.target().day_size())?
            .saturating_add(*cost);
    }
    let minimum = connection.rent(0)?;
    let mut problems = Vec::new();
    for (payer, cost) in daily {
        let days = connection.balance(payer, 0)?.saturating_sub(minimum) / cost.max(1);
        if days < WARN_BELOW_DAYS {
            let message = format!(
                "{payer} can pay for {} at {} a day; top it up",
                Count(days, "more day"),
                Sol(cost)
            );
            problems.push(Problem {
                key: Hash32::sha256(format!("balance of {payer}")),
                alert: Alert::new(AlertKind::LowFunds, None, message),
            });
        }
    }
    Ok(problems)
}
