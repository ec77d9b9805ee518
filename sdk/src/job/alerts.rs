//! What a run tells its operator at its end: new roots, stops, purchases that wait and wallets that run dry.

use std::collections::BTreeMap;

use jiff::Timestamp;
use observation_roots_core::primitives::{Count, Day, Hash32, Result, Sol};

use super::{job_run::JobRun, report::JobReport};
use crate::alerts::{Alert, AlertKind, Problem, WithOutbox};

/// This is twice the week that an operator should be left to top up in.
const WARN_BELOW_DAYS: u64 = 14;

impl JobRun<'_> {
    /// Adds the warnings that concern the whole run, and sends the alerts.
    pub fn end(mut self) -> JobReport {
        let low_balances = self.low_balances();
        match &low_balances {
            Ok(low) => self
                .report
                .warnings
                .extend(low.iter().map(|problem| problem.alert.message.clone())),
            Err(error) => self
                .report
                .warnings
                .push(format!("the balances could not be read: {error}")),
        }
        let overdue = self.overdue_purchases();
        self.report
            .warnings
            .extend(overdue.iter().map(|problem| problem.alert.message.clone()));
        if !self.is_dry {
            self.announce_days();
            let of_days = self
                .report
                .days
                .iter()
                .filter_map(|day| Some(Problem::stop(day.error.as_ref()?, Some(day.day))));
            let stops = self
                .report
                .errors
                .iter()
                .map(|error| Problem::stop(error, None))
                .chain(of_days)
                .chain(overdue)
                .chain(std::mem::take(&mut self.accusations));
            // Without a node, a problem that does not show has not been seen to be gone.
            match low_balances {
                Ok(low) if self.has_read_ledger => self
                    .state
                    .outbox
                    .replace_problems(stops.chain(low).collect()),
                low => self
                    .state
                    .outbox
                    .add_problems(stops.chain(low.into_iter().flatten()).collect()),
            }
            match self
                .state
                .save_and_send(&self.job.folder, self.job.notify.as_ref())
            {
                Ok(warning) => self.report.warnings.extend(warning),
                Err(error) => self.report.errors.push(error),
            }
        }
        let now = Timestamp::now().as_second();
        self.report.newest_day_age_seconds = self.report.newest_day.map(|day| now - day.end());
        self.report.conclude()
    }

    /// These alerts follow from the folder and not from this run, so that a killed run loses none.
    fn announce_days(&mut self) {
        let announced = self.state.announced;
        for (&day, summary) in self
            .days
            .history
            .iter()
            .filter(|(day, _)| Some(**day) > announced)
        {
            let folder = self.folder(day);
            let Ok(Some(memo)) = folder.settled_memo() else {
                continue;
            };
            let outbox = &mut self.state.outbox;
            let records = Count(summary.count, "record");
            outbox.add(Alert::new(
                AlertKind::Anchored,
                Some(day),
                format_args!("{day} is anchored with {records}, in {memo}"),
            ));
            let decision = self.ledger.shelf.decisions.of(summary);
            if let Some(late) = decision.and_then(|decision| decision.late_records) {
                let message = format!(
                    "{day} has taken {} of earlier days",
                    Count(late, "late row")
                );
                outbox.add(Alert::new(AlertKind::LateRows, Some(day), message));
            }
            self.state.announced = Some(day);
        }
    }
    fn overdue_purchases(&self) -> Vec<Problem> {
        let problem = |(day, (count, reason)): (Day, (usize, String))| Problem {
            key: Hash32::sha256(format!("waiting since {day}")),
            alert: Alert::quoting(
                AlertKind::Waiting,
                Some(day),
                None,
                format_args!(
                    "{day}: {} had to wait for over a day: {reason}",
                    Count(count, "purchase")
                ),
            ),
        };
        self.ledger.overdue().into_iter().map(problem).collect()
    }

    fn low_balances(&self) -> Result<Vec<Problem>> {
        let connection = self.connection;
        let fee_payer = self.keys.memo.or(self.keys.posting).map(|key| key.pubkey());
        let mut daily = BTreeMap::new();
        daily.extend(fee_payer.map(|payer| (payer, self.job.anchor.sending.max_fee)));
        if !self.job.anchor.memo_only {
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
}
